package pdf

import (
	"embed"
	"strings"
	"sync"
	"unicode/utf16"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

// A namedCMap is a predefined map from codes to glyphs. Its codes are those of a common encoding,
// so its text needs none of Adobe's tables. With no encoding, its codes are two bytes that cannot be read.
type namedCMap struct {
	encoding   encoding.Encoding
	codeLength func(codes []byte) int
}

func predefined(name string) namedCMap {
	has := func(part string) bool { return strings.Contains(name, part) }
	switch {
	case has("UCS2") || has("UTF16"):
		return namedCMap{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), utf16Length}
	case has("RKSJ"):
		return namedCMap{japanese.ShiftJIS, shiftJISLength}
	case has("B5"):
		return namedCMap{traditionalchinese.Big5, doubleByteLength}
	case strings.HasPrefix(name, "GB") && (has("EUC") || has("2K")) && !has("GBT"):
		return namedCMap{simplifiedchinese.GB18030, doubleByteLength}
	case strings.HasPrefix(name, "KSC") && (has("EUC") || has("UHC")):
		return namedCMap{korean.EUCKR, doubleByteLength}
	case strings.HasPrefix(name, "EUC"):
		return namedCMap{japanese.EUCJP, doubleByteLength}
	}
	return namedCMap{codeLength: func([]byte) int { return 2 }}
}

func (m namedCMap) text(code []byte) string {
	if m.encoding == nil {
		return ""
	}
	decoded, _ := m.encoding.NewDecoder().Bytes(code) // a bad code gives U+FFFD
	return string(decoded)
}

func utf16Length(codes []byte) int {
	if utf16.IsSurrogate(rune(codes[0]) << 8) {
		return 4
	}
	return 2
}

func shiftJISLength(codes []byte) int {
	if c := codes[0]; c <= 0x80 || c >= 0xa0 && c < 0xe0 {
		return 1
	}
	return 2
}

func doubleByteLength(codes []byte) int {
	switch {
	case codes[0] <= 0x80:
		return 1
	case len(codes) >= 4 && codes[1] >= '0' && codes[1] <= '9': // only in GB 18030
		return 4
	}
	return 2
}

// collectionFiles hold the characters of Adobe's collections in the order of their glyphs' numbers.
// Each begins with its licence and an empty line. "go test -run TestCollections -update" writes them.
//
//go:embed collections/*.txt
var collectionFiles embed.FS

// collections holds those that have been used, as []rune by name.
var collections sync.Map

// cidText returns the character that a glyph's number stands for in a collection, or "".
func cidText(ordering string, cid int) string {
	if ordering == "UCS" {
		return string(rune(cid))
	}
	if characters := collection(ordering); 0 <= cid && cid < len(characters) {
		return string(characters[cid])
	}
	return ""
}

func collection(name string) []rune {
	if known, ok := collections.Load(name); ok {
		return known.([]rune)
	}
	file, err := collectionFiles.ReadFile("collections/" + name + ".txt")
	if err != nil { // such as Identity, whose glyphs only the font knows
		return nil
	}
	_, rows, _ := strings.Cut(string(file), "\n\n")
	characters := []rune(strings.ReplaceAll(rows, "\n", ""))
	collections.Store(name, characters)
	return characters
}
