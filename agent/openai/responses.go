package openai

import (
	"context"
	"encoding/base64"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/internal/wire"
)

// Responses returns a model that speaks the Responses API. It asks OpenAI to
// store nothing, and carries the encrypted reasoning itself.
func Responses(options Options) agent.Model {
	return &responses{name: options.Model, client: options.client()}
}

type responses struct {
	name   string
	client wire.Client
}

type responsesRequest struct {
	Model        string          `json:"model"`
	Instructions string          `json:"instructions,omitempty"`
	Input        []any           `json:"input"` // the items below, and those that the model sent
	Tools        []responsesTool `json:"tools,omitempty"`
	Include      []string        `json:"include"`
	Store        bool            `json:"store"`
	Stream       bool            `json:"stream"`
}

type responsesTool struct {
	Type string `json:"type"`
	function
	Strict bool `json:"strict"` // false, because strict mode makes every optional parameter required
}

type messageItem struct {
	Role    string `json:"role"`
	Content any    `json:"content"` // a string, or a list of parts
}

type callItem struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type resultItem struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	Output any    `json:"output"` // a string, or a list of parts
}

func (r *responses) Reply(ctx context.Context, req agent.Request, stream func(agent.Event)) (agent.Reply, error) {
	body := responsesRequest{
		Model:        r.name,
		Instructions: req.System,
		Include:      []string{"reasoning.encrypted_content"},
		Stream:       true,
	}
	for _, message := range wire.UniqueIDs(req.Messages) {
		switch {
		case message.Role == agent.User:
			body.Input = append(body.Input, messageItem{Role: "user", Content: inputContent(message)})
		case message.Role == agent.Tool:
			body.Input = append(body.Input, newResultItem(message))
		case !wire.IsSilent(message):
			body.Input = append(body.Input, r.assistantItems(message)...)
		}
	}
	for _, tool := range req.Tools {
		described := function{tool.Name, tool.Description, tool.ListedSchema()}
		body.Tools = append(body.Tools, responsesTool{Type: "function", function: described})
	}
	return readResponse(r.client.Post(ctx, "responses", body), r.name, stream)
}

// assistantItems replays the model's own items in their order. Calls are taken
// from the message instead, where the loop has mended their ids and arguments.
func (r *responses) assistantItems(message agent.Message) []any {
	var items []any
	calls := message.Calls
	for _, part := range wire.Parts(message, r.name, "reasoning", "message", "function_call") {
		if part.Type != "function_call" {
			items = append(items, part.JSON)
		} else if len(calls) > 0 {
			items = append(items, newCallItem(calls[0], part.ID))
			calls = calls[1:]
		}
	}

	if items == nil && message.Text != "" {
		items = append(items, messageItem{Role: "assistant", Content: message.Text})
	}
	for _, call := range calls {
		items = append(items, newCallItem(call, ""))
	}
	return items
}

func newCallItem(call agent.Call, itemID string) callItem {
	return callItem{Type: "function_call", ID: itemID, CallID: call.ID, Name: call.Name, Arguments: call.Args}
}

func newResultItem(message agent.Message) resultItem {
	return resultItem{Type: "function_call_output", CallID: message.CallID, Output: inputContent(message)}
}

// inputContent returns a message's text or, if it has images, a list of parts.
func inputContent(message agent.Message) any {
	if len(message.Images) == 0 {
		return message.Text
	}
	parts := []map[string]string{{"type": "input_text", "text": message.Text}}
	for _, image := range message.Images {
		parts = append(parts, map[string]string{"type": "input_image", "image_url": dataURL(image)})
	}
	return parts
}

func dataURL(image miniclaw.Image) string {
	return "data:" + image.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}
