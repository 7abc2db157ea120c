package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// A Checker converts and validates the arguments of one tool.
type Checker struct {
	schema *Schema
	// validator checks the keywords that convert does not know. It is nil if
	// the schema has none, and is compiled on first use to keep start-up short.
	validator func() (*jsonschema.Resolved, error)
}

// NewChecker returns the checker of a tool's input schema, or what is wrong with that schema.
func NewChecker(input *Schema) (*Checker, error) {
	if input == nil || input.Type != "object" {
		return nil, errors.New("its input schema is not an object")
	}
	needsValidator := hasRareKeyword(input)
	for name, property := range input.Properties {
		if !ValidName(name) {
			return nil, fmt.Errorf("parameter %q: a name is 1 to 64 ASCII letters, digits, _, . and -", name)
		}
		for _, s := range All(property) {
			if err := checkPattern(s.Pattern); err != nil {
				return nil, fmt.Errorf("parameter %q: %w", name, err)
			}
			needsValidator = needsValidator || hasRareKeyword(s)
		}
	}
	if !isFalse(input.AdditionalProperties) {
		for _, s := range All(input.AdditionalProperties) {
			needsValidator = needsValidator || hasRareKeyword(s)
		}
	}

	c := &Checker{schema: input}
	if needsValidator {
		c.validator = sync.OnceValues(func() (*jsonschema.Resolved, error) { return forValidator(input).Resolve(nil) })
	}
	return c, nil
}

func checkPattern(pattern string) error {
	if pattern == "" {
		return nil
	}
	_, err := regexp.Compile(pattern)
	return err
}

func hasRareKeyword(s *Schema) bool {
	combines := len(s.AllOf) > 0 || len(variants(s)) > 0 && nonNull(s) == s
	return combines || s.Pattern != "" || s.Ref != "" || s.UniqueItems || s.Contains != nil || s.Not != nil ||
		s.If != nil || s.MinProperties != nil || s.MaxProperties != nil || s.PropertyNames != nil ||
		len(s.PrefixItems)+len(s.PatternProperties)+len(s.DependentRequired)+len(s.DependentSchemas) > 0
}

// forValidator returns a copy of s without multipleOf, which convert checks
// exactly, and which the validator's floats get wrong for 19.99 and 0.01.
func forValidator(s *Schema) *Schema {
	out := withChildren(s, forValidator)
	out.MultipleOf = nil
	out.Not, out.If = s.Not, s.If // loosening a condition would change its meaning
	if len(out.AnyOf) == 0 {      // loosened variants may overlap
		out.AnyOf, out.OneOf = out.OneOf, nil
	}
	return out
}

// Check returns args converted, valid and in one canonical spelling.
func (c *Checker) Check(args json.RawMessage) (json.RawMessage, error) {
	var value any
	if len(bytes.TrimSpace(args)) > 0 {
		if err := exactjson.Unmarshal(args, &value); err != nil {
			return nil, fmt.Errorf("the arguments are not valid JSON: %w", err)
		}
	}
	if value == nil {
		value = map[string]any{}
	}
	// Gemini CLI adds this parameter to every schema, and then forwards it.
	if object, ok := value.(map[string]any); ok && c.schema.Properties["wait_for_previous"] == nil {
		delete(object, "wait_for_previous")
	}

	value, err := converter{}.convert(value, c.schema, "")
	if err != nil {
		return nil, err
	}
	args, err = exactjson.Marshal(value)
	if err != nil || c.validator == nil {
		return args, err
	}
	return args, c.validate(args)
}

func (c *Checker) validate(args json.RawMessage) error {
	validator, err := c.validator()
	if err != nil {
		return fmt.Errorf("the tool's schema is broken: %w", err)
	}
	var plain any // the validator would take a json.Number for a string
	if err := json.Unmarshal(args, &plain); err != nil {
		return err
	}
	if err := validator.Validate(plain); err != nil {
		return errors.New(withoutTrail(err.Error()))
	}
	return nil
}

// withoutTrail shortens the validator's message, which names each schema on the
// way to the fault, to the parameter and the fault.
func withoutTrail(message string) string {
	const step = "validating /properties/"
	if i := strings.LastIndex(message, step); i >= 0 {
		return strings.ReplaceAll(message[i+len(step):], "/properties/", ".")
	}
	return strings.TrimPrefix(message, "validating root: ")
}
