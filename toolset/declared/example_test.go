package declared_test

import (
	"context"
	"fmt"
	"log"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/toolset/declared"
)

func Example() {
	config, err := declared.Parse(`
sources: {shop: "sqlite:orders.db"}
tools:
  get_order:
    description: One order.
    params: {id: {type: integer, minimum: 1}}
    sql: {source: shop, query: "SELECT * FROM orders WHERE id = {{id}}"}`)
	if err != nil {
		log.Fatal(err)
	}
	secrets := &miniclaw.Secrets{}
	set, err := declared.New(config, declared.Options{Secrets: secrets})
	if err != nil {
		log.Fatal(err)
	}
	registry := miniclaw.NewRegistry(miniclaw.Options{Secrets: secrets})
	if err := registry.Add(set.Tools()...); err != nil {
		log.Fatal(err)
	}

	result := registry.Call(context.Background(), miniclaw.Request{Tool: "get_order", Args: []byte(`{"id":0}`)})
	fmt.Println(result.Outcome)
	// Output: invalid
}
