// Package exactjson reads and writes JSON without changing what it says: no
// number passes through a float, and <, > and & are not escaped.
package exactjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// Unmarshal is [json.Unmarshal], except that an untyped number becomes a [json.Number].
func Unmarshal(data []byte, into any) error {
	decoder := NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return errors.New("more text follows the JSON value")
	}
	return nil
}

// Marshal is [json.Marshal], except that <, > and & stay readable.
func Marshal(value any) (json.RawMessage, error) {
	var buf bytes.Buffer
	if err := NewEncoder(&buf).Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), nil
}

// NewDecoder returns a decoder that reads as [Unmarshal] does.
func NewDecoder(r io.Reader) *json.Decoder {
	decoder := json.NewDecoder(r)
	decoder.UseNumber()
	return decoder
}

// NewEncoder returns an encoder that writes as [Marshal] does.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Text returns a string as it is, and any other value as JSON. The value must
// be one that JSON can hold, such as one that was decoded from JSON.
func Text(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	var text strings.Builder
	_ = NewEncoder(&text).Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}

// Rewrite decodes data, lets edit change the value, and encodes the outcome.
// The keys of objects come out sorted.
func Rewrite(data []byte, edit func(any) any) (json.RawMessage, error) {
	var value any
	if err := Unmarshal(data, &value); err != nil {
		return nil, err
	}
	return Marshal(edit(value))
}
