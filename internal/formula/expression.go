package formula

import (
	"fmt"
	"sync"

	"github.com/cockroachdb/apd/v3"
	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"
)

// An Expression has been compiled, and is safe for concurrent use. Its methods take what [Scope.Values] holds.
type Expression struct {
	expressionKey
	program *vm.Program
}

type expressionKey struct {
	source     string
	arithmetic arithmetic
}

// expressions maps each expressionKey to its *Expression. Sources come from configs, so they are few.
var expressions sync.Map

// Compile prepares an expression for a user who evaluates it often.
func Compile(source string) (*Expression, error) { return compile(source, arithmetic{}) }

func compile(source string, a arithmetic) (*Expression, error) {
	key := expressionKey{source, a}
	if known, ok := expressions.Load(key); ok {
		return known.(*Expression), nil
	}
	program, err := expr.Compile(source, a.options(source)...)
	if err != nil {
		return nil, inWords(source, err)
	}
	e := &Expression{key, program}
	expressions.Store(key, e)
	return e, nil
}

// machines are reused, since making one and its stack costs more than a short expression does.
var machines = sync.Pool{New: func() any { return new(vm.VM) }}

func (e *Expression) eval(values map[string]any) (any, error) {
	machine := machines.Get().(*vm.VM)
	defer machines.Put(machine)
	value, err := machine.Run(e.program, values)
	return value, inWords(e.source, err)
}

// Holds evaluates a condition.
func (e *Expression) Holds(values map[string]any) (bool, error) {
	value, err := e.eval(values)
	if err != nil {
		return false, err
	}
	holds, isBool := value.(bool)
	if !isBool {
		return false, fmt.Errorf("{{%s}} is neither true nor false; compare it with something", e.source)
	}
	return holds, nil
}

// Number evaluates an expression that has to come to a number.
func (e *Expression) Number(values map[string]any) (*apd.Decimal, error) {
	value, err := e.eval(values)
	if err != nil {
		return nil, err
	}
	number := e.arithmetic.decimal(value)
	if number == nil {
		return nil, inWords(e.source, notANumber(value))
	}
	return number, nil
}
