package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// Signature returns the parameters of an input schema on one line, in a fraction
// of its JSON's size: id: integer, state?: "open"|"closed", tags?: [string].
// It spells out the keys of objects to that depth.
func Signature(input *Schema, depth int) string {
	var fields []string
	for _, name := range propertyNames(input) {
		fields = append(fields, Field(input, name, depth))
	}
	return strings.Join(fields, ", ")
}

// Field returns one parameter as [Signature] writes it.
func Field(object *Schema, name string, depth int) string {
	property := object.Properties[name]
	if property.Default != nil || !slices.Contains(object.Required, name) {
		name += "?"
	}
	return name + ": " + typeText(property, depth)
}

func typeText(s *Schema, depth int) string {
	var choices []string
	switch {
	case s.Const != nil:
		return literal(*s.Const)
	case len(s.Enum) > 0:
		return enumText(s.Enum, depth)
	case s.Type == "array" && s.Items != nil:
		return "[" + typeText(s.Items, depth) + "]"
	case len(s.Properties) > 0 && depth > 0:
		return "{" + Signature(s, depth-1) + "}"
	case s.Type == "" && len(variants(s)) > 0:
		for _, variant := range variants(s) {
			choices = append(choices, typeText(variant, depth))
		}
		return strings.Join(slices.Compact(choices), "|")
	}
	return cmp.Or(s.Type, "any")
}

// enumText gives more of a long list of choices the more depth is left.
func enumText(enum []any, depth int) string {
	const choicesPerLevel = 10
	var choices []string
	for _, choice := range enum[:min(len(enum), choicesPerLevel*(depth+1))] {
		choices = append(choices, literal(choice))
	}
	if len(choices) < len(enum) {
		choices = append(choices, "…")
	}
	return strings.Join(choices, "|")
}

func literal(value any) string {
	text, _ := exactjson.Marshal(value) // it was decoded from JSON
	return string(text)
}
