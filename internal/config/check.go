package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"github.com/miniclaw/miniclaw/internal/suggest"
)

// check finds unknown keys and wrong shapes, which the decoder would describe
// in terms of Go's types. Name is what to call node in an error.
func (f *File) check(node ast.Node, t reflect.Type, name string) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	node = bare(node)
	if node == nil || node.Type() == ast.NullType || node.Type() == ast.AliasType || t.Kind() == reflect.Interface || decodesItself(t) {
		return nil
	}
	mapping, isMapping := node.(*ast.MappingNode)
	sequence, isSequence := node.(*ast.SequenceNode)
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		if !isMapping {
			return f.errorAt(node.GetToken(), fmt.Errorf("%s must hold keys with values, each as `key: value`", name))
		}
		return f.checkKeys(mapping, t)
	case reflect.Slice:
		if !isSequence {
			return f.errorAt(node.GetToken(), fmt.Errorf("%s must be a list, such as [a, b]", name))
		}
		for _, item := range sequence.Values {
			if err := f.check(item, t.Elem(), "an item of "+name); err != nil {
				return err
			}
		}
	default:
		if isMapping || isSequence {
			return f.errorAt(node.GetToken(), fmt.Errorf("%s must be one value; put it in quotes if it begins with { or [", name))
		}
	}
	return nil
}

func (f *File) checkKeys(mapping *ast.MappingNode, t reflect.Type) error {
	var fields map[string]reflect.Type
	if t.Kind() == reflect.Struct {
		fields = fieldsOf(t)
	}
	for _, entry := range mapping.Values {
		key := entry.Key.GetToken().Value
		field, known := fields[key]
		switch {
		case entry.Key.IsMergeKey():
			continue
		case t.Kind() == reflect.Map:
			field = t.Elem()
		case !known:
			return f.errorAt(entry.Key.GetToken(), fmt.Errorf("unknown key %q%s", key, suggest.Hint(key, slices.Sorted(maps.Keys(fields)))))
		}
		if err := f.check(entry.Value, field, key); err != nil {
			return err
		}
	}
	return nil
}

func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch name, options, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case strings.Contains(options, "inline"):
			maps.Copy(fields, fieldsOf(field.Type))
		case name != "" && name != "-":
			fields[name] = field.Type
		}
	}
	return fields
}

func decodesItself(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[yaml.NodeUnmarshaler]()) ||
		pointer.Implements(reflect.TypeFor[yaml.BytesUnmarshaler]()) ||
		pointer.Implements(reflect.TypeFor[yaml.InterfaceUnmarshaler]())
}

// bare returns the value behind an anchor or a tag.
func bare(node ast.Node) ast.Node {
	switch n := node.(type) {
	case *ast.AnchorNode:
		return bare(n.Value)
	case *ast.TagNode:
		return bare(n.Value)
	}
	return node
}
