package schema

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// maxInlined bounds the growth of a schema whose definitions nest widely.
const maxInlined = 1000

// Portable returns a copy of a tool's input schema in the form that every client
// accepts. It keeps the meaning or, where it cannot, allows more.
//
// A parameter whose name some client refuses, such as $filter, is renamed.
// Originals maps each new name back to the old one.
func Portable(written *Schema) (portable *Schema, originals map[string]string) {
	if written == nil {
		written = &Schema{}
	}
	root := nonNull((&rewriter{root: written}).rewrite(written))
	flatten(root)
	root.Type = cmp.Or(root.Type, "object")
	if root.Properties == nil { // it names no parameter, so it takes any
		root.Properties = map[string]*Schema{}
		root.AdditionalProperties = cmp.Or(root.AdditionalProperties, anyValue())
	}
	return root, renameParams(root)
}

// A rewriter makes one schema portable.
type rewriter struct {
	root    *Schema
	open    []string // the references that are being inlined, to stop at a cycle
	inlined int
}

func (r *rewriter) rewrite(s *Schema) *Schema {
	if s == nil {
		s = &Schema{}
	}
	if s.Ref != "" {
		return r.inline(s)
	}
	if s.Not != nil && isEmpty(s.Not) {
		return &Schema{Not: &Schema{}} // written as "false"
	}
	out := withChildren(s, r.rewrite)
	out.Schema = ""
	out.ID = ""
	out.Defs = nil
	out.Definitions = nil
	out.ItemsArray = nil
	nullable := takeNullable(out)
	setOneType(out)

	if out.Type == "array" && out.Items == nil {
		out.Items = anyValue()
	}
	if s == r.root {
		return out
	}
	if out.Type == "object" && out.Properties == nil { // it names no key, so it takes any
		out.Properties = map[string]*Schema{}
		out.AdditionalProperties = cmp.Or(out.AdditionalProperties, anyValue())
	}
	if isEmpty(out) {
		return anyValue()
	}
	if out.Type == "" && len(out.AllOf) == 1 && isOnlyWrapper(out) { // how generators annotate a reference
		out = annotate(out.AllOf[0], out)
	}
	if nullable && !allowsNull(out) {
		return orNull(out)
	}
	return out
}

func (r *rewriter) inline(ref *Schema) *Schema {
	target := r.resolve(ref.Ref)
	r.inlined++
	if r.inlined > maxInlined || slices.Contains(r.open, ref.Ref) {
		target = nil
	}
	r.open = append(r.open, ref.Ref)
	out := r.rewrite(target)
	r.open = r.open[:len(r.open)-1]
	return annotate(out, ref)
}

// resolve returns the definition that a reference names, or nil.
func (r *rewriter) resolve(ref string) *Schema {
	if name, ok := strings.CutPrefix(ref, "#/$defs/"); ok {
		return r.root.Defs[name]
	}
	return r.root.Definitions[strings.TrimPrefix(ref, "#/definitions/")]
}

func isEmpty(s *Schema) bool { return reflect.ValueOf(s).Elem().IsZero() }

// isOnlyWrapper reports whether s adds nothing but annotations to its allOf.
func isOnlyWrapper(s *Schema) bool {
	rest := *s
	rest.AllOf = nil
	rest.Title = ""
	rest.Description = ""
	rest.Default = nil
	return isEmpty(&rest)
}

// annotate gives s the description and the default of from, where from has them.
func annotate(s, from *Schema) *Schema {
	s.Description = cmp.Or(from.Description, s.Description)
	if from.Default != nil {
		s.Default = from.Default
	}
	return s
}

// takeNullable removes from s the two ways to allow null that clients refuse, a
// list of types and OpenAPI's "nullable", and reports whether it had either.
func takeNullable(s *Schema) bool {
	nullable := s.Extra["nullable"] == true
	if _, ok := s.Extra["nullable"]; ok {
		s.Extra = maps.Clone(s.Extra)
		delete(s.Extra, "nullable")
	}
	if len(s.Types) > 1 && slices.Contains(s.Types, "null") {
		nullable = true
		s.Types = slices.DeleteFunc(slices.Clone(s.Types), func(name string) bool { return name == "null" })
	}
	return nullable
}

// setOneType leaves s with at most one type, under its standard name. Several
// types become variants.
func setOneType(s *Schema) {
	types := s.Types
	s.Types = nil
	if len(types) == 1 {
		s.Type = types[0]
	}
	s.Type = standardType(s.Type)
	if len(types) < 2 || len(variants(s)) > 0 {
		return
	}
	for _, name := range types {
		variant := &Schema{Type: standardType(name)}
		switch variant.Type {
		case "":
			variant = anyValue()
		case "array":
			variant.Items = cmp.Or(s.Items, anyValue())
		case "object":
			variant.Properties = map[string]*Schema{}
			variant.AdditionalProperties = anyValue()
		}
		s.AnyOf = append(s.AnyOf, variant)
	}
}

// standardType returns JSON Schema's name for a type that a server named after
// its own language, or "" if there is none.
func standardType(name string) string {
	switch lower := strings.ToLower(name); lower {
	case "string", "integer", "number", "boolean", "array", "object", "null":
		return lower
	case "str", "text":
		return "string"
	case "int", "int32", "int64", "long":
		return "integer"
	case "float", "float32", "float64", "double", "decimal":
		return "number"
	case "bool":
		return "boolean"
	case "list", "tuple":
		return "array"
	case "dict", "map":
		return "object"
	}
	return ""
}

// orNull returns the portable form of "s or null".
func orNull(s *Schema) *Schema {
	outer := annotate(&Schema{AnyOf: []*Schema{s, {Type: "null"}}}, s)
	s.Description, s.Default = "", nil
	if s.Enum != nil {
		s.Enum = slices.DeleteFunc(slices.Clone(s.Enum), func(choice any) bool { return choice == nil })
	}
	return outer
}

// flatten replaces the allOf, anyOf and oneOf of a root, which some clients
// refuse, with all the parameters of their parts.
func flatten(root *Schema) {
	for _, part := range root.AllOf {
		flatten(part)
		for name, property := range part.Properties {
			setProperty(root, name, cmp.Or(root.Properties[name], property))
		}
		for _, name := range part.Required {
			if !slices.Contains(root.Required, name) {
				root.Required = append(slices.Clip(root.Required), name)
			}
		}
	}

	choices := map[string][]*Schema{}
	for _, variant := range slices.Concat(root.AnyOf, root.OneOf) {
		flatten(variant)
		for name, property := range variant.Properties {
			property.Default = nil // it would also be sent with the other variants
			choices[name] = append(choices[name], property)
		}
	}
	for name, schemas := range choices {
		setProperty(root, name, cmp.Or(root.Properties[name], union(schemas)))
	}
	root.AllOf, root.AnyOf, root.OneOf = nil, nil, nil
}

func setProperty(object *Schema, name string, property *Schema) {
	if object.Properties == nil {
		object.Properties = map[string]*Schema{}
	}
	object.Properties[name] = property
}

// union returns a schema that allows what any of the schemas does.
func union(schemas []*Schema) *Schema {
	var distinct []*Schema
	merged := &Schema{Type: schemas[0].Type, Description: schemas[0].Description}
	allListed := true
	for _, s := range schemas {
		if slices.ContainsFunc(distinct, func(seen *Schema) bool { return reflect.DeepEqual(seen, s) }) {
			continue
		}
		distinct = append(distinct, s)
		allListed = allListed && s.Type == merged.Type && (s.Const != nil || s.Enum != nil)
		merged.Enum = append(merged.Enum, s.Enum...)
		if s.Const != nil && s.Enum == nil {
			merged.Enum = append(merged.Enum, *s.Const)
		}
	}
	switch {
	case len(distinct) == 1:
		return distinct[0]
	case allListed: // such as the parameter that tells the variants apart
		return merged
	}
	return &Schema{AnyOf: distinct}
}

// renameParams gives each parameter a name that every client accepts, and
// returns the old names by the new ones.
func renameParams(root *Schema) (originals map[string]string) {
	var invalid []string
	for name := range root.Properties {
		if !ValidName(name) {
			invalid = append(invalid, name)
		}
	}
	slices.Sort(invalid)
	for _, old := range invalid {
		property := root.Properties[old]
		name := strings.Join(strings.FieldsFunc(old, isForeign), "_")
		if !ValidName(name) || root.Properties[name] != nil {
			name = fmt.Sprintf("%.50s_%08x", cmp.Or(name, "param"), crc32.ChecksumIEEE([]byte(old)))
			property.Description = strings.TrimSuffix(old+": "+property.Description, ": ")
		}
		delete(root.Properties, old)
		root.Properties[name] = property
		root.Required = replaceName(root.Required, old, name)
		root.PropertyOrder = replaceName(root.PropertyOrder, old, name)
		if originals == nil {
			originals = map[string]string{}
		}
		originals[name] = old
	}
	return originals
}

func replaceName(names []string, old, name string) []string {
	names = slices.Clone(names)
	if i := slices.Index(names, old); i >= 0 {
		names[i] = name
	}
	return names
}
