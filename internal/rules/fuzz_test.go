package rules_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/rules"
	"github.com/miniclaw/miniclaw/internal/storetest"
)

// FuzzRule wants a rule to be refused, or else to judge a call without a panic.
func FuzzRule(f *testing.F) {
	f.Add(`args.amount > 50 && caller.name in ["mei"]`, "", "", `{"amount":51.5}`)
	f.Add(`{{ any(args.lines, .price > 1e3) }}`, "500.5/day", `args.amount * 2`, `{"amount":"7","lines":[{"price":2e3}]}`)
	f.Add(`lower(args["to"] ?? "") matches "@a$"`, "2/minute", "", `{"to":null}`)
	db := storetest.Open(f, filepath.Join(f.TempDir(), "miniclaw.db")).Store.DB()

	type order struct {
		Amount any              `json:"amount,omitempty"`
		To     *string          `json:"to,omitempty"`
		Lines  []map[string]any `json:"lines,omitempty"`
	}
	pay := miniclaw.NewTool("pay", "", func(context.Context, order) (string, error) { return "paid", nil })

	f.Fuzz(func(t *testing.T, condition, limit, sum, args string) {
		rule := rules.Rule{If: condition, Limit: limit, Sum: sum, Then: "deny"}
		set, err := rules.New([]rules.Rule{rule}, anyTool{miniclaw.NewRegistry(miniclaw.Options{})}, nil, db)
		if err != nil {
			return
		}
		registry := miniclaw.NewRegistry(miniclaw.Options{Hooks: []miniclaw.Hook{{Check: set.Check}}})
		if err := registry.Add(pay); err != nil {
			t.Fatal(err)
		}
		result := registry.Call(t.Context(), miniclaw.Request{Tool: "pay", Args: json.RawMessage(args)})
		if strings.Contains(result.Text, "runtime error") || strings.Contains(result.Text, "panic") {
			t.Error(result.Text)
		}
	})
}
