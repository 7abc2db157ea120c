// Package formula evaluates what stands between {{ and }} in a workflow. The
// syntax is expr's; the numbers are exact, and no result depends on the clock
// or on the order of a map, since a replay must come to the same one.
package formula

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/miniclaw/miniclaw/internal/suggest"
	"github.com/miniclaw/miniclaw/internal/template"
)

// Decode returns JSON as formulas read it.
func Decode(data []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	return withInts(value), nil
}

// withInts makes whole numbers ints where they fit, so that they can index a list.
func withInts(value any) any {
	switch v := value.(type) {
	case json.Number:
		return tidy(v.String())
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
// value, and any other is text.
func Fill(text string, scope map[string]any) (any, error) {
	t, err := template.Parse(text)
	source, whole := t.Only()
	if err != nil || !whole {
		return Text(text, scope)
	}
	value, err := Eval(source, scope)
	if value == nil && err == nil && isAbsentField(source, scope) {
		return nil, fmt.Errorf(`{{%s}} has no value; check its spelling, or add ?? nil if it may be absent`, source)
	}
	return value, err
}

// isAbsentField tells what may be a slip from a field that is null, and from an
// optional parameter, whose name is checked with the config.
func isAbsentField(source string, scope map[string]any) bool {
	tree, err := parser.Parse(source)
	if err != nil {
		return false
	}
	member, ok := tree.Node.(*ast.MemberNode)
	if !ok || member.Node.String() == "params" {
		return false
	}
	base, _ := Eval(member.Node.String(), scope) // both were evaluated a moment ago
	field, _ := Eval(member.Property.String(), scope)
	object, isObject := base.(map[string]any)
	_, found := object[AsText(field)]
	return isObject && !found
}

// Text evaluates a template as text. A missing value is an error, since it is
// most often a misspelt field.
func Text(text string, scope map[string]any) (string, error) {
	t, err := template.Parse(text)
	var filled strings.Builder
	for _, segment := range t {
		if !segment.IsValue {
			filled.WriteString(segment.Text)
			continue
		}
		value, err := Eval(segment.Text, scope)
		if err != nil {
			return "", err
		}
		if value == nil {
			return "", fmt.Errorf(`{{%s}} has no value; check its spelling, or add a fallback with ?? "…"`, segment.Text)
		}
		filled.WriteString(AsText(value))
	}
	return filled.String(), err
}

// AsText returns text as it is, and any other value as JSON.
func AsText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // formulas make nothing that JSON cannot hold
	return strings.TrimSuffix(text.String(), "\n")
}

// programs maps sources, which come from configs and so are few, to their *vm.Program.
var programs sync.Map

func compile(source string) (*vm.Program, error) {
	if program, ok := programs.Load(source); ok {
		return program.(*vm.Program), nil
	}
	program, err := expr.Compile(source, append(options(), expr.Patch(exactOperators{[]rune(source)}))...)
	if err == nil {
		programs.Store(source, program)
	}
	return program, err
}

// Eval evaluates one expression.
func Eval(source string, scope map[string]any) (any, error) {
	program, err := compile(source)
	if err != nil {
		return nil, inWords(source, err)
	}
	value, err := expr.Run(program, scope)
	return value, inWords(source, err)
}

func inWords(source string, err error) error {
	if e, ok := errors.AsType[*file.Error](err); ok {
		err = errors.New(strings.NewReplacer("<nil>", "nothing", "[]interface {}", "a list", "map[string]interface {}", "an object").Replace(e.Message))
		if strings.HasPrefix(e.Message, "invalid integer literal") {
			err = errors.New("put a number this long in quotes; it stays exact")
		}
	}
	if err != nil {
		return fmt.Errorf("{{%s}}: %w", source, err)
	}
	return nil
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
	if ast.Walk(&tree.Node, &found); found.err == nil {
		_, found.err = compile(source)
	}
	return found.list, inWords(source, found.err)
}

type references struct {
	list []Reference
	err  error
}

// Visit meets a node's children before the node.
func (r *references) Visit(node *ast.Node) {
	called := ""
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		r.list = append(r.list, Reference{Name: n.Value})
	case *ast.MemberNode:
		base, isName := n.Node.(*ast.IdentifierNode)
		if field, isField := n.Property.(*ast.StringNode); isName && isField {
			r.list[len(r.list)-1] = Reference{base.Value, field.Value}
		}
	case *ast.BuiltinNode:
		called = n.Name
	case *ast.CallNode:
		called = n.Callee.String()
	}
	if names := functionNames(); called != "" && !strings.Contains(" "+names+" ", " "+called+" ") {
		r.err = fmt.Errorf("unknown function %q%s", called, suggest.Hint(called, strings.Fields(names)))
	}
}
