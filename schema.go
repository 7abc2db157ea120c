package miniclaw

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schemas are inferred here, not by jsonschema.For, whose lists of types and
// "true" schemas make some clients drop every tool of the server.

func inputSchemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	schema, err := inference{}.schemaOf(t)
	if err == nil && schema.Type != "object" {
		err = fmt.Errorf("%s is not a struct", t)
	}
	if err != nil {
		return nil, fmt.Errorf("parameters: %w", err)
	}
	return schema, nil
}

func outputSchemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	return inference{output: true}.schemaOf(t)
}

// anyValue is the schema that allows everything, which may not be empty: an
// empty one is written as "true".
func anyValue() *jsonschema.Schema { return &jsonschema.Schema{Description: "Any JSON value"} }

type inference struct {
	output  bool
	parents []reflect.Type
}

func (in inference) schemaOf(t reflect.Type) (*jsonschema.Schema, error) {
	if slices.Contains(in.parents, t) {
		if in.output {
			return anyValue(), nil
		}
		return nil, fmt.Errorf("%s contains itself, which no portable schema can say", t)
	}
	in.parents = append(in.parents, t)
	if schema := selfEncodingSchema(t); schema != nil {
		return schema, nil
	}
	switch t.Kind() {
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}, nil
	case reflect.String:
		return &jsonschema.Schema{Type: "string"}, nil
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return &jsonschema.Schema{Type: "integer"}, nil
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return &jsonschema.Schema{Type: "integer", Minimum: new(0.0)}, nil
	case reflect.Float32, reflect.Float64:
		return &jsonschema.Schema{Type: "number"}, nil
	case reflect.Interface:
		if in.output || t.NumMethod() == 0 {
			return anyValue(), nil
		}
	case reflect.Pointer:
		return in.schemaOf(t.Elem())
	case reflect.Slice, reflect.Array:
		if t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 {
			return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}, nil
		}
		items, err := in.schemaOf(t.Elem())
		schema := &jsonschema.Schema{Type: "array", Items: items}
		if t.Kind() == reflect.Array {
			schema.MinItems, schema.MaxItems = new(t.Len()), new(t.Len())
		}
		return schema, err
	case reflect.Map:
		if t.Key().Kind() == reflect.String {
			values, err := in.schemaOf(t.Elem())
			return &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: values}, err
		}
	case reflect.Struct:
		object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
		return object, in.addFields(object, t, false)
	}
	return nil, fmt.Errorf("%s has no JSON schema", t)
}

// selfEncodingSchema covers the types whose JSON does not follow from their kind.
func selfEncodingSchema(t reflect.Type) *jsonschema.Schema {
	pointer := reflect.PointerTo(t)
	switch {
	case t == reflect.TypeFor[time.Time]():
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case t == reflect.TypeFor[json.Number]():
		return &jsonschema.Schema{Type: "number"}
	case t == reflect.TypeFor[big.Int]():
		return &jsonschema.Schema{Type: "integer"}
	case pointer.Implements(reflect.TypeFor[json.Marshaler]()), pointer.Implements(reflect.TypeFor[json.Unmarshaler]()):
		return anyValue()
	case pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]()), pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return &jsonschema.Schema{Type: "string"}
	}
	return nil
}

func (in inference) addFields(object *jsonschema.Schema, t reflect.Type, optional bool) error {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		isPointer := field.Type.Kind() == reflect.Pointer
		inner := field.Type
		if isPointer {
			inner = inner.Elem()
		}
		switch {
		case field.Tag.Get("json") == "-":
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
		property, err := in.schemaOf(field.Type)
		if err == nil {
			if strings.Contains(options, "string") {
				property = &jsonschema.Schema{Type: "string"}
			}
			err = applyTags(property, field.Tag)
		}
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

func applyTags(s *jsonschema.Schema, tag reflect.StructTag) error {
	same := func(text string) (string, error) { return text, nil }
	number := func(text string) (*float64, error) {
		n, err := strconv.ParseFloat(text, 64)
		return &n, err
	}
	count := func(text string) (*int, error) {
		n, err := strconv.Atoi(text)
		return &n, err
	}
	element := s // enum on a list constrains its items
	if s.Items != nil {
		element = s.Items
	}
	return errors.Join(
		readTag(tag, "description", &s.Description, same),
		readTag(tag, "format", &s.Format, same),
		readTag(tag, "pattern", &s.Pattern, same),
		readTag(tag, "minimum", &s.Minimum, number),
		readTag(tag, "maximum", &s.Maximum, number),
		readTag(tag, "minLength", &s.MinLength, count),
		readTag(tag, "maxLength", &s.MaxLength, count),
		readTag(tag, "minItems", &s.MinItems, count),
		readTag(tag, "maxItems", &s.MaxItems, count),
		readTag(tag, "enum", &element.Enum, func(text string) (values []any, err error) {
			for word := range strings.SplitSeq(text, ",") {
				value, err := convert(strings.TrimSpace(word), element, "value")
				if err != nil {
					return nil, err
				}
				values = append(values, value)
			}
			return values, nil
		}),
		readTag(tag, "default", &s.Default, func(text string) (json.RawMessage, error) {
			value, err := convert(text, s, "value")
			if err != nil {
				return nil, err
			}
			return encodeJSON(value)
		}),
	)
}

func readTag[T any](tag reflect.StructTag, key string, into *T, parse func(string) (T, error)) error {
	text, ok := tag.Lookup(key)
	if !ok {
		return nil
	}
	value, err := parse(text)
	if err != nil {
		return fmt.Errorf("tag %s: %w", key, err)
	}
	*into = value
	return nil
}
