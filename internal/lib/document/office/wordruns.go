package office

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/internal/lib/document/symbolfont"
)

// maxFieldBytes bounds the code of a field, of which only the start matters.
const maxFieldBytes = 8 << 10

// A field is computed text, such as a link, whose code and result lie in the runs between two marks.
type field struct{ code string }

// address returns where a field leads if it is a link, as in HYPERLINK "https://example.com".
func (f field) address() string {
	rest, ok := strings.CutPrefix(strings.TrimSpace(f.code), `HYPERLINK "`)
	if !ok {
		return ""
	}
	address, _, _ := strings.Cut(rest, `"`)
	return address
}

// spans returns the text under an element of a paragraph. Look is how the elements around it mark their text.
func (w *wordWriter) spans(ctx context.Context, parent *node, look span) []span {
	var spans []span
	add := func(text string) {
		s := look
		s.text = text
		if len(w.fields) > 0 && s.address == "" {
			s.address = w.repeat(w.fields[len(w.fields)-1].address())
		}
		spans = append(spans, s)
	}
	for _, n := range parent.shown() {
		inner := look
		switch n.name {
		case "pPr", "rPr", "sdtPr", "rt", "moveFrom":
			continue
		case "del":
			w.noteChange(n, "deleted")
			continue
		case "fldChar", "instrText":
			w.trackField(n)
			add(checkBox(n.first("checkBox")))
			continue
		case "ins":
			w.noteChange(n, "inserted")
		case "hyperlink":
			inner.address = w.address(n)
		case "fldSimple":
			inner.address = field{n.attr("instr")}.address()
		case "r":
			inner.struck = isOn(n.child("rPr", "strike")) || isOn(n.child("rPr", "dstrike"))
			inner.raised = n.value("rPr", "vertAlign") == "superscript"
			inner.hidden = isOn(n.child("rPr", "vanish"))
		}
		if n.name == "t" {
			add(inFont(n.text, parent.child("rPr", "rFonts").attr("ascii")))
		} else if text, ok := w.leaf(ctx, n); ok {
			add(text)
		} else {
			spans = append(spans, w.spans(ctx, n, inner)...)
		}
	}
	return spans
}

// leaf returns the text of an element that has no runs of its paragraph inside.
func (w *wordWriter) leaf(ctx context.Context, n *node) (text string, ok bool) {
	switch n.name {
	case "tab", "ptab":
		return "\t", true
	case "br", "cr":
		return "\n", true
	case "noBreakHyphen":
		return "-", true
	case "sym":
		return symbol(n), true
	case "footnoteReference", "endnoteReference", "commentReference":
		return noteLabel(strings.TrimSuffix(n.name, "Reference"), n), true
	case "oMath":
		return formula(n), true
	case "drawing", "pict", "object":
		return w.drawing(ctx, n), true
	}
	return "", false
}

func (w *wordWriter) drawing(ctx context.Context, n *node) string {
	var boxes []string
	for _, box := range n.all("txbxContent") {
		boxes = append(boxes, w.blocks(ctx, box))
	}
	data := n.first("graphicData")
	switch {
	case len(boxes) > 0:
		return "\n" + join(boxes, "\n") + "\n"
	case n.name == "object" || data.child("chart") != nil || data.child("relIds") != nil:
		return "\n" + w.graphic(ctx, data) + "\n"
	case n.first("textpath") != nil: // a watermark, or WordArt
		return n.first("textpath").attr("string")
	case n.first("pic") != nil || n.first("imagedata") != nil:
		return picture(cmp.Or(n.first("docPr"), n.first("shape")))
	}
	return labelled("Shape", n.first("docPr").attr("descr"))
}

func (w *wordWriter) trackField(n *node) {
	last := len(w.fields) - 1
	switch {
	case n.attr("fldCharType") == "begin":
		w.fields = append(w.fields, field{})
	case last < 0:
	case n.attr("fldCharType") == "end":
		w.fields = w.fields[:last]
	case len(w.fields[last].code) < maxFieldBytes:
		w.fields[last].code += n.text
	}
}

func (w *wordWriter) noteChange(n *node, verb string) {
	var text strings.Builder
	for _, t := range n.all("t", "delText") {
		text.WriteString(t.text)
	}
	if strings.TrimSpace(text.String()) != "" {
		change := fmt.Sprintf("- %s %s: %s", cmp.Or(n.attr("author"), "Someone"), verb, text.String())
		w.changes = append(w.changes, w.repeat(change))
	}
}

// isOn reports whether a switch such as <w:strike/> is there, and not turned off.
func isOn(n *node) bool {
	return n != nil && (n.attr("val") == "" || n.attr("val") == "on" || n.flag("val"))
}

func checkBox(n *node) string {
	switch {
	case n == nil:
		return ""
	case isOn(cmp.Or(n.child("checked"), n.child("default"))):
		return "☒"
	}
	return "☐"
}

// symbol returns a character that was picked from a font of symbols.
func symbol(n *node) string {
	code, _ := strconv.ParseUint(n.attr("char"), 16, 16)
	r := symbolfont.Named(n.attr("font")).Rune(rune(code))
	if r == utf8.RuneError || symbolfont.IsPrivate(r) {
		return "[Symbol]"
	}
	return string(r)
}

// inFont returns the characters that text shows in a font, which in a font of symbols are others.
func inFont(text, fontName string) string {
	if font := symbolfont.Named(fontName); font != nil {
		return strings.Map(font.Rune, text)
	}
	return text
}
