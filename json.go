package miniclaw

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/google/jsonschema-go/jsonschema"
)

// decodeJSON is json.Unmarshal, except that no number passes through a float.
func decodeJSON(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("more text follows the JSON value")
	}
	return nil
}

// encodeJSON is json.Marshal, except that <, > and & stay readable.
func encodeJSON(value any) (json.RawMessage, error) {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

// rewriteJSON returns data as edit changes it. Keys come out sorted.
func rewriteJSON(data []byte, edit func(any) any) (json.RawMessage, error) {
	var value any
	if err := decodeJSON(data, &value); err != nil {
		return nil, err
	}
	return encodeJSON(edit(value))
}

// withoutNulls makes Go's nils fit a schema that has one type for each value,
// since clients reject a result that does not: a nil slice or map becomes
// empty, and any other nil is left out.
func withoutNulls(data json.RawMessage, schema *jsonschema.Schema) (json.RawMessage, error) {
	changed := false
	var fill func(any, *jsonschema.Schema) any
	fill = func(value any, schema *jsonschema.Schema) any {
		switch v := value.(type) {
		case nil:
			changed = changed || schema.Type != ""
			if schema.Type == "array" {
				return []any{}
			}
			if schema.Type == "object" && len(schema.Required) == 0 {
				return map[string]any{}
			}
		case []any:
			for i := 0; i < len(v) && schema.Items != nil; i++ {
				v[i] = fill(v[i], schema.Items)
			}
		case map[string]any:
			for key := range v {
				if field := propertyOf(schema, key); field != nil {
					if v[key] = fill(v[key], field); v[key] == nil && field.Type != "" {
						delete(v, key)
					}
				}
			}
		}
		return value
	}
	filled, err := rewriteJSON(data, func(value any) any { return fill(value, schema) })
	switch {
	case err != nil || !changed:
		return data, err
	case string(filled) == "null":
		return nil, errors.New("the tool returned nil and no error")
	}
	return filled, nil
}

// propertyOf returns the schema of an object's key, or nil if it has none.
func propertyOf(object *jsonschema.Schema, key string) *jsonschema.Schema {
	if property, ok := object.Properties[key]; ok {
		return property
	}
	if extra := object.AdditionalProperties; extra != nil && extra.Not == nil {
		return extra
	}
	return nil
}
