package pdf

import (
	"bytes"
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"

	"github.com/miniclaw/miniclaw/internal/lib/document/symbolfont"
)

// symbolicFlag marks a font whose characters are not the usual Latin ones.
const symbolicFlag = 1 << 2

// encoding returns the text of each code of a simple font, or "" where it is not known.
func (o *objects) encoding(font value) *[256]string {
	stated := o.get(font, "Encoding")
	base := stated
	if stated.kind == dictionary {
		base = o.get(stated, "BaseEncoding")
	}
	fontName := strings.ToLower(string(o.get(font, "BaseFont").bytes))

	table := new([256]string)
	switch symbols := symbolfont.Named(fontName); {
	case symbols != nil:
		for code := range table {
			table[code] = string(symbols.Rune(rune(code)))
		}
	case strings.Contains(fontName, "dingbats"):
		fill(table, "ZapfDingbats")
	case base.is("WinAnsiEncoding"):
		fillFrom(table, charmap.Windows1252)
	case base.is("MacRomanEncoding"):
		fillFrom(table, charmap.Macintosh)
	default:
		o.fillBuiltIn(table, font)
	}

	code := 0
	for _, item := range o.list(stated.entry("Differences")) {
		if item.kind == number {
			code = item.int()
			continue
		}
		if 0 <= code && code < len(table) {
			table[code] = glyphText(string(item.bytes))
			if table[code] == "" && isNamedByCode(string(item.bytes), code) && !o.isRenumbered(font) {
				table[code] = codeText(code, fontName)
			}
		}
		code++
	}
	return table
}

// fillBuiltIn fills in the encoding of a font that does not name one.
func (o *objects) fillBuiltIn(table *[256]string, font value) {
	descriptor := o.get(font, "FontDescriptor")
	var program []byte
	_ = try(func() { program = o.data(o.get(descriptor, "FontFile")) }) // if it is damaged, the usual encoding serves
	program, _, _ = bytes.Cut(program, []byte("eexec"))
	_, entries, _ := bytes.Cut(program, []byte("/Encoding"))

	found := false
	_ = try(func() { found = fillFromCFF(table, o.data(o.get(descriptor, "FontFile3"))) })
	for at := range occurrences(entries, "dup ") { // as in: dup 12 /fi put
		l := lexer{data: entries[at+len("dup ") : min(at+100, len(entries))]}
		code, glyph := l.next().int(), l.next()
		if glyph.kind == name && 0 <= code && code < len(table) {
			table[code], found = glyphText(string(glyph.bytes)), true
		}
	}
	switch isSymbolic := o.get(descriptor, "Flags").int()&symbolicFlag != 0; {
	case found, o.get(font, "Subtype").is("Type3"), isSymbolic && o.isRenumbered(font):
	case o.get(font, "Subtype").is("TrueType"):
		fillFrom(table, charmap.Windows1252)
	default:
		fill(table, "Standard")
	}
}

// isRenumbered reports whether a font's codes were given out in order of use, and so say nothing of its characters.
// Such a font uses the lowest codes, which in an encoding are control characters, and leaves no gaps.
func (o *objects) isRenumbered(font value) bool {
	widths := o.get(font, "Widths").items
	if o.get(font, "FirstChar").int() > 1 || len(widths) == 0 || len(widths) >= 255 {
		return false
	}
	return !slices.ContainsFunc(widths[1:], func(w value) bool { return w.kind == number && w.number == 0 })
}

// isNamedByCode reports whether a glyph's name only repeats its code, as in TeX's bitmap fonts.
func isNamedByCode(glyph string, code int) bool {
	digits := strings.TrimLeft(glyph, "aCcG")
	return digits == strconv.Itoa(code) || strings.EqualFold(glyph, fmt.Sprintf("G%02x", code))
}

// codeText returns the character that a code has in nearly every font, or one of TeX's ligatures.
func codeText(code int, fontName string) string {
	switch {
	case code >= ' ' && code <= '~':
		return string(rune(code))
	case fontName == "" && code >= 27 && code <= 31:
		return []string{"ff", "fi", "fl", "ffi", "ffl"}[code-27]
	}
	return ""
}

func fillFrom(table *[256]string, page *charmap.Charmap) {
	for code := range table {
		table[code] = string(page.DecodeByte(byte(code)))
	}
}

func fill(table *[256]string, encoding string) {
	for i, r := range []rune(tables()["encoding:"+encoding]) {
		table[' '+i] = string(r)
	}
}

// glyphText returns the characters that a glyph's name stands for, such as "eacute", "uni00E9" or "f_i.alt".
func glyphText(glyph string) string {
	glyph, _, _ = strings.Cut(glyph, ".")
	var all strings.Builder
	for part := range strings.SplitSeq(glyph, "_") {
		if known, ok := tables()[part]; ok {
			all.WriteString(known)
			continue
		}
		code, err := strconv.ParseUint(strings.TrimPrefix(part, "u"), 16, 21)
		switch {
		case strings.HasPrefix(part, "uni") && len(part)%4 == 3:
			all.WriteString(string(utf16.Decode(codeUnits(decodeHex([]byte(part[3:]))))))
		case strings.HasPrefix(part, "u") && len(part) >= 5 && err == nil:
			all.WriteRune(rune(code))
		default:
			all.WriteString(tables()[withoutTeXSize(part)])
		}
	}
	return all.String()
}

// withoutTeXSize turns a name such as "summationdisplay" into the usual one.
func withoutTeXSize(glyph string) string {
	for _, size := range []string{"big", "Big", "bigg", "Bigg", "text", "display", "wide", "wider", "widest"} {
		if plain, ok := strings.CutSuffix(glyph, size); ok {
			return plain
		}
	}
	return glyph
}

// standardWidth returns the width of a character in one of the fonts that need not state theirs.
func standardWidth(fontName, text string) float64 {
	family := "Helvetica"
	switch {
	case strings.Contains(fontName, "Courier"):
		return 600
	case strings.Contains(fontName, "Times"):
		family = "Times"
	}
	if strings.Contains(fontName, "Bold") {
		family += "-Bold"
	} else if family == "Times" && strings.Contains(fontName, "Italic") {
		family += "-Italic"
	}
	if len(text) != 1 || text[0] < ' ' || text[0] > '~' {
		text = "a"
	}
	width, _ := strconv.ParseFloat(strings.Fields(tables()["widths:"+family])[text[0]-' '], 64)
	return width
}

//go:embed tables.txt
var tablesText string

// tables returns the entries of tables.txt.
var tables = sync.OnceValue(func() map[string]string {
	entries := map[string]string{}
	for line := range strings.Lines(tablesText) {
		kind, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		switch {
		case kind == "glyphs":
			for entry := range strings.FieldsSeq(rest) {
				glyph, code, _ := strings.Cut(entry, "=")
				entries[glyph] = string(rune(bigEndian(decodeHex([]byte(code)))))
			}
		case strings.Contains(kind, ":"):
			entries[kind] += rest
		}
	}
	return entries
})
