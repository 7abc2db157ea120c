package pdf

import (
	"cmp"
	"math"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/miniclaw/miniclaw/internal/lib/document/symbolfont"
)

const (
	// unknownMark stands for characters that their font does not identify.
	unknownMark = "[?]"

	maxFonts = 500 // that are kept from page to page
)

// A char is what one code of a font shows.
type char struct {
	text  string
	width float64 // in multiples of the font's size
}

// A font turns the codes in a page's strings into characters. It works each one out once.
type font struct {
	isVertical bool
	height     float64 // in multiples of the size that it is set in

	toUnicode  *cmap
	symbols    symbolfont.Font // says what toUnicode's private characters are
	codeLength func(codes []byte) int
	lookUp     func(code []byte) char // by the font's encoding, where toUnicode is silent

	short [256]*char
	long  map[string]*char
}

func (f *File) font(ref value) *font {
	if known := f.fonts[ref.id]; known != nil && ref.kind == reference {
		return known
	}
	dict := f.resolve(ref)
	result := &font{height: 1, long: map[string]*char{}}
	result.symbols = symbolfont.Named(string(f.get(dict, "BaseFont").bytes))
	toUnicode := f.get(dict, "ToUnicode")
	_ = try(func() { result.toUnicode = f.cmap(toUnicode) }) // a damaged map leaves the font's encoding to go by
	if f.get(dict, "Subtype").is("Type0") {
		f.setUpComposite(result, dict)
	} else {
		f.setUpSimple(result, dict)
	}
	if len(f.fonts) >= maxFonts {
		clear(f.fonts)
	}
	f.fonts[ref.id] = result
	return result
}

// next returns the first character in codes, and how many bytes it takes.
func (f *font) next(codes []byte) (*char, int) {
	length := min(f.codeLength(codes), len(codes))
	if length == 1 {
		if f.short[codes[0]] == nil {
			f.short[codes[0]] = f.decode(codes[:1])
		}
		return f.short[codes[0]], 1
	}
	c := f.long[string(codes[:length])]
	if c == nil {
		c = f.decode(codes[:length])
		f.long[string(codes[:length])] = c
	}
	return c, length
}

func (f *font) decode(code []byte) *char {
	c := f.lookUp(code)
	c.text = readable(cmp.Or(c.text, "\ufffd"))
	if mapped, ok := f.mappedText(code); ok {
		c.text = mapped
	}
	return &c
}

// mappedText returns what the font's own map says that a code shows, if that can be read.
func (f *font) mappedText(code []byte) (string, bool) {
	text, ok := f.toUnicode.text(code)
	text = readable(strings.Map(func(r rune) rune {
		switch {
		case !symbolfont.IsPrivate(r):
			return r
		case f.symbols == nil && r == 0xf0b7: // Office's bullet, also in a font that stands in for Symbol
			return '•'
		}
		return f.symbols.Rune(r)
	}, text))
	return text, ok && text != unknownMark
}

// readable returns a glyph's text in the characters that one would type, or unknownMark.
func readable(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			out.WriteByte(' ')
		case r == '\u00ad':
			out.WriteByte('-')
		case r == '\ufeff' || r == '\u200b':
		case unicode.IsControl(r) || unicode.Is(unicode.Co, r) || r >= '\ufffd' && r <= '\uffff':
			return unknownMark
		case r >= '\ufb00' && r <= '\ufdff', r >= '\ufe70' && r <= '\ufefc', r >= '\u2e80' && r <= '\u2fdf':
			out.WriteString(norm.NFKC.String(string(r))) // ligatures, Arabic's joined forms, radicals used as words
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// setUpSimple prepares a font with one byte to a code.
func (f *File) setUpSimple(result *font, dict value) {
	widths := f.list(dict.entry("Widths"))
	first := f.get(dict, "FirstChar").int()
	missing := f.get(dict, "FontDescriptor", "MissingWidth").number
	fontName := string(f.get(dict, "BaseFont").bytes)

	scale := 0.001
	if f.get(dict, "Subtype").is("Type3") { // it has its own units, so its widths tell its size
		scale = f.numbers(dict.entry("FontMatrix"))[0]
		sum, count := 0.0, 0.0
		for _, w := range widths {
			sum += w.number
			count += min(math.Ceil(math.Abs(w.number)), 1)
		}
		result.height = cmp.Or(math.Abs(2*scale*sum/max(count, 1)), 1)
	}

	var encoding *[256]string // reading it may take the font's program, so it waits until it is needed
	result.codeLength = func([]byte) int { return 1 }
	result.lookUp = func(code []byte) char {
		mapped, ok := result.mappedText(code)
		if !ok {
			if encoding == nil {
				encoding = f.encoding(dict)
			}
			mapped = encoding[code[0]]
		}
		width := missing
		if i := int(code[0]) - first; 0 <= i && i < len(widths) {
			width = widths[i].number
		} else if len(widths) == 0 {
			width = standardWidth(fontName, mapped)
		}
		return char{mapped, width * scale}
	}
}

// setUpComposite prepares a font whose codes lead to numbered glyphs, called CIDs.
func (f *File) setUpComposite(result *font, dict value) {
	var glyphs value
	if descendants := f.list(dict.entry("DescendantFonts")); len(descendants) > 0 {
		glyphs = descendants[0]
	}
	encoding := f.get(dict, "Encoding")
	own := f.cmap(encoding)
	encodingName := string(encoding.bytes)
	if own != nil {
		encodingName = cmp.Or(own.parent, "Identity-H")
	}
	result.isVertical = encodingName == "V" || strings.HasSuffix(encodingName, "-V") ||
		f.get(encoding, "WMode").int() == 1
	named := predefined(encodingName)
	ordering := string(f.get(glyphs, "CIDSystemInfo", "Ordering").bytes)
	if f.get(dict, "ToUnicode").kind == name {
		ordering = "UCS"
	}
	widthOf := f.cidWidths(glyphs)

	result.codeLength = func(codes []byte) int { return cmp.Or(own.codeLength(codes), named.codeLength(codes)) }
	result.lookUp = func(code []byte) char {
		var c char
		cid, ok := own.cid(code)
		switch {
		case ok:
			c = char{cidText(ordering, cid), widthOf(cid)}
		case strings.HasPrefix(encodingName, "Identity"):
			cid = int(bigEndian(code))
			c = char{cidText(ordering, cid), widthOf(cid)}
		default:
			c = char{named.text(code), 1}
			if len(c.text) == 1 && len(code) == 1 {
				c.width = 0.5
			} else if len(c.text) == 1 { // every collection begins with ASCII
				c.width = widthOf(int(c.text[0]) - 31)
			}
		}
		if result.isVertical {
			c.width = 1
		}
		return c
	}
}

// cidWidths reads a list in which "1 [500 600]" gives widths from a CID on, and "3 9 500" one for a range.
func (f *File) cidWidths(glyphs value) func(cid int) float64 {
	var widths spans[[]value]
	for items := f.list(glyphs.entry("W")); len(items) >= 2; {
		first := uint64(items[0].int())
		if each := items[1].items; items[1].kind == array || len(items) == 2 {
			if len(each) > 0 {
				widths.add(first, first+uint64(len(each))-1, each)
			}
			items = items[2:]
			continue
		}
		widths.add(first, uint64(items[1].int()), items[2:3])
		items = items[3:]
	}
	widths.sort()

	usual := 1000.0
	if stated := f.get(glyphs, "DW"); stated.kind == number {
		usual = stated.number
	}
	return func(cid int) float64 {
		each, i, ok := widths.find(uint64(cid))
		if !ok {
			return usual / 1000
		}
		return f.resolve(each[min(i, len(each)-1)]).number / 1000
	}
}
