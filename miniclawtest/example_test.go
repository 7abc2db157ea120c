package miniclawtest_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/mcpserver"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

type number struct {
	N int `json:"n"`
}

var double = miniclaw.NewTool("double", "Double a number.", func(_ context.Context, in number) (number, error) {
	return number{2 * in.N}, nil
})

var t *testing.T // stands for the argument of a test function

func ExampleNew() {
	gate := miniclawtest.New(t, double)
	if got := miniclawtest.Decode[number](t, gate, "double", `{"n":"21"}`); got.N != 42 {
		t.Errorf("got %d", got.N)
	}
	gate.Fails(t, "double", `{"n":1.5}`)
}

func ExampleConnect() {
	server := mcpserver.New(miniclawtest.New(t, double).Registry, mcpserver.Options{})
	client := miniclawtest.Connect(t, server, nil)
	result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "double", Arguments: number{21}})
	if err != nil || result.IsError {
		t.Fatal(result, err)
	}
}

func ExampleNewModel() {
	registry := miniclaw.NewRegistry(miniclaw.Options{})
	if err := registry.Add(double); err != nil {
		log.Fatal(err)
	}
	model := miniclawtest.NewModel(miniclawtest.Use("double", `{"n":21}`), miniclawtest.Say("It is 42."))

	var conversation agent.Conversation
	loop := agent.Agent{Model: model, Registry: registry}
	for event, err := range loop.Run(context.Background(), &conversation, "Double 21") {
		if err != nil {
			log.Fatal(err)
		}
		if event.Result.Text != "" {
			fmt.Println(event.Result.Text)
		}
	}
	fmt.Println(conversation.Answer())
	// Output:
	// {"n":42}
	// It is 42.
}
