package formula

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

var (
	// builtinFunctions are those of expr's own that do no arithmetic.
	builtinFunctions = strings.Fields(`len all any none one filter map find count first last take concat flatten reverse
		split lower upper trim replace hasPrefix hasSuffix`)
	ownFunctions = strings.Fields("sum min max abs round join string number")
	// operators are those that could meet a number.
	operators = strings.Fields("+ - * / % ** ^ == != < <= > >= in")
)

// options returns how expr is to compile source.
func (a arithmetic) options(source string) []expr.Option {
	options := []expr.Option{
		expr.Env(map[string]any{}), // so that names are looked up without reflection
		expr.AllowUndefinedVariables(),
		expr.DisableAllBuiltins(),
		expr.Optimize(false), // the optimiser would bring floats back
		expr.Function("operate", func(args ...any) (any, error) { return a.operate(args[0].(string), args[1], args[2]) }),
		expr.Function("decimal", func(args ...any) (any, error) { return json.Number(args[0].(string)), nil }),
		expr.Function("slice", func(args ...any) (any, error) { return slice(args[0], args[1], args[2]) }),
	}
	for _, name := range builtinFunctions {
		options = append(options, expr.EnableBuiltin(name))
	}
	for _, name := range ownFunctions {
		options = append(options, expr.Function(name, func(args ...any) (any, error) { return a.apply(name, args) }))
	}
	return append(options, expr.Patch(exactOperators{[]rune(source)}))
}

// exactOperators turns operators into calls of operate, decimal and slice. Expr's
// own overloading needs types, which a step's result has only at run time.
type exactOperators struct{ source []rune }

func (e exactOperators) Visit(node *ast.Node) {
	replace := func(function string, args ...ast.Node) {
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: function}, Arguments: args})
	}
	switch n := (*node).(type) {
	case *ast.FloatNode: // as it was written, and not as a float holds it
		written := strings.ReplaceAll(string(e.source[n.Location().From:n.Location().To]), "_", "")
		if d, _, err := apd.NewFromString(written); err == nil {
			replace("decimal", &ast.StringNode{Value: d.Text('f')})
		}
	case *ast.SliceNode: // expr would cut a text by bytes
		from := cmp.Or[ast.Node](n.From, &ast.IntegerNode{})
		to := cmp.Or[ast.Node](n.To, &ast.IntegerNode{Value: math.MaxInt})
		replace("slice", n.Node, from, to)
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			replace("operate", &ast.StringNode{Value: n.Operator}, &ast.IntegerNode{}, n.Node)
		}
	case *ast.BinaryNode:
		if slices.Contains(operators, n.Operator) {
			replace("operate", &ast.StringNode{Value: n.Operator}, n.Left, n.Right)
		}
	}
}

// apply calls one of ownFunctions.
func (a arithmetic) apply(function string, args []any) (any, error) {
	if len(args) == 0 || args[0] == nil {
		return nil, fmt.Errorf("%s needs a value", function)
	}
	switch function {
	case "string":
		return exactjson.Text(args[0]), nil
	case "number":
		return toNumber(args[0])
	case "join":
		return join(args[0], optional(args, ""))
	case "abs":
		return a.abs(args[0])
	case "round":
		return a.round(args[0], optional(args, 0))
	}
	if items, err := List(args[0]); len(args) == 1 && err == nil {
		args = items
	}
	if function == "sum" {
		return a.sum(args)
	}
	return a.extreme(args, function == "max")
}

// optional returns a function's second argument, or fallback.
func optional(args []any, fallback any) any {
	if len(args) > 1 {
		return args[1]
	}
	return fallback
}

func join(list, separator any) (any, error) {
	items, err := List(list)
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if item == nil {
			return nil, fmt.Errorf(`item %d has no value; check its spelling, or add a fallback with ?? "…"`, i)
		}
		texts[i] = exactjson.Text(item)
	}
	return strings.Join(texts, exactjson.Text(separator)), nil
}

// List returns the items of a list.
func List(value any) ([]any, error) {
	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice {
		return nil, fmt.Errorf("%.100s is not a list", exactjson.Text(value))
	}
	items := make([]any, list.Len())
	for i := range items {
		items[i] = list.Index(i).Interface()
	}
	return items, nil
}

// slice is value[from:to], of a list or of a text's characters.
func slice(value, from, to any) (any, error) {
	start, startsWhole := from.(int)
	end, endsWhole := to.(int)
	if !startsWhole || !endsWhole {
		return nil, errors.New("the bounds in [from:to] are whole numbers")
	}
	if text, ok := value.(string); ok {
		return string(between([]rune(text), start, end)), nil
	}
	items, err := List(value)
	return between(items, start, end), err
}

// between counts a negative bound from the end, and stops at either end.
func between[T any](items []T, from, to int) []T {
	index := func(bound int) int {
		if bound < 0 {
			bound += len(items)
		}
		return min(max(bound, 0), len(items))
	}
	return items[index(from):max(index(from), index(to))]
}
