package calc

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"strings"
)

const (
	maxLength = 10_000
	maxDepth  = 200
	maxBits   = 120_000 // about 36,000 digits, which still fit in one result
	maxWork   = 100_000_000

	shownDigits  = 20
	longFraction = 1000 // bits, past which a fraction helps nobody
)

// An answer holds numbers as text, so that no client rounds them.
type answer struct {
	Result  string `json:"result" description:"An integer, a decimal or a fraction"`
	Exact   bool   `json:"exact"`
	Decimal string `json:"decimal,omitempty" description:"A fraction's value, rounded"`
	Note    string `json:"note,omitempty"`
}

// evaluate repeats an inexact calculation at rising precision until two runs
// agree, so that the digits it shows are not rounding noise.
func evaluate(ctx context.Context, expr string) (answer, error) {
	if len(expr) > maxLength {
		return answer{}, fmt.Errorf("the expression has %d bytes; the limit is %d", len(expr), maxLength)
	}
	expr = normalize(expr)
	var previous number
	for precision := uint(256); ; precision *= 2 {
		p := parser{machine: machine{precision: precision}, ctx: ctx, rest: expr}
		x := p.all()
		var a answer
		switch last := precision == 2048; {
		case p.err != nil:
			return a, p.err
		case !x.inexact:
			a = exactAnswer(x)
		case previous.Rat != nil && rounded(x) == rounded(previous) && (x.Sign() != 0 || last):
			a = roundedAnswer(x)
		case !last:
			previous = x
			continue
		case x.Sign() == 0 || x.magnitude() < -1500: // it shrinks as the precision grows
			a = roundedAnswer(integer(0))
		default:
			return a, errors.New("the result is undefined or too sensitive to rounding, as tan(pi/2) is")
		}
		if p.naturalLog {
			a.Note += " log(x) is the natural logarithm; log10(x) has base 10."
		}
		a.Note = strings.TrimSpace(a.Note)
		return a, nil
	}
}

func exactAnswer(x number) answer {
	places, ends := x.FloatPrec()
	switch {
	case x.IsInt(), ends && x.Denom().BitLen() <= longFraction:
		return answer{Result: x.FloatString(places), Exact: true}
	case x.bits() <= longFraction:
		return answer{Result: x.String(), Exact: true, Decimal: rounded(x)}
	}
	return roundedAnswer(x)
}

func roundedAnswer(x number) answer {
	return answer{Result: rounded(x), Note: fmt.Sprintf("Approximate, to %d significant digits.", shownDigits)}
}

func rounded(x number) string {
	return new(big.Float).SetPrec(128).SetRat(x.Rat).Text('g', shownDigits)
}
