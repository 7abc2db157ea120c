package formula

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// In an expression a number is an int or, if it has a fraction or is too large, a json.Number.

const (
	maxDigits      = 1000
	divisionDigits = 34
	// precision holds the exact sum or product of any two numbers.
	precision = 5 * maxDigits
)

// arithmetic is the operators and functions that take numbers.
type arithmetic struct{ textIsNumber bool }

func numberOf(digits string) any {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return json.Number(digits)
}

func fromDecimal(d *apd.Decimal) any {
	d.Negative = d.Negative && !d.IsZero()
	return numberOf(d.Text('f'))
}

// parseDecimal returns nil unless text is a number of a reasonable size.
func parseDecimal(text string) *apd.Decimal {
	if len(text) > maxDigits {
		return nil
	}
	d, _, err := apd.NewFromString(text)
	if err != nil || d.Form != apd.Finite || max(d.Exponent, -d.Exponent) > maxDigits {
		return nil
	}
	return d
}

// decimal returns nil for a value that is no number.
func (a arithmetic) decimal(value any) *apd.Decimal {
	switch v := value.(type) {
	case int:
		return apd.New(int64(v), 0)
	case json.Number:
		return parseDecimal(v.String())
	case string:
		if a.textIsNumber && json.Valid([]byte(v)) {
			return parseDecimal(v)
		}
	}
	return nil
}

// toNumber is the function number.
func toNumber(value any) (any, error) {
	if d := parseDecimal(strings.TrimSpace(exactjson.Text(value))); d != nil {
		return fromDecimal(d), nil
	}
	return nil, fmt.Errorf("%s does not spell a number", describe(value))
}

func describe(value any) string {
	const maxQuoted = 100
	if quoted, _ := exactjson.Marshal(value); len(quoted) < maxQuoted { // it was decoded from JSON
		return string(quoted)
	}
	return "the value"
}

func notANumber(value any) error {
	if isText(value) {
		return fmt.Errorf("%s is text, not a number; convert it with number(), or the number with string()",
			describe(value))
	}
	return fmt.Errorf("%s is not a number", describe(value))
}

func isText(value any) bool {
	_, ok := value.(string)
	return ok
}

func (a arithmetic) operate(operator string, left, right any) (any, error) {
	switch operator {
	case "==", "!=":
		equal, err := a.equal(left, right)
		return equal == (operator == "=="), err
	case "in":
		return a.contains(right, left)
	}

	compares := operator[0] == '<' || operator[0] == '>'
	if compares {
		if order, areNumbers := a.compare(left, right); areNumbers {
			return isOrdered(operator, order), nil
		}
	}

	x, y := a.decimal(left), a.decimal(right)
	areTexts := isText(left) && isText(right)
	switch {
	case x != nil && y != nil:
		return calculate(operator, x, y)
	case areTexts && compares:
		return isOrdered(operator, strings.Compare(left.(string), right.(string))), nil
	case areTexts && operator == "+":
		return left.(string) + right.(string), nil
	case x == nil:
		return nil, notANumber(left)
	}
	return nil, notANumber(right)
}

// compare returns the order of two numbers, as [cmp.Compare] does. Two ints need no decimals.
func (a arithmetic) compare(left, right any) (order int, areNumbers bool) {
	i, isLeftInt := left.(int)
	j, isRightInt := right.(int)
	if isLeftInt && isRightInt {
		return cmp.Compare(i, j), true
	}

	x, y := a.decimal(left), a.decimal(right)
	if x == nil || y == nil {
		return 0, false
	}
	return x.Cmp(y), true
}

// equal refuses to compare text with a number, since "5" == 5 would be false in silence.
func (a arithmetic) equal(left, right any) (bool, error) {
	if isText(left) && isText(right) {
		return left == right, nil
	}
	if order, areNumbers := a.compare(left, right); areNumbers {
		return order == 0, nil
	}

	switch {
	case a.textIsNumber:
	case isText(left) && a.decimal(right) != nil:
		return false, notANumber(left)
	case isText(right) && a.decimal(left) != nil:
		return false, notANumber(right)
	default:
		return a.equalInside(left, right)
	}
	return reflect.DeepEqual(left, right), nil
}

// equalInside compares two lists or two objects by their items.
func (a arithmetic) equalInside(left, right any) (bool, error) {
	var mismatch error
	same := func(x, y any) bool {
		var equal bool
		equal, mismatch = a.equal(x, y)
		return equal
	}

	equal := false
	switch left := left.(type) {
	case []any:
		right, isList := right.([]any)
		equal = isList && slices.EqualFunc(left, right, same)
	case map[string]any:
		right, isObject := right.(map[string]any)
		keys := slices.Sorted(maps.Keys(left)) // so that a replay meets the same mismatch
		equal = isObject && slices.Equal(keys, slices.Sorted(maps.Keys(right))) &&
			!slices.ContainsFunc(keys, func(key string) bool { return !same(left[key], right[key]) })
	default:
		equal = reflect.DeepEqual(left, right)
	}
	return equal, mismatch
}

// contains looks among the keys of an object, or the items of a list.
func (a arithmetic) contains(container, value any) (bool, error) {
	if object, ok := container.(map[string]any); ok {
		_, found := object[exactjson.Text(value)]
		return found, nil
	}
	items, err := List(container)
	for _, item := range items {
		equal, mismatch := a.equal(value, item)
		if equal {
			return true, nil
		}
		if mismatch != nil {
			err = mismatch
		}
	}
	return false, err
}

// isOrdered applies <, <=, > or >= to the result of a three-way comparison.
func isOrdered(operator string, order int) bool {
	switch {
	case order < 0:
		return operator[0] == '<'
	case order > 0:
		return operator[0] == '>'
	}
	return strings.HasSuffix(operator, "=")
}

func calculate(operator string, x, y *apd.Decimal) (_ any, err error) {
	exact := apd.BaseContext.WithPrecision(precision)
	result := new(apd.Decimal)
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
		return power(x, y)
	}
	return fromDecimal(result), err
}

func power(base, exponent *apd.Decimal) (any, error) {
	n, err := exponent.Int64()
	baseDigits := base.NumDigits() + int64(max(base.Exponent, -base.Exponent))
	if err != nil || n < 0 || n > precision || n*baseDigits > precision {
		return nil, errors.New("a power must be a small whole number, from 0 up")
	}
	result := &apd.Decimal{Exponent: base.Exponent * int32(n), Negative: base.Negative && n%2 == 1}
	result.Coeff.SetMathBigInt(new(big.Int).Exp(base.Coeff.MathBigInt(), big.NewInt(n), nil))
	return fromDecimal(result), nil
}

func (a arithmetic) abs(value any) (any, error) {
	d := a.decimal(value)
	if d == nil {
		return nil, notANumber(value)
	}
	return fromDecimal(d.Abs(d)), nil
}

// round takes a half away from zero, as shops do.
func (a arithmetic) round(value, places any) (any, error) {
	d := a.decimal(value)
	if d == nil {
		return nil, notANumber(value)
	}
	digits, whole := places.(int)
	if !whole || digits < 0 || digits > divisionDigits {
		return nil, errors.New("round takes a number and, if not 0, the digits to keep after the point")
	}
	halfUp := apd.BaseContext.WithPrecision(precision)
	halfUp.Rounding = apd.RoundHalfUp
	_, err := halfUp.Quantize(d, d, int32(-digits))
	return fromDecimal(d), err
}

func (a arithmetic) sum(items []any) (total any, err error) {
	total = 0
	for _, item := range items {
		if total, err = a.operate("+", total, item); err != nil {
			return nil, err
		}
	}
	return total, nil
}

// extreme returns the largest or the smallest item, or nil if there is none.
func (a arithmetic) extreme(items []any, largest bool) (best any, err error) {
	for _, item := range items {
		d := a.decimal(item)
		if d == nil {
			return nil, notANumber(item)
		}
		if best == nil || (d.Cmp(a.decimal(best)) > 0) == largest {
			best = item
		}
	}
	return best, nil
}
