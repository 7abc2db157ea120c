package yamlfile

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"github.com/miniclaw/miniclaw/internal/lib/suggest"
)

// Aliases can make a small file stand for a huge or endless one.
const maxValues = 1_000_000

// A decoder fills settings from a file's syntax tree. The YAML library's own is
// several times slower, rounds numbers, and words its errors in Go's types.
type decoder struct {
	file          *document
	anchors       map[string]ast.Node
	fields        map[reflect.Type]map[string]reflect.StructField
	spelledAs     map[uintptr]string // the key that gave each map with an also tag, by its address
	values, depth int
}

func (d *decoder) errorf(node ast.Node, format string, args ...any) error {
	return d.file.errorAt(node.GetToken(), fmt.Errorf(format, args...))
}

// enter returns the value that node stands for. Its caller defers leave.
func (d *decoder) enter(node ast.Node) (ast.Node, error) {
	d.values++
	d.depth++
	if d.depth > maxDepth || d.values > maxValues {
		return nil, d.errorf(node, "the config nests over %d deep, or its aliases expand to over %d values",
			maxDepth, maxValues)
	}
	switch n := node.(type) {
	case *ast.AnchorNode:
		d.anchors[n.Name.GetToken().Value] = n.Value
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		node = d.anchors[name]
		if node == nil {
			return nil, d.errorf(n, "no anchor &%s stands above; put text that begins with * in quotes", name)
		}
	}
	return bare(node), nil
}

func (d *decoder) leave() { d.depth-- }

// decode stores node in into. Name is what to call node in an error.
func (d *decoder) decode(node ast.Node, into reflect.Value, name string) (err error) {
	if holder, ok := into.Addr().Interface().(valueHolder); ok {
		holder.value().Data, err = d.value(node)
		return err
	}
	defer d.leave()
	node, err = d.enter(node)
	if err != nil || node == nil || node.Type() == ast.NullType {
		return err
	}

	if _, isScalar := node.(ast.ScalarNode); isScalar && hasShorthand(into.Type()) {
		into = into.Field(0)
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.decode(node, into.Elem(), name)
	case reflect.Struct, reflect.Map:
		return d.decodeMapping(node, into, name)
	case reflect.Slice:
		return d.decodeList(node, into, name)
	}
	text, ok := scalarText(node)
	if !ok {
		return d.errorf(node, "%s must be one value; put it in quotes if it begins with { or [", name)
	}
	if err := setScalar(into, text); err != nil {
		return d.errorf(node, "%s must be %w", name, err)
	}
	return nil
}

func (d *decoder) decodeMapping(node ast.Node, into reflect.Value, name string) error {
	mapping, ok := node.(*ast.MappingNode)
	if !ok {
		return d.errorf(node, "%s must hold keys with values, each as `key: value`", name)
	}
	return d.eachEntry(mapping, func(key string, entry *ast.MappingValueNode) error {
		return d.decodeEntry(key, entry, into)
	})
}

func (d *decoder) decodeList(node ast.Node, into reflect.Value, name string) error {
	sequence, ok := node.(*ast.SequenceNode)
	if !ok {
		return d.errorf(node, "%s must be a list, such as [a, b]", name)
	}
	into.Set(reflect.MakeSlice(into.Type(), len(sequence.Values), len(sequence.Values)))
	for i, item := range sequence.Values {
		if err := d.decode(item, into.Index(i), "an item of "+name); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeEntry(key string, entry *ast.MappingValueNode, into reflect.Value) error {
	t := into.Type()
	if t.Kind() == reflect.Map {
		if into.IsNil() {
			into.Set(reflect.MakeMap(t))
		}
		item := reflect.New(t.Elem()).Elem()
		err := d.decode(entry.Value, item, key)
		into.SetMapIndex(reflect.ValueOf(key), item)
		return err
	}
	if d.fields[t] == nil {
		d.fields[t] = fieldsOf(t)
	}
	field, known := d.fields[t][key]
	if !known {
		return d.errorf(entry.Key, "unknown key %q%s", key, suggest.Hint(key, slices.Sorted(maps.Keys(d.fields[t]))))
	}
	target := into.FieldByIndex(field.Index)
	if field.Tag.Get("also") != "" {
		return d.decodePasted(key, entry, field, target)
	}
	target.SetZero() // a key replaces what << merged in
	if err := d.decode(entry.Value, target, key); err != nil {
		return err
	}
	for choice := range strings.SplitSeq(field.Tag.Get("enum"), ",") {
		if target.Kind() == reflect.String && strings.EqualFold(choice, target.String()) { // READ means read
			target.SetString(choice)
		}
	}
	return nil
}

// eachEntry visits the entries that << merges in, and then a mapping's own.
func (d *decoder) eachEntry(mapping *ast.MappingNode, visit func(string, *ast.MappingValueNode) error) error {
	for _, entry := range mapping.Values {
		if entry.Key.IsMergeKey() {
			if err := d.merge(entry.Value, visit); err != nil {
				return err
			}
		}
	}
	for _, entry := range mapping.Values {
		if !entry.Key.IsMergeKey() {
			key, _ := scalarText(entry.Key)
			if err := visit(key, entry); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *decoder) merge(node ast.Node, visit func(string, *ast.MappingValueNode) error) error {
	defer d.leave()
	merged, err := d.enter(node)
	if err != nil {
		return err
	}
	switch merged := merged.(type) {
	case *ast.MappingNode:
		return d.eachEntry(merged, visit)
	case *ast.SequenceNode:
		for _, item := range slices.Backward(merged.Values) { // the first wins
			if err := d.merge(item, visit); err != nil {
				return err
			}
		}
		return nil
	}
	return d.errorf(node, "<< merges keys with values, as in `<<: *defaults`")
}

// scalarText returns a scalar as it was written, so that 1.10 and 007 stay so.
func scalarText(node ast.Node) (text string, ok bool) {
	switch n := node.(type) {
	case *ast.LiteralNode:
		text = n.Value.Value
	case *ast.StringNode:
		text = n.Value
	case ast.ScalarNode:
		text = n.GetToken().Value
	default:
		return "", false
	}
	return strings.ReplaceAll(text, keptBackslash, `\`), true
}

// setScalar's error names what would have worked.
func setScalar(into reflect.Value, text string) error {
	switch {
	case into.Type() == reflect.TypeFor[time.Duration]():
		duration, err := time.ParseDuration(text)
		if err != nil || duration <= 0 {
			return errors.New("a time with its unit, such as 30s or 5m")
		}
		into.SetInt(int64(duration))
	case into.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("true or false")
		}
		into.SetBool(b)
	case into.CanInt():
		n, err := strconv.ParseInt(text, 10, into.Type().Bits())
		if err != nil {
			return errors.New("a whole number")
		}
		into.SetInt(n)
	case into.CanFloat():
		n, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return errors.New("a number")
		}
		into.SetFloat(n)
	default:
		into.SetString(text)
	}
	return nil
}

// hasShorthand reports whether t is a struct that may be written as its first field
// alone, which that field's tag says, as in `yaml:"url,shorthand"`.
func hasShorthand(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() > 0 && strings.HasSuffix(t.Field(0).Tag.Get("yaml"), ",shorthand")
}

// fieldsOf returns a struct's fields by their keys, the inlined ones too.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case options == "inline":
			for name, inner := range fieldsOf(field.Type) {
				inner.Index = slices.Concat(field.Index, inner.Index)
				fields[name] = inner
			}
		case name != "" && name != "-":
			fields[name] = field
			for other := range strings.FieldsSeq(field.Tag.Get("also")) {
				fields[other] = field
			}
		}
	}
	return fields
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
