package config

import (
	"encoding/json"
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
		data = append(append(append(data, key...), ':'), value...)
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
			if member.Value, keep, err = MapStrings(member.Value, change); err != nil {
				return nil, false, At(err, member.Key)
			} else if keep {
				object = append(object, member)
			}
		}
		return object, true, nil
	case []any:
		list := []any{}
		for i, item := range data {
			if item, keep, err = MapStrings(item, change); err != nil {
				return nil, false, At(err, strconv.Itoa(i))
			} else if keep {
				list = append(list, item)
			}
		}
		return list, true, nil
	}
	return data, true, nil
}

func (d *decoder) value(node ast.Node) (_ any, err error) {
	defer func() { d.depth-- }()
	tag, tagged := node.(*ast.TagNode)
	if node, err = d.enter(node); err != nil {
		return nil, err
	}
	switch n := node.(type) {
	case nil, *ast.NullNode:
		return nil, nil
	case *ast.BoolNode:
		return n.Value, nil
	case *ast.SequenceNode:
		list := make([]any, len(n.Values))
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = d.value(n.Values[i])
		}
		return list, err
	case *ast.MappingNode:
		object := make(Object, 0, len(n.Values))
		merges := slices.ContainsFunc(n.Values, func(entry *ast.MappingValueNode) bool { return entry.Key.IsMergeKey() })
		err = d.eachEntry(n, func(key string, entry *ast.MappingValueNode) error {
			if merges {
				object = slices.DeleteFunc(object, func(m Member) bool { return m.Key == key })
			}
			value, err := d.value(entry.Value)
			object = append(object, Member{key, value})
			return err
		})
		return object, err
	}
	text, _ := scalarText(node)
	kind := node.GetToken().Type
	quoted := kind == token.SingleQuoteType || kind == token.DoubleQuoteType || node.Type() == ast.LiteralType || tagged && tag.Start.Value == "!!str"
	if !quoted && strings.IndexAny(text, "-0123456789") == 0 && json.Valid([]byte(text)) {
		return json.Number(text), nil
	}
	return text, nil
}
