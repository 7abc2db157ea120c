package declared

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/template"
)

// A compiler reads the templates of one tool.
type compiler struct {
	params *jsonschema.Schema
	vars   *config.Vars
	unset  error // about the first variable that has no value
}

// An expander replaces each ${NAME} in a setting.
type expander func(text string) (string, error)

func (c *compiler) compile(text string) (template.Template, error) {
	return c.compileWith(text, c.vars.Expand)
}

// compileWith expands ${NAME} after parsing, so that no variable can hold a template.
func (c *compiler) compileWith(text string, expand expander) (template.Template, error) {
	t, err := template.Parse(text)
	if err != nil {
		return nil, err
	}

	for i, segment := range t {
		if !segment.IsValue {
			t[i].Text = c.expand(segment.Text, expand)
		} else if c.params.Properties[segment.Text] == nil {
			return nil, c.unknownParam(segment.Text)
		}
	}
	return t, nil
}

func (c *compiler) unknownParam(name string) error {
	if strings.HasPrefix(name, "caller.") {
		return fmt.Errorf("{{%s}} is not known; did you mean {{%s}}?", name, callerName)
	}
	if strings.Contains(name, ".") { // such as docker's {{.Names}}
		return fmt.Errorf(`{{%s}} is not in params; for the braces themselves, write {{ "{{" }}`, name)
	}
	return fmt.Errorf("{{%s}} is not in params%s", name, suggest.Hint(name, c.params.PropertyOrder))
}

// expand leaves text as it is if a variable is not set, and notes that in c.unset.
func (c *compiler) expand(text string, expand expander) string {
	expanded, err := expand(text)
	if err == nil {
		return expanded
	}

	if c.unset == nil {
		c.unset = err
	}
	return text
}

// mayBeAbsent reports whether a call may leave the parameter without a value.
func (c *compiler) mayBeAbsent(name string) bool {
	fallback := c.params.Properties[name].Default
	hasDefault := fallback != nil && string(fallback) != "null"
	return !hasDefault && !slices.Contains(c.params.Required, name)
}

// alternatives returns schema and, at any depth, those that it combines with
// anyOf, oneOf and allOf.
func alternatives(schema *jsonschema.Schema) []*jsonschema.Schema {
	if schema == nil {
		return nil
	}
	all := []*jsonschema.Schema{schema}
	for _, part := range slices.Concat(schema.AnyOf, schema.OneOf, schema.AllOf) {
		all = append(all, alternatives(part)...)
	}
	return all
}

// typeOf returns the one JSON type beside null that schema allows, or "".
func typeOf(schema *jsonschema.Schema) string {
	var types []string
	for _, s := range alternatives(schema) {
		types = append(types, s.Type)
		types = append(types, s.Types...)
	}
	types = slices.DeleteFunc(types, func(t string) bool { return t == "" || t == "null" })

	if len(slices.Compact(types)) != 1 {
		return ""
	}
	return types[0]
}

// itemsOf returns the schema that every item of a list fits, or nil.
func itemsOf(schema *jsonschema.Schema) *jsonschema.Schema {
	for _, s := range alternatives(schema) {
		if s.Items != nil {
			return s.Items
		}
	}
	return nil
}
