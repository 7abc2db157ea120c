// Orders is an MCP server with one tool.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/mcpserver"
)

var orders = map[int64]string{1042: "shipped", 1043: "packing"}

type query struct {
	OrderID int64 `json:"order_id" description:"Order number, such as 1042" minimum:"1"`
}

func orderStatus(_ context.Context, q query) (string, error) {
	if status, ok := orders[q.OrderID]; ok {
		return status, nil
	}
	return "", fmt.Errorf("order %d was not found; the number is on the receipt", q.OrderID)
}

func main() {
	tool := miniclaw.NewTool("get_order_status", "Look up an order by its number.", orderStatus)
	tool.Effect = miniclaw.Read

	registry := miniclaw.NewRegistry(miniclaw.Options{Name: "orders"})
	if err := registry.Add(tool); err != nil {
		log.Fatal(err)
	}
	if err := mcpserver.New(registry, mcpserver.Options{}).ServeStdio(context.Background()); err != nil {
		log.Fatal(err)
	}
}
