// Package schema is all that miniclaw does with a tool's JSON Schema.
//
// A schema comes from a Go type, through [ForInput] and [ForOutput], or was
// written elsewhere and passes through [Portable]. A [Checker] then converts and
// validates arguments against it, and [Params] describes it to people.
package schema

import (
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Schema is a JSON Schema.
type Schema = jsonschema.Schema

// anyValue returns the schema that allows everything. It may not be empty,
// because an empty one is written as "true", which some clients refuse.
func anyValue() *Schema { return &Schema{Description: "Any JSON value"} }

// isFalse reports whether s, an object's additionalProperties, allows no further key.
func isFalse(s *Schema) bool { return s != nil && s.Not != nil }

// children points to the fields of a schema that hold other schemas.
type children struct {
	single [8]**Schema
	lists  [4]*[]*Schema
	named  [3]*map[string]*Schema
}

// childrenOf is the one place that knows where schemas nest.
func childrenOf(s *Schema) children {
	return children{
		single: [...]**Schema{
			&s.Items, &s.Contains, &s.AdditionalProperties, &s.PropertyNames, &s.Not, &s.If, &s.Then, &s.Else,
		},
		lists: [...]*[]*Schema{&s.AllOf, &s.AnyOf, &s.OneOf, &s.PrefixItems},
		named: [...]*map[string]*Schema{&s.Properties, &s.PatternProperties, &s.DependentSchemas},
	}
}

// withChildren returns a copy of s in which replace has replaced each schema that s directly holds.
func withChildren(s *Schema, replace func(*Schema) *Schema) *Schema {
	out := *s
	fields := childrenOf(&out)
	for _, child := range fields.single {
		if *child != nil {
			*child = replace(*child)
		}
	}
	for _, list := range fields.lists {
		*list = slices.Clone(*list)
		for i, child := range *list {
			(*list)[i] = replace(child)
		}
	}
	for _, byName := range fields.named {
		*byName = maps.Clone(*byName)
		for name, child := range *byName {
			(*byName)[name] = replace(child)
		}
	}
	return &out
}

// All returns s and every schema inside it.
func All(s *Schema) []*Schema { return appendAll(nil, s) }

func appendAll(all []*Schema, s *Schema) []*Schema {
	if s == nil {
		return all
	}
	all = append(all, s)
	fields := childrenOf(s)
	for _, child := range fields.single {
		all = appendAll(all, *child)
	}
	for _, list := range fields.lists {
		for _, child := range *list {
			all = appendAll(all, child)
		}
	}
	for _, byName := range fields.named {
		for _, child := range *byName {
			all = appendAll(all, child)
		}
	}
	return all
}

// propertyOf returns the schema of an object's key, or nil if it has none.
func propertyOf(object *Schema, key string) *Schema {
	if property, ok := object.Properties[key]; ok {
		return property
	}
	if isFalse(object.AdditionalProperties) {
		return nil
	}
	return object.AdditionalProperties
}

// variants returns the schemas of which a value has to fit one.
func variants(s *Schema) []*Schema {
	if len(s.AnyOf) > 0 {
		return s.AnyOf
	}
	return s.OneOf
}

// allowsNull reports whether null is a value of s.
func allowsNull(s *Schema) bool {
	switch {
	case s.Type != "":
		return s.Type == "null"
	case s.Enum != nil:
		return slices.Contains(s.Enum, nil)
	case s.Const != nil:
		return *s.Const == nil
	case len(variants(s)) > 0:
		return slices.ContainsFunc(variants(s), allowsNull)
	}
	return !slices.ContainsFunc(s.AllOf, func(part *Schema) bool { return !allowsNull(part) })
}

// nonNull returns the T of a schema that says "T or null", and any other schema as it is.
func nonNull(s *Schema) *Schema {
	choices := variants(s)
	switch {
	case s.Type != "" || len(choices) != 2:
		return s
	case choices[1].Type == "null":
		return choices[0]
	case choices[0].Type == "null":
		return choices[1]
	}
	return s
}

// ValidName reports whether every client accepts name as a parameter's name.
func ValidName(name string) bool {
	const maxLength = 64
	return name != "" && len(name) <= maxLength && !slices.ContainsFunc([]rune(name), isForeign)
}

func isForeign(r rune) bool {
	alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !alphanumeric && r != '_' && r != '.' && r != '-'
}
