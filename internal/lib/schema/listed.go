package schema

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Unlisted returns the names of the parameters that the struct t tags listed:"false". Input is the schema of t.
func Unlisted(t reflect.Type, input *Schema) ([]string, error) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil, nil
	}

	var names []string
	for _, field := range reflect.VisibleFields(t) {
		if field.Tag.Get("listed") != "false" {
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			name = field.Name
		}
		if slices.Contains(input.Required, name) {
			return nil, fmt.Errorf("field %s: a required parameter has to be listed", field.Name)
		}
		names = append(names, name)
	}
	return names, nil
}

// Without returns an input schema that lacks the named parameters.
func Without(input *Schema, names []string) *Schema {
	if len(names) == 0 {
		return input
	}
	isNamed := func(name string) bool { return slices.Contains(names, name) }

	out := *input
	out.PropertyOrder = slices.DeleteFunc(slices.Clone(input.PropertyOrder), isNamed)
	out.Properties = maps.Clone(input.Properties)
	maps.DeleteFunc(out.Properties, func(name string, _ *Schema) bool { return isNamed(name) })
	return &out
}

// WithoutLargeBounds is for llama.cpp, which spells a bound out in its grammar
// and gives up on all tools if one is large. The gate still enforces the bound.
func WithoutLargeBounds(input *Schema) *Schema {
	const maxBound = 999
	input = input.CloneSchemas()
	for _, part := range All(input) {
		if part.MaxLength != nil && *part.MaxLength > maxBound {
			part.MaxLength = nil
		}
		if part.MaxItems != nil && *part.MaxItems > maxBound {
			part.MaxItems = nil
		}
	}
	return input
}
