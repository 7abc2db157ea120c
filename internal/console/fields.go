package console

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
)

// Form fields with these prefixes hold a tool's arguments, and say that one is the empty text.
const (
	argumentField = "arg."
	emptyField    = "empty."
)

// A field is one input of a tool's form.
type field struct {
	schema.Param
	Values  []string // as they were typed or ticked
	IsEmpty bool     // the empty text is to be sent
}

// fieldsOf returns a tool's inputs, filled in from form.
func fieldsOf(tool miniclaw.Tool, form url.Values) (fields []field) {
	for _, p := range schema.Params(tool.InputSchema) {
		if p.Type == "boolean" {
			p.Choices = []string{"true", "false"}
		}
		fields = append(fields, field{p, form[argumentField+p.Name], form.Has(emptyField + p.Name)})
	}
	return fields
}

// Value returns what was typed.
func (f field) Value() string { return withUnixLines(strings.Join(f.Values, "\n")) }

// Has reports whether a choice was made.
func (f field) Has(choice string) bool { return slices.Contains(f.Values, choice) }

// IsList reports whether it takes several plain values.
func (f field) IsList() bool {
	return f.Type == "array" && f.ItemType != "object" && f.ItemType != "array"
}

// IsLong reports whether it gets several lines.
func (f field) IsLong() bool {
	return f.Type == "object" || f.Type == "array" || slices.Contains([]string{"content", "text", "body", "old", "new", "sql"}, f.Name)
}

// argument returns the field's value, as text for the gate to convert, or nil to leave it out.
func (f field) argument() any {
	text := f.Value()
	switch {
	case text == "" && f.IsEmpty:
		return ""
	case text == "":
		return nil
	case f.IsList():
		return listOf(text, f.ItemChoices)
	}
	return text
}

// listOf reads values that are parted by commas or lines, or else a list in JSON. A line that is one of choices stays whole.
func listOf(text string, choices []string) any {
	if strings.HasPrefix(strings.TrimSpace(text), "[") && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	items := []string{}
	for line := range strings.SplitSeq(text, "\n") {
		if slices.Contains(choices, line) {
			items = append(items, line)
			continue
		}
		for item := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || r == '，' }) {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

func argumentsIn(fields []field) map[string]any {
	args := map[string]any{}
	for _, f := range fields {
		if value := f.argument(); value != nil {
			args[f.Name] = value
		}
	}
	return args
}

// withUnixLines undoes what a browser does to the ends of lines.
func withUnixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
