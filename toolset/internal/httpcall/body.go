package httpcall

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

	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset/internal/argument"
	"github.com/miniclaw/miniclaw/toolset/internal/results"
)

// An Upload is a file to send. Anywhere but as the body or as a field of a multipart
// one, it stands for its name.
type Upload struct {
	name string // as the call gave it
	path roots.Path
}

// NewUpload returns the named file, if it lies in the roots and is no secret file.
func NewUpload(ctx context.Context, allowed *roots.Set, name string) (Upload, error) {
	path, err := allowed.Resolve(ctx, name, roots.Read)
	return Upload{name, path}, err
}

// MarshalText returns the file's name.
func (u Upload) MarshalText() ([]byte, error) { return []byte(u.name), nil }

// The media types of forms.
const (
	Form      = "application/x-www-form-urlencoded"
	Multipart = "multipart/form-data"
)

// MediaType returns a Content-Type in small letters, and without its parameters.
func MediaType(contentType string) string {
	mediaType, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	return strings.TrimSpace(mediaType)
}

// IsJSON reports whether a media type is JSON, or one that is built on it.
func IsJSON(mediaType string) bool { return strings.Contains(mediaType, "json") }

// IsXML reports whether a media type is XML, or one that is built on it.
func IsXML(mediaType string) bool { return strings.HasSuffix(mediaType, "xml") }

// encodeBody writes value as mediaType says. The caller must close the body.
func encodeBody(value any, mediaType string) (*body, error) {
	text, isText := value.(string)
	file, isFile := value.(Upload)
	fields, isObject := Fields(value)

	switch {
	case mediaType == Multipart:
		return multipartBody(value)
	case isFile:
		b := &body{}
		err := b.addFile(file)
		return b, err
	case isText && !IsJSON(mediaType):
		return bytesBody([]byte(text)), nil
	case isObject && mediaType == Form:
		return formBody(fields), nil
	case IsXML(mediaType):
		return xmlBody(fields)
	case strings.HasPrefix(mediaType, "multipart/"):
		return nil, fmt.Errorf("a body cannot be written as %s; it is JSON, XML, a form, multipart/form-data, "+
			"or one parameter that holds the text", mediaType)
	}
	return bytesBody(results.AppendJSON(nil, value)), nil
}

// Fields returns the members of an object from the config or from a call.
func Fields(value any) (fields yamlfile.Object, isObject bool) {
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
		for _, item := range argument.Items(field.Value) {
			form.Add(field.Key, argument.Text(item))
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

func (b *body) addFile(file Upload) error {
	opened, info, err := file.path.Open()
	if err != nil {
		return err
	}
	b.files = append(b.files, opened)
	b.sections = append(b.sections, io.NewSectionReader(opened, 0, info.Size()))
	return nil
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
	fields, isObject := Fields(value)
	if !isObject {
		return nil, errors.New(`a multipart body names its fields, as in {file: "{{file}}"}`)
	}

	w := &multipartWriter{}
	w.Writer = multipart.NewWriter(&w.pending)
	w.body.contentType = w.FormDataContentType()

	for _, field := range fields {
		for _, item := range argument.Items(field.Value) {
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
	file, isFile := value.(Upload)
	if !isFile {
		return w.WriteField(key, argument.Text(value))
	}

	name := file.path.Name()
	header := textproto.MIMEHeader{}
	header.Set("Content-Disposition", multipart.FileContentDisposition(key, name))
	header.Set("Content-Type", cmp.Or(mime.TypeByExtension(filepath.Ext(name)), "application/octet-stream"))
	if _, err := w.CreatePart(header); err != nil {
		return err
	}

	w.flush()
	return w.body.addFile(file)
}

func (w *multipartWriter) flush() {
	w.body.addBytes(bytes.Clone(w.pending.Bytes()))
	w.pending.Reset()
}
