package office

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

const (
	maxColumns = 16_384 // as in Excel

	// sampleRows decide how wide the table's head is. The size that a sheet declares is often wrong.
	sampleRows = 200
)

// A sheet turns one worksheet into Markdown, a row at a time.
type sheet struct {
	canvas
	book *Workbook

	text    strings.Builder
	sample  [][]string // the rows that wait for the head
	hasHead bool
	lastRow int
}

func (s *sheet) read(ctx context.Context, part string, enough int) string {
	var hiddenColumns, merged, notes []string
	for n := range s.elements(ctx, part, "col", "row", "mergeCell", "hyperlink", "drawing") {
		switch n.name {
		case "col":
			if n.flag("hidden") {
				hiddenColumns = append(hiddenColumns, columnRange(n.number("min")-1, n.number("max")-1))
			}
		case "row":
			s.addRow(n)
		case "mergeCell":
			merged = append(merged, n.attr("ref"))
		case "hyperlink":
			notes = append(notes, labelled("Link in "+n.attr("ref"), s.address(n)))
		case "drawing":
			drawing := s.links.byID[n.relationID()].part
			notes = append(notes, s.archive.canvas(ctx, drawing).shapes(ctx, s.tree(ctx, drawing))...)
		}
		if s.text.Len() > enough {
			return s.text.String() + "…" // a line end alone might be trimmed
		}
	}
	s.writeSample()

	for comment := range s.elements(ctx, s.links.ofType("comments"), "comment") {
		notes = append(notes, labelled("Comment on "+comment.attr("ref"), unescape(comment.plain())))
	}
	return join(append([]string{
		strings.TrimSuffix(s.text.String(), "\n"),
		labelled("Merged cells", strings.Join(merged, ", ")),
		labelled("Hidden columns", strings.Join(hiddenColumns, ", ")),
	}, notes...), "\n\n")
}

// addRow adds a row after its number, unless it is empty.
func (s *sheet) addRow(row *node) {
	s.lastRow = max(row.number("r"), s.lastRow+1)
	cells := []string{strconv.Itoa(s.lastRow)}
	if row.flag("hidden") {
		cells[0] += " (hidden)"
	}

	column := -1
	for _, cell := range row.all("c") {
		column = columnOf(cell.attr("r"), column+1)
		text := s.book.value(cell)
		if strings.TrimSpace(text) == "" {
			continue
		}
		if column >= maxColumns {
			s.fail(fmt.Errorf("row %d is wider than the limit of %d columns", s.lastRow, maxColumns))
			return
		}
		for len(cells) <= column+1 {
			cells = append(cells, "")
		}
		cells[column+1] = text
	}

	switch {
	case len(cells) == 1:
	case s.hasHead:
		writeRow(&s.text, cells)
	default:
		s.sample = append(s.sample, cells)
		if len(s.sample) == sampleRows {
			s.writeSample()
		}
	}
}

func (s *sheet) writeSample() {
	if len(s.sample) == 0 {
		return
	}
	head := []string{""}
	for _, row := range s.sample {
		for len(head) < len(row) {
			head = append(head, columnName(len(head)-1))
		}
	}
	writeHead(&s.text, head)
	for _, row := range s.sample {
		writeRow(&s.text, row)
	}
	s.sample, s.hasHead = nil, true
}

// columnOf returns the column of a reference such as C7, counted from 0. A cell without one is in the next.
func columnOf(reference string, next int) int {
	column := 0
	for _, r := range strings.ToUpper(reference) {
		if r < 'A' || r > 'Z' || column > maxColumns {
			break
		}
		column = column*26 + int(r-'A') + 1
	}
	if column == 0 {
		return next
	}
	return column - 1
}

func columnName(column int) string {
	if column < 0 {
		return ""
	}
	return columnName(column/26-1) + string(rune('A'+column%26))
}

func columnRange(first, last int) string {
	if last <= first {
		return columnName(first)
	}
	return columnName(first) + ":" + columnName(last)
}
