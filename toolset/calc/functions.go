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

type function struct {
	usage       string
	least, most int // arguments
	call        func(m *machine, args []number) number
}

func unary(f func(*machine, number) number) function {
	return function{"x", 1, 1, func(m *machine, args []number) number { return f(m, args[0]) }}
}

func binary(usage string, f func(m *machine, x, y number) number) function {
	return function{usage, 2, 2, func(m *machine, args []number) number { return f(m, args[0], args[1]) }}
}

func optional(usage string, f func(m *machine, x number, y *number) number) function {
	return function{usage, 1, 2, func(m *machine, args []number) number {
		if len(args) == 1 {
			return f(m, args[0], nil)
		}
		return f(m, args[0], &args[1])
	}}
}

func fold(f func(m *machine, x, y number) number) function {
	return function{"x, y, …", 1, math.MaxInt, func(m *machine, args []number) number {
		x := args[0]
		for _, y := range args[1:] {
			x = f(m, x, y)
		}
		return x
	}}
}

var functions = sync.OnceValue(func() map[string]function {
	sum := fold(func(m *machine, x, y number) number { return m.apply((*big.Rat).Add, x, y) })
	mean := sum
	mean.call = func(m *machine, args []number) number { return m.divide(sum.call(m, args), integer(int64(len(args)))) }
	logBase := func(base int64) function {
		return unary(func(m *machine, x number) number { return m.log(x, integer(base)) })
	}
	extreme := func(sign int) function {
		return fold(func(_ *machine, x, y number) number {
			if y.Cmp(x.Rat) == sign {
				return y
			}
			return x
		})
	}
	return map[string]function{
		"abs":   unary(func(_ *machine, x number) number { return abs(x) }),
		"floor": unary((*machine).floor),
		"ceil":  unary(func(m *machine, x number) number { return negate(m.floor(negate(x))) }),
		"trunc": unary(func(m *machine, x number) number { return m.times(m.floor(abs(x)), int64(x.Sign())) }),
		"round": optional("x, places", (*machine).round),
		"min":   extreme(-1),
		"max":   extreme(1),
		"sum":   sum,
		"mean":  mean,
		"avg":   mean,

		"mod": binary("x, y", (*machine).modulo),
		"gcd": fold((*machine).gcd),
		"lcm": fold(func(m *machine, x, y number) number {
			if x.Sign() == 0 {
				return x
			}
			return abs(m.apply((*big.Rat).Mul, m.divide(x, m.gcd(x, y)), y))
		}),
		"factorial": unary((*machine).factorial),
		"comb":      binary("n, k", (*machine).combinations),
		"perm":      binary("n, k", (*machine).permutations),

		"pow":  binary("x, y", (*machine).power),
		"sqrt": unary((*machine).sqrt),
		"cbrt": unary(func(m *machine, x number) number { return m.power(x, fraction(1, 3)) }),
		"hypot": binary("x, y", func(m *machine, x, y number) number {
			return m.sqrt(m.apply((*big.Rat).Add, m.square(x), m.square(y)))
		}),
		"exp":   unary((*machine).exp),
		"ln":    unary((*machine).ln),
		"log2":  logBase(2),
		"log10": logBase(10),
		"lg":    logBase(10),
		"log": optional("x, base", func(m *machine, x number, base *number) number {
			if base == nil {
				m.naturalLog = true
				return m.ln(x)
			}
			return m.log(x, *base)
		}),

		"sin":   unary((*machine).sin),
		"cos":   unary((*machine).cos),
		"tan":   unary(func(m *machine, x number) number { return m.divide(m.sin(x), m.cos(x)) }),
		"asin":  unary((*machine).asin),
		"acos":  unary(func(m *machine, x number) number { return m.apply((*big.Rat).Sub, m.radians(integer(90)), m.asin(x)) }),
		"atan":  unary((*machine).atan),
		"atan2": binary("y, x", (*machine).atan2),
		"sinh":  unary(func(m *machine, x number) number { return m.hyperbolic((*big.Rat).Sub, x) }),
		"cosh":  unary(func(m *machine, x number) number { return m.hyperbolic((*big.Rat).Add, x) }),
		"tanh": unary(func(m *machine, x number) number {
			return m.divide(m.hyperbolic((*big.Rat).Sub, x), m.hyperbolic((*big.Rat).Add, x))
		}),
		"radians": unary((*machine).radians),
		"degrees": unary(func(m *machine, x number) number { return m.divide(x, m.radians(integer(1))) }),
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

// round takes halves away from zero, as people do.
func (m *machine) round(x number, places *number) number {
	scale := integer(1)
	if places != nil {
		if !places.IsInt() {
			return m.fail(errors.New("round needs a whole number of places"))
		}
		scale = m.power(integer(10), *places)
	}
	whole := m.floor(m.apply((*big.Rat).Add, m.apply((*big.Rat).Mul, abs(x), scale), fraction(1, 2)))
	return m.divide(m.times(whole, int64(x.Sign())), scale)
}

func (m *machine) gcd(x, y number) number {
	if !x.IsInt() || !y.IsInt() {
		return m.fail(errors.New("gcd and lcm need whole numbers"))
	}
	return m.apply(func(z, x, y *big.Rat) *big.Rat { return z.SetInt(new(big.Int).GCD(nil, nil, x.Num(), y.Num())) }, x, y)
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

func (m *machine) hyperbolic(op func(z, x, y *big.Rat) *big.Rat, x number) number {
	return m.divide(m.apply(op, m.exp(x), m.exp(negate(x))), integer(2))
}
