package yamlfile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// A Value is a setting of any shape, as JSON would hold it. No number passes
// through a float, and keys keep their order.
type Value struct {
	// Data is nil, a bool, a string, a json.Number, an [Object] or a []any of those.
	Data any
}

// A valueHolder is a *Value, or a pointer to a struct that embeds a Value to give it methods.
type valueHolder interface{ value() *Value }

func (v *Value) value() *Value { return v }

// MarshalJSON encodes the data.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(v.Data) }

// An Object is a JSON object whose keys are in order.
type Object []Member

// A Member is one key of an [Object].
type Member struct {
	Key   string
	Value any
}

// MarshalJSON encodes the members in order.
func (o Object) MarshalJSON() ([]byte, error) {
	data := []byte("{")
	for i, member := range o {
		key, _ := json.Marshal(member.Key) // a string always encodes
		value, err := json.Marshal(member.Value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			data = append(data, ',')
		}
		data = fmt.Appendf(data, "%s:%s", key, value)
	}
	return append(data, '}'), nil
}

// MapStrings returns a copy of data, which is as in [Value], in which change has
// replaced each string. A member or item for which keep is false is left out.
// An error is marked with [At].
func MapStrings(data any, change func(string) (changed any, keep bool, err error)) (_ any, keep bool, err error) {
	switch data := data.(type) {
	case string:
		return change(data)
	case Object:
		object := Object{}
		for _, member := range data {
			value, keep, err := MapStrings(member.Value, change)
			if err != nil {
				return nil, false, At(err, member.Key)
			}
			if keep {
				object = append(object, Member{member.Key, value})
			}
		}
		return object, true, nil
	case []any:
		list := []any{}
		for i, item := range data {
			value, keep, err := MapStrings(item, change)
			if err != nil {
				return nil, false, At(err, strconv.Itoa(i))
			}
			if keep {
				list = append(list, value)
			}
		}
		return list, true, nil
	}
	return data, true, nil
}

// value returns node as the Data of a [Value].
func (d *decoder) value(node ast.Node) (any, error) {
	tag, tagged := node.(*ast.TagNode)
	defer d.leave()
	node, err := d.enter(node)
	if err != nil {
		return nil, err
	}
	switch n := node.(type) {
	case nil, *ast.NullNode:
		return nil, nil
	case *ast.BoolNode:
		return n.Value, nil
	case *ast.SequenceNode:
		return d.list(n)
	case *ast.MappingNode:
		return d.object(n)
	}

	text, _ := scalarText(node)
	kind := node.GetToken().Type
	isQuoted := kind == token.SingleQuoteType || kind == token.DoubleQuoteType || node.Type() == ast.LiteralType
	isText := isQuoted || tagged && tag.Start.Value == "!!str"
	if !isText && strings.IndexAny(text, "-0123456789") == 0 && json.Valid([]byte(text)) {
		return json.Number(text), nil
	}
	return text, nil
}

func (d *decoder) list(sequence *ast.SequenceNode) (list []any, err error) {
	list = make([]any, len(sequence.Values))
	for i, item := range sequence.Values {
		if list[i], err = d.value(item); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (d *decoder) object(mapping *ast.MappingNode) (Object, error) {
	object := make(Object, 0, len(mapping.Values))
	merges := slices.ContainsFunc(mapping.Values, func(entry *ast.MappingValueNode) bool { return entry.Key.IsMergeKey() })
	err := d.eachEntry(mapping, func(key string, entry *ast.MappingValueNode) error {
		if merges { // a key replaces what << merged in
			object = slices.DeleteFunc(object, func(m Member) bool { return m.Key == key })
		}
		value, err := d.value(entry.Value)
		object = append(object, Member{key, value})
		return err
	})
	return object, err
}
