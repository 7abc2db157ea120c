package calc

import (
	"errors"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"
	"sync"
)

// A function is one that an expression can call.
type function struct {
	usage            string // its parameters, for error messages
	minArgs, maxArgs int
	call             func(m *machine, args []number) number
}

func unary(f func(*machine, number) number) function {
	return function{"x", 1, 1, func(m *machine, args []number) number { return f(m, args[0]) }}
}

func binary(usage string, f func(m *machine, x, y number) number) function {
	return function{usage, 2, 2, func(m *machine, args []number) number { return f(m, args[0], args[1]) }}
}

// optional makes a function whose second argument is nil if it is left out.
func optional(usage string, f func(m *machine, x number, y *number) number) function {
	return function{usage, 1, 2, func(m *machine, args []number) number {
		if len(args) == 1 {
			return f(m, args[0], nil)
		}
		return f(m, args[0], &args[1])
	}}
}

// variadic makes a function of any number of arguments, which f combines from the left.
func variadic(f func(m *machine, x, y number) number) function {
	return function{"x, y, …", 1, math.MaxInt, func(m *machine, args []number) number {
		x := args[0]
		for _, y := range args[1:] {
			x = f(m, x, y)
		}
		return x
	}}
}

var functions = sync.OnceValue(func() map[string]function {
	logBase := func(base int64) function {
		return unary(func(m *machine, x number) number { return m.log(x, integer(base)) })
	}
	mean := function{"x, y, …", 1, math.MaxInt, (*machine).mean}

	return map[string]function{
		"abs":   unary(func(_ *machine, x number) number { return abs(x) }),
		"floor": unary((*machine).floor),
		"ceil":  unary((*machine).ceil),
		"trunc": unary((*machine).trunc),
		"round": optional("x, places", (*machine).round),
		"min":   variadic((*machine).smaller),
		"max":   variadic((*machine).larger),
		"sum":   variadic((*machine).add),
		"mean":  mean,
		"avg":   mean,

		"mod":       binary("x, y", (*machine).modulo),
		"gcd":       variadic((*machine).gcd),
		"lcm":       variadic((*machine).lcm),
		"factorial": unary((*machine).factorial),
		"comb":      binary("n, k", (*machine).combinations),
		"perm":      binary("n, k", (*machine).permutations),

		"pow":   binary("x, y", (*machine).power),
		"sqrt":  unary((*machine).sqrt),
		"cbrt":  unary((*machine).cbrt),
		"hypot": binary("x, y", (*machine).hypot),
		"exp":   unary((*machine).exp),
		"ln":    unary((*machine).ln),
		"log2":  logBase(2),
		"log10": logBase(10),
		"lg":    logBase(10),
		"log":   optional("x, base", (*machine).logOrLn),

		"sin":     unary((*machine).sin),
		"cos":     unary((*machine).cos),
		"tan":     unary((*machine).tan),
		"asin":    unary((*machine).asin),
		"acos":    unary((*machine).acos),
		"atan":    unary((*machine).atan),
		"atan2":   binary("y, x", (*machine).atan2),
		"sinh":    unary((*machine).sinh),
		"cosh":    unary((*machine).cosh),
		"tanh":    unary((*machine).tanh),
		"radians": unary((*machine).radians),
		"degrees": unary((*machine).degrees),
	}
})

func functionNames() string { return strings.Join(slices.Sorted(maps.Keys(functions())), ", ") }

func (m *machine) constant(name string) (x number, ok bool) {
	switch name {
	case "pi":
		return m.pi(), true
	case "tau":
		return m.times(m.pi(), 2), true
	case "e":
		return m.exp(integer(1)), true
	}
	return x, false
}

func abs(x number) number { return number{new(big.Rat).Abs(x.Rat), x.inexact} }

func (m *machine) ceil(x number) number     { return negate(m.floor(negate(x))) }
func (m *machine) trunc(x number) number    { return m.times(m.floor(abs(x)), int64(x.Sign())) }
func (m *machine) cbrt(x number) number     { return m.power(x, fraction(1, 3)) }
func (m *machine) hypot(x, y number) number { return m.sqrt(m.add(m.square(x), m.square(y))) }
func (m *machine) tan(x number) number      { return m.divide(m.sin(x), m.cos(x)) }
func (m *machine) acos(x number) number     { return m.subtract(m.radians(integer(90)), m.asin(x)) }
func (m *machine) sinh(x number) number {
	return m.divide(m.subtract(m.exp(x), m.exp(negate(x))), integer(2))
}
func (m *machine) cosh(x number) number {
	return m.divide(m.add(m.exp(x), m.exp(negate(x))), integer(2))
}
func (m *machine) tanh(x number) number    { return m.divide(m.sinh(x), m.cosh(x)) }
func (m *machine) degrees(x number) number { return m.divide(x, m.radians(integer(1))) }

func (*machine) smaller(x, y number) number {
	if y.Cmp(x.Rat) < 0 {
		return y
	}
	return x
}

func (*machine) larger(x, y number) number {
	if y.Cmp(x.Rat) > 0 {
		return y
	}
	return x
}

func (m *machine) mean(args []number) number {
	sum := args[0]
	for _, x := range args[1:] {
		sum = m.add(sum, x)
	}
	return m.divide(sum, integer(int64(len(args))))
}

// round takes halves away from zero, as people do.
func (m *machine) round(x number, places *number) number {
	scale := integer(1)
	if places != nil {
		if !places.IsInt() {
			return m.fail(errors.New("round needs a whole number of places"))
		}
		scale = m.power(integer(10), *places)
	}
	scaled := m.multiply(abs(x), scale)
	whole := m.floor(m.add(scaled, fraction(1, 2)))
	return m.divide(m.times(whole, int64(x.Sign())), scale)
}

func (m *machine) gcd(x, y number) number {
	if !x.IsInt() || !y.IsInt() {
		return m.fail(errors.New("gcd and lcm need whole numbers"))
	}
	gcd := func(z, x, y *big.Rat) *big.Rat { return z.SetInt(new(big.Int).GCD(nil, nil, x.Num(), y.Num())) }
	return m.apply(gcd, x, y)
}

func (m *machine) lcm(x, y number) number {
	if x.Sign() == 0 {
		return x
	}
	return abs(m.multiply(m.divide(x, m.gcd(x, y)), y))
}

func (m *machine) logOrLn(x number, base *number) number {
	if base == nil {
		m.naturalLog = true
		return m.ln(x)
	}
	return m.log(x, *base)
}

// log is exact where x is a whole power of base.
func (m *machine) log(x, base number) number {
	y := m.divide(m.ln(x), m.ln(base))
	if m.err != nil || x.inexact {
		return y
	}
	whole := number{Rat: m.settle(y).Rat}
	if whole.IsInt() {
		if z, ok := m.exactPower(base, whole); ok && z.Cmp(x.Rat) == 0 {
			return whole
		}
	}
	return y
}
