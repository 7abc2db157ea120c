package markdown

import (
	"slices"
	"strings"
)

// A tableHead is the first two lines of a table.
type tableHead struct {
	titles     string
	alignments []alignment
}

type alignment int

const (
	left alignment = iota
	centre
	right
)

// parseAlignments returns nil unless text is the line under a table's titles.
func parseAlignments(text string) []alignment {
	if strings.Trim(text, "|:- \t") != "" || !strings.Contains(text, "|") || !strings.Contains(text, "-") {
		return nil
	}
	var alignments []alignment
	for _, cell := range splitCells(text) {
		switch {
		case !strings.HasSuffix(cell, ":"):
			alignments = append(alignments, left)
		case strings.HasPrefix(cell, ":"):
			alignments = append(alignments, centre)
		default:
			alignments = append(alignments, right)
		}
	}
	return alignments
}

// splitCells splits a line at each | that is neither escaped nor inside code.
func splitCells(line string) []string {
	line = strings.TrimPrefix(strings.TrimSpace(line), "|")
	hasCode := strings.Count(line, "`")%2 == 0
	inCode := false

	var cells []string
	start := 0
	for i := range len(line) {
		switch {
		case i > 0 && line[i-1] == '\\' && !inCode:
		case line[i] == '`':
			inCode = hasCode && !inCode
		case line[i] == '|' && !inCode:
			cells = append(cells, strings.TrimSpace(line[start:i]))
			start = i + 1
		}
	}
	if start < len(line) {
		cells = append(cells, strings.TrimSpace(line[start:]))
	}
	return cells
}

func (l *layout) parseCells(line string, look style) []run {
	var cells []run
	for _, cell := range splitCells(line) {
		cell = strings.ReplaceAll(cell, `\|`, "|")
		if !strings.Contains(cell, "`<br") {
			for _, lineBreak := range []string{"<br>", "<br/>", "<br />"} {
				cell = strings.ReplaceAll(cell, lineBreak, "\n")
			}
		}
		cells = append(cells, l.parseInline(cell, look))
	}
	return cells
}

// tableRows lays the open table out as a grid or, if that cannot fit, as a list of records.
func (l *layout) tableRows() []run {
	cells := [][]run{l.parseCells(l.table.titles, bold)}
	for _, line := range l.lines {
		cells = append(cells, l.parseCells(line, 0))
	}

	width := l.textWidth()
	widths := fitColumns(cells, width)
	if widths == nil {
		return records(cells, width, l.isDraft)
	}
	return grid{widths, l.table.alignments}.rows(cells)
}

const (
	columnSeparator = " │ "
	separatorWidth  = 3
	minColumnWidth  = 8  // of a column that wraps
	maxKeptWord     = 24 // a longer word may be broken to make a table fit
)

// fitColumns returns the width of each column, or nil if they cannot fit in maxWidth.
func fitColumns(cells [][]run, maxWidth int) []int {
	var widths, minWidths []int
	for _, row := range cells {
		for column, cell := range row {
			if column == len(widths) {
				widths = append(widths, 1)
				minWidths = append(minWidths, minColumnWidth)
			}
			for _, line := range wrap(cell, maxWidth, true) {
				widths[column] = max(widths[column], line.width())
			}
			for word := range words(cell) {
				minWidths[column] = max(minWidths[column], min(word.trimEnd().width(), maxKeptWord))
			}
		}
	}

	spare := maxWidth - separatorWidth*(len(widths)-1)
	for column := range widths {
		minWidths[column] = min(minWidths[column], widths[column])
		spare -= minWidths[column]
	}
	if spare < 0 {
		return nil
	}

	// The narrowest column that still wraps grows first, so that short cells stay on one line.
	fitted := minWidths
	for ; spare > 0; spare-- {
		narrowest := -1
		for column, width := range fitted {
			if width < widths[column] && (narrowest < 0 || width < fitted[narrowest]) {
				narrowest = column
			}
		}
		if narrowest < 0 {
			break
		}
		fitted[narrowest]++
	}
	return fitted
}

// A grid is the columns of a table.
type grid struct {
	widths     []int
	alignments []alignment
}

// rows draws a rule under the titles and, if any cell wraps, between all records.
func (g grid) rows(cells [][]run) []run {
	var drawn [][]run
	for _, record := range cells {
		drawn = append(drawn, g.record(record))
	}
	wraps := slices.ContainsFunc(drawn[1:], func(rows []run) bool { return len(rows) > 1 })

	var dashes []string
	for _, width := range g.widths {
		dashes = append(dashes, strings.Repeat("─", width))
	}
	rule := styled(strings.Join(dashes, "─┼─"), faint)

	rows := append(drawn[0], rule)
	for i, record := range drawn[1:] {
		if wraps && i > 0 {
			rows = append(rows, rule)
		}
		rows = append(rows, record...)
	}
	return rows
}

// record returns the rows of one line of the table.
func (g grid) record(cells []run) []run {
	wrapped := make([][]run, len(g.widths))
	height := 1
	for column, cell := range cells {
		wrapped[column] = wrap(cell, g.widths[column], true)
		height = max(height, len(wrapped[column]))
	}

	rows := make([]run, height)
	for i := range rows {
		for column, lines := range wrapped {
			if column > 0 {
				rows[i] = append(rows[i], styled(columnSeparator, faint)...)
			}
			var line run
			if i < len(lines) {
				line = lines[i]
			}
			rows[i] = append(rows[i], g.pad(line, column)...)
		}
	}
	return rows
}

func (g grid) pad(text run, column int) run {
	spare := max(g.widths[column]-text.width(), 0)
	before := 0
	if column < len(g.alignments) {
		before = [...]int{left: 0, centre: spare / 2, right: spare}[g.alignments[column]]
	}
	return slices.Concat(styled(strings.Repeat(" ", before), 0), text, styled(strings.Repeat(" ", spare-before), 0))
}

// records gives each cell a row of its own, behind its column's title.
func records(cells [][]run, width int, breakWords bool) []run {
	titles := cells[0]
	if len(cells) == 1 {
		cells = append(cells, nil)
	}

	var rows []run
	for i, record := range cells[1:] {
		if i > 0 {
			rows = append(rows, nil)
		}
		shown := len(record)
		if i == 0 {
			shown = max(shown, len(titles)) // so that every title is seen
		}
		for column := range shown {
			var text run
			if column < len(titles) && len(titles[column]) > 0 {
				text = slices.Concat(titles[column], styled(": ", 0))
			}
			if column < len(record) {
				text = append(text, record[column]...)
			}
			rows = append(rows, wrap(text, width, breakWords)...)
		}
	}
	return rows
}
