// Package formula evaluates what stands between {{ and }} in a workflow.
//
// The syntax is that of expr-lang.org. Numbers are exact, text is never taken for
// a number, and no result depends on the clock or on the order of a map, since a
// replay must come to the same one. Begin with [Scope].
package formula

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/template"
)

// A Scope is what expressions can refer to.
type Scope struct {
	// Values holds each name's value, as [Decode] returns it.
	Values map[string]any
	// TextIsNumber lets text that spells a number count as one. Runs in stored
	// format 1 need it, since their checkpoints hold SQL decimals as text.
	TextIsNumber bool
}

// Decode returns JSON as expressions read it.
func Decode(data []byte) (any, error) {
	var value any
	if err := exactjson.Unmarshal(data, &value); err != nil {
		return nil, err
	}
	return withInts(value), nil
}

// withInts makes whole numbers ints where they fit, so that they can index a list.
func withInts(value any) any {
	switch v := value.(type) {
	case json.Number:
		return numberOf(v.String())
	case []any:
		for i := range v {
			v[i] = withInts(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = withInts(v[key])
		}
	}
	return value
}

// Fill evaluates a template. One that is a single {{ }} keeps the type of its
// value, and any other is text. Present is false if it has no value, as for
// `x ?? nil` or an optional parameter, and true for a value that is null.
func (s Scope) Fill(text string) (value any, present bool, err error) {
	parsed, err := template.Parse(text)
	source, whole := parsed.Only()
	if err != nil || !whole {
		value, err = s.Text(text)
		return value, true, err
	}
	value, err = s.Eval(source)
	if value != nil || err != nil {
		return value, true, err
	}
	present, err = s.isNull(source)
	return nil, present, err
}

// isNull tells why an expression came to nil: because it names a null, or because
// it has no value. A missing field is an error, since it is most often misspelt.
func (s Scope) isNull(source string) (bool, error) {
	tree, err := parser.Parse(source)
	if err != nil {
		return false, err
	}
	switch node := tree.Node.(type) {
	case *ast.NilNode, *ast.IdentifierNode:
		return true, nil
	case *ast.MemberNode:
		base, _ := s.Eval(node.Node.String()) // both were evaluated a moment ago
		field, _ := s.Eval(node.Property.String())
		object, isObject := base.(map[string]any)
		if _, found := object[exactjson.Text(field)]; found || !isObject {
			return true, nil
		}
		if node.Node.String() != "params" { // those names are checked with the config
			return false, fmt.Errorf(`{{%s}} has no value; check its spelling, or add ?? nil if it may be absent`, source)
		}
	}
	return false, nil
}

// Text evaluates a template as text. A missing value is an error.
func (s Scope) Text(text string) (string, error) {
	parsed, err := template.Parse(text)
	if err != nil {
		return "", err
	}
	var filled strings.Builder
	for _, segment := range parsed {
		if !segment.IsValue {
			filled.WriteString(segment.Text)
			continue
		}
		value, err := s.Eval(segment.Text)
		if err != nil {
			return "", err
		}
		if value == nil {
			return "", fmt.Errorf(`{{%s}} has no value; check its spelling, or add a fallback with ?? "…"`, segment.Text)
		}
		filled.WriteString(exactjson.Text(value))
	}
	return filled.String(), nil
}

// Eval evaluates one expression.
func (s Scope) Eval(source string) (any, error) {
	e, err := compile(source, arithmetic{s.TextIsNumber})
	if err != nil {
		return nil, err
	}
	return e.eval(s.Values)
}

// Holds evaluates a condition.
func (s Scope) Holds(source string) (bool, error) {
	e, err := compile(source, arithmetic{s.TextIsNumber})
	if err != nil {
		return false, err
	}
	return e.Holds(s.Values)
}

// Unwrap returns what is in the braces, where a setting may be written with or without them.
func Unwrap(text string) string {
	if t, err := template.Parse(text); err == nil {
		if source, whole := t.Only(); whole {
			return source
		}
	}
	return text
}

// inWords leaves Go's types out of an error of expr's.
func inWords(source string, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*file.Error](err); ok {
		plain := strings.NewReplacer("<nil>", "nothing", "[]interface {}", "a list", "map[string]interface {}", "an object")
		err = errors.New(plain.Replace(e.Message))
		if strings.HasPrefix(e.Message, "reflect.Value.MapIndex") {
			err = errors.New("the key of an object is text; convert the number with string()")
		}
		if strings.HasPrefix(e.Message, "invalid integer literal") {
			err = errors.New(`put a number this long in quotes, as in number("18446744073709551616")`)
		}
	}
	return fmt.Errorf("{{%s}}: %w", source, err)
}

// A Reference is a name that an expression uses, with the field that it takes of it, if any.
type Reference struct{ Name, Field string }

// References checks an expression's syntax and functions, and returns what it refers to.
func References(source string) ([]Reference, error) {
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, inWords(source, err)
	}
	var found references
	ast.Walk(&tree.Node, &found)
	if found.err != nil {
		return nil, inWords(source, found.err)
	}
	_, err = Compile(source)
	return found.list, err
}

// Fields returns the names of the fields that an expression takes of anything, at any depth.
func Fields(source string) []string {
	var found references
	if tree, err := parser.Parse(source); err == nil { // [References] reports the error
		ast.Walk(&tree.Node, &found)
	}
	return found.fields
}

type references struct {
	list   []Reference
	fields []string
	err    error
}

// Visit meets a node's children before the node.
func (r *references) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if !slices.Contains(ownFunctions, n.Value) {
			r.list = append(r.list, Reference{Name: n.Value})
		}
	case *ast.MemberNode:
		base, isName := n.Node.(*ast.IdentifierNode)
		field, isField := n.Property.(*ast.StringNode)
		if isField {
			r.fields = append(r.fields, field.Value)
		}
		if isName && isField && len(r.list) > 0 {
			r.list[len(r.list)-1] = Reference{base.Value, field.Value}
		}
	case *ast.BuiltinNode:
		r.checkFunction(n.Name)
	case *ast.CallNode:
		r.checkFunction(n.Callee.String())
	}
}

func (r *references) checkFunction(name string) {
	known := slices.Concat(builtinFunctions, ownFunctions)
	if !slices.Contains(known, name) {
		r.err = fmt.Errorf("unknown function %q%s", name, suggest.Hint(name, known))
	}
}
