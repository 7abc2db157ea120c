package install

import (
	"bytes"
	"strings"
	"testing"
)

func TestDeepSettingsAreRefused(t *testing.T) {
	_, err := parseJSON(bytes.Repeat([]byte("["), 20<<20))
	if err == nil || !strings.Contains(err.Error(), "nested deeper") {
		t.Errorf("got %v", err)
	}
}

// FuzzSettings wants a value that was set in a client's settings to be there when they are read again.
func FuzzSettings(f *testing.F) {
	f.Add([]byte("{\r\n\t// a\r\n\t\"servers\": {\"b\": [1, {}],}, /* c */\r\n}"))
	f.Add([]byte("# a\nb = '''c'''\n[servers.d]\ne = {f = [1]} # g\n[[h]]\n"))
	parsers := []func([]byte) (document, error){
		func(text []byte) (document, error) { return parseJSON(text) },
		func(text []byte) (document, error) { return parseTOML(text) },
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, parse := range parsers {
			d, err := parse(text)
			if err != nil || d.set(object{"command": "x"}, "servers", "new") != nil {
				continue
			}
			again, err := parse(d.bytes())
			if err != nil || again.get("servers", "new", "command") != "x" {
				t.Fatalf("%q: %v", d.bytes(), err)
			}
			if again.remove("servers", "new") != nil {
				continue
			}
			if _, err := parse(again.bytes()); err != nil {
				t.Errorf("%q: %v", again.bytes(), err)
			}
		}
	})
}
