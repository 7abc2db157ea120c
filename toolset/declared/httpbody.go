package declared

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/internal/lib/template"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset/internal/httpcall"
)

// A bodyTemplate is the body of a request, as the config writes it.
type bodyTemplate struct {
	data      any                          // as in yamlfile.Value
	templates map[string]template.Template // for each string in data
	params    *jsonschema.Schema
	roots     *roots.Set
	escape    func(string) string // for the values in a body that is written as text
}

// newBodyTemplate returns nil if there is no body. MediaType is as the config writes it.
func newBodyTemplate(data any, mediaType string, c *compiler, roots *roots.Set) (*bodyTemplate, error) {
	if data == nil {
		return nil, nil
	}

	b := &bodyTemplate{data: data, templates: map[string]template.Template{}, params: c.params, roots: roots}
	_, _, err := yamlfile.MapStrings(data, func(text string) (any, bool, error) {
		t, err := c.compile(text)
		b.templates[text] = t
		return nil, false, err
	})
	if err != nil {
		return nil, err
	}

	text, isText := data.(string)
	_, isValue := b.templates[text].Only()
	isConstant := b.templates[text].Values() == nil
	switch {
	case !isText, isValue, mediaType == "text/plain":
	case httpcall.IsXML(mediaType):
		b.escape = httpcall.EscapeXML
	case !isConstant, mediaType == "", httpcall.IsJSON(mediaType):
		return nil, errors.New(`write the body as YAML, such as {name: "{{name}}"}, so that each value ` +
			"can be escaped; it may be text only if its Content-Type is XML or text/plain")
	}
	return b, nil
}

// fill returns the body of one call, in which the files that mediaType can carry are uploads.
func (b *bodyTemplate) fill(ctx context.Context, args arguments, mediaType string) (value any, present bool, err error) {
	_, isOneValue := b.data.(string)
	if mediaType == httpcall.Multipart || isOneValue && !httpcall.IsJSON(mediaType) {
		args, err = b.resolveFiles(ctx, args)
		if err != nil {
			return nil, false, err
		}
	}

	value, present = b.value(args)
	return value, present, nil
}

// value fills in the templates. A value that stands alone keeps its type, even
// null. One that was left out takes its key, or the whole body, with it.
func (b *bodyTemplate) value(args arguments) (value any, present bool) {
	value, present, _ = yamlfile.MapStrings(b.data, func(text string) (any, bool, error) {
		if name, alone := b.templates[text].Only(); alone {
			value, given := args[name]
			return value, given, nil
		}
		filled, complete := args.fill(b.templates[text], b.escape)
		return filled, complete, nil
	})
	return value, present
}

// resolveFiles returns a copy of args in which each path that the body uses is an upload.
func (b *bodyTemplate) resolveFiles(ctx context.Context, args arguments) (arguments, error) {
	resolved := maps.Clone(args)
	for _, t := range b.templates {
		name, alone := t.Only()
		if !alone || args[name] == nil {
			continue
		}

		value, err := mapPaths(args[name], alternatives(b.params.Properties[name]), func(given string) (any, error) {
			return httpcall.NewUpload(ctx, b.roots, given)
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		resolved[name] = value
	}
	return resolved, nil
}
