package pdf

import (
	"cmp"
	"strings"
)

const (
	linkLabel = "Link: "
	fieldSize = 10 // of the text in a form's field, for placing it

	hiddenFlag   = 1 << 1  // of an annotation
	passwordFlag = 1 << 13 // of a field
)

// annotations places what was filled into a page's form, and returns its comments and links, each once.
func (p *painter) annotations(pg page) []string {
	f := p.file
	var notes []string
	seen := map[string]bool{}
	for _, a := range f.list(pg.dict.entry("Annots")) {
		note := ""
		switch kind := f.get(a, "Subtype"); {
		case f.get(a, "F").int()&hiddenFlag != 0 || kind.is("Popup"):
		case kind.is("Widget"):
			p.placeField(a)
		case kind.is("Link"):
			note = labelled(linkLabel, f.get(a, "A", "URI"))
		case kind.is("FileAttachment"):
			note = labelled("Attached file, not read: ", f.get(a, "FS", "F"))
		default:
			note = labelled("Comment: ", f.get(a, "Contents"))
		}
		if note != "" && !seen[note] {
			seen[note] = true
			notes = append(notes, note)
			p.layout.count(len(note))
		}
	}
	return notes
}

func labelled(label string, v value) string {
	words := strings.Fields(textString(v.bytes))
	if len(words) == 0 {
		return ""
	}
	return label + strings.Join(words, " ")
}

func (p *painter) placeField(widget value) {
	f := p.file
	shown := ""
	if state := f.get(widget, "AS"); f.inherited(widget, "FT").is("Btn") && state.kind == name {
		shown = "☒"
		if state.is("Off") {
			shown = "☐"
		}
	}
	var values []string
	for _, v := range f.list(f.inherited(widget, "V")) {
		if v.kind == text && f.inherited(widget, "Ff").int()&passwordFlag == 0 {
			values = append(values, labelled("", v))
		}
	}
	shown = cmp.Or(shown, strings.Join(values, ", "))
	if shown == "" {
		return
	}

	r := f.numbers(widget.entry("Rect"))
	bottom, top := min(r[1], r[3]), max(r[1], r[3])
	baseline := max((bottom+top)/2-fieldSize/3, top-2*fieldSize)
	p.actual = nil
	p.layout.turn(1, 0)
	p.place(glyph{text: " " + shown + " ", x: min(r[0], r[2]), end: max(r[0], r[2]), y: baseline, size: fieldSize})
	p.layout.markField()
}

// inherited returns an entry of a field, or of the nearest field above it that has one.
func (o *objects) inherited(field value, key string) value {
	for range maxNesting {
		if v := o.get(field, key); v.kind != null || field.kind == null {
			return v
		}
		field = o.get(field, "Parent")
	}
	return value{}
}
