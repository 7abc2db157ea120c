package schema

import (
	"cmp"
	"slices"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// A Param is one parameter of a tool, as it is shown to people.
type Param struct {
	Name, Type, Description string
	Choices                 []string
	Default                 string // as JSON; empty if there is none
	Required                bool

	// Of a list's items.
	ItemType    string
	ItemChoices []string
}

// Params returns the parameters of an input schema, in the order of their
// declaration where that is known.
func Params(input *Schema) []Param {
	names := propertyNames(input)
	params := make([]Param, len(names))
	for i, name := range names {
		s := input.Properties[name]
		value := nonNull(s)
		params[i] = Param{
			Name:        name,
			Type:        value.Type,
			Description: cmp.Or(s.Description, value.Description),
			Choices:     choiceNames(value.Enum),
			Default:     string(s.Default),
			Required:    s.Default == nil && slices.Contains(input.Required, name),
		}
		if value.Items != nil {
			item := nonNull(value.Items)
			params[i].ItemType, params[i].ItemChoices = item.Type, choiceNames(item.Enum)
		}
	}
	return params
}

func choiceNames(choices []any) (names []string) {
	for _, choice := range choices {
		names = append(names, exactjson.Text(choice))
	}
	return names
}
