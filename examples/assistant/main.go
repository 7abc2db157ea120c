// Assistant answers one question with a model and a tool of its own. It takes
// any service that speaks Chat Completions:
//
//	BASE_URL=http://localhost:11434/v1 MODEL=qwen3 go run . "Where is order 1042?"
//
// With --demo a script plays the model, so that no service is needed.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/openai"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

type orderQuery struct {
	OrderID int64 `json:"order_id" description:"Order number, such as 1042" minimum:"1"`
}

func orderStatus(_ context.Context, q orderQuery) (string, error) {
	if status, ok := map[int64]string{1042: "shipped", 1043: "being packed"}[q.OrderID]; ok {
		return status, nil
	}
	return "", fmt.Errorf("there is no order %d; the number is on the receipt", q.OrderID)
}

func answer(ctx context.Context, model agent.Model, question string, out io.Writer) error {
	status := miniclaw.NewTool("get_order_status", "Look up an order by its number.", orderStatus)
	status.Effect = miniclaw.Read
	registry := miniclaw.NewRegistry(miniclaw.Options{})
	if err := registry.Add(status); err != nil {
		return err
	}
	assistant := agent.Agent{Model: model, Registry: registry, System: "You help a shop's customers."}
	for event, err := range assistant.Run(ctx, &agent.Conversation{}, question) {
		switch {
		case err != nil:
			return err
		case event.Kind == agent.TextEvent:
			fmt.Fprint(out, event.Text)
		case event.Kind == agent.ResultEvent:
			fmt.Fprintf(out, "[%s %s: %s]\n", event.Call.Name, event.Call.Args, event.Result.Text)
		case event.Kind == agent.RetryEvent, event.Kind == agent.NoticeEvent:
			fmt.Fprintf(out, "[%s]\n", event.Text)
		}
	}
	_, err := fmt.Fprintln(out)
	return err
}

// demo answers a fixed question with a scripted model.
func demo(ctx context.Context, out io.Writer) error {
	model := miniclawtest.NewModel(
		miniclawtest.Use("get_order_status", `{"order_id":1042}`),
		miniclawtest.Say("It is on its way."),
	)
	return answer(ctx, model, "Where is order 1042?", out)
}

func run(ctx context.Context, question string) error {
	if question == "--demo" {
		return demo(ctx, os.Stdout)
	}

	options := openai.Options{BaseURL: os.Getenv("BASE_URL"), Model: os.Getenv("MODEL"), APIKey: os.Getenv("API_KEY")}
	if options.BaseURL == "" || options.Model == "" {
		return errors.New("set BASE_URL and MODEL, and API_KEY if the service needs one; or try --demo")
	}
	return answer(ctx, openai.Chat(options), question, os.Stdout)
}

func main() {
	if err := run(context.Background(), strings.Join(os.Args[1:], " ")); err != nil {
		log.Fatal(err)
	}
}
