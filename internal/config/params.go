// Package config gives settings their variables and their parameters: ${NAME}, the
// stored secrets behind it, and the `params` of a declared tool or a workflow.
//
// Begin with [LoadVars] and [Params]. Package yamlfile reads the file itself.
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

	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

// Params is a `params` setting: names, each with JSON Schema keywords. A
// parameter is required unless it has a default or says `optional: true`.
type Params struct{ yamlfile.Value }

var paramTypes = []string{"string", "integer", "number", "boolean", "array", "object"}

// Schema returns the schema of the arguments. An error is marked with [yamlfile.At],
// from the parameter's name down.
func (p Params) Schema() (*jsonschema.Schema, error) {
	schema := &jsonschema.Schema{Type: "object"}
	optional, err := setProperties(schema, p.Data)
	for _, name := range schema.PropertyOrder {
		if schema.Properties[name].Default == nil && !slices.Contains(optional, name) {
			schema.Required = append(schema.Required, name)
		}
	}
	return schema, err
}

// EditorSchema describes the setting to an editor.
func (Params) EditorSchema() map[string]any {
	type keywords = map[string]any
	return keywords{"type": "object", "additionalProperties": keywords{"type": "object", "properties": keywords{
		"type":        keywords{"anyOf": []keywords{{"enum": paramTypes}, {"type": "array"}}},
		"description": keywords{"type": "string"},
		"optional":    keywords{"type": "boolean", "description": "The parameter may be left out"},
		"nullable":    keywords{"type": "boolean", "description": "Null is one of its values"},
	}}}
}

// SchemaOf reads a setting as a JSON Schema or, if it states no type, as [Params].
func SchemaOf(v yamlfile.Value) (*jsonschema.Schema, error) {
	keywords, _ := v.Data.(yamlfile.Object)
	statesType := func(m yamlfile.Member) bool {
		_, isText := m.Value.(string)
		return m.Key == "type" && isText
	}
	if slices.ContainsFunc(keywords, statesType) {
		return schemaOf(v.Data)
	}
	return Params{v}.Schema()
}

// setProperties returns the names of the properties that say they are optional.
func setProperties(schema *jsonschema.Schema, declared any) (optional []string, err error) {
	properties, ok := declared.(yamlfile.Object)
	if !ok && declared != nil {
		return nil, errors.New("give each name its keywords, as in `order_id: {type: integer}`")
	}
	schema.Properties = make(map[string]*jsonschema.Schema, len(properties))
	for _, property := range properties {
		keywords, _ := property.Value.(yamlfile.Object)
		if slices.ContainsFunc(keywords, func(m yamlfile.Member) bool { return m.Key == "optional" && m.Value == true }) {
			optional = append(optional, property.Key)
		}
		if schema.Properties[property.Key], err = schemaOf(property.Value); err != nil {
			return nil, yamlfile.At(err, property.Key)
		}
		schema.PropertyOrder = append(schema.PropertyOrder, property.Key)
	}
	return optional, nil
}

func schemaOf(declared any) (*jsonschema.Schema, error) {
	keywords, ok := declared.(yamlfile.Object)
	if !ok {
		return nil, errors.New("give JSON Schema keywords, such as {type: string}")
	}
	schema := &jsonschema.Schema{}
	for _, keyword := range keywords {
		if err := setKeyword(schema, keyword); err != nil {
			return nil, yamlfile.At(err, keyword.Key)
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
func setKeyword(s *jsonschema.Schema, keyword yamlfile.Member) (err error) {
	text, _ := keyword.Value.(string)
	list, isList := keyword.Value.([]any)
	_, isBool := keyword.Value.(bool)
	key := keyword.Key
	switch {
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
		s.Type = text
		if !slices.Contains(paramTypes, text) {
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
	return setKeyword(s, yamlfile.Member{Key: "type", Value: others[0]})
}

// spellOutEscapes writes JSON Schema's \u4e00 as 一, which Go and JavaScript both read.
func spellOutEscapes(pattern string) string {
	return regexp.MustCompile(`\\u[[:xdigit:]]{4}|\\.`).ReplaceAllStringFunc(pattern, func(escape string) string {
		code, err := strconv.ParseUint(escape[2:], 16, 16)
		r := rune(code)
		switch {
		case err != nil || utf16.IsSurrogate(r):
			return escape
		case r < utf8.RuneSelf:
			return fmt.Sprintf(`\x%02x`, r)
		default:
			return string(r)
		}
	})
}

func setPlainKeyword(s *jsonschema.Schema, keyword yamlfile.Member) error {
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
