package miniclaw

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// mostInlined bounds the growth of a schema whose definitions nest widely.
const mostInlined = 1000

// portable returns a copy of a written schema in the form that every client
// accepts. It keeps the meaning or, where it cannot, allows more.
func portable(root *jsonschema.Schema) *jsonschema.Schema {
	if root == nil {
		root = &jsonschema.Schema{}
	}
	schema := (&porter{root: root}).port(root, nil)
	// Some clients refuse a root that combines schemas: offer all their parameters.
	for _, part := range slices.Concat(schema.AllOf, schema.AnyOf, schema.OneOf) {
		if schema.Properties == nil {
			schema.Properties = map[string]*jsonschema.Schema{}
		}
		maps.Copy(schema.Properties, part.Properties)
	}
	schema.AllOf, schema.AnyOf, schema.OneOf = nil, nil, nil
	if schema.Type = cmp.Or(schema.Type, "object"); schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	return schema
}

type porter struct {
	root    *jsonschema.Schema
	inlined int
}

// port copies s. Open holds the references being inlined, to stop at a cycle.
func (p *porter) port(s *jsonschema.Schema, open []string) *jsonschema.Schema {
	if s == nil || reflect.ValueOf(s).Elem().IsZero() {
		return anyValue()
	}
	if s.Ref != "" {
		return p.inline(s, open)
	}
	out := *s
	out.Schema, out.ID, out.Defs, out.Definitions = "", "", nil, nil
	if out.Types != nil {
		if types := slices.DeleteFunc(slices.Clone(s.Types), func(t string) bool { return t == "null" }); len(types) == 1 {
			out.Type = types[0]
		}
		out.Types = nil
	}
	out.Properties = p.portMap(s.Properties, open)
	out.PatternProperties = p.portMap(s.PatternProperties, open)
	for _, list := range []*[]*jsonschema.Schema{&out.AllOf, &out.AnyOf, &out.OneOf, &out.PrefixItems} {
		*list = slices.Clone(*list)
		for i, part := range *list {
			(*list)[i] = p.port(part, open)
		}
	}
	out.ItemsArray = nil
	if out.Type == "array" || s.Items != nil {
		out.Items = p.port(s.Items, open)
	}
	if extra := s.AdditionalProperties; extra != nil && extra.Not != nil {
		out.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}} // "false"
	} else if extra != nil {
		out.AdditionalProperties = p.port(extra, open)
	}
	if out.Type == "object" && out.Properties == nil {
		out.Properties = map[string]*jsonschema.Schema{}
		if s != p.root { // an object that names no keys takes any
			out.AdditionalProperties = cmp.Or(out.AdditionalProperties, anyValue())
		}
	}
	if s != p.root && reflect.ValueOf(out).IsZero() {
		return anyValue()
	}
	return &out
}

func (p *porter) portMap(schemas map[string]*jsonschema.Schema, open []string) map[string]*jsonschema.Schema {
	schemas = maps.Clone(schemas)
	for name, s := range schemas {
		schemas[name] = p.port(s, open)
	}
	return schemas
}

func (p *porter) inline(ref *jsonschema.Schema, open []string) *jsonschema.Schema {
	target := cmp.Or(
		p.root.Defs[strings.TrimPrefix(ref.Ref, "#/$defs/")],
		p.root.Definitions[strings.TrimPrefix(ref.Ref, "#/definitions/")],
	)
	if p.inlined++; p.inlined > mostInlined || slices.Contains(open, ref.Ref) {
		target = nil
	}
	out := p.port(target, append(open, ref.Ref))
	out.Description = cmp.Or(ref.Description, out.Description)
	if ref.Default != nil {
		out.Default = ref.Default
	}
	return out
}
