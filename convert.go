package miniclaw

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/internal/suggest"
)

// mostFaults bounds how many wrong parameters one error lists.
const mostFaults = 10

// convert returns value as the type that s declares, since models and command
// lines send "5" for 5, and checks the everyday keywords in words that a model
// can act on. Only the declared type decides: a string is never reinterpreted.
func convert(value any, s *jsonschema.Schema, path string) (any, error) {
	converted, ok := asType(value, s.Type)
	if !ok {
		return nil, fault(path, value, "is not "+typeName(s.Type))
	}
	var err error
	switch v := converted.(type) {
	case map[string]any:
		err = convertObject(v, s, path)
	case []any:
		err = checkSize(len(v), s.MinItems, s.MaxItems, path, "items")
		for i := 0; err == nil && s.Items != nil && i < len(v); i++ {
			v[i], err = convert(v[i], s.Items, path+"["+strconv.Itoa(i)+"]")
		}
	case string:
		if s.MinLength != nil || s.MaxLength != nil {
			err = checkSize(utf8.RuneCountInString(v), s.MinLength, s.MaxLength, path, "characters")
		}
	case json.Number:
		err = checkRange(v, s, path)
	}
	if err == nil && s.Enum != nil {
		err = checkEnum(converted, s.Enum, path)
	}
	return converted, err
}

func convertObject(object map[string]any, s *jsonschema.Schema, path string) error {
	var faults []error
	misspelt := "" // a required name that an unknown one was meant to be
	for _, key := range slices.Sorted(maps.Keys(object)) {
		var err error
		switch property := propertyOf(s, key); {
		case property == nil && (s.Properties == nil || s.PatternProperties != nil):
		case property == nil:
			names := slices.Sorted(maps.Keys(s.Properties))
			misspelt = suggest.Nearest(key, names)
			err = fmt.Errorf("unknown parameter %q%s", join(path, key), cmp.Or(suggest.Hint(key, names), "; there are none"))
		case s.Properties[key] != nil && !slices.Contains(s.Required, key) && meansAbsent(object[key], property):
			delete(object, key)
		default:
			object[key], err = convert(object[key], property, join(path, key))
		}
		if err != nil {
			if faults = append(faults, err); len(faults) == mostFaults {
				break
			}
		}
	}
	for name, property := range s.Properties {
		if _, given := object[name]; !given && property.Default != nil && string(property.Default) != "null" {
			object[name] = property.Default
		}
	}
	for _, name := range s.Required {
		if _, given := object[name]; !given && name != misspelt {
			faults = append(faults, missing(join(path, name), s.Properties[name]))
		}
	}
	return errors.Join(faults...)
}

// meansAbsent reports whether value is how some client spells "not given".
func meansAbsent(value any, s *jsonschema.Schema) bool {
	freeText := s.Type == "" || s.Type == "string" && (s.Enum == nil || slices.Contains(s.Enum, value))
	return value == nil || (value == "" || value == "null") && !freeText
}

func asType(value any, schemaType string) (any, bool) {
	text, isText := value.(string)
	if number, ok := value.(json.Number); ok {
		text = number.String()
	}
	switch schemaType {
	case "string":
		if b, ok := value.(bool); ok {
			return strconv.FormatBool(b), true
		}
		return text, isText || text != ""
	case "integer":
		n := parseNumber(text)
		if n == nil || !n.IsInt() {
			return nil, false
		}
		return json.Number(n.Num().String()), true
	case "number":
		return json.Number(strings.TrimSpace(text)), parseNumber(text) != nil
	case "boolean":
		if _, ok := value.(bool); ok {
			return value, true
		}
		b, err := strconv.ParseBool(strings.TrimSpace(text))
		return b, err == nil
	case "array":
		var list []any
		if isText && decodeJSON([]byte(text), &list) == nil && list != nil {
			return list, true
		}
		if _, ok := value.([]any); ok || value == nil {
			return value, ok
		}
		return []any{value}, true
	case "object":
		object, _ := value.(map[string]any)
		if isText && decodeJSON([]byte(text), &object) != nil {
			return nil, false
		}
		return object, object != nil
	}
	return value, true
}

// parseNumber reads a JSON number exactly, or returns nil. It refuses sizes
// that would take long to expand, such as 1e999999.
func parseNumber(text string) *big.Rat {
	const mostDigits, mostExponentBytes = 1000, len("e+308")
	text = strings.TrimSpace(text)
	exponent := strings.IndexAny(text, "eE")
	if len(text) > mostDigits || exponent >= 0 && len(text)-exponent > mostExponentBytes || !json.Valid([]byte(text)) {
		return nil
	}
	n, _ := new(big.Rat).SetString(text)
	return n
}

func checkRange(number json.Number, s *jsonschema.Schema, path string) error {
	for _, bound := range [...]struct {
		limit   *float64
		allowed [2]int // results of comparing the number with the limit
		words   string
	}{
		{s.Minimum, [2]int{0, 1}, "at least"},
		{s.Maximum, [2]int{0, -1}, "at most"},
		{s.ExclusiveMinimum, [2]int{1, 1}, "above"},
		{s.ExclusiveMaximum, [2]int{-1, -1}, "below"},
	} {
		if bound.limit == nil {
			continue
		}
		limit := strconv.FormatFloat(*bound.limit, 'f', -1, 64) // 0.1 as it was written
		n, l := parseNumber(number.String()), parseNumber(limit)
		if n == nil || l != nil && !slices.Contains(bound.allowed[:], n.Cmp(l)) {
			return fault(path, number, "is out of range: it must be "+bound.words+" "+limit)
		}
	}
	return nil
}

func checkSize(size int, least, most *int, path, unit string) error {
	switch {
	case least != nil && size < *least:
		return fmt.Errorf("%s has %d %s; the least is %d", path, size, unit, *least)
	case most != nil && size > *most:
		return fmt.Errorf("%s has %d %s; the most is %d", path, size, unit, *most)
	}
	return nil
}

func checkEnum(value any, enum []any, path string) error {
	if slices.ContainsFunc(enum, func(valid any) bool { return jsonschema.Equal(valid, value) }) {
		return nil
	}
	names := make([]string, len(enum))
	for i, valid := range enum {
		names[i] = fmt.Sprint(valid)
	}
	return fault(path, value, "is not valid; use one of "+strings.Join(names, ", "))
}

// fault quotes the value whole or not at all: a cut could halve a secret, and
// half a secret would not be masked.
func fault(path string, value any, problem string) error {
	shown, _ := encodeJSON(value) // it was decoded from JSON
	if len(shown) > 200 {
		shown = []byte("the value")
	}
	return fmt.Errorf("%s: %s %s", cmp.Or(path, "arguments"), shown, problem)
}

func missing(path string, s *jsonschema.Schema) error {
	if s == nil || s.Description == "" {
		return fmt.Errorf("%s is required", path)
	}
	return fmt.Errorf("%s is required: %s", path, s.Description)
}

func typeName(schemaType string) string {
	switch schemaType {
	case "integer":
		return "a whole number"
	case "boolean":
		return "true or false"
	case "array":
		return "a list"
	case "object":
		return "a JSON object"
	}
	return "a " + schemaType
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
