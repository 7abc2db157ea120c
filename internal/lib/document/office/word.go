package office

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// maxStyleChain bounds how many styles are followed to the one that they are based on.
const maxStyleChain = 20

// A WordFile is a DOCX file.
type WordFile struct{ *archive }

// OpenWord opens a file whose kind is [Word].
func OpenWord(ctx context.Context, src io.ReaderAt, size int64) (WordFile, error) {
	a, err := openArchive(ctx, src, size)
	return WordFile{a}, err
}

// Len returns 1: where pages end depends on the program that lays them out.
func (WordFile) Len() int { return 1 }

// Name returns "".
func (WordFile) Name(int) string { return "" }

// Text returns the headers, the body, the footers, the notes and comments, and a list of the tracked changes.
func (f WordFile) Text(ctx context.Context, _, _ int) (string, error) {
	f.startPage()
	main := f.canvas(ctx, f.main)
	w := &wordWriter{
		canvas: main,
		styles: map[string]*node{},
		lists:  newNumbering(f.tree(ctx, main.links.ofType("numbering"))),
	}
	for style := range f.elements(ctx, main.links.ofType("styles"), "style") {
		w.styles[style.attr("styleId")] = style
	}

	blocks := slices.Concat(
		w.margins(ctx, main.links, "header", "Header"),
		w.part(ctx, f.main),
		w.margins(ctx, main.links, "footer", "Footer"),
		w.notes(ctx, main.links, "footnote"),
		w.notes(ctx, main.links, "endnote"),
		w.notes(ctx, main.links, "comment"),
	)
	if len(w.changes) > 0 {
		blocks = slices.Insert(blocks, 0, "[Tracked changes are shown as accepted, and listed at the end.]")
		blocks = append(blocks, "[Tracked changes]\n"+strings.Join(w.changes, "\n"))
	}
	return join(blocks, "\n\n"), f.err
}

// A wordWriter turns the parts of a Word file into Markdown.
type wordWriter struct {
	canvas // the part being read
	styles map[string]*node
	lists  numbering

	changes []string
	fields  []field // that have begun and not ended, innermost last
}

var blockNames = []string{"p", "tbl", "altChunk"}

func (w *wordWriter) part(ctx context.Context, part string) []string {
	w.canvas = w.archive.canvas(ctx, part)
	var blocks []string
	size := 0
	for n := range w.elements(ctx, part, blockNames...) {
		text := w.block(ctx, n)
		if text == "" {
			continue
		}
		blocks = append(blocks, text)
		size += len(text)
		if size > maxTextBytes {
			w.fail(errTooMuchText)
		}
	}
	return blocks
}

// margins returns each header or footer once, leaving out those that hold only a page's number.
func (w *wordWriter) margins(ctx context.Context, links relations, kind, label string) []string {
	var blocks []string
	for _, r := range links.inOrder {
		if r.kind != kind {
			continue
		}
		text := join(w.part(ctx, r.part), " ")
		block := labelled(label, text)
		if strings.Trim(text, "0123456789 -\t") != "" && !slices.Contains(blocks, block) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// notePrefixes keep the labels of footnotes, endnotes and comments apart.
var notePrefixes = map[string]string{"footnote": "", "endnote": "e", "comment": "c"}

func noteLabel(kind string, n *node) string { return "[^" + notePrefixes[kind] + n.attr("id") + "]" }

func (w *wordWriter) notes(ctx context.Context, links relations, kind string) []string {
	part := links.ofType(kind + "s")
	if part == "" {
		return nil
	}
	w.canvas = w.archive.canvas(ctx, part)
	var blocks []string
	for note := range w.elements(ctx, part, kind) {
		text := oneLine(w.blocks(ctx, note), " ")
		if text == "" || cmp.Or(note.attr("type"), "normal") != "normal" { // the others are separators
			continue
		}
		if kind == "comment" {
			text = "Comment by " + cmp.Or(note.attr("author"), "someone") + ": " + text
		}
		blocks = append(blocks, noteLabel(kind, note)+": "+text)
	}
	return blocks
}

func (w *wordWriter) blocks(ctx context.Context, parent *node) string {
	var blocks []string
	for _, n := range parent.all(blockNames...) {
		blocks = append(blocks, w.block(ctx, n))
	}
	return join(blocks, "\n")
}

func (w *wordWriter) block(ctx context.Context, n *node) string {
	switch n.name {
	case "p":
		return w.paragraph(ctx, n)
	case "tbl":
		return w.table(ctx, n)
	}
	return "[Embedded document, not read]"
}

func (w *wordWriter) table(ctx context.Context, n *node) string {
	covered := func(count int) []string { return make([]string, min(max(count, 0), maxSpan)) }
	var rows [][]string
	for _, row := range n.all("tr") {
		cells := covered(row.child("trPr", "gridBefore").number("val"))
		for _, cell := range row.all("tc") {
			cells = append(cells, w.blocks(ctx, cell))
			cells = append(cells, covered(cell.child("tcPr", "gridSpan").number("val")-1)...)
		}
		if row.child("trPr", "del") == nil {
			rows = append(rows, cells)
		}
	}
	return table(rows)
}

func (w *wordWriter) paragraph(ctx context.Context, p *node) string {
	text := strings.TrimSpace(joinSpans(w.spans(ctx, p, span{})))
	if text == "" && p.child("pPr", "rPr", "del") != nil {
		return ""
	}
	level := clampLevel(w.property(p, "numPr", "ilvl").number("val"))
	label := ""
	if l := w.lists[w.property(p, "numPr", "numId").attr("val")]; l != nil {
		label = l.next(level)
	}
	if text == "" {
		return ""
	}

	if heading := w.headingLevel(p); heading > 0 {
		return join([]string{strings.Repeat("#", min(heading, 6)), label, oneLine(text, " ")}, " ")
	}
	if label != "" {
		return fmt.Sprintf("%s%s %s", strings.Repeat("  ", level), label, text)
	}
	return text
}

// property returns a paragraph's own setting, or else that of its style.
func (w *wordWriter) property(p *node, path ...string) *node {
	found := p.child("pPr").child(path...)
	style := w.styles[p.value("pPr", "pStyle")]
	for i := 0; found == nil && style != nil && i < maxStyleChain; i++ {
		found = style.child("pPr").child(path...)
		style = w.styles[style.value("basedOn")]
	}
	return found
}

// headingLevel returns 1 for the highest headings, and 0 for other text.
func (w *wordWriter) headingLevel(p *node) int {
	name := strings.ToLower(w.styles[p.value("pPr", "pStyle")].value("name")) // English in every language
	if name == "title" {
		return 1
	}
	if number, ok := strings.CutPrefix(name, "heading "); ok {
		level, _ := strconv.Atoi(number)
		return level
	}
	outline := w.property(p, "outlineLvl")
	if outline == nil || outline.number("val") >= maxLevels {
		return 0
	}
	return outline.number("val") + 1
}
