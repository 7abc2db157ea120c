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

// ReplaceScalars gives replace each string and [json.Number] in data, keys too, and
// puts the string that it returns in the place of those that it says to change. Key is
// the last key before the value, or "" for a key itself. All else stays byte for byte,
// and only one value is in memory at a time.
func ReplaceScalars(data []byte, replace func(key string, value any) (text string, change bool)) ([]byte, error) {
	var out []byte
	copied, lastKey := 0, ""
	decoder := NewDecoder(bytes.NewReader(data))
	for {
		before := int(decoder.InputOffset())
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && out == nil {
			return data, nil
		}
		if errors.Is(err, io.EOF) {
			return append(out, data[copied:]...), nil
		}
		if err != nil {
			return nil, err
		}
		text, isString := token.(string)
		if _, isNumber := token.(json.Number); !isString && !isNumber {
			continue
		}

		end, key := int(decoder.InputOffset()), lastKey
		if bytes.HasPrefix(bytes.TrimLeft(data[end:], space), []byte(":")) {
			key, lastKey = "", text
		}
		if replacement, change := replace(key, token); change {
			start := end - len(bytes.TrimLeft(data[before:end], space+",:"))
			quoted, _ := Marshal(replacement) // a string always encodes
			out = append(out, data[copied:start]...)
			out = append(out, quoted...)
			copied = end
		}
	}
}

// HasOver reports whether data has more than limit tokens: keys, scalars and
// brackets. Decoded, each takes many times the memory of its text.
func HasOver(data []byte, limit int) bool {
	if len(data) <= limit {
		return false
	}
	decoder := NewDecoder(bytes.NewReader(data))
	for range limit + 1 {
		if _, err := decoder.Token(); err != nil {
			return false
		}
	}
	return true
}

const space = " \t\r\n"
