package declared

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/template"
	"github.com/miniclaw/miniclaw/toolset/internal/argument"
)

// arguments are those of one call, with numbers as json.Number. An explicit
// null is a key whose value is nil; an argument that was left out has no key.
type arguments map[string]any

// callerName is a value that every template can use beside the tool's parameters, and that no argument can set.
const callerName = "caller.name"

func argumentsOf(raw json.RawMessage, caller miniclaw.Caller) (arguments, error) {
	args := arguments{}
	if err := exactjson.Unmarshal(raw, &args); err != nil {
		return nil, err
	}
	args[callerName] = caller.Name
	return args, nil
}

// withCallerName returns the schema of all that a tool's templates can use.
func withCallerName(params *jsonschema.Schema) *jsonschema.Schema {
	all := *params
	all.Properties = map[string]*jsonschema.Schema{callerName: {Type: "string"}}
	maps.Copy(all.Properties, params.Properties)
	all.Required = append(slices.Clip(params.Required), callerName)
	return &all
}

// fill joins t's text and values, which pass through escape unless it is nil.
// Complete is false if a value is null or was left out, since text cannot say so.
func (a arguments) fill(t template.Template, escape func(string) string) (text string, complete bool) {
	var joined strings.Builder
	complete = true
	for _, segment := range t {
		if !segment.IsValue {
			joined.WriteString(segment.Text)
			continue
		}

		value := a[segment.Text]
		if value == nil {
			complete = false
		}
		part := argument.Text(value)
		if escape != nil {
			part = escape(part)
		}
		joined.WriteString(part)
	}
	return joined.String(), complete
}

// fillEach fills t once for each item if its one value is a list, and otherwise
// once. It leaves out what is not complete.
func (a arguments) fillEach(t template.Template, escape func(string) string) []string {
	variants := []arguments{a}
	if names := t.Values(); len(names) == 1 {
		variants = nil
		for _, item := range argument.Items(a[names[0]]) {
			variants = append(variants, arguments{names[0]: item})
		}
	}

	var texts []string
	for _, variant := range variants {
		if text, complete := variant.fill(t, escape); complete {
			texts = append(texts, text)
		}
	}
	return texts
}
