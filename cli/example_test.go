package cli_test

import (
	"context"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/cli"
)

// This program has serve, call, chat and every other command.
func ExampleApp() {
	type query struct {
		OrderID int64 `json:"order_id"`
	}
	tool := miniclaw.NewTool("get_order_status", "Look up an order by its number.",
		func(context.Context, query) (string, error) { return "shipped", nil })
	cli.App{Name: "shop", Version: "1.0.0", Tools: []miniclaw.Tool{tool}}.Main()
}
