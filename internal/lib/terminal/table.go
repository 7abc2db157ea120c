package terminal

import (
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"
)

const (
	columnGap      = 2
	minColumnWidth = 12 // no column is cut to less
)

// Table returns rows as aligned columns, counting wide characters as two. If
// width is not 0, the widest columns are cut so that each line fits.
func Table(rows [][]string, width int) string {
	cells := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			cells[i] = append(cells[i], Line(cell))
		}
	}
	widths := columnWidths(cells)
	if width > 0 {
		narrow(widths, width)
	}

	var table strings.Builder
	for _, row := range cells {
		var line strings.Builder
		for column, cell := range row {
			cell = displaywidth.TruncateString(cell, widths[column], "…")
			padding := widths[column] - displaywidth.String(cell) + columnGap
			line.WriteString(cell + strings.Repeat(" ", padding))
		}
		table.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return table.String()
}

// columnWidths returns the width of the widest cell in each column.
func columnWidths(rows [][]string) []int {
	var widths []int
	for _, row := range rows {
		for column, cell := range row {
			if column == len(widths) {
				widths = append(widths, 0)
			}
			widths[column] = max(widths[column], displaywidth.String(cell))
		}
	}
	return widths
}

// narrow takes from the widest column until a line fits in maxWidth, or no column has any to spare.
func narrow(widths []int, maxWidth int) {
	total := columnGap * (len(widths) - 1)
	for _, width := range widths {
		total += width
	}
	for ; total > maxWidth; total-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest] <= minColumnWidth {
			return
		}
		widths[widest]--
	}
}
