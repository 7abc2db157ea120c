// Package calc is a calculator that is exact wherever the answer is a fraction.
//
// Begin at evaluate.go. The parser in parse.go computes as it reads, with the arithmetic
// of number.go and series.go and the functions of functions.go.
package calc

import (
	"context"

	"github.com/miniclaw/miniclaw"
)

type query struct {
	Expr string `json:"expr" description:"Such as (1/3 + 0.5) * 2^10"`
}

// Tools returns the calculator tool.
func Tools() []miniclaw.Tool {
	tool := miniclaw.NewTool("calculator",
		"Evaluate arithmetic exactly, with fractions, decimals and big integers. An inexact answer says so. "+
			"Has + - * / // % ^ !, pi, e, sqrt, ln, log10, log(x, base), sin, cos, tan (radians, or 30°), "+
			"round, floor, abs, min, max, gcd, comb and their like.",
		func(ctx context.Context, q query) (answer, error) { return evaluate(ctx, q.Expr) })
	tool.Title = "Calculator"
	tool.Category = "utility"
	tool.Effect = miniclaw.Read
	return []miniclaw.Tool{tool}
}
