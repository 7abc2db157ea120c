package declared

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/internal/lib/template"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/roots"
)

// A bodyTemplate is the body of a request, as the config writes it.
type bodyTemplate struct {
	data      any                          // as in yamlfile.Value
	templates map[string]template.Template // for each string in data
	params    *jsonschema.Schema
	roots     *roots.Set
}

// newBodyTemplate returns nil if there is no body.
func newBodyTemplate(data any, c *compiler, roots *roots.Set) (*bodyTemplate, error) {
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

	if text, isText := data.(string); isText {
		if _, isValue := b.templates[text].Only(); !isValue {
			return nil, errors.New(`write the body as YAML, such as {name: "{{name}}"}, ` +
				"so that each value can be escaped")
		}
	}
	return b, nil
}

// fill returns the body for one call, encoded as contentType says. The caller must close it.
func (b *bodyTemplate) fill(ctx context.Context, args arguments, contentType string) (*body, error) {
	if b == nil {
		return &body{}, nil
	}
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	mediaType = strings.TrimSpace(mediaType)

	if mediaType == "multipart/form-data" {
		withFiles, err := b.resolveFiles(ctx, args)
		if err != nil {
			return nil, err
		}
		value, _ := b.value(withFiles)
		return multipartBody(value)
	}

	value, present := b.value(args)
	if !present {
		return &body{}, nil
	}
	text, isText := value.(string)
	fields, isObject := fieldsOf(value)

	switch {
	case isText && !strings.Contains(mediaType, "json"):
		return bytesBody([]byte(text)), nil
	case isObject && mediaType == "application/x-www-form-urlencoded":
		return formBody(fields), nil
	case strings.HasPrefix(mediaType, "multipart/"), strings.HasSuffix(mediaType, "xml"):
		return nil, fmt.Errorf("a body cannot be written as %s; it is JSON, a form, multipart/form-data, "+
			"or one parameter that holds the text", mediaType)
	}
	return bytesBody(appendJSON(nil, value)), nil
}

// value fills in the templates. A value that stands alone keeps its type, even
// null. One that was left out takes its key, or the whole body, with it.
func (b *bodyTemplate) value(args arguments) (value any, present bool) {
	value, present, _ = yamlfile.MapStrings(b.data, func(text string) (any, bool, error) {
		if name, alone := b.templates[text].Only(); alone {
			value, given := args[name]
			return value, given, nil
		}
		filled, complete := args.fill(b.templates[text], nil)
		return filled, complete, nil
	})
	return value, present
}

// An upload is a file to send. Anywhere but as a field of its own, it stands for its name.
type upload struct {
	name string // as the call gave it
	path roots.Path
}

func (u upload) MarshalText() ([]byte, error) { return []byte(u.name), nil }

// resolveFiles returns a copy of args in which each path that the body uses is an upload.
func (b *bodyTemplate) resolveFiles(ctx context.Context, args arguments) (arguments, error) {
	resolved := maps.Clone(args)
	for _, t := range b.templates {
		name, alone := t.Only()
		if !alone || args[name] == nil {
			continue
		}

		value, err := mapPaths(args[name], alternatives(b.params.Properties[name]), func(given string) (any, error) {
			path, err := b.roots.Resolve(ctx, given, roots.Read)
			return upload{given, path}, err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		resolved[name] = value
	}
	return resolved, nil
}

// fieldsOf returns the members of an object from the config or from a call.
func fieldsOf(value any) (fields yamlfile.Object, isObject bool) {
	object, fromCall := value.(map[string]any)
	if !fromCall {
		fields, isObject = value.(yamlfile.Object)
		return fields, isObject
	}

	for _, key := range slices.Sorted(maps.Keys(object)) {
		fields = append(fields, yamlfile.Member{Key: key, Value: object[key]})
	}
	return fields, true
}

// formBody repeats the key of a list. Null is an empty value, by which forms clear a field.
func formBody(fields yamlfile.Object) *body {
	form := url.Values{}
	for _, field := range fields {
		for _, item := range listOf(field.Value) {
			form.Add(field.Key, textOf(item))
		}
	}
	return bytesBody([]byte(form.Encode()))
}

// A body is what a request sends. Files are read only as they are sent.
type body struct {
	sections    []*io.SectionReader
	files       []*os.File
	contentType string // if not empty, it replaces the header
}

func bytesBody(data []byte) *body {
	b := &body{}
	b.addBytes(data)
	return b
}

func (b *body) addBytes(data []byte) {
	b.sections = append(b.sections, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

func (b *body) size() (size int64) {
	for _, section := range b.sections {
		size += section.Size()
	}
	return size
}

// open returns the body from its start, so that a retry or a redirect can send it again.
func (b *body) open() io.ReadCloser {
	readers := make([]io.Reader, len(b.sections))
	for i, section := range b.sections {
		readers[i] = io.NewSectionReader(section, 0, section.Size())
	}
	return io.NopCloser(io.MultiReader(readers...))
}

func (b *body) close() {
	for _, file := range b.files {
		_ = file.Close() // it was only read
	}
}

// A multipartWriter builds a multipart body. Its text gathers in pending, up to the next file.
type multipartWriter struct {
	*multipart.Writer
	pending bytes.Buffer
	body    body
}

func multipartBody(value any) (*body, error) {
	fields, isObject := fieldsOf(value)
	if !isObject {
		return nil, errors.New(`a multipart body names its fields, as in {file: "{{file}}"}`)
	}

	w := &multipartWriter{}
	w.Writer = multipart.NewWriter(&w.pending)
	w.body.contentType = w.FormDataContentType()

	for _, field := range fields {
		for _, item := range listOf(field.Value) {
			if err := w.add(field.Key, item); err != nil {
				w.body.close()
				return nil, fmt.Errorf("%s: %w", field.Key, err)
			}
		}
	}

	_ = w.Close() // a buffer takes any write
	w.flush()
	return &w.body, nil
}

func (w *multipartWriter) add(key string, value any) error {
	file, isFile := value.(upload)
	if !isFile {
		return w.WriteField(key, textOf(value))
	}

	opened, info, err := file.path.Open()
	if err != nil {
		return err
	}
	w.body.files = append(w.body.files, opened)

	name := file.path.Name()
	header := textproto.MIMEHeader{}
	header.Set("Content-Disposition", multipart.FileContentDisposition(key, name))
	header.Set("Content-Type", cmp.Or(mime.TypeByExtension(filepath.Ext(name)), "application/octet-stream"))
	if _, err := w.CreatePart(header); err != nil {
		return err
	}

	w.flush()
	w.body.sections = append(w.body.sections, io.NewSectionReader(opened, 0, info.Size()))
	return nil
}

func (w *multipartWriter) flush() {
	w.body.addBytes(bytes.Clone(w.pending.Bytes()))
	w.pending.Reset()
}
