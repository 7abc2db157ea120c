// Package template splits text at {{ }}. It never fills a value in: each user
// binds or escapes values for the place where they go.
package template

import (
	"errors"
	"strings"
)

// A Segment is plain text, or what stood between {{ and }}.
type Segment struct {
	Text    string // for a value, without the braces and the space around it
	IsValue bool
}

// A Template is text in segments. None is empty, and plain ones never adjoin.
type Template []Segment

// Parse splits text. A value may be an expression: quotes and braces inside it
// are skipped in pairs. A value that is one quoted string with no backslash is
// plain text, which is how to write the braces themselves: {{ "{{.Names}}" }}.
func Parse(text string) (Template, error) {
	var t Template
	var plain strings.Builder
	flush := func() {
		if plain.Len() > 0 {
			t = append(t, Segment{Text: plain.String()})
			plain.Reset()
		}
	}
	for {
		before, rest, found := strings.Cut(text, "{{")
		plain.WriteString(before)
		if !found {
			flush()
			return t, nil
		}
		end := closing(rest)
		if end < 0 {
			return nil, errors.New(`{{ is never closed; to write the braces themselves, use {{ "{{" }}`)
		}
		switch value := strings.TrimSpace(rest[:end]); {
		case value == "":
			return nil, errors.New("{{ }} is empty; put a name between the braces")
		case isQuoted(value):
			plain.WriteString(value[1 : len(value)-1])
		default:
			flush()
			t = append(t, Segment{Text: value, IsValue: true})
		}
		text = rest[end+len("}}"):]
	}
}

// closing returns the index of the }} that ends a value, or -1.
func closing(text string) int {
	var quote byte
	for i, depth := 0, 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			if c == '\\' && quote != '`' {
				i++
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case strings.HasPrefix(text[i:], "}}"):
			return i
		}
	}
	return -1
}

func isQuoted(value string) bool {
	quote := value[:1]
	return (quote == `"` || quote == "'") && strings.HasSuffix(value, quote) &&
		strings.Count(value, quote) == 2 && !strings.Contains(value, `\`)
}

// Only returns the value that is all of t, if there is one. Such a value keeps
// its type, where one among text becomes text.
func (t Template) Only() (value string, ok bool) {
	if len(t) != 1 || !t[0].IsValue {
		return "", false
	}
	return t[0].Text, true
}

// Values returns what stood in each pair of braces, in order.
func (t Template) Values() (values []string) {
	for _, segment := range t {
		if segment.IsValue {
			values = append(values, segment.Text)
		}
	}
	return values
}
