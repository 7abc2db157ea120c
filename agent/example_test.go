package agent_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

type order struct {
	ID int64 `json:"id"`
}

func orderStatus(_ context.Context, o order) (string, error) {
	return fmt.Sprintf("order %d has shipped", o.ID), nil
}

// scripted stands in for a real model, such as anthropic.New or openai.Chat gives.
func scripted() agent.Model {
	return miniclawtest.NewModel(
		miniclawtest.Use("get_order_status", `{"id":1042}`),
		miniclawtest.Say("It is on its way."),
	)
}

func Example() {
	ctx := context.Background()
	model := scripted()

	status := miniclaw.NewTool("get_order_status", "Look up an order by its number.", orderStatus)
	status.Effect = miniclaw.Read
	registry := miniclaw.NewRegistry(miniclaw.Options{})
	if err := registry.Add(status); err != nil {
		log.Fatal(err)
	}
	answer, err := agent.Agent{Model: model, Registry: registry}.Answer(ctx, "Where is order 1042?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
	// Output: It is on its way.
}

func ExampleAgent_Run() {
	registry := miniclaw.NewRegistry(miniclaw.Options{})
	if err := registry.Add(miniclaw.NewTool("get_order_status", "Look up an order.", orderStatus)); err != nil {
		log.Fatal(err)
	}
	loop := agent.Agent{Model: scripted(), Registry: registry}

	var conversation agent.Conversation
	for event, err := range loop.Run(context.Background(), &conversation, "Where is 1042?") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(strings.TrimSpace(fmt.Sprint(event.Kind, " ", event.Call.Args, " ", event.Result.Text, event.Text)))
	}
	// Output:
	// usage
	// call {"id":1042}
	// result {"id":1042} order 1042 has shipped
	// text  It is on its way.
	// usage
}
