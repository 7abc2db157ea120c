package pdf

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"
)

var update = flag.Bool("update", false, "write the files in collections/ from Adobe's CMaps")

// TestCollections compares the embedded collections with Adobe's CMaps, which Debian's poppler-data installs.
func TestCollections(t *testing.T) {
	for _, name := range []string{"GB1", "CNS1", "Japan1", "Korea1"} {
		source, err := os.ReadFile(fmt.Sprintf("/usr/share/poppler/cMap/Adobe-%s/Adobe-%[1]s-UCS2", name))
		if err != nil {
			t.Skip(err)
		}
		characters := charactersIn(t, source)
		if !*update {
			if !slices.Equal(collection(name), characters) {
				t.Errorf("%s differs from its CMap; run this test with -update", name)
			}
			continue
		}

		file := fmt.Appendf(nil, "Made from the CMap Adobe-%s-UCS2, 100 glyphs in a line.\n", name)
		for line := range bytes.Lines(source) {
			if notice, ok := bytes.CutPrefix(line, []byte("%%Copyright:")); ok {
				file = fmt.Appendf(file, "%s\n", bytes.TrimSpace(append([]byte("#"), notice...)))
			}
		}
		for row := range slices.Chunk(characters, 100) {
			file = fmt.Appendf(file, "\n%s", string(row))
		}
		if err := os.WriteFile("collections/"+name+".txt", append(file, '\n'), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// charactersIn returns a character for each glyph, which is U+FFFD where the CMap has none, or several.
func charactersIn(t *testing.T, source []byte) []rune {
	m := (&objects{ctx: t.Context()}).parseCMap(source)
	var characters []rune
	for cid := range 1 << 16 {
		text, _ := m.text([]byte{byte(cid >> 8), byte(cid)})
		runes := []rune(strings.TrimRightFunc(text, func(r rune) bool { return unicode.Is(unicode.Variation_Selector, r) }))
		if len(runes) != 1 || unicode.IsControl(runes[0]) {
			runes = []rune{unicode.ReplacementChar}
		}
		characters = append(characters, runes[0])
	}
	return []rune(strings.TrimRight(string(characters), "\ufffd"))
}
