package calc

import (
	"errors"
	"math"
	"math/big"
)

var (
	errDivision = errors.New("division by zero")
	errRange    = errors.New("a number is too large or too small to hold; the range is 1e-36000 to 1e36000")
	errWork     = errors.New("the expression takes too much work; split it into smaller ones")
)

// A number is a fraction, never changed once made. An inexact one is near the true value.
type number struct {
	*big.Rat
	inexact bool
}

func integer(n int64) number     { return fraction(n, 1) }
func fraction(a, b int64) number { return number{Rat: big.NewRat(a, b)} }

// bits is the length of the longer of the numerator and the denominator.
func (x number) bits() int { return max(x.Num().BitLen(), x.Denom().BitLen()) }

// magnitude is about log2 |x|.
func (x number) magnitude() int { return x.Num().BitLen() - x.Denom().BitLen() }

// A machine does arithmetic: exactly where it can, else at its precision.
// It keeps the first error, after which results are meaningless but cheap.
type machine struct {
	precision  uint // bits
	work       int64
	naturalLog bool // log was called without a base
	err        error
}

// fail records err, unless there is an earlier one, and returns a number to carry on with.
func (m *machine) fail(err error) number {
	if m.err == nil {
		m.err = err
	}
	return integer(0)
}

// spend counts work, in products of two machine words, and reports whether to go on.
func (m *machine) spend(work int) bool {
	m.work += int64(work)
	if m.work > maxWork {
		m.fail(errWork)
	}
	return m.err == nil
}

func (m *machine) float(x number) *big.Float {
	return new(big.Float).SetPrec(m.precision).SetRat(x.Rat)
}

func (m *machine) approximate(f *big.Float) number {
	exponent := f.MantExp(nil)
	if f.IsInf() || exponent > maxBits || exponent < -maxBits {
		return m.fail(errRange)
	}
	r, _ := f.Rat(nil)
	return number{r, true}
}

// limit rounds a fraction that has grown too long.
func (m *machine) limit(x number) number {
	words := x.bits() / 64
	if !m.spend(words * words) {
		return integer(0)
	}
	if x.bits() > maxBits {
		return m.approximate(m.float(x))
	}
	return x
}

func (m *machine) apply(op func(z, x, y *big.Rat) *big.Rat, x, y number) number {
	if !m.spend((x.bits()/64 + 1) * (y.bits()/64 + 1)) {
		return integer(0)
	}
	return m.limit(number{op(new(big.Rat), x.Rat, y.Rat), x.inexact || y.inexact})
}

func (m *machine) add(x, y number) number      { return m.apply((*big.Rat).Add, x, y) }
func (m *machine) subtract(x, y number) number { return m.apply((*big.Rat).Sub, x, y) }
func (m *machine) multiply(x, y number) number { return m.apply((*big.Rat).Mul, x, y) }

func (m *machine) divide(x, y number) number {
	if y.Sign() == 0 {
		return m.fail(errDivision)
	}
	return m.apply((*big.Rat).Quo, x, y)
}

// modulo has the sign of the divisor, to match floored division.
func (m *machine) modulo(x, y number) number {
	return m.subtract(x, m.multiply(y, m.floor(m.divide(x, y))))
}

// settle drops an inexact number's last bits, so that sqrt(2)^2 is 2 before a
// step where being a hair below would matter.
func (m *machine) settle(x number) number {
	if !x.inexact {
		return x
	}
	return m.approximate(m.float(x).SetPrec(m.precision - 32))
}

func (m *machine) floor(x number) number {
	x = m.settle(x)
	return number{new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())), x.inexact}
}

func (m *machine) power(x, y number) number {
	switch {
	case m.err != nil:
		return integer(0)
	case x.Sign() == 0 && y.Sign() < 0:
		return m.fail(errDivision)
	case y.Sign() == 0:
		return number{big.NewRat(1, 1), y.inexact}
	case x.Sign() == 0:
		return x
	case x.Sign() < 0:
		return m.powerOfNegative(x, m.settle(y))
	}
	if z, ok := m.exactPower(x, y); ok {
		return z
	}
	return m.exp(m.multiply(y, m.ln(x)))
}

func (m *machine) powerOfNegative(x, y number) number {
	if y.Denom().Bit(0) == 0 {
		return m.fail(errors.New("an even root of a negative number is not a real number"))
	}
	z := m.power(negate(x), y)
	if y.Num().Bit(0) == 1 {
		return negate(z)
	}
	return z
}

func negate(x number) number { return number{new(big.Rat).Neg(x.Rat), x.inexact} }

// exactPower gives x^y, for a positive x, if that is a fraction short enough to hold.
func (m *machine) exactPower(x, y number) (z number, ok bool) {
	if x.inexact || y.inexact {
		return z, false
	}
	if x.bits() == 1 {
		return x, true
	}
	exponent, _ := y.Float64()
	if y.Denom().BitLen() > 16 || math.Abs(exponent)*float64(x.bits()-1) > maxBits {
		return z, false
	}
	parts := [2]*big.Int{x.Num(), x.Denom()}
	for i, part := range parts {
		root := m.root(part, y.Denom().Int64())
		if root == nil {
			return z, false
		}
		parts[i] = root.Exp(root, new(big.Int).Abs(y.Num()), nil)
	}
	if y.Sign() < 0 {
		parts[0], parts[1] = parts[1], parts[0]
	}
	return m.limit(number{Rat: new(big.Rat).SetFrac(parts[0], parts[1])}), true
}

// root gives the whole nth root of a, or nil, by Newton's method from above.
func (m *machine) root(a *big.Int, n int64) *big.Int {
	if n == 1 || a.BitLen() == 1 {
		return new(big.Int).Set(a)
	}
	if int64(a.BitLen()) <= n {
		return nil
	}
	x := new(big.Int).Lsh(big.NewInt(1), uint(int64(a.BitLen())/n+1))
	words := a.BitLen()/64 + 1
	for m.spend(words*words/4 + 100) {
		// The next guess is (a/x^(n-1) + (n-1)x) / n.
		divisor := new(big.Int).Exp(x, big.NewInt(n-1), nil)
		next, remainder := new(big.Int).QuoRem(a, divisor, new(big.Int))
		if next.Cmp(x) == 0 && remainder.Sign() == 0 {
			return x
		}
		next.Add(next, new(big.Int).Mul(x, big.NewInt(n-1)))
		next.Quo(next, big.NewInt(n))
		if next.Cmp(x) >= 0 {
			break
		}
		x = next
	}
	return nil
}

// count reads x as a whole number that is not negative.
func (m *machine) count(x number) int64 {
	x = m.settle(x)
	switch {
	case !x.IsInt() || x.Sign() < 0:
		m.fail(errors.New("factorial, comb and perm need whole numbers that are not negative"))
	case !x.Num().IsInt64():
		m.fail(errRange)
	default:
		return x.Num().Int64()
	}
	return 0
}

func (m *machine) factorial(x number) number { return m.permutations(x, x) }

func (m *machine) permutations(x, y number) number {
	n := m.count(x)
	k := m.count(y)
	if k > n {
		return integer(0)
	}
	if float64(k)*math.Log2(float64(n)/math.E+1) > maxBits {
		return m.fail(errRange)
	}
	if k == 0 || !m.spend(int(k)*100) {
		return integer(1)
	}
	product := new(big.Int).MulRange(n-k+1, n)
	return m.limit(number{new(big.Rat).SetInt(product), x.inexact || y.inexact})
}

func (m *machine) combinations(x, y number) number {
	n := m.count(x)
	k := m.count(y)
	if k > n {
		return integer(0)
	}
	z := big.NewInt(1)
	for i := range min(k, n-k) {
		if !m.spend(z.BitLen()/32 + 100) {
			break
		}
		z.Mul(z, big.NewInt(n-i))
		z.Quo(z, big.NewInt(i+1))
		if z.BitLen() > maxBits {
			return m.fail(errRange)
		}
	}
	return number{new(big.Rat).SetInt(z), x.inexact || y.inexact}
}
