package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// This file bridges the differences between encoding/json and an inferred schema.

// durationPattern is the pattern of a time.Duration's schema, and marks it as one.
const durationPattern = `^[-+]?(0|([0-9.]+(ns|us|µs|ms|s|m|h))+)$`

// A Codec converts between Go values and the JSON that their inferred schema describes.
type Codec struct {
	schema      *Schema
	hasDuration func() bool
	hasUntyped  func() bool // a Go field of type any, whose numbers need care
}

// NewCodec returns the codec of a schema from [ForInput] or [ForOutput].
func NewCodec(s *Schema) Codec {
	has := func(wanted func(*Schema) bool) func() bool {
		return sync.OnceValue(func() bool { return slices.ContainsFunc(All(s), wanted) })
	}
	return Codec{
		schema:      s,
		hasDuration: has(func(inner *Schema) bool { return inner.Pattern == durationPattern }),
		hasUntyped:  has(func(inner *Schema) bool { return inner.Type == "" }),
	}
}

// Decode reads arguments that have passed a [Checker] into a Go value.
func (c Codec) Decode(args json.RawMessage, into any) (err error) {
	if c.hasDuration() {
		args, err = exactjson.Rewrite(args, func(value any) any { return mapValues(value, c.schema, toNanoseconds) })
		if err != nil {
			return err
		}
	}
	unmarshal := json.Unmarshal // it makes no copy of args
	if c.hasUntyped() {
		unmarshal = exactjson.Unmarshal
	}
	err = unmarshal(args, into)
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok { // the schema allows it, but its Go type is too small
		return fmt.Errorf("%s: %.60s is out of range", e.Field, e.Value)
	}
	if err != nil {
		return fmt.Errorf("invalid arguments: %w", err)
	}
	return nil
}

// Encode returns a Go value as JSON that fits the schema, since clients reject
// a result that does not. A nil slice or map becomes empty, any other nil is
// left out, and a duration becomes text.
func (c Codec) Encode(value any) (json.RawMessage, error) {
	data, err := exactjson.Marshal(value)
	if err != nil || !c.hasDuration() && !bytes.Contains(data, []byte("null")) {
		return data, err
	}
	changed := false
	fit := func(value any, s *Schema) any {
		if nanoseconds, ok := value.(json.Number); ok && s.Pattern == durationPattern {
			changed = true
			n, _ := nanoseconds.Int64() // it was a time.Duration
			return time.Duration(n).String()
		}
		if value != nil || s.Type == "" {
			return value
		}
		changed = true
		return emptyValue(s)
	}
	fitted, err := exactjson.Rewrite(data, func(value any) any { return mapValues(value, c.schema, fit) })
	switch {
	case err != nil || !changed: // the original has its keys in order
		return data, err
	case string(fitted) == "null":
		return nil, errors.New("the tool returned nil and no error")
	}
	return fitted, nil
}

func toNanoseconds(value any, s *Schema) any {
	text, ok := value.(string)
	if !ok || s.Pattern != durationPattern {
		return value
	}
	duration, _ := time.ParseDuration(text) // the checker has parsed it
	return json.Number(strconv.FormatInt(int64(duration), 10))
}

// emptyValue returns what stands for a nil slice or map, and nil for any other schema.
func emptyValue(s *Schema) any {
	switch {
	case s.Type == "array":
		return []any{}
	case s.Type == "object" && len(s.Required) == 0:
		return map[string]any{}
	}
	return nil
}

// mapValues replaces each value that is neither a list nor an object with what
// replace returns for it. It drops a key that is then null against its schema.
func mapValues(value any, s *Schema, replace func(any, *Schema) any) any {
	switch v := value.(type) {
	case []any:
		if s.Items != nil {
			for i, item := range v {
				v[i] = mapValues(item, s.Items, replace)
			}
		}
		return v
	case map[string]any:
		for key, field := range v {
			property := propertyOf(s, key)
			if property == nil {
				continue
			}
			v[key] = mapValues(field, property, replace)
			if v[key] == nil && !allowsNull(property) {
				delete(v, key)
			}
		}
		return v
	}
	return replace(value, s)
}
