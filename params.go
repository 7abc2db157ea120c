package miniclaw

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// params prepares the arguments of one tool.
type params struct {
	schema *jsonschema.Schema
	// validator checks the keywords that convert does not know. It is nil if
	// the schema has none, and is compiled on first use to keep start-up short.
	validator func() (*jsonschema.Resolved, error)
}

func newParams(schema *jsonschema.Schema) (*params, error) {
	if schema == nil || schema.Type != "object" {
		return nil, errors.New("its input schema is not an object")
	}
	for name := range schema.Properties {
		if !validName(name, "_.-") {
			return nil, fmt.Errorf("parameter %q: a name is 1 to 64 ASCII letters, digits, _, . and -", name)
		}
	}
	p := &params{schema: schema}
	return p, p.survey(schema, "")
}

// survey finds faults in s, and whether it needs the full validator.
func (p *params) survey(s *jsonschema.Schema, path string) error {
	if s == nil {
		return nil
	}
	if s.Pattern != "" {
		if _, err := regexp.Compile(s.Pattern); err != nil {
			return fmt.Errorf("parameter %q: %w", path, err)
		}
	}
	if p.validator == nil && hasRareKeyword(s) {
		p.validator = sync.OnceValues(func() (*jsonschema.Resolved, error) { return p.schema.Resolve(nil) })
	}
	for name, property := range s.Properties {
		if err := p.survey(property, join(path, name)); err != nil {
			return err
		}
	}
	if extra := s.AdditionalProperties; extra != nil && extra.Not == nil {
		return p.survey(extra, path)
	}
	return p.survey(s.Items, path)
}

func hasRareKeyword(s *jsonschema.Schema) bool {
	return s.Pattern != "" || s.Ref != "" || s.Const != nil || s.MultipleOf != nil || s.UniqueItems || s.Contains != nil ||
		s.MinProperties != nil || s.MaxProperties != nil || s.PropertyNames != nil || s.Not != nil || s.If != nil ||
		len(s.AllOf)+len(s.AnyOf)+len(s.OneOf)+len(s.PrefixItems)+len(s.PatternProperties)+
			len(s.DependentRequired)+len(s.DependentSchemas) > 0
}

// prepare returns args converted, valid and in one canonical spelling.
func (p *params) prepare(args json.RawMessage) (json.RawMessage, error) {
	var value any
	if len(bytes.TrimSpace(args)) > 0 {
		if err := decodeJSON(args, &value); err != nil {
			return nil, fmt.Errorf("the arguments are not valid JSON: %w", err)
		}
	}
	if value == nil {
		value = map[string]any{}
	}
	// Gemini CLI adds this parameter to every schema, and then forwards it.
	if object, ok := value.(map[string]any); ok && p.schema.Properties["wait_for_previous"] == nil {
		delete(object, "wait_for_previous")
	}
	value, err := convert(value, p.schema, "")
	if err != nil {
		return nil, err
	}
	if args, err = encodeJSON(value); err != nil || p.validator == nil {
		return args, err
	}
	return args, p.validate(args)
}

func (p *params) validate(args json.RawMessage) error {
	validator, err := p.validator()
	if err != nil {
		return fmt.Errorf("the tool's schema is broken: %w", err)
	}
	var plain any // the validator takes a json.Number for a string
	if err := json.Unmarshal(args, &plain); err != nil {
		return err
	}
	if err := validator.Validate(plain); err != nil {
		const noise = "validating "
		text := err.Error()
		if i := strings.LastIndex(text, noise+"/properties/"); i >= 0 {
			text = strings.ReplaceAll(text[i+len(noise+"/properties/"):], "/properties/", ".")
		}
		return errors.New(strings.TrimPrefix(text, noise+"root: "))
	}
	return nil
}
