package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
)

// keywordTags are the struct tags that become the keyword of the same name, in
// the order in which they are applied: a default has to fit all the others.
var keywordTags = []string{
	"jsonschema", "title", "description", "format", "pattern",
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
	"minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "enum", "default",
}

// foreignTags state a rule or a description for some other library. A parameter
// with one of them would look checked, and not be.
var foreignTags = []string{
	"validate", "binding", "valid", "required", "optional", "nullable", "const", "min", "max", "regex", "regexp",
	"oneof", "anyof", "minproperties", "maxproperties", "desc", "jsonschema_description", "jsonschema_extras",
}

func (in inference) applyTags(s *Schema, tag reflect.StructTag) error {
	if !in.output {
		if err := checkTagKeys(tag); err != nil {
			return err
		}
	}
	for _, key := range keywordTags {
		text, ok := tag.Lookup(key)
		if !ok || in.output && key == "jsonschema" && isOptionList(text) {
			continue
		}
		if err := applyTag(s, key, text); err != nil {
			return fmt.Errorf("tag %s: %w", key, err)
		}
	}
	return nil
}

// checkTagKeys refuses a tag that was meant to shape the schema, and would be
// ignored. Tags such as db and yaml are left to their own libraries.
func checkTagKeys(tag reflect.StructTag) error {
	for rest := strings.TrimSpace(string(tag)); rest != ""; {
		key, after, _ := strings.Cut(rest, ":")
		value, err := strconv.QuotedPrefix(after)
		if err != nil || strings.ContainsAny(key, `, "`) {
			return fmt.Errorf(`its tag is malformed at %s; write key:"value", with spaces only between tags`, rest)
		}
		rest = strings.TrimSpace(after[len(value):])

		if key == "json" || slices.Contains(keywordTags, key) {
			continue
		}
		isSlip := func(known string) bool { return suggest.IsSlipOf(key, known) }
		if slices.Contains(foreignTags, strings.ToLower(key)) || slices.ContainsFunc(keywordTags, isSlip) {
			return fmt.Errorf("tag %s would have no effect; the tags are %s", key, strings.Join(keywordTags[1:], ", "))
		}
	}
	return nil
}

// isOptionList tells the two uses of a jsonschema tag apart. The official MCP
// SDK reads it as a description, and other libraries as "required,minimum=1".
func isOptionList(text string) bool {
	first, _, _ := strings.Cut(text, ",")
	name, _, hasValue := strings.Cut(first, "=")
	return hasValue && !strings.Contains(name, " ") || slices.Contains([]string{"required", "nullable", "-"}, first)
}

func applyTag(s *Schema, key, text string) (err error) {
	item := s // a keyword for single values constrains the items of a list
	for item.Items != nil {
		item = item.Items
	}
	switch key {
	case "jsonschema":
		if isOptionList(text) {
			return errors.New(`give each keyword a tag of its own, as in minimum:"1" description:"…"`)
		}
		s.Description = text
	case "title":
		s.Title = text
	case "description":
		s.Description = text
	case "format":
		item.Format = text
	case "pattern":
		if item.Pattern == durationPattern {
			return errors.New("a duration has a pattern already")
		}
		item.Pattern = text
		return checkApplies(item, "string")
	case "minimum":
		item.Minimum, err = parseBound(item, text)
	case "maximum":
		item.Maximum, err = parseBound(item, text)
	case "exclusiveMinimum":
		item.ExclusiveMinimum, err = parseBound(item, text)
	case "exclusiveMaximum":
		item.ExclusiveMaximum, err = parseBound(item, text)
	case "multipleOf":
		item.MultipleOf, err = parseBound(item, text)
	case "minLength":
		item.MinLength, err = parseCount(item, "string", text)
	case "maxLength":
		item.MaxLength, err = parseCount(item, "string", text)
	case "minItems":
		s.MinItems, err = parseCount(s, "array", text)
	case "maxItems":
		s.MaxItems, err = parseCount(s, "array", text)
	case "uniqueItems":
		s.UniqueItems, err = strconv.ParseBool(text)
		return errors.Join(err, checkApplies(s, "array"))
	case "enum":
		item.Enum, err = parseChoices(item, text)
	case "default":
		return setDefault(s, text)
	}
	return err
}

// checkApplies refuses a keyword that JSON Schema ignores for the type of s.
func checkApplies(s *Schema, types ...string) error {
	if s.Type == "" || slices.Contains(types, s.Type) {
		return nil
	}
	return fmt.Errorf("it has no effect on a value of type %s", s.Type)
}

func parseBound(s *Schema, text string) (*float64, error) {
	if err := checkApplies(s, "integer", "number"); err != nil {
		return nil, err
	}
	bound, err := strconv.ParseFloat(text, 64)
	return &bound, err
}

func parseCount(s *Schema, typeName, text string) (*int, error) {
	if err := checkApplies(s, typeName); err != nil {
		return nil, err
	}
	count, err := strconv.Atoi(text)
	return &count, err
}

func parseChoices(s *Schema, text string) (choices []any, err error) {
	for word := range strings.SplitSeq(text, ",") {
		choice, err := converter{}.convert(strings.TrimSpace(word), s, "value")
		if err != nil {
			return nil, err
		}
		choices = append(choices, choice)
	}
	return choices, nil
}

func setDefault(s *Schema, text string) error {
	value, err := converter{}.convert(text, s, "value")
	if err != nil {
		return err
	}
	s.Default, err = exactjson.Marshal(value)
	return err
}
