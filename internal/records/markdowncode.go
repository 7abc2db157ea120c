package records

import (
	"regexp"
	"strings"
	"sync"
)

// codeIndent is how many columns make a line code. A tab also reaches to a multiple of it.
const codeIndent = 4

var (
	markedCodePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?s)```.*?```|~~~.*?~~~|`[^`\n]*`")
	})
	listMarkerPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[-*+]|\d{1,9}[.)])[ \t]`)
	})
	headingPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^#{1,6}[ \t]`) })
)

// withoutCode returns Markdown without its code: inline, fenced and indented.
func withoutCode(text string) string {
	return withoutIndentedCode(markedCodePattern().ReplaceAllString(text, "`"))
}

// withoutIndentedCode keeps the indented lines that go on with a paragraph, or belong to a list.
func withoutIndentedCode(text string) string {
	var prose strings.Builder
	margin := 0 // the column at which the text of the present list item starts
	inParagraph := false
	for line := range strings.Lines(text) {
		indent, rest := splitIndent(line)
		if strings.TrimSpace(rest) == "" {
			inParagraph = false
			continue
		}
		if !inParagraph && indent >= margin+codeIndent {
			continue
		}

		if marker := listMarkerPattern().FindString(rest); marker != "" {
			margin = indent + len(marker)
		} else if !inParagraph {
			margin = min(margin, indent)
		}
		inParagraph = !headingPattern().MatchString(rest)
		prose.WriteString(line)
	}
	return prose.String()
}

// splitIndent returns the width of a line's indent in columns, and what follows it.
func splitIndent(line string) (indent int, rest string) {
	rest = strings.TrimLeft(line, " \t")
	for _, space := range line[:len(line)-len(rest)] {
		if space == '\t' {
			indent += codeIndent - indent%codeIndent
		} else {
			indent++
		}
	}
	return indent, rest
}
