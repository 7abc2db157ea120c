package sqldb

import (
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

// FuzzScanner wants only a semicolon, and what follows it, to be dropped from a statement.
func FuzzScanner(f *testing.F) {
	f.Add("/* a */ SELECT ';', \"b\", `c`, E'\\'' # d\n; -- e")
	f.Add("SELECT $a$;$a$; SELECT 2")
	f.Fuzz(func(t *testing.T, statement string) {
		FirstKeyword(statement)
		for _, kind := range []Kind{SQLite, Postgres, MySQL} {
			dropped, ok := strings.CutPrefix(statement, withoutSemicolon(statement, kind))
			if !ok || dropped != "" && dropped[0] != ';' {
				t.Errorf("%v: dropped %q", kind, dropped)
			}
		}
	})
}

// FuzzMySQLURL wants no error to show the password.
func FuzzMySQLURL(f *testing.F) {
	f.Add("host:3306/shop?ssl-mode=REQUIRED&connect_timeout=5&charset=utf8mb4")
	f.Add("/shop?socket=/a&tls=custom&timeout=1s&parseTime=true")
	f.Fuzz(func(t *testing.T, rest string) {
		const password = "Zq81-made-up"
		_, err := parseMySQLURL("mysql://me:"+password+"@"+rest, yamlfile.Empty())
		if err != nil && strings.Contains(err.Error(), password) && !strings.Contains(rest, password) {
			t.Error(err)
		}
	})
}
