package toolset_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/toolset"
)

type roll struct {
	Sides int `json:"sides" minimum:"2" default:"6"`
}

// New returns the toolset.
func New() toolset.Set {
	tool := miniclaw.NewTool("roll_die", "Roll a die.", func(_ context.Context, r roll) (int, error) {
		return 1 + rand.IntN(r.Sides), nil
	})
	tool.Category = "dice"
	tool.Effect = miniclaw.Read
	return toolset.Set{All: []miniclaw.Tool{tool}, ForMembers: true}
}

func Example() {
	registry := miniclaw.NewRegistry(miniclaw.Options{})
	if err := registry.Add(New().Tools()...); err != nil {
		log.Fatal(err)
	}
	result := registry.Call(context.Background(), miniclaw.Request{Tool: "roll_die"})
	fmt.Println(result.Outcome)
	// Output: ok
}
