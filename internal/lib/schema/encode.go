package schema

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// OnePass gives the same JSON as its schema. A schema's own MarshalJSON scans
// every nested schema again at each level above it, which for a list of tools
// is a third of a server's start.
type OnePass struct{ *Schema }

// MarshalJSON implements [json.Marshaler].
func (s OnePass) MarshalJSON() ([]byte, error) {
	var e encoder
	e.schema(s.Schema)
	return e.out, e.err
}

// keywordNames has the keyword of each field of a Schema, or "-" if the field's tag gives none.
var keywordNames = sync.OnceValue(func() []string {
	var names []string
	for field := range reflect.TypeFor[Schema]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
})

type encoder struct {
	out []byte
	err error // the first
}

func (e *encoder) schema(s *Schema) {
	// The library knows how to write what has no single type, such as "true",
	// and the keywords that it keeps in untagged fields.
	if s == nil || s.Type == "" || s.ItemsArray != nil || s.Extra != nil ||
		s.DependencySchemas != nil || s.DependencyStrings != nil {
		e.value(s)
		return
	}

	e.out = append(e.out, `{"type":`...)
	e.value(s.Type)
	if s.Properties != nil {
		e.keyword("properties")
		e.properties(s)
	}
	if s.Items != nil {
		e.keyword("items")
		e.schema(s.Items)
	}
	fields := reflect.ValueOf(s).Elem()
	for i, name := range keywordNames() {
		if name != "-" && name != "properties" && !isOmitted(fields.Field(i)) {
			e.keyword(name)
			e.value(fields.Field(i).Interface())
		}
	}
	e.out = append(e.out, '}')
}

// properties writes those that have a place in s.PropertyOrder, then the rest by name.
func (e *encoder) properties(s *Schema) {
	e.out = append(e.out, '{')
	for i, name := range propertyNames(s) {
		if i > 0 {
			e.out = append(e.out, ',')
		}
		e.value(name)
		e.out = append(e.out, ':')
		e.schema(s.Properties[name])
	}
	e.out = append(e.out, '}')
}

func propertyNames(s *Schema) []string {
	rest := maps.Clone(s.Properties)
	var names []string
	for _, name := range s.PropertyOrder {
		if _, ok := rest[name]; ok {
			names = append(names, name)
			delete(rest, name)
		}
	}
	return append(names, slices.Sorted(maps.Keys(rest))...)
}

func (e *encoder) keyword(name string) {
	e.out = append(e.out, `,"`+name+`":`...)
}

func (e *encoder) value(v any) {
	data, err := json.Marshal(v)
	if e.err == nil {
		e.err = err
	}
	e.out = append(e.out, data...)
}

// isOmitted reports whether "omitempty" leaves v out.
func isOmitted(v reflect.Value) bool {
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len() == 0
	}
	return v.IsZero()
}
