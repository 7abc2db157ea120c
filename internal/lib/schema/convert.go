package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
)

// maxFaults bounds how many wrong parameters one error lists.
const maxFaults = 10

// A converter gives values the types that their schemas declare, since models
// and command lines send "5" for 5. Only the declared type decides: a value
// that is declared as a string is never reinterpreted.
type converter struct {
	// inPart is true inside a part of an anyOf, oneOf or allOf. A part may not
	// know all keys of an object, and its defaults may not be the ones meant.
	inPart bool
}

// convert returns value as s declares it, or an error that a model can act on.
// It does not change value. Path names the value in errors.
func (c converter) convert(value any, s *Schema, path string) (any, error) {
	if allowsNull(s) && (value == nil || value == "null" && !isFreeText(s, value)) {
		return nil, nil
	}
	converted, err := asType(value, s.Type)
	if err != nil {
		return nil, fault(path, value, err.Error())
	}
	converted, err = c.convertByParts(converted, s, path)
	if err != nil {
		return nil, err
	}
	switch v := converted.(type) {
	case map[string]any:
		converted, err = c.convertObject(v, s, path)
	case []any:
		converted, err = c.convertList(v, s, path)
	case string:
		err = checkText(v, s, path)
	case json.Number:
		err = checkNumber(v, s, path)
	}
	if err != nil {
		return nil, err
	}
	return converted, checkChoice(converted, s, path)
}

// convertByParts converts value by the allOf, anyOf and oneOf of s.
func (c converter) convertByParts(value any, s *Schema, path string) (any, error) {
	part := converter{inPart: true}
	for _, each := range s.AllOf {
		var err error
		if value, err = part.convert(value, each, path); err != nil {
			return nil, err
		}
	}
	if inner := nonNull(s); inner != s {
		return c.convert(value, inner, path)
	}
	if len(variants(s)) == 0 {
		return value, nil
	}

	// A variant that takes the value as it is comes before one that converts it.
	var conversions, lastResorts []any
	var faults []string
	for _, variant := range variants(s) {
		converted, err := part.convert(value, variant, path)
		switch {
		case err != nil:
			faults = append(faults, err.Error())
		case reflect.DeepEqual(converted, value):
			return value, nil
		case variant.Type == "array" || variant.Type == "string": // these can take nearly anything
			lastResorts = append(lastResorts, converted)
		default:
			conversions = append(conversions, converted)
		}
	}
	conversions = append(conversions, lastResorts...)
	if len(conversions) == 0 {
		return nil, errors.New(strings.Join(faults[:min(len(faults), maxFaults)], "; or "))
	}
	return conversions[0], nil
}

func (c converter) convertList(list []any, s *Schema, path string) ([]any, error) {
	if err := checkSize(len(list), s.MinItems, s.MaxItems, path, "items"); err != nil {
		return nil, err
	}
	converted := make([]any, len(list))
	for i, item := range list {
		itemSchema := s.Items
		if i < len(s.PrefixItems) {
			itemSchema = s.PrefixItems[i]
		}
		if itemSchema == nil {
			converted[i] = item
			continue
		}
		var err error
		if converted[i], err = c.convert(item, itemSchema, path+"["+strconv.Itoa(i)+"]"); err != nil {
			return nil, err
		}
	}
	return converted, nil
}

func (c converter) convertObject(object map[string]any, s *Schema, path string) (map[string]any, error) {
	converted := make(map[string]any, len(object))
	var faults []error
	misspelt := "" // the parameter that an unknown one was meant to be
	for _, key := range slices.Sorted(maps.Keys(object)) {
		value := object[key]
		property := propertyOf(s, key)
		var err error
		switch {
		case property == nil && c.takesUnknownKeys(s):
			converted[key] = value
		case property == nil:
			names := slices.Sorted(maps.Keys(s.Properties))
			misspelt = suggest.Nearest(key, names)
			err = fmt.Errorf("unknown parameter %q%s",
				join(path, key), cmp.Or(suggest.Hint(key, names), "; there are none"))
		case s.Properties[key] != nil && !slices.Contains(s.Required, key) && meansAbsent(value, property):
		default:
			converted[key], err = c.convert(value, property, join(path, key))
		}
		if err != nil {
			faults = append(faults, err)
		}
		if len(faults) == maxFaults {
			return nil, errors.Join(faults...)
		}
	}

	for name, property := range s.Properties {
		_, given := converted[name]
		if !given && !c.inPart && property.Default != nil && string(property.Default) != "null" {
			converted[name] = property.Default
		}
	}
	for _, name := range s.Required {
		if _, given := converted[name]; !given && name != misspelt {
			faults = append(faults, missing(join(path, name), s.Properties[name]))
		}
	}
	return converted, errors.Join(faults...)
}

// takesUnknownKeys reports whether an object may have keys that s does not name.
// JSON Schema allows them by default, but among named parameters they are slips.
func (c converter) takesUnknownKeys(s *Schema) bool {
	if s.PatternProperties != nil {
		return true // the validator judges them
	}
	hasParts := len(s.AllOf)+len(variants(s)) > 0
	return !isFalse(s.AdditionalProperties) && (c.inPart || s.Properties == nil || hasParts)
}

// meansAbsent reports whether value is how some client spells "not given".
func meansAbsent(value any, s *Schema) bool {
	switch value {
	case nil:
		return !allowsNull(s)
	case "null":
		return !allowsNull(s) && !isFreeText(s, value)
	case "":
		return !isFreeText(s, value)
	}
	return false
}

// isFreeText reports whether s takes text as it is.
func isFreeText(s *Schema, text any) bool {
	if len(variants(s)) > 0 {
		return slices.ContainsFunc(variants(s), func(variant *Schema) bool { return isFreeText(variant, text) })
	}
	isText := s.Type == "" || s.Type == "string" && s.Pattern != durationPattern
	return isText && (s.Enum == nil || slices.Contains(s.Enum, text))
}

// fault quotes the value whole or not at all: a cut could halve a secret, and
// half a secret would not be masked.
func fault(path string, value any, problem string) error {
	const maxQuoted = 200
	quoted, _ := exactjson.Marshal(value) // it was decoded from JSON
	if len(quoted) > maxQuoted {
		quoted = []byte("the value")
	}
	return fmt.Errorf("%s: %s %s", cmp.Or(path, "arguments"), quoted, problem)
}

func missing(path string, s *Schema) error {
	if s == nil || s.Description == "" {
		return fmt.Errorf("%s is required", path)
	}
	return fmt.Errorf("%s is required: %s", path, s.Description)
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
