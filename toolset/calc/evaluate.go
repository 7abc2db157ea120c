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

	shownDigits     = 20
	maxFractionBits = 1000 // past this, a fraction helps nobody

	minPrecision = 256 // bits
	maxPrecision = 2048
	noiseBits    = 1500 // at the highest precision, what is under 2^-1500 is rounding noise
)

// An answer holds numbers as text, so that no client rounds them.
type answer struct {
	Result  string `json:"result" description:"An integer, a decimal or a fraction"`
	Exact   bool   `json:"exact"`
	Decimal string `json:"decimal,omitempty" description:"A fraction's value, rounded"`
	Note    string `json:"note,omitempty"`
}

// evaluate calculates expr, exactly if it can.
func evaluate(ctx context.Context, expr string) (answer, error) {
	if len(expr) > maxLength {
		return answer{}, fmt.Errorf("the expression has %d bytes; the limit is %d", len(expr), maxLength)
	}
	expr = normalize(expr)

	// An inexact calculation is repeated at rising precision until two runs
	// agree, so that the digits shown are not rounding noise.
	var previous number
	for precision := uint(minPrecision); precision <= maxPrecision; precision *= 2 {
		p := parser{machine: machine{precision: precision}, ctx: ctx, rest: expr}
		x := p.expression()
		if p.err != nil {
			return answer{}, p.err
		}
		if a, ok := settledAnswer(x, previous, precision == maxPrecision); ok {
			if p.naturalLog {
				a.Note = strings.TrimSpace(a.Note + " log(x) is the natural logarithm; log10(x) has base 10.")
			}
			return a, nil
		}
		previous = x
	}
	return answer{}, errors.New("the result is undefined or too sensitive to rounding, as tan(pi/2) is")
}

// settledAnswer returns the answer for x, if x can be trusted. Previous is the result of the run before, if any.
func settledAnswer(x, previous number, isLastRun bool) (a answer, ok bool) {
	switch {
	case !x.inexact:
		return exactAnswer(x), true
	case x.Sign() != 0 && previous.Rat != nil && rounded(x) == rounded(previous):
		return roundedAnswer(x), true
	case isLastRun && (x.Sign() == 0 || x.magnitude() < -noiseBits):
		return roundedAnswer(integer(0)), true
	}
	return answer{}, false
}

func exactAnswer(x number) answer {
	places, terminates := x.FloatPrec()
	switch {
	case x.IsInt(), terminates && x.Denom().BitLen() <= maxFractionBits:
		return answer{Result: x.FloatString(places), Exact: true}
	case x.bits() <= maxFractionBits:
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
