package yamlfile

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// ToJSON converts YAML that a program wrote, and so takes it as it stands. Name is for errors.
func ToJSON(name, text string) ([]byte, error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	doc := &document{File: &File{Path: name, Text: text}, tokens: lexer.Tokenize(text)}
	if _, err := doc.parseTokens(parser.AllowDuplicateMapKey()); err != nil {
		return nil, err
	}

	d := &decoder{file: doc, anchors: map[string]ast.Node{}}
	data, err := d.value(doc.root)
	if err != nil {
		return nil, err
	}
	return json.Marshal(data)
}

// UnmarshalJSON reads back a value that was stored, such as a workflow's step.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	v.Data, err = readValue(exactjson.NewDecoder(bytes.NewReader(data)))
	return err
}

func readValue(decoder *json.Decoder) (any, error) {
	first, err := decoder.Token()
	open, nests := first.(json.Delim)
	if !nests {
		return first, err
	}
	items := []any{}
	for decoder.More() {
		item, err := readValue(decoder)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err = decoder.Token() // the closing bracket
	if open == '[' {
		return items, err
	}
	object := Object{}
	for pair := range slices.Chunk(items, 2) {
		object = append(object, Member{pair[0].(string), pair[1]})
	}
	return object, err
}
