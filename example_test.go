package miniclaw_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/miniclaw/miniclaw"
)

type orderQuery struct {
	OrderID int64 `json:"order_id" description:"Order number, such as 1042" minimum:"1"`
}

type order struct {
	ID     int64  `json:"id"`
	Status string `json:"status"`
}

func orderStatus() miniclaw.Tool {
	tool := miniclaw.NewTool("get_order_status", "Look up an order by its number.",
		func(_ context.Context, q orderQuery) (order, error) { return order{q.OrderID, "shipped"}, nil })
	tool.Effect = miniclaw.Read
	return tool
}

func Example() {
	registry := miniclaw.NewRegistry(miniclaw.Options{})
	if err := registry.Add(orderStatus()); err != nil {
		log.Fatal(err)
	}
	for _, args := range []string{`{"order_id":"1042"}`, `{"order_id":1.5}`, `{"order":1042}`} {
		result := registry.Call(context.Background(), miniclaw.Request{Tool: "get_order_status", Args: []byte(args)})
		fmt.Printf("%s: %s\n", result.Outcome, result.Text)
	}
	// Output:
	// ok: {"id":1042,"status":"shipped"}
	// invalid: order_id: 1.5 is not a whole number
	// invalid: unknown parameter "order"; did you mean "order_id"?
}

func ExampleHook() {
	closed := miniclaw.Hook{
		Check: func(context.Context, *miniclaw.Call) error { return errors.New("the shop is closed until 09:00") },
		Done: func(_ context.Context, call *miniclaw.Call, result miniclaw.Result) {
			fmt.Println(call.Tool.Name, call.Excerpt(), result.Outcome)
		},
	}
	registry := miniclaw.NewRegistry(miniclaw.Options{Hooks: []miniclaw.Hook{closed}})
	if err := registry.Add(orderStatus()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(registry.Call(context.Background(), miniclaw.Request{
		Tool: "get_order_status",
		Args: []byte(`{"order_id":7}`),
	}).Text)
	// Output:
	// get_order_status {"order_id":7} refused
	// the shop is closed until 09:00
}

func ExampleApproval() {
	registry := miniclaw.NewRegistry(miniclaw.Options{Ask: []string{"get_*"}})
	if err := registry.Add(orderStatus()); err != nil {
		log.Fatal(err)
	}
	req := miniclaw.Request{Tool: "get_order_status", Args: []byte(`{"order_id":7}`)}
	question := registry.Call(context.Background(), req).Approval
	fmt.Println("Allow", question.Tool, question.Args)

	req.Answer = miniclaw.Answer{ID: question.ID, Yes: true}
	fmt.Println(registry.Call(context.Background(), req).Outcome)
	fmt.Println(registry.Call(context.Background(), req).Outcome)
	// Output:
	// Allow get_order_status {"order_id":7}
	// ok
	// waiting
}
