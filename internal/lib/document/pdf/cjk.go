package pdf

import (
	"strings"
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

// A cidRun is glyphs of one of Adobe's collections that follow the order of a national standard,
// whose rows have 94 characters.
type cidRun struct {
	first, last int
	code        int // of the first, in EUC; or in ASCII
}

// collections hold the characters in everyday use. Rarer ones are reported as unknown.
var collections = map[string]struct {
	encoding encoding.Encoding
	runs     []cidRun
}{
	"GB1": {simplifiedchinese.GBK, []cidRun{
		{1, 95, ' '}, {96, 189, 0xa1a1}, {190, 239, 0xa2b1}, {240, 249, 0xa2e5}, {250, 261, 0xa2f1},
		{262, 355, 0xa3a1}, {814, 907, '!'}, {940, 4694, 0xb0a1}, {4695, 7702, 0xd8a1}, {7716, 7716, ' '},
	}},
	"Japan1": {japanese.EUCJP, []cidRun{
		{1, 60, ' '}, {62, 93, ']'}, {231, 290, ' '}, {292, 324, ']'}, {633, 740, 0xa1a1}, {780, 789, 0xa3b0},
		{790, 815, 0xa3c1}, {816, 841, 0xa3e1}, {842, 924, 0xa4a1}, {925, 1010, 0xa5a1},
		{1125, 4089, 0xb0a1}, {4090, 7477, 0xd0a1},
	}},
	"Korea1": {korean.EUCKR, []cidRun{{1, 60, ' '}, {62, 95, ']'}, {101, 194, 0xa1a1}, {1086, 3435, 0xb0a1}}},
}

// cidText returns the character that a glyph's number stands for in a collection, or "".
func cidText(ordering string, cid int) string {
	if ordering == "UCS" {
		return string(rune(cid))
	}
	collection := collections[ordering]
	for _, run := range collection.runs {
		if cid < run.first || cid > run.last {
			continue
		}
		if run.code < 0x80 {
			return string(rune(run.code + cid - run.first))
		}
		const rowSize, firstCell = 94, 0xa1
		cell := run.code&0xff - firstCell + cid - run.first
		code := []byte{byte(run.code>>8 + cell/rowSize), byte(firstCell + cell%rowSize)}
		return namedCMap{encoding: collection.encoding}.text(code)
	}
	return ""
}
