// Package params reads a tool's input schema for those who show it to people.
package params

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Param is one parameter of a tool.
type Param struct {
	Name, Type, Description string
	Choices                 []string
	Default                 string // as JSON; empty if there is none
	Required                bool
}

// Of returns the parameters in the order of their declaration, where it is known.
func Of(schema *jsonschema.Schema) []Param {
	names := schema.PropertyOrder
	if len(names) != len(schema.Properties) {
		names = slices.Sorted(maps.Keys(schema.Properties))
	}
	params := make([]Param, len(names))
	for i, name := range names {
		s := schema.Properties[name]
		params[i] = Param{
			Name: name, Type: s.Type, Description: s.Description, Default: string(s.Default),
			Required: s.Default == nil && slices.Contains(schema.Required, name),
		}
		for _, choice := range s.Enum {
			params[i].Choices = append(params[i].Choices, fmt.Sprint(choice))
		}
	}
	return params
}
