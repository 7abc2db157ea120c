package openai

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// reasoningDetails gathers the reasoning_details of gateways such as OpenRouter,
// which hold the signatures that the model behind them wants back. A block of
// text streams in pieces, and its signature holds only for the pieces joined.
type reasoningDetails []*detail

// A detail is one block of reasoning.
type detail struct {
	fields map[string]any
	text   strings.Builder
}

// textField returns the name of the field that streams in pieces, or "" if the block comes whole.
func textField(block map[string]any) string {
	switch block["type"] {
	case "reasoning.text":
		return "text"
	case "reasoning.summary":
		return "summary"
	}
	return ""
}

func (details *reasoningDetails) add(piece map[string]any) {
	count := len(*details)
	if count == 0 || !(*details)[count-1].continuesWith(piece) {
		*details = append(*details, &detail{fields: map[string]any{}})
	}
	last := (*details)[len(*details)-1]

	for name, value := range piece {
		if isBlank(last.fields[name]) {
			last.fields[name] = value
		}
	}
	if name := textField(piece); name != "" {
		text, _ := piece[name].(string) // a piece may bring only the signature
		last.text.WriteString(text)
		last.fields[name] = last.text.String()
	}
}

// continuesWith reports whether piece belongs to d: it is text of the same
// kind, d is not yet signed, and no other field, such as the index, differs.
func (d *detail) continuesWith(piece map[string]any) bool {
	streamed := textField(piece)
	if streamed == "" || streamed != textField(d.fields) {
		return false
	}
	if !isBlank(d.fields["signature"]) && !isBlank(piece[streamed]) {
		return false
	}
	for name, value := range piece {
		known := d.fields[name]
		if name != streamed && !isBlank(known) && !isBlank(value) && !reflect.DeepEqual(known, value) {
			return false
		}
	}
	return true
}

func isBlank(value any) bool { return value == nil || value == "" }

// encode returns the list to send back, or nil if there is none.
func (details reasoningDetails) encode() (json.RawMessage, error) {
	if len(details) == 0 {
		return nil, nil
	}
	blocks := make([]map[string]any, len(details))
	for i, d := range details {
		blocks[i] = d.fields
	}
	return exactjson.Marshal(blocks)
}
