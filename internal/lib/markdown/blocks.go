package markdown

import (
	"strings"

	"github.com/clipperhouse/displaywidth"
)

// A container is a quote or a list item.
type container struct {
	marker    string // as it is shown
	indent    int    // of an item's text in the source
	minIndent int    // the least that keeps a line in the item: models indent by 2 under "1. " too
	hasRows   bool
}

const quoteMarker = "│ "

func (c container) isQuote() bool { return c.marker == quoteMarker }

// margin returns what stands before the container's next row.
func (c container) margin() run {
	switch {
	case c.isQuote():
		return styled(c.marker, faint)
	case c.hasRows:
		return styled(strings.Repeat(" ", displaywidth.String(c.marker)), 0)
	}
	return styled(c.marker, 0)
}

// continueContainers returns how many containers a line stays in, and the line without their margins.
func (l *layout) continueContainers(line string) (text string, depth int) {
	for i := range l.containers {
		c := &l.containers[i]
		if c.isQuote() {
			rest, ok := cutQuote(line)
			if !ok {
				return line, i
			}
			line = rest
			continue
		}
		if indentOf(line) < c.minIndent && !isBlank(line) {
			return line, i
		}
		if l.fence.marker == "" && !isBlank(line) {
			c.indent = min(c.indent, indentOf(line))
		}
		line = cutIndent(line, c.indent)
	}
	return line, len(l.containers)
}

// cutContainer cuts the marker of a quote or a list item from the start of text.
func cutContainer(text string, depth int) (opened container, rest string, ok bool) {
	if rest, ok := cutQuote(text); ok {
		return container{marker: quoteMarker}, rest, true
	}

	marker, rest, _ := strings.Cut(strings.TrimLeft(text, " \t"), " ")
	indent := indentOf(text)
	opened = container{indent: indent + len(marker) + 1, minIndent: indent + 2}
	switch {
	case marker == "-" || marker == "*" || marker == "+":
		opened.marker = []string{"• ", "◦ "}[depth%2]
	case isItemNumber(marker) && rest != "":
		opened.marker = marker + " " // as written, since the text may refer to it
	default:
		return container{}, "", false
	}
	return opened, rest, true
}

// cutQuote takes ">=" and ">5" for comparisons, whose sign must not be lost.
func cutQuote(text string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(strings.TrimLeft(text, " "), ">")
	if !ok || strings.IndexAny(rest, "="+digits) == 0 {
		return "", false
	}
	return strings.TrimPrefix(rest, " "), true
}

const digits = "0123456789"

func isItemNumber(marker string) bool {
	const maxLength = 5
	end := strings.TrimLeft(marker, digits)
	return end != marker && len(marker) <= maxLength && (end == "." || end == ")")
}

// A fence is the line that opened a code block.
type fence struct {
	marker string
	indent int
}

// parseFence returns the zero fence if text opens no code block.
func parseFence(text string) (opening fence, language string) {
	line := strings.TrimSpace(text)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return fence{}, ""
	}
	language = strings.TrimLeft(line, line[:1])
	if strings.Contains(language, "`") {
		return fence{}, ""
	}
	return fence{line[:len(line)-len(language)], indentOf(text)}, strings.TrimSpace(language)
}

func (f fence) isClosedBy(text string) bool {
	closing, language := parseFence(text)
	return strings.HasPrefix(closing.marker, f.marker) && language == "" && closing.indent < f.indent+codeIndent
}

// parseHeading returns level 0 if text is no heading.
func parseHeading(text string) (level int, title string) {
	const maxLevel = 6
	marker, title, _ := strings.Cut(strings.TrimSpace(text), " ")
	if title == "" || len(marker) > maxLevel || strings.Trim(marker, "#") != "" {
		return 0, ""
	}
	if bare := strings.TrimRight(title, "#"); strings.HasSuffix(bare, " ") {
		title = bare
	}
	return len(marker), strings.TrimSpace(title)
}

// underlineLevel returns the level of the heading that text underlines, or 0.
func underlineLevel(text string) int {
	text = strings.TrimSpace(text)
	switch {
	case isRepeated(text, "="):
		return 1
	case isRepeated(text, "-"):
		return 2
	}
	return 0
}

func isRule(text string) bool {
	text = strings.ReplaceAll(strings.TrimSpace(text), " ", "")
	return isRepeated(text, "-") || isRepeated(text, "*") || isRepeated(text, "_")
}

// isRepeated reports whether text is three or more of one character.
func isRepeated(text, character string) bool {
	return len(text) >= 3 && strings.Trim(text, character) == ""
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

const tabWidth = 4

// indentOf returns the columns of the space that text begins with.
func indentOf(text string) int {
	space := text[:len(text)-len(strings.TrimLeft(text, " \t"))]
	return len(space) + strings.Count(space, "\t")*(tabWidth-1)
}

// cutIndent removes up to that many columns of space from the start of text.
func cutIndent(text string, columns int) string {
	for columns > 0 && text != "" && (text[0] == ' ' || text[0] == '\t') {
		columns -= indentOf(text[:1])
		text = text[1:]
	}
	return text
}
