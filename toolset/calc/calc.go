// Package calc is a calculator that is exact wherever the answer is a fraction.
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
	tool.Title, tool.Category, tool.Effect = "Calculator", "utility", miniclaw.Read
	return []miniclaw.Tool{tool}
}
