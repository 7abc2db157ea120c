package declared

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/suggest"
	"github.com/miniclaw/miniclaw/internal/template"
)

// A compiler reads the templates of one tool.
type compiler struct {
	params *jsonschema.Schema
	vars   *config.Vars
	unset  error // about the first variable that has no value
}

func (c *compiler) compile(text string) (template.Template, error) {
	return c.compileWith(text, c.vars.Expand)
}

// compileWith expands ${NAME} after parsing, so that no variable can hold a template.
func (c *compiler) compileWith(text string, expand func(string) (string, error)) (template.Template, error) {
	t, err := template.Parse(text)
	for i, segment := range t {
		switch {
		case !segment.IsValue:
			t[i].Text = c.expand(segment.Text, expand)
		case c.params.Properties[segment.Text] == nil && strings.Contains(segment.Text, "."): // such as docker's {{.Names}}
			return nil, fmt.Errorf(`{{%s}} is not in params; for the braces themselves, write {{ "{{" }}`, segment.Text)
		case c.params.Properties[segment.Text] == nil:
			return nil, fmt.Errorf("{{%s}} is not in params%s", segment.Text, suggest.Hint(segment.Text, c.params.PropertyOrder))
		}
	}
	return t, err
}

func (c *compiler) expand(text string, expand func(string) (string, error)) string {
	expanded, err := expand(text)
	if err != nil {
		c.unset = cmp.Or(c.unset, err)
		return text
	}
	return expanded
}

// optional reports whether a call may have no value for the parameter.
func (c *compiler) optional(name string) bool {
	fallback := c.params.Properties[name].Default
	return !slices.Contains(c.params.Required, name) && (fallback == nil || string(fallback) == "null")
}

// arguments are those of one call, with numbers as json.Number.
type arguments map[string]any

func decodeArguments(raw json.RawMessage) (args arguments, err error) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	err = decoder.Decode(&args)
	return args, err
}

// fill joins t's text and values, which pass through escape unless it is nil.
// Complete is false if a value was left out of the call.
func (a arguments) fill(t template.Template, escape func(string) string) (text string, complete bool) {
	var joined strings.Builder
	complete = true
	for _, segment := range t {
		part := segment.Text
		if segment.IsValue {
			complete = complete && a[segment.Text] != nil
			if part = textOf(a[segment.Text]); escape != nil {
				part = escape(part)
			}
		}
		joined.WriteString(part)
	}
	return joined.String(), complete
}

// each fills t once for each item if its one value is a list, not at all if a
// value was left out, and otherwise once.
func (a arguments) each(t template.Template, escape func(string) string) (texts []string) {
	if names := t.Values(); len(names) == 1 {
		if list, ok := a[names[0]].([]any); ok {
			for _, item := range list {
				text, _ := arguments{names[0]: item}.fill(t, escape)
				texts = append(texts, text)
			}
			return texts
		}
	}
	if text, complete := a.fill(t, escape); complete {
		return []string{text}
	}
	return nil
}

// textOf returns a string as it is, nothing for nil, and anything else as JSON.
func textOf(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case json.Number:
		return value.String()
	}
	return string(appendJSON(nil, value))
}

// appendJSON keeps <, > and & readable. Value is one that always encodes.
func appendJSON(data []byte, value any) []byte {
	buffer := bytes.NewBuffer(data)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// jsonResult returns valid JSON as a result, inside {"result": …} unless it is an object.
func jsonResult(data []byte) miniclaw.Result {
	if data = appendJSON(nil, json.RawMessage(data)); data[0] != '{' {
		data = slices.Concat([]byte(`{"result":`), data, []byte("}"))
	}
	return miniclaw.Result{Structured: data}
}

// outputResult returns what a program or a server gave: as JSON if it is an
// object or a list, and otherwise as text.
func outputResult(text string) miniclaw.Result {
	if trimmed := strings.TrimSpace(text); strings.IndexAny(trimmed, "{[") == 0 && json.Valid([]byte(trimmed)) {
		return jsonResult([]byte(trimmed))
	}
	return miniclaw.Result{Text: text}
}

// clip returns text, or its first most characters and an ellipsis.
func clip(text string, most int) string {
	for i := range text {
		if most--; most < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
