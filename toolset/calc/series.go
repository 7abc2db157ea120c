package calc

import (
	"errors"
	"math/big"
)

// The functions here sum power series, since math/big has none of its own.

// series sums a power series whose first term is given. Term n is the one
// before it times step and times the ratio a/b.
func (m *machine) series(first, step *big.Float, ratio func(n int64) (a, b int64)) *big.Float {
	sum := new(big.Float).Copy(first)
	term := new(big.Float).Copy(first)
	factor := new(big.Float)
	precision := int(first.Prec())
	negligible := first.MantExp(nil) - precision // the exponent of a term that would not change the sum

	for n := int64(1); term.Sign() != 0 && term.MantExp(nil) > negligible; n++ {
		if !m.spend(precision / 4) {
			break
		}
		a, b := ratio(n)
		term.Mul(term, step)
		term.Mul(term, factor.SetInt64(a))
		term.Quo(term, factor.SetInt64(b))
		sum.Add(sum, term)
	}
	return sum
}

// oddSeries is atanh(x) if sign is 1 and atan(x) if it is -1, for a small x.
func (m *machine) oddSeries(x number, sign int64) number {
	f := m.float(x)
	ratio := func(n int64) (a, b int64) { return sign * (2*n - 1), 2*n + 1 }
	return m.approximate(m.series(f, new(big.Float).Mul(f, f), ratio))
}

func (m *machine) times(x number, n int64) number { return m.multiply(x, integer(n)) }
func (m *machine) plus(x number, n int64) number  { return m.add(x, integer(n)) }

// pi follows Machin's formula, 16 atan(1/5) - 4 atan(1/239).
func (m *machine) pi() number {
	atan5 := m.oddSeries(fraction(1, 5), -1)
	atan239 := m.oddSeries(fraction(1, 239), -1)
	return m.subtract(m.times(atan5, 16), m.times(atan239, 4))
}

func (m *machine) ln2() number { return m.times(m.oddSeries(fraction(1, 3), 1), 2) }

func (m *machine) ln(x number) number {
	if x.Sign() <= 0 {
		return m.fail(errors.New("a logarithm needs a positive number"))
	}
	if x.bits() == 1 {
		return number{new(big.Rat), x.inexact}
	}
	twos := x.magnitude()
	if -1 <= twos && twos <= 1 {
		twos = 0 // near 1, scaling would cancel the digits that matter
	}
	x = m.divide(x, m.power(integer(2), integer(int64(twos))))

	// ln x is 2 atanh((x-1)/(x+1)).
	ratio := m.divide(m.plus(x, -1), m.plus(x, 1))
	rest := m.times(m.oddSeries(ratio, 1), 2)
	return m.add(rest, m.times(m.ln2(), int64(twos)))
}

func (m *machine) exp(x number) number {
	if x.Sign() == 0 {
		return number{big.NewRat(1, 1), x.inexact}
	}
	if x.magnitude() > 20 {
		return m.fail(errRange)
	}

	// With x = twos*ln 2 + rest, exp x is 2^twos * exp rest.
	ln2 := m.ln2()
	twos := m.floor(m.divide(x, ln2)).Num().Int64()
	rest := m.float(m.subtract(x, m.times(ln2, twos)))
	f := m.series(m.float(integer(1)), rest, func(n int64) (int64, int64) { return 1, n })
	return m.approximate(f.SetMantExp(f, int(twos)))
}

func (m *machine) sin(x number) number {
	switch {
	case x.Sign() == 0:
		return x
	case x.magnitude() > 400:
		return m.fail(errors.New("an angle must be under 1e120"))
	case x.magnitude() > 1:
		x = m.modulo(x, m.times(m.pi(), 2))
	}
	f := m.float(x)
	ratio := func(n int64) (a, b int64) { return -1, 2 * n * (2*n + 1) }
	return m.approximate(m.series(f, new(big.Float).Mul(f, f), ratio))
}

func (m *machine) cos(x number) number {
	if x.Sign() == 0 {
		return m.plus(x, 1)
	}
	return m.sin(m.add(x, m.divide(m.pi(), integer(2))))
}

func (m *machine) sqrt(x number) number { return m.power(x, fraction(1, 2)) }

func (m *machine) square(x number) number { return m.multiply(x, x) }

func (m *machine) atan(x number) number {
	if x.Sign() == 0 {
		return x
	}
	// Halving the angle twice brings any x within reach of the series.
	// Each time, f becomes f / (1 + sqrt(1 + f²)).
	f := m.float(x)
	one := big.NewFloat(1)
	for range 2 {
		divisor := new(big.Float).Mul(f, f)
		divisor.Add(divisor, one)
		divisor.Sqrt(divisor)
		divisor.Add(divisor, one)
		f.Quo(f, divisor)
	}
	return m.times(m.oddSeries(m.approximate(f), -1), 4)
}

func (m *machine) asin(x number) number {
	x = m.settle(x)
	cosSquared := m.plus(negate(m.square(x)), 1)
	if cosSquared.Sign() < 0 {
		return m.fail(errors.New("asin and acos need a number from -1 to 1"))
	}
	tanOfHalf := m.divide(x, m.plus(m.sqrt(cosSquared), 1))
	return m.times(m.atan(tanOfHalf), 2)
}

func (m *machine) atan2(y, x number) number {
	switch {
	case x.Sign() > 0:
		return m.atan(m.divide(y, x))
	case x.Sign() == 0:
		return m.multiply(m.pi(), fraction(int64(y.Sign()), 2))
	case y.Sign() < 0:
		return m.subtract(m.atan(m.divide(y, x)), m.pi())
	}
	return m.add(m.atan(m.divide(y, x)), m.pi())
}

func (m *machine) radians(degrees number) number {
	return m.divide(m.multiply(degrees, m.pi()), integer(180))
}
