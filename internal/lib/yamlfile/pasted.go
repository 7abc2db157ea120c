package yamlfile

import (
	"errors"
	"strings"

	"github.com/goccy/go-yaml/token"
)

// This file finds what a web page, a chat or an input method leaves in pasted
// YAML. The parser would report it as something else, often on another line.

const (
	noBreakSpaces = "\u00a0\u202f\u2007\u200b" // the last has no width
	oddSpaces     = noBreakSpaces + "\u3000"
)

var (
	errFence    = errors.New("this line is a Markdown code fence; remove it, and the one at the other end")
	errIndent   = errors.New("this line is indented with a full-width or no-break space; type plain spaces")
	errOddSpace = errors.New("this line has a no-break or full-width space where YAML needs a plain one; retype it")
	errColon    = errors.New("this line has a full-width colon; write `key: value`, with a plain colon and a space")
)

// findPasteFault returns the first unquoted token that shows a fault of pasting.
// Unless the file is known to be faulty, it passes over what may be meant as text.
func (doc *document) findPasteFault(faulty bool) (*token.Token, error) {
	if !strings.ContainsAny(doc.Text, oddSpaces+"`~") {
		return nil, nil
	}
	spaces := noBreakSpaces
	if faulty {
		spaces = oddSpaces
	}
	lines := strings.Split(doc.Text, "\n")
	for _, t := range doc.tokens {
		inBlock := t.Prev != nil && (t.Prev.Type == token.LiteralType || t.Prev.Type == token.FoldedType)
		if inBlock || t.Type != token.StringType && t.Type != token.InvalidType {
			continue
		}
		switch {
		case strings.HasPrefix(t.Value, "```") || strings.HasPrefix(t.Value, "~~~") || t.Value == "`":
			return t, errFence
		case strings.IndexAny(strings.TrimLeft(lineAt(lines, t), " "), spaces) == 0:
			return t, errIndent
		case strings.IndexAny(t.Value, spaces) == 0, faulty && hasOddSeparator(t.Value):
			return t, errOddSpace
		}
	}
	return nil, nil
}

// hasOddSeparator reports whether text has an odd space after a colon or a list's dash.
func hasOddSeparator(text string) bool {
	for _, space := range oddSpaces {
		if strings.Contains(text, ":"+string(space)) || strings.HasPrefix(text, "-"+string(space)) {
			return true
		}
	}
	return false
}

// hasFullWidthColon reports whether line looks like `key：value`.
func hasFullWidthColon(line string) bool {
	line = strings.TrimLeft(line, " ")
	return strings.Contains(line, "：") && !strings.Contains(line, ":") && !strings.HasPrefix(line, "-")
}
