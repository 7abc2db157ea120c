// Package yamlfile reads settings from YAML as people write it, with errors that
// give the line and the column.
//
// Begin with [Load]. Code that later finds a fault in a setting marks its error
// with [At], and [File.Locate] turns the mark into a place in the file.
package yamlfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

// MaxFileBytes is the largest config that is read.
const MaxFileBytes = 4 << 20

// A File is a config file that has been read. With only Path set, it is empty.
type File struct {
	Path string // absolute
	Text string

	// reparsed gives the syntax again, for the place of a later error. It is not
	// kept, since it is a hundred times the size of the text.
	reparsed func() *document
	// ownKeys has our key for each other spelling that the file uses.
	ownKeys map[string]string
}

// A document is a file with its syntax.
type document struct {
	*File
	root   ast.Node // nil if it has no settings
	tokens token.Tokens
}

// Load reads the file at path into settings, a pointer to a struct with yaml tags.
// Its fields are scalars, durations, structs, slices, maps and [Value]. A string
// field with an enum tag takes those words in any case. An also tag lists other
// programs' keys for a field; see spellings.go.
func Load(path string, settings any) (*File, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	text, err := textio.ReadFile(path, MaxFileBytes)
	if err != nil {
		return &File{Path: path}, err
	}
	return Parse(path, text, settings)
}

// Parse is [Load] for the text of a file that has been read.
func Parse(path, text string, settings any) (*File, error) {
	f := &File{Path: path, Text: strings.ReplaceAll(text, "\r\n", "\n"), ownKeys: map[string]string{}}
	f.reparsed = sync.OnceValue(func() *document {
		doc, _ := f.parse() // any error has been returned below
		return doc
	})
	doc, err := f.parse()
	if err != nil || doc.root == nil {
		return f, err
	}
	d := &decoder{
		file:      doc,
		anchors:   map[string]ast.Node{},
		fields:    map[reflect.Type]map[string]reflect.StructField{},
		spelledAs: map[uintptr]string{},
	}
	return f, d.decode(doc.root, reflect.ValueOf(settings).Elem(), "the config")
}

func (f *File) tokenize() token.Tokens {
	return lexer.Tokenize(blankJSONComments(keepBackslashes(f.Text)))
}

func (f *File) parse() (*document, error) {
	doc := &document{File: f, tokens: f.tokenize()}
	if place, err := doc.findPasteFault(false); err != nil {
		return doc, doc.errorAt(place, err)
	}
	return doc.parseTokens()
}

func (doc *document) parseTokens(options ...parser.Option) (*document, error) {
	if place := FirstTooDeep(doc.tokens); place != nil {
		return doc, doc.errorAt(place, fmt.Errorf("the config nests over %d deep", maxDepth))
	}
	parsed, err := parser.Parse(doc.tokens, 0, options...)
	if err != nil {
		return doc, doc.syntaxError(err)
	}

	for _, part := range parsed.Docs {
		if part.Body == nil || part.Body.Type() == ast.DirectiveType {
			continue
		}
		if doc.root != nil {
			return doc, doc.errorAt(part.Body.GetToken(),
				errors.New("a second document begins here; remove the --- above it"))
		}
		doc.root = part.Body
	}
	return doc, nil
}

// Abs returns a path from the config as an absolute one. A relative path starts
// at the config's own folder. Either slash parts folders, on every system.
func (f *File) Abs(path string) (string, error) {
	if strings.ContainsFunc(path, func(r rune) bool { return r < ' ' }) {
		return "", fmt.Errorf("%q holds a control character; put a path with backslashes in 'single quotes'", path)
	}
	path, err := home.Expand(filepath.FromSlash(strings.ReplaceAll(path, `\`, "/")))
	if err != nil || filepath.IsAbs(path) {
		return path, err
	}
	return filepath.Join(filepath.Dir(f.Path), path), nil
}

// At marks err as being about the setting that keys lead to; a list's items are
// numbered from 0. Marks nest, the outer keys first. It returns nil for nil.
func At(err error, keys ...string) error {
	if err == nil {
		return nil
	}
	if inner, ok := err.(*keyError); ok { //nolint:errorlint // a wrapped mark would lose its wrapping
		return &keyError{append(keys, inner.keys...), inner.err}
	}
	return &keyError{keys, err}
}

type keyError struct {
	keys []string
	err  error
}

func (e *keyError) Error() string { return strings.Join(e.keys, ".") + ": " + e.err.Error() }

func (e *keyError) Unwrap() error { return e.err }

// Locate puts the file, line and column before an error that [At] has marked.
func (f *File) Locate(err error) error {
	marked, ok := errors.AsType[*keyError](err)
	if !ok || f.reparsed == nil || f.reparsed().root == nil {
		return err
	}
	doc := f.reparsed()
	place, _ := f.follow(doc.root, doc.root.GetToken(), marked.keys)
	return doc.errorAt(place, err)
}

// follow returns the place that keys lead to from node, which is at start, and how many of them it found.
func (f *File) follow(node ast.Node, start *token.Token, keys []string) (place *token.Token, found int) {
	place = start
	if len(keys) == 0 {
		return place, 0
	}
	try := func(child ast.Node, at *token.Token) {
		if inner, more := f.follow(child, at, keys[1:]); 1+more > found {
			place, found = inner, 1+more
		}
	}

	switch parent := bare(node).(type) {
	case *ast.MappingNode:
		for _, entry := range parent.Values {
			if key := entry.Key.GetToken(); key.Value == keys[0] || f.ownKeys[key.Value] == keys[0] {
				try(entry.Value, key)
			}
		}
	case *ast.SequenceNode:
		if i, err := strconv.Atoi(keys[0]); err == nil && i < len(parent.Values) {
			try(parent.Values[i], parent.Values[i].GetToken())
		}
	}
	return place, found
}

// syntaxError adds the likely cure to an error of the parser.
func (doc *document) syntaxError(err error) error {
	e, ok := errors.AsType[yaml.Error](err)
	if !ok || e.GetToken() == nil {
		return fmt.Errorf("%s: %w", doc.Path, err)
	}
	message := e.GetMessage()
	line := doc.lineOf(e.GetToken())
	switch {
	case strings.Contains(message, "already defined"):
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		message += "; indent with spaces, not tabs"
	case strings.Contains(line, "{{"):
		message += "; text that holds {{ }} may need quotes around it"
	case strings.Count(line, ": ") > 1:
		message += "; text that holds a colon and a space needs quotes around it"
	}
	return doc.errorAt(e.GetToken(), errors.New(message))
}

func (f *File) lineOf(place *token.Token) string { return lineAt(strings.Split(f.Text, "\n"), place) }

func lineAt(lines []string, place *token.Token) string {
	return lines[min(max(place.Position.Line, 1), len(lines))-1]
}

// errorAt puts the file, line and column before err. A fault of pasting is the
// likelier cause of any error, so it is reported in place of err.
func (doc *document) errorAt(place *token.Token, err error) error {
	if pasted, cause := doc.findPasteFault(true); cause != nil {
		place, err = pasted, cause
	} else if hasFullWidthColon(doc.lineOf(place)) {
		err = errColon
	}
	return fmt.Errorf("%s:%d:%d: %w", doc.Path, place.Position.Line, place.Position.Column, err)
}

// Words returns the file's keys and values, one to a line, without its comments.
func (f *File) Words() string {
	var text strings.Builder
	for _, t := range f.tokenize() {
		if t.Type != token.CommentType {
			text.WriteString(t.Value + "\n")
		}
	}
	return text.String()
}

// Empty returns an empty file, whose relative paths start at the working directory.
func Empty() *File {
	path, _ := filepath.Abs("miniclaw.yaml") // without a working directory, paths stay relative
	return &File{Path: path}
}
