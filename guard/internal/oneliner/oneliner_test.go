package oneliner

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// Short code, however garbled, is read to its end within the limits.
func TestGarbledCodeIsRead(t *testing.T) {
	pieces := strings.Fields("system getline print open sprintf x $1 ( ) [ ] { } | " +
		"< = , . + / % \" ' ` \\ #{ \"a\" s/ qx(")
	env := Env{Home: "/home/a", Unknown: "?", Secret: "!", IsSecret: func(string) bool { return true }}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var code strings.Builder
		for range 1 + random.IntN(12) {
			code.WriteString(pieces[random.IntN(len(pieces))] + " "[:random.IntN(2)])
		}
		for language := Python; language <= Perl; language++ {
			if _, ok := Actions(code.String(), language, env); !ok {
				t.Fatalf("language %d gave up on %s", language, &code)
			}
		}
	}
}
