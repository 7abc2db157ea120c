package file

import (
	"strings"
	"testing"
)

func TestAMissingFileIsAnsweredWithItsNamesakes(t *testing.T) {
	f := setUp(t, map[string]string{
		"src/P1029.cpp": "", "p1029.md": "", "P10290.cpp": "", ".gitignore": "build/", "build/P1029.o": "",
	})

	wantAll(t, f.Fails(t, "read_file", `{"path": "solutions/P1029"}`), `its path: ["p1029.md" "src/P1029.cpp"]`)
	for _, name := range []string{"absent.cpp", ".editorconfig"} {
		if got := f.Fails(t, "read_file", `{"path": "`+name+`"}`); !strings.Contains(got, "call list_files") {
			t.Errorf("%s: %s", name, got)
		}
	}
}
