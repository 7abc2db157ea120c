package office

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/document/numfmt"
)

// A Workbook is an XLSX file.
type Workbook struct {
	*archive
	links    relations
	sheets   []*node
	from1904 bool

	// What all sheets share, which is read for the first of them.
	loaded  bool
	strings []string
	formats []numfmt.Format // by style
}

// OpenWorkbook opens a file whose kind is [Excel].
func OpenWorkbook(ctx context.Context, src io.ReaderAt, size int64) (*Workbook, error) {
	a, err := openArchive(ctx, src, size)
	if err != nil {
		return nil, err
	}
	root := a.tree(ctx, a.main)
	b := &Workbook{
		archive:  a,
		links:    a.relations(ctx, a.main),
		sheets:   root.child("sheets").all("sheet"),
		from1904: root.child("workbookPr").flag("date1904"),
	}
	return b, a.err
}

// Len returns the number of sheets.
func (b *Workbook) Len() int { return len(b.sheets) }

// Name returns the name of sheet i, counted from 0, and says if it is hidden.
func (b *Workbook) Name(i int) string {
	name := oneLine(b.sheets[i].attr("name"), " ")
	if cmp.Or(b.sheets[i].attr("state"), "visible") != "visible" {
		return name + " (hidden)"
	}
	return name
}

// Text returns sheet i as a table with its row numbers and column letters, or more than enough bytes of that.
func (b *Workbook) Text(ctx context.Context, i, enough int) (string, error) {
	b.startPage()
	if !b.loaded {
		b.loadStrings(ctx)
		b.loadFormats(ctx)
		b.loaded = b.err == nil
	}
	part := b.links.byID[b.sheets[i].relationID()].part
	b.require(part)
	s := sheet{book: b, canvas: b.canvas(ctx, part)}
	text := s.read(ctx, part, enough)
	return text, b.err
}

func (b *Workbook) loadStrings(ctx context.Context) {
	const overhead = 16 // so that empty strings count too
	b.strings = nil
	size := 0
	for item := range b.elements(ctx, b.links.ofType("sharedStrings"), "si") {
		text := richText(item)
		b.strings = append(b.strings, text)
		size += len(text) + overhead
		if size > maxTextBytes {
			b.fail(errTooMuchText)
		}
	}
}

func (b *Workbook) loadFormats(ctx context.Context) {
	b.formats = nil
	parsed := map[int]numfmt.Format{}
	for list := range b.elements(ctx, b.links.ofType("styles"), "numFmts", "cellXfs") {
		for _, n := range list.all("numFmt") {
			parsed[n.number("numFmtId")] = numfmt.Parse(n.attr("formatCode"))
		}
		for _, style := range list.all("xf") {
			id := style.number("numFmtId")
			if _, ok := parsed[id]; !ok {
				parsed[id] = numfmt.Parse(numfmt.Builtin(id))
			}
			b.formats = append(b.formats, parsed[id])
		}
		if list.name == "cellXfs" {
			return
		}
	}
}

// value returns a cell as the sheet shows it.
func (b *Workbook) value(cell *node) string {
	var format numfmt.Format
	if style := cell.number("s"); 0 <= style && style < len(b.formats) {
		format = b.formats[style]
	}
	kind := cell.attr("t")
	stored := cell.child("v").content()

	switch {
	case cell.child("is") != nil:
		return format.Text(richText(cell.child("is")))
	case stored == "" && cell.child("f") != nil && (kind != "str" || cell.child("v") == nil):
		return cmp.Or(labelled("Not calculated", withEquals(cell.child("f").text)), "[Not calculated]")
	case stored == "":
		return ""
	case kind == "s":
		i, err := strconv.Atoi(strings.TrimSpace(stored))
		if err != nil || i < 0 || i >= len(b.strings) {
			return "[Damaged cell]"
		}
		return format.Text(b.repeat(b.strings[i]))
	case kind == "b" && (stored == "0" || stored == "false"):
		return "FALSE"
	case kind == "b":
		return "TRUE"
	case kind == "str" || kind == "inlineStr":
		return format.Text(unescape(stored))
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(stored), 64)
	if err != nil { // an error such as #N/A, or a date in ISO 8601
		return stored
	}
	return format.Number(number, b.from1904)
}

// richText returns a cell's text, which is one piece or runs with formats of their own.
func richText(item *node) string {
	if item.child("r") == nil {
		return unescape(item.plain())
	}
	spans := []span{{text: item.child("t").content()}}
	for _, run := range item.all("r") {
		spans = append(spans, span{text: run.plain(), raised: run.value("rPr", "vertAlign") == "superscript"})
	}
	return unescape(joinSpans(spans))
}

func withEquals(formula string) string {
	if formula == "" { // it is shared with a cell above
		return ""
	}
	return "=" + strings.TrimPrefix(formula, "=")
}

// unescape decodes the characters that XML cannot hold, which Excel writes as in _x000D_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	var plain strings.Builder
	for text != "" {
		if len(text) >= 7 && text[:2] == "_x" && text[6] == '_' {
			code, err := strconv.ParseUint(text[2:6], 16, 16)
			if err == nil {
				plain.WriteRune(rune(code))
				text = text[7:]
				continue
			}
		}
		plain.WriteByte(text[0])
		text = text[1:]
	}
	return plain.String()
}
