package schema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Schemas are inferred here, not by jsonschema.For, whose lists of types and
// "true" schemas make some clients drop every tool of the server.

// ForInput returns the schema of a tool's parameter struct.
func ForInput(t reflect.Type) (*Schema, error) {
	s, err := inference{}.schemaOf(t)
	if err == nil && s.Type != "object" {
		return nil, fmt.Errorf("%s is not a struct", t)
	}
	return s, err
}

// ForOutput returns the schema of a tool's result.
func ForOutput(t reflect.Type) (*Schema, error) {
	return inference{output: true}.schemaOf(t)
}

type inference struct {
	output  bool
	parents []reflect.Type // the types that hold the one in hand
}

func (in inference) schemaOf(t reflect.Type) (*Schema, error) {
	if slices.Contains(in.parents, t) {
		if in.output {
			return anyValue(), nil
		}
		return nil, fmt.Errorf("%s contains itself, which no portable schema can say", t)
	}
	in.parents = append(in.parents, t)
	if s := specialSchema(t); s != nil {
		return s, nil
	}
	switch t.Kind() {
	case reflect.Bool:
		return &Schema{Type: "boolean"}, nil
	case reflect.String:
		return &Schema{Type: "string"}, nil
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return &Schema{Type: "integer"}, nil
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return &Schema{Type: "integer", Minimum: new(0.0)}, nil
	case reflect.Float32, reflect.Float64:
		return &Schema{Type: "number"}, nil
	case reflect.Interface:
		if in.output || t.NumMethod() == 0 {
			return anyValue(), nil
		}
	case reflect.Pointer:
		return in.schemaOf(t.Elem())
	case reflect.Slice, reflect.Array:
		return in.listSchema(t)
	case reflect.Map:
		if t.Key().Kind() == reflect.String {
			values, err := in.schemaOf(t.Elem())
			return &Schema{Type: "object", Properties: map[string]*Schema{}, AdditionalProperties: values}, err
		}
	case reflect.Struct:
		object := &Schema{Type: "object", Properties: map[string]*Schema{}}
		return object, in.addFields(object, t, false)
	}
	return nil, fmt.Errorf("%s has no JSON schema", t)
}

// specialSchema covers the types whose JSON does not follow from their kind.
// It returns nil for the others.
func specialSchema(t reflect.Type) *Schema {
	switch t {
	case reflect.TypeFor[time.Time]():
		return &Schema{Type: "string", Format: "date-time"}
	case reflect.TypeFor[time.Duration]():
		return &Schema{Type: "string", Pattern: durationPattern, Description: "A time with its unit, such as 30s or 5m"}
	case reflect.TypeFor[json.Number]():
		return &Schema{Type: "number"}
	case reflect.TypeFor[big.Int]():
		return &Schema{Type: "integer"}
	}
	switch {
	case implements[json.Marshaler](t), implements[json.Unmarshaler](t):
		return anyValue()
	case implements[encoding.TextMarshaler](t), implements[encoding.TextUnmarshaler](t):
		return &Schema{Type: "string"}
	}
	return nil
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func (in inference) listSchema(t reflect.Type) (*Schema, error) {
	if t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 {
		return &Schema{Type: "string", ContentEncoding: "base64"}, nil
	}
	items, err := in.schemaOf(t.Elem())
	s := &Schema{Type: "array", Items: items}
	if t.Kind() == reflect.Array {
		s.MinItems, s.MaxItems = new(t.Len()), new(t.Len())
	}
	return s, err
}

// addFields adds the fields of the struct t to object, as encoding/json sees them.
func (in inference) addFields(object *Schema, t reflect.Type, optional bool) error {
	for field := range t.Fields() {
		tag := field.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		isPointer := field.Type.Kind() == reflect.Pointer
		inner := field.Type
		if isPointer {
			inner = inner.Elem()
		}
		switch {
		case tag == "-":
			continue
		case field.Anonymous && name == "" && inner.Kind() == reflect.Struct:
			if slices.Contains(in.parents, inner) {
				return fmt.Errorf("%s embeds itself", inner)
			}
			embedded := inference{in.output, append(in.parents, inner)}
			if err := embedded.addFields(object, inner, optional || isPointer); err != nil {
				return err
			}
			continue
		case !field.IsExported():
			continue
		case name == "":
			name = field.Name
		}
		if object.Properties[name] != nil {
			return fmt.Errorf("%s has two fields named %s", t, name)
		}

		property, err := in.fieldSchema(field, options)
		if err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
		object.Properties[name] = property
		object.PropertyOrder = append(object.PropertyOrder, name)
		if !optional && !isPointer && !strings.Contains(options, "omit") && property.Default == nil {
			object.Required = append(object.Required, name)
		}
	}
	return nil
}

func (in inference) fieldSchema(field reflect.StructField, jsonOptions string) (*Schema, error) {
	s, err := in.schemaOf(field.Type)
	if err != nil {
		return nil, err
	}
	if strings.Contains(jsonOptions, "string") {
		s = &Schema{Type: "string"}
	}
	return s, in.applyTags(s, field.Tag)
}
