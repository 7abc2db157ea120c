package config

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// UnmarshalJSON reads back a value that was stored, such as a workflow's step.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	v.Data, err = readValue(decoder)
	return err
}

func readValue(decoder *json.Decoder) (any, error) {
	first, err := decoder.Token()
	open, nests := first.(json.Delim)
	if !nests {
		return first, err
	}
	items := []any{}
	for decoder.More() {
		item, err := readValue(decoder)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if _, err = decoder.Token(); open == '[' {
		return items, err
	}
	object := Object{}
	for pair := range slices.Chunk(items, 2) {
		object = append(object, Member{pair[0].(string), pair[1]})
	}
	return object, err
}

// Schema reads v as a JSON Schema or, if it states no type, as [Params].
func (v Value) Schema() (*jsonschema.Schema, error) {
	keywords, _ := v.Data.(Object)
	if slices.ContainsFunc(keywords, func(m Member) bool { _, isText := m.Value.(string); return m.Key == "type" && isText }) {
		return schemaOf(v.Data)
	}
	return Params{v.Data}.Schema()
}
