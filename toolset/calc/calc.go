// Package calc is a calculator that is exact wherever the answer is a fraction.
//
// Begin at evaluate.go. The parser in parse.go computes as it reads, with the arithmetic
// of number.go and series.go and the functions of functions.go.
package calc

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
	"github.com/miniclaw/miniclaw/toolset"
)

type query struct {
	Expr string `json:"expr" description:"Such as (1/3 + 0.5) * 2^10"`
}

// New returns the toolset.
func New() toolset.Set {
	return toolset.Set{
		All:          Tools(),
		Instructions: []toolset.Instruction{{Tool: "calculator", Text: "Use calculator for arithmetic."}},
		ForMembers:   true,
	}
}

// Tools returns only the tool of [New].
func Tools() []miniclaw.Tool {
	tool := miniclaw.NewTool("calculator",
		"Do arithmetic exactly. Has + - * / % ^ !, sqrt, ln, sin, round, gcd and their like.",
		calculate)
	tool.OutputSchema, _ = schema.ForOutput(reflect.TypeFor[answer]()) // its fields are plain
	tool.Title = "Calculator"
	tool.Category = "utility"
	tool.Effect = miniclaw.Read
	tool.Cooperative = true
	return []miniclaw.Tool{tool}
}

func calculate(ctx context.Context, q query) (miniclaw.Result, error) {
	a, err := evaluate(ctx, q.Expr)
	if err != nil {
		return miniclaw.Result{}, err
	}
	var value any = a
	if miniclaw.WantsWhole(ctx) {
		value = a.asProgramReads()
	}
	structured, err := exactjson.Marshal(value)
	return miniclaw.Result{Structured: structured}, err
}

// asProgramReads returns the answer with numbers in place of text, for a workflow
// to go on calculating with. A fraction is no JSON number, so it stays text.
func (a answer) asProgramReads() map[string]any {
	fields := map[string]any{"result": a.Result, "exact": a.Exact}
	if json.Valid([]byte(a.Result)) {
		fields["result"] = json.Number(a.Result)
	}
	if a.Decimal != "" {
		fields["decimal"] = json.Number(a.Decimal)
	}
	if a.Note != "" {
		fields["note"] = a.Note
	}
	return fields
}
