package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/internal/suggest"
)

// Params is a `params` setting: names, each with JSON Schema keywords. A
// parameter is required unless it has a default or says `optional: true`.
type Params struct{ declared any }

var paramTypes = []string{"string", "integer", "number", "boolean", "array", "object"}

// Schema returns the schema of the arguments. An error is marked with [At],
// from the parameter's name down.
func (p Params) Schema() (*jsonschema.Schema, error) {
	schema := &jsonschema.Schema{Type: "object"}
	optional, err := setProperties(schema, p.declared)
	for _, name := range schema.PropertyOrder {
		if schema.Properties[name].Default == nil && !slices.Contains(optional, name) {
			schema.Required = append(schema.Required, name)
		}
	}
	return schema, err
}

// setProperties returns the names of the properties that say they are optional.
func setProperties(schema *jsonschema.Schema, declared any) (optional []string, err error) {
	properties, ok := declared.(Object)
	if !ok && declared != nil {
		return nil, errors.New("give each name its keywords, as in `order_id: {type: integer}`")
	}
	schema.Properties = make(map[string]*jsonschema.Schema, len(properties))
	for _, property := range properties {
		keywords, _ := property.Value.(Object)
		if slices.ContainsFunc(keywords, func(m Member) bool { return m.Key == "optional" && m.Value == true }) {
			optional = append(optional, property.Key)
		}
		if schema.Properties[property.Key], err = schemaOf(property.Value); err != nil {
			return nil, At(err, property.Key)
		}
		schema.PropertyOrder = append(schema.PropertyOrder, property.Key)
	}
	return optional, nil
}

func schemaOf(declared any) (*jsonschema.Schema, error) {
	keywords, ok := declared.(Object)
	if !ok {
		return nil, errors.New("give JSON Schema keywords, such as {type: string}")
	}
	schema := &jsonschema.Schema{}
	for _, keyword := range keywords {
		if err := setKeyword(schema, keyword); err != nil {
			return nil, At(err, keyword.Key)
		}
	}
	for i, choice := range schema.Enum {
		if _, isText := choice.(string); schema.Type == "string" && choice != nil && !isText {
			schema.Enum[i] = fmt.Sprint(choice) // YAML took 1.10 or true for something else
		}
	}
	return schema, nil
}

// setKeyword reads by itself the keywords that nest, or whose numbers must stay exact.
func setKeyword(s *jsonschema.Schema, keyword Member) (err error) {
	text, _ := keyword.Value.(string)
	list, isList := keyword.Value.([]any)
	_, isBool := keyword.Value.(bool)
	switch key := keyword.Key; {
	case key == "optional" && !isBool:
		err = errors.New("use true or false")
	case key == "optional":
	case key == "required" && isBool:
		err = errors.New("a parameter is required unless it has a default or `optional: true`")
	case key == "nullable" && !isBool:
		err = errors.New("use true or false")
	case key == "nullable":
		s.Extra = map[string]any{"nullable": keyword.Value}
	case key == "type" && isList:
		return setNullableType(s, list)
	case key == "type":
		if s.Type = text; !slices.Contains(paramTypes, text) {
			err = fmt.Errorf("unknown type %q%s", text, suggest.Hint(text, paramTypes))
		}
	case key == "default":
		s.Default, err = json.Marshal(keyword.Value)
	case key == "const":
		s.Const = &keyword.Value
	case key == "enum" && isList:
		s.Enum = list
	case key == "pattern" && text != "":
		s.Pattern = spellOutEscapes(text)
	case key == "items":
		s.Items, err = schemaOf(keyword.Value)
	case key == "properties":
		_, err = setProperties(s, keyword.Value)
	default:
		err = setPlainKeyword(s, keyword)
	}
	return err
}

// setNullableType reads `type: [string, null]`, the one list of types that a parameter may have.
func setNullableType(s *jsonschema.Schema, types []any) error {
	others := slices.DeleteFunc(slices.Clone(types), func(name any) bool { return name == nil || name == "null" })
	if len(types) != 2 || len(others) != 1 {
		return errors.New("give one type, or one and null; for a value that may be left out, add `optional: true`")
	}
	s.Extra = map[string]any{"nullable": true}
	return setKeyword(s, Member{"type", others[0]})
}

// spellOutEscapes writes JSON Schema's \u4e00 as 一, which Go and JavaScript both read.
func spellOutEscapes(pattern string) string {
	return regexp.MustCompile(`\\u[[:xdigit:]]{4}|\\.`).ReplaceAllStringFunc(pattern, func(escape string) string {
		code, err := strconv.ParseUint(escape[2:], 16, 16)
		switch r := rune(code); {
		case err != nil || utf16.IsSurrogate(r):
			return escape
		case r < utf8.RuneSelf:
			return fmt.Sprintf(`\x%02x`, r)
		default:
			return string(r)
		}
	})
}

func setPlainKeyword(s *jsonschema.Schema, keyword Member) error {
	field, known := keywordFields()[keyword.Key]
	if !known {
		return fmt.Errorf("unknown keyword %q%s", keyword.Key, suggest.Hint(keyword.Key, keywordNames()))
	}
	data, err := json.Marshal(keyword.Value)
	if err != nil || json.Unmarshal(data, reflect.ValueOf(s).Elem().Field(field).Addr().Interface()) != nil {
		return fmt.Errorf("%s is not what JSON Schema takes here", data)
	}
	return nil
}

// keywordFields gives the index in a schema of each keyword's field.
var keywordFields = sync.OnceValue(func() map[string]int {
	fields := map[string]int{}
	for field := range reflect.TypeFor[jsonschema.Schema]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			fields[name] = field.Index[0]
		}
	}
	return fields
})

func keywordNames() []string {
	return slices.Concat([]string{"type", "items", "optional", "nullable"}, slices.Sorted(maps.Keys(keywordFields())))
}
