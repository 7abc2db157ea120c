package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// A jsonDocument may have comments and trailing commas.
type jsonDocument struct {
	root        hujson.Value
	eol, indent string
}

const space = " \t\r\n"

func parseJSON(text []byte) (*jsonDocument, error) {
	d := &jsonDocument{eol: lineEnd(text), indent: "  "}
	if match := regexp.MustCompile(`\n([ \t]+)"`).FindSubmatch(text); match != nil {
		d.indent = string(match[1])
	}
	if last := text[bytes.LastIndexByte(text, '\n')+1:]; bytes.Contains(last, []byte("//")) {
		text = slices.Concat(text, []byte(d.eol)) // the parser wants a comment's line to end
	}
	filled := slices.Concat(text, []byte("{}"+d.eol))
	if _, err := hujson.Parse(filled); err == nil { // the file holds at most comments
		text = filled
	}
	var err error
	if d.root, err = hujson.Parse(text); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if d.root.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	return d, nil
}

func (d *jsonDocument) bytes() []byte { return d.root.Pack() }

// An item is a member of an object or an element of a list.
type item struct {
	before *hujson.Extra // the space and comments since the last comma
	value  *hujson.Value
}

// itemsOf also returns the space and comments before the closing bracket, or
// nil if v is neither an object nor a list.
func itemsOf(v *hujson.Value) (items []item, end *hujson.Extra) {
	switch v := v.Value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			items = append(items, item{&v.Members[i].Name.BeforeExtra, &v.Members[i].Value})
		}
		return items, &v.AfterExtra
	case *hujson.Array:
		for i := range v.Elements {
			items = append(items, item{&v.Elements[i].BeforeExtra, &v.Elements[i]})
		}
		return items, &v.AfterExtra
	}
	return nil, nil
}

// child takes the last of a repeated key, as the clients do.
func child(v *hujson.Value, key string) (index int, _ *hujson.Value) {
	switch v := v.Value.(type) {
	case *hujson.Object:
		for i, member := range slices.Backward(v.Members) {
			if member.Name.Value.(hujson.Literal).String() == key {
				return i, &v.Members[i].Value
			}
		}
	case *hujson.Array:
		if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(v.Elements) {
			return i, &v.Elements[i]
		}
	}
	return -1, nil
}

// reach follows keys as far as they lead, and says how many it used.
func (d *jsonDocument) reach(keys []string) (v *hujson.Value, depth int) {
	for v = &d.root; depth < len(keys); depth++ {
		_, next := child(v, keys[depth])
		if next == nil {
			break
		}
		v = next
	}
	return v, depth
}

func (d *jsonDocument) get(keys ...string) (value any) {
	if v, depth := d.reach(keys); depth == len(keys) {
		plain := v.Clone()
		plain.Standardize()
		_ = json.Unmarshal(plain.Pack(), &value) // it has been parsed
	}
	return value
}

func (d *jsonDocument) set(value any, keys ...string) error {
	if holds(d, value, keys) {
		return nil
	}
	v, depth := d.reach(keys)
	if depth == len(keys) || v.Value.Kind() == 'n' {
		v.Value = d.encode(nest(value, keys[depth:]), depth)
		return nil
	}
	items, end := itemsOf(v)
	if end == nil || (v.Value.Kind() == '[') != (keys[depth] == listEnd) {
		return fmt.Errorf("%s has an unexpected shape", strings.Join(keys[:depth], "."))
	}
	added := hujson.Value{Value: d.encode(nest(value, keys[depth+1:]), depth+1)}
	if len(items) > 0 && items[len(items)-1].value.AfterExtra != nil {
		added.AfterExtra = hujson.Extra{} // which keeps the trailing comma
	}
	comments := bytes.TrimRight(*end, space)
	before := slices.Concat(comments, d.newLine(depth+1))
	if *end = (*end)[len(comments):]; len(items) == 0 {
		*end = d.newLine(depth)
	}
	switch v := v.Value.(type) {
	case *hujson.Object:
		v.Members = append(v.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: before, Value: hujson.String(keys[depth])}, Value: added})
		v.Members[len(items)].Value.BeforeExtra = hujson.Extra(" ")
	case *hujson.Array:
		added.BeforeExtra = before
		v.Elements = append(v.Elements, added)
	}
	return nil
}

// nest returns value inside the objects and lists that keys lead through.
func nest(value any, keys []string) any {
	for _, key := range slices.Backward(keys) {
		if key == listEnd {
			value = []any{value}
		} else {
			value = object{key: value}
		}
	}
	return value
}

func (d *jsonDocument) newLine(depth int) []byte {
	return []byte(d.eol + strings.Repeat(d.indent, depth))
}

func (d *jsonDocument) encode(value any, depth int) hujson.ValueTrimmed {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(strings.Repeat(d.indent, depth), d.indent)
	_ = encoder.Encode(value) // it is made of strings and numbers
	parsed, _ := hujson.Parse(bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(d.eol)))
	return parsed.Value
}

func (d *jsonDocument) remove(keys ...string) error {
	parentKeys := keys[:len(keys)-1]
	parent, depth := d.reach(parentKeys)
	i, removed := child(parent, keys[len(keys)-1])
	if depth < len(parentKeys) || removed == nil {
		return nil
	}
	items, end := itemsOf(parent)
	next := end
	if i+1 < len(items) {
		next = items[i+1].before
	} else if previous := items[max(i-1, 0)].value; removed.AfterExtra == nil { // else a trailing comma would appear
		*items[i].before, previous.AfterExtra = slices.Concat(previous.AfterExtra, *items[i].before), nil
	} else {
		previous.AfterExtra = append(hujson.Extra{}, previous.AfterExtra...) // which keeps the trailing comma
	}
	if comments := bytes.TrimRight(*items[i].before, space); len(comments) > 0 {
		if !bytes.HasPrefix(*next, []byte(d.eol)) {
			*next = slices.Concat([]byte(d.eol), *next)
		}
		*next = slices.Concat(comments, *next)
	}
	switch v := parent.Value.(type) {
	case *hujson.Object:
		v.Members = slices.Delete(v.Members, i, i+1)
	case *hujson.Array:
		v.Elements = slices.Delete(v.Elements, i, i+1)
	}
	if len(items) > 1 || !end.IsStandard() {
		return nil
	}
	if *end = nil; len(parentKeys) == 0 {
		return nil
	}
	return d.remove(parentKeys...)
}
