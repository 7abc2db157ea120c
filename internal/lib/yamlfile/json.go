package yamlfile

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// UnmarshalJSON reads back a value that was stored, such as a workflow's step.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	v.Data, err = readValue(exactjson.NewDecoder(bytes.NewReader(data)))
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
	_, err = decoder.Token() // the closing bracket
	if open == '[' {
		return items, err
	}
	object := Object{}
	for pair := range slices.Chunk(items, 2) {
		object = append(object, Member{pair[0].(string), pair[1]})
	}
	return object, err
}
