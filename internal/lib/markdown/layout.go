package markdown

import (
	"strings"

	"github.com/clipperhouse/displaywidth"
)

const (
	maxDepth     = 12 // of lists and quotes; deeper markers stay text
	minTextWidth = 8  // however deep the text lies
	codeIndent   = 4
)

// A layout turns lines of Markdown into rows.
type layout struct {
	Options
	isDraft bool // break every row at the width

	containers []container // the open quotes and list items, outermost first
	fence      fence       // of the open code block, if there is one
	table      *tableHead  // of the open table, if there is one
	lines      []string    // of the open paragraph, or of the table's body

	rows    []string // final, and not yet taken
	started bool     // there has been a row
	gap     bool     // an empty row is due before the next one
}

func (l *layout) takeRows() []string {
	rows := l.rows
	l.rows = nil
	return rows
}

func (l *layout) end(lastLine string) []string {
	if lastLine != "" {
		l.addLine(lastLine)
	}
	l.closeBlock()
	return l.takeRows()
}

func (l *layout) addLine(line string) {
	line = l.Mask(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	text, depth := l.continueContainers(line)
	if l.fence.marker != "" && l.continueCode(text, depth) {
		return
	}

	if depth < len(l.containers) {
		l.closeBlock()
		l.containers = l.containers[:depth]
	}
	if isBlank(text) {
		l.closeBlock()
		l.gap = true
		return
	}
	if l.underline(text) {
		return
	}
	isCode := depth == 0 && len(l.lines) == 0 && l.table == nil && indentOf(text) >= codeIndent
	if isCode {
		l.addCode(text)
		return
	}
	l.addText(l.openContainers(text))
}

// continueCode takes a line into the open code block, unless the block's quote has ended.
// The end of a list item does not end it: models often fail to indent code.
func (l *layout) continueCode(text string, depth int) bool {
	for _, ended := range l.containers[depth:] {
		if ended.isQuote() {
			l.closeCode()
			return false
		}
	}
	if l.fence.isClosedBy(text) {
		l.closeCode()
	} else {
		l.addCode(cutIndent(text, l.fence.indent))
	}
	return true
}

// underline reports whether text made the line above it a table's head, or a heading.
func (l *layout) underline(text string) bool {
	if len(l.lines) == 0 || l.table != nil {
		return false
	}
	last := len(l.lines) - 1
	above := l.lines[last]

	alignments := parseAlignments(text)
	if alignments != nil && strings.Contains(above, "|") {
		l.lines = l.lines[:last]
		l.closeBlock()
		l.table = &tableHead{above, alignments}
		return true
	}
	level := underlineLevel(text)
	if level > 0 && last == 0 {
		l.lines = nil
		l.addHeading(level, above)
		return true
	}
	return false
}

// openContainers opens the quotes and list items that text begins with, and returns the rest.
func (l *layout) openContainers(text string) string {
	for len(l.containers) < maxDepth && !isRule(text) {
		opened, rest, ok := cutContainer(text, len(l.containers))
		if !ok {
			break
		}
		l.closeBlock()
		l.addGap()
		l.containers = append(l.containers, opened)
		text = rest
	}
	return text
}

// addText takes a line from which the markers of its containers have been cut.
func (l *layout) addText(text string) {
	opening, language := parseFence(text)
	level, title := parseHeading(text)
	switch {
	case opening.marker != "":
		l.closeBlock()
		l.addRule(language)
		l.fence = opening
	case level > 0:
		l.closeBlock()
		l.addHeading(level, title)
	case isRule(text):
		l.closeBlock()
		l.addRule("")
	case isBlank(text):
		l.addRow(nil) // for the marker of an empty item
	default:
		if l.table != nil && !strings.Contains(text, "|") {
			l.closeBlock()
		}
		l.lines = append(l.lines, strings.TrimSpace(text))
	}
}

// closeBlock lays out the open paragraph or table.
func (l *layout) closeBlock() {
	switch {
	case l.table != nil:
		for _, row := range l.tableRows() {
			l.addRow(row)
		}
	case len(l.lines) > 0:
		l.addWrapped(l.parseInline(strings.Join(l.lines, "\n"), 0))
	}
	l.table = nil
	l.lines = nil
}

func (l *layout) addHeading(level int, title string) {
	look := bold
	if level <= 2 {
		look |= accent
	}
	text := l.parseInline(title, look)
	if l.Plain {
		text = append(styled(strings.Repeat("#", level)+" ", 0), text...)
	}
	l.gap = true
	l.addWrapped(text)
}

func (l *layout) addWrapped(text run) {
	for _, row := range wrap(text, l.textWidth(), l.isDraft) {
		l.addRow(row)
	}
}

// addRule draws a line, which may begin with a label.
func (l *layout) addRule(label string) {
	const length = 40
	var rule run
	if label != "" {
		rule = styled("── "+label+" ", faint)
	}
	rest := min(length, l.textWidth()) - rule.width()
	l.addWrapped(append(rule, styled(strings.Repeat("─", max(rest, 0)), faint)...))
}

// addCode puts nothing before a line of code, even in a list, so that it can be copied as it is.
func (l *layout) addCode(line string) {
	l.addGap()
	l.started = true
	if !l.isDraft {
		l.rows = append(l.rows, l.paint(styled(line, 0)))
		return
	}
	for _, row := range split(styled(strings.ReplaceAll(line, "\t", "    "), 0), l.Width()) {
		l.rows = append(l.rows, l.paint(row))
	}
}

func (l *layout) closeCode() {
	l.fence = fence{}
	l.addRule("")
}

// addRow adds a row behind the markers of its containers.
func (l *layout) addRow(text run) {
	l.addGap()
	l.started = true
	row := append(l.margin(), text...)
	l.rows = append(l.rows, l.paint(row.trimEnd()))
	for i := range l.containers {
		l.containers[i].hasRows = true
	}
}

func (l *layout) addGap() {
	if l.gap && l.started {
		var margin run
		for _, c := range l.containers {
			if c.hasRows {
				margin = append(margin, c.margin()...)
			}
		}
		l.rows = append(l.rows, l.paint(margin.trimEnd()))
	}
	l.gap = false
}

func (l *layout) margin() run {
	var margin run
	for _, c := range l.containers {
		margin = append(margin, c.margin()...)
	}
	return margin
}

func (l *layout) textWidth() int {
	width := l.Width()
	for _, c := range l.containers {
		width -= displaywidth.String(c.marker)
	}
	return max(width, minTextWidth)
}
