package formula

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
)

// A number is an int or a json.Number. Text that spells one counts as a number
// wherever a number is wanted, because SQL tools give decimals and big integers
// as text.

const (
	// safeBuiltins are those of expr's functions that do no arithmetic.
	safeBuiltins = "len all any none one filter map find count first last take concat flatten reverse " +
		"split lower upper trim replace hasPrefix hasSuffix"
	ownFunctions = "sum min max abs round join string"

	divisionDigits = 34
)

func functionNames() string { return safeBuiltins + " " + ownFunctions }

func options() []expr.Option {
	options := []expr.Option{
		expr.DisableAllBuiltins(), expr.Optimize(false), // the optimiser would bring floats back
		expr.Function("operate", func(args ...any) (any, error) { return operate(args[0].(string), args[1], args[2]) }),
		expr.Function("decimal", func(args ...any) (any, error) { return json.Number(args[0].(string)), nil }),
		expr.Function("slice", func(args ...any) (any, error) { return slice(args[0], args[1], args[2]) }),
	}
	for name := range strings.FieldsSeq(safeBuiltins) {
		options = append(options, expr.EnableBuiltin(name))
	}
	for name := range strings.FieldsSeq(ownFunctions) {
		options = append(options, expr.Function(name, func(args ...any) (any, error) { return apply(name, args) }))
	}
	return options
}

// exactOperators sends every operator that could meet a number through operate.
// Expr's own overloading needs types, which a step's result has only at run time.
type exactOperators struct{ source []rune }

func (e exactOperators) Visit(node *ast.Node) {
	call := func(name, first string, more ...ast.Node) {
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: append([]ast.Node{&ast.StringNode{Value: first}}, more...)})
	}
	switch n := (*node).(type) {
	case *ast.FloatNode: // as it was written, and not as a float holds it
		written := strings.ReplaceAll(string(e.source[n.Location().From:n.Location().To]), "_", "")
		if d, _, err := apd.NewFromString(written); err == nil {
			call("decimal", d.Text('f'))
		}
	case *ast.SliceNode: // expr would cut a text by bytes
		bounds := []ast.Node{n.Node, cmp.Or[ast.Node](n.From, &ast.IntegerNode{}), cmp.Or[ast.Node](n.To, &ast.IntegerNode{Value: math.MaxInt})}
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: "slice"}, Arguments: bounds})
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			call("operate", n.Operator, &ast.IntegerNode{}, n.Node)
		}
	case *ast.BinaryNode:
		if slices.Contains([]string{"+", "-", "*", "/", "%", "**", "^", "==", "!=", "<", "<=", ">", ">=", "in"}, n.Operator) {
			call("operate", n.Operator, n.Left, n.Right)
		}
	}
}

func tidy(number string) any {
	if n, err := strconv.Atoi(number); err == nil {
		return n
	}
	return json.Number(number)
}

// decimal returns nil for a value that is no number.
func decimal(value any) *apd.Decimal {
	const mostDigits = 1000
	switch value.(type) {
	case int, json.Number, string:
		text := fmt.Sprint(value)
		if len(text) > mostDigits || !json.Valid([]byte(text)) {
			return nil
		}
		if d, _, err := apd.NewFromString(text); err == nil && d.Form == apd.Finite && max(d.Exponent, -d.Exponent) <= mostDigits {
			return d
		}
	}
	return nil
}

func equal(a, b any) bool {
	_, aIsText := a.(string)
	_, bIsText := b.(string)
	if x, y := decimal(a), decimal(b); x != nil && y != nil && (!aIsText || !bIsText) { // "1.10" and "1.1" may be versions
		return x.Cmp(y) == 0
	}
	return reflect.DeepEqual(a, b)
}

func operate(operator string, a, b any) (any, error) {
	switch operator {
	case "==", "!=":
		return equal(a, b) == (operator == "=="), nil
	case "in":
		if object, ok := b.(map[string]any); ok {
			_, found := object[AsText(a)]
			return found, nil
		}
		items, err := List(b)
		return slices.ContainsFunc(items, func(item any) bool { return equal(a, item) }), err
	}
	x, y := decimal(a), decimal(b)
	aText, aIsText := a.(string)
	bText, bIsText := b.(string)
	compares := operator[0] == '<' || operator[0] == '>'
	switch {
	case x != nil && y != nil && compares:
		return ordered(operator, x.Cmp(y)), nil
	case x != nil && y != nil:
		return calculate(operator, x, y)
	case aIsText && bIsText && compares:
		return ordered(operator, strings.Compare(aText, bText)), nil
	case aIsText && bIsText && operator == "+":
		return aText + bText, nil
	case operator == "+" && (aIsText && x == nil && y != nil || bIsText && y == nil && x != nil):
		return nil, errors.New("+ cannot join a text and a number; put string() around the number")
	case x == nil:
		return nil, notANumber(a)
	}
	return nil, notANumber(b)
}

func notANumber(value any) error {
	if text := AsText(value); len(text) < 100 {
		return fmt.Errorf("%s is not a number", text)
	}
	return errors.New("the value is not a number")
}

func ordered(operator string, order int) bool {
	return order == 0 && len(operator) == 2 || order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>'
}

func calculate(operator string, x, y *apd.Decimal) (_ any, err error) {
	const roomForAnyOperands = 5000
	exact, result := apd.BaseContext.WithPrecision(roomForAnyOperands), new(apd.Decimal)
	switch operator {
	case "+":
		_, err = exact.Add(result, x, y)
	case "-":
		_, err = exact.Sub(result, x, y)
	case "*":
		_, err = exact.Mul(result, x, y)
	case "%":
		_, err = exact.Rem(result, x, y)
	case "/":
		_, err = exact.WithPrecision(divisionDigits+uint32(x.NumDigits())).Quo(result, x, y)
		result.Reduce(result)
	default:
		power, wholeErr := y.Int64()
		if wholeErr != nil || power < 0 || power > roomForAnyOperands || power*(x.NumDigits()+int64(max(x.Exponent, -x.Exponent))) > roomForAnyOperands {
			return nil, errors.New("a power must be a small whole number, from 0 up")
		}
		result.Coeff.SetMathBigInt(new(big.Int).Exp(x.Coeff.MathBigInt(), big.NewInt(power), nil))
		result.Exponent, result.Negative = x.Exponent*int32(power), x.Negative && power%2 == 1
	}
	result.Negative = result.Negative && !result.IsZero()
	return tidy(result.Text('f')), err
}

// List returns the items of a list.
func List(value any) ([]any, error) {
	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice {
		return nil, fmt.Errorf("%.100s is not a list", AsText(value))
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
	place := func(bound int) int {
		if bound < 0 {
			bound += len(items)
		}
		return min(max(bound, 0), len(items))
	}
	return items[place(from):max(place(from), place(to))]
}

func apply(function string, args []any) (any, error) {
	if len(args) == 0 || args[0] == nil {
		return nil, fmt.Errorf("%s needs a value", function)
	}
	switch function {
	case "string":
		return AsText(args[0]), nil
	case "join":
		items, err := List(args[0])
		texts, separator := make([]string, len(items)), ""
		for i, item := range items {
			if item == nil {
				return nil, fmt.Errorf(`item %d has no value; check its spelling, or add a fallback with ?? "…"`, i)
			}
			texts[i] = AsText(item)
		}
		if len(args) > 1 {
			separator = AsText(args[1])
		}
		return strings.Join(texts, separator), err
	case "abs":
		if d := decimal(args[0]); d != nil {
			return tidy(d.Abs(d).Text('f')), nil
		}
		return nil, notANumber(args[0])
	case "round":
		return round(args[0], append(args, 0)[1])
	}
	if items, err := List(args[0]); len(args) == 1 && err == nil {
		args = items
	}
	return fold(function, args)
}

// round takes a half away from zero, as shops do.
func round(value, places any) (any, error) {
	d := decimal(value)
	digits, whole := places.(int)
	if d == nil || !whole || digits < 0 || digits > divisionDigits {
		return nil, errors.New("round takes a number and, if not 0, the digits to keep after the point")
	}
	halfUp := apd.BaseContext.WithPrecision(2000)
	halfUp.Rounding = apd.RoundHalfUp
	_, err := halfUp.Quantize(d, d, int32(-digits))
	d.Negative = d.Negative && !d.IsZero()
	return tidy(d.Text('f')), err
}

// fold is sum, min or max. The last two of no items are nil.
func fold(function string, items []any) (result any, err error) {
	if function == "sum" {
		result = 0
	}
	for _, item := range items {
		switch d := decimal(item); {
		case d == nil:
			return nil, notANumber(item)
		case function == "sum":
			if result, err = operate("+", result, item); err != nil {
				return nil, err
			}
		case result == nil || (d.Cmp(decimal(result)) < 0) == (function == "min"):
			result = item
		}
	}
	return result, nil
}
