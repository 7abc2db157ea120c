package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// A jsonDocument may have comments and trailing commas.
type jsonDocument struct {
	root        hujson.Value
	eol, indent string
}

const space = " \t\r\n"

// maxJSONDepth bounds the stack of the parser, which has no limit of its own.
const maxJSONDepth = 100_000

// isTooDeep also counts the brackets in strings and comments, for which the limit leaves room.
func isTooDeep(text []byte) bool {
	depth := 0
	for _, c := range text {
		switch c {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(depth-1, 0)
		}
		if depth > maxJSONDepth {
			return true
		}
	}
	return false
}

func parseJSON(text []byte) (*jsonDocument, error) {
	if isTooDeep(text) {
		return nil, fmt.Errorf("it is nested deeper than the limit of %d", maxJSONDepth)
	}
	d := &jsonDocument{eol: lineEnd(text), indent: "  "}
	if match := regexp.MustCompile(`\n([ \t]+)"`).FindSubmatch(text); match != nil {
		d.indent = string(match[1])
	}

	lastLine := text[bytes.LastIndexByte(text, '\n')+1:]
	if bytes.Contains(lastLine, []byte("//")) {
		text = slices.Concat(text, []byte(d.eol)) // the parser wants a comment's line to end
	}
	filled := slices.Concat(text, []byte("{}"+d.eol))
	if _, err := hujson.Parse(filled); err == nil { // the file holds at most comments
		text = filled
	}

	root, err := hujson.Parse(text)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if root.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	d.root = root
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

// child returns the item of v that key names, or nil. It takes the last of a repeated key, as the clients do.
func child(v *hujson.Value, key string) (index int, _ *hujson.Value) {
	switch v := v.Value.(type) {
	case *hujson.Object:
		for i, member := range slices.Backward(v.Members) {
			if member.Name.Value.(hujson.Literal).String() == key {
				return i, &v.Members[i].Value
			}
		}
	case *hujson.Array:
		if i, ok := listIndex(key, len(v.Elements)); ok {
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

func (d *jsonDocument) get(keys ...string) any {
	v, depth := d.reach(keys)
	if depth < len(keys) {
		return nil
	}
	plain := v.Clone()
	plain.Standardize()
	var value any
	_ = json.Unmarshal(plain.Pack(), &value) // it has been parsed
	return value
}

func (d *jsonDocument) set(value any, keys ...string) error {
	if holds(d, value, keys) {
		return nil
	}
	v, depth := d.reach(keys)
	kind := v.Value.Kind()
	if depth == len(keys) || kind == 'n' { // n is for null
		v.Value = d.encode(nest(value, keys[depth:]), depth)
		return nil
	}

	key := keys[depth]
	fits := (kind == '[' && key == listEnd) || (kind == '{' && key != listEnd)
	if !fits {
		return fmt.Errorf("%s has an unexpected shape", strings.Join(keys[:depth], "."))
	}
	d.appendItem(v, depth, key, nest(value, keys[depth+1:]))
	return nil
}

// appendItem adds value at the end of an object or a list, after any comments there.
func (d *jsonDocument) appendItem(container *hujson.Value, depth int, key string, value any) {
	items, end := itemsOf(container)
	added := hujson.Value{Value: d.encode(value, depth+1)}
	if len(items) > 0 && items[len(items)-1].value.AfterExtra != nil {
		added.AfterExtra = hujson.Extra{} // which keeps the trailing comma
	}

	comments := bytes.TrimRight(*end, space)
	before := slices.Concat(comments, d.newLine(depth+1))
	*end = (*end)[len(comments):]
	if len(items) == 0 {
		*end = d.newLine(depth)
	}

	switch v := container.Value.(type) {
	case *hujson.Object:
		name := hujson.Value{BeforeExtra: before, Value: hujson.String(key)}
		added.BeforeExtra = hujson.Extra(" ")
		v.Members = append(v.Members, hujson.ObjectMember{Name: name, Value: added})
	case *hujson.Array:
		added.BeforeExtra = before
		v.Elements = append(v.Elements, added)
	}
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

// encode returns value laid out for a place that is depth levels deep.
func (d *jsonDocument) encode(value any, depth int) hujson.ValueTrimmed {
	var text bytes.Buffer
	encoder := exactjson.NewEncoder(&text)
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
	d.removeItem(parent, i)

	items, end := itemsOf(parent)
	hasComments := !end.IsStandard()
	if len(items) > 0 || hasComments {
		return nil
	}
	*end = nil
	if len(parentKeys) == 0 {
		return nil
	}
	return d.remove(parentKeys...)
}

// removeItem takes item i out of an object or a list, and keeps the comments before it.
func (d *jsonDocument) removeItem(container *hujson.Value, i int) {
	items, end := itemsOf(container)
	removed := items[i]
	next := end // the space that follows the removed item
	if i+1 < len(items) {
		next = items[i+1].before
	} else {
		handOverEnd(removed, items[max(i-1, 0)].value)
	}

	if comments := bytes.TrimRight(*removed.before, space); len(comments) > 0 {
		if !bytes.HasPrefix(*next, []byte(d.eol)) {
			*next = slices.Concat([]byte(d.eol), *next)
		}
		*next = slices.Concat(comments, *next)
	}

	switch v := container.Value.(type) {
	case *hujson.Object:
		v.Members = slices.Delete(v.Members, i, i+1)
	case *hujson.Array:
		v.Elements = slices.Delete(v.Elements, i, i+1)
	}
}

// handOverEnd gives previous a trailing comma if and only if last, which is about
// to go, has one. In hujson a last item has one when its AfterExtra is not nil.
func handOverEnd(last item, previous *hujson.Value) {
	if last.value.AfterExtra != nil {
		previous.AfterExtra = append(hujson.Extra{}, previous.AfterExtra...)
		return
	}
	*last.before = slices.Concat(previous.AfterExtra, *last.before)
	previous.AfterExtra = nil
}
