package openai

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
)

// A small model often says that it has done a job, and calls nothing. A local server can hold a
// reply to a JSON schema, so the model is first asked for a list of calls, and speaks only if it
// chooses none. Both requests begin alike, so the server reads the conversation once.

const (
	maxChosenCalls = 12 // in one list; it ends a model that repeats itself

	// noCall is the name by which the model chooses none. A small one hardly ever writes an empty list.
	noCall = "none"

	callsShape = `on one line: {"calls": [{"name": "…", "arguments": {…}}]}`
	askToCall  = "\n\nReply with the calls that this needs, " + callsShape +
		`. If words alone will do, reply {"calls": [{"name": "` + noCall + `"}]}`
	askToMend = "\n\nReply with the corrected call, or with " + noCall + " if nothing here fits, " + callsShape
)

// A localChat is a model behind a local server.
type localChat struct {
	*chat
	lacksSchemas atomic.Bool // set once the server has refused or ignored one
}

func (l *localChat) Reply(ctx context.Context, req agent.Request, stream func(agent.Event)) (agent.Reply, error) {
	req.Tools = withNamedParameters(req.Tools, req.Messages)
	question := questionFor(req)
	if question == "" || l.lacksSchemas.Load() {
		return l.chat.Reply(ctx, req, stream)
	}

	choice, err := l.choose(ctx, req, question, stream)
	if err != nil && !isRefusal(err) {
		return agent.Reply{}, err
	}
	calls, isJSON := parseCalls(choice.Message.Text)
	choice.Message.Text = ""
	if len(choice.Message.Calls) == 0 { // some servers find the calls in the JSON themselves
		choice.Message.Calls = calls
	}
	choice.Message.Calls = withoutRepeats(choice.Message.Calls, req.Messages)
	// A full list may lack the rest of a long job, so the model then calls freely.
	if count := len(choice.Message.Calls); count > 0 && count < maxChosenCalls {
		return choice, nil
	}

	reply, err := l.chat.Reply(ctx, req, stream)
	if err == nil && !isJSON && !choice.Cut {
		l.lacksSchemas.Store(true)
	}
	reply.Usage.Output += choice.Usage.Output // the input was read once
	return reply, err
}

// isRefusal reports whether err may be a server's refusal of the schema. Some give it a status that asks for a retry.
func isRefusal(err error) bool {
	failure, ok := errors.AsType[*agent.ModelError](err)
	if !ok {
		return false
	}
	message := strings.ToLower(failure.Message)
	return failure.Remedy == agent.GiveUp || strings.Contains(message, "schema") || strings.Contains(message, "grammar")
}

// questionFor returns the words that ask for a list of calls, or "" if this turn should not. After calls
// that worked, a small model that is asked for more repeats them or makes some up.
func questionFor(req agent.Request) string {
	if len(req.Tools) == 0 || len(req.Messages) == 0 {
		return ""
	}
	needsMending := func(result agent.Message) bool {
		return result.Outcome == miniclaw.Failed || result.Outcome == miniclaw.Invalid
	}
	switch {
	case req.Messages[len(req.Messages)-1].Role == agent.User:
		return askToCall
	case slices.ContainsFunc(lastResults(req.Messages), needsMending):
		return askToMend
	}
	return ""
}

// endingWith adds text to the last message, for this request only.
func endingWith(req agent.Request, text string) agent.Request {
	req.Messages = slices.Clone(req.Messages)
	req.Messages[len(req.Messages)-1].Text += text
	return req
}

// choose asks for the calls alone. The text of its reply is their JSON, which is not streamed.
func (l *localChat) choose(
	ctx context.Context, req agent.Request, question string, stream func(agent.Event),
) (agent.Reply, error) {
	body := struct {
		chatRequest
		ResponseFormat any `json:"response_format"`
	}{newChatRequest(l.name, endingWith(req, question)), callsFormat(req.Tools)}
	onlyReasoning := func(event agent.Event) {
		if event.Kind != agent.TextEvent {
			stream(event)
		}
	}
	return readChat(l.client.Post(ctx, "chat/completions", body), l.name, onlyReasoning)
}

// callsFormat is the response_format of {"calls": [{"name": …, "arguments": …}]}.
func callsFormat(tools []miniclaw.Tool) any {
	object := func(properties map[string]*schema.Schema, order ...string) *schema.Schema {
		return &schema.Schema{Type: "object", Properties: properties, PropertyOrder: order, Required: order}
	}

	call := &schema.Schema{}
	for _, tool := range tools {
		call.AnyOf = append(call.AnyOf, object(map[string]*schema.Schema{
			"name":      {Enum: []any{tool.Name}},
			"arguments": inEitherOrder(schema.WithoutLargeBounds(tool.ListedSchema())),
		}, "name", "arguments"))
	}
	call.AnyOf = append(call.AnyOf, object(map[string]*schema.Schema{"name": {Enum: []any{noCall}}}, "name"))
	calls := &schema.Schema{Type: "array", Items: call, MinItems: new(1), MaxItems: new(maxChosenCalls)}

	return map[string]any{
		"type":        "json_schema",
		"json_schema": map[string]any{"name": "calls", "schema": object(map[string]*schema.Schema{"calls": calls}, "calls")},
	}
}

// inEitherOrder lets the parameters come backwards too. A grammar fixes their order, so a model
// that has begun with a later one could not give an earlier one, and would misuse another for it.
func inEitherOrder(parameters *schema.Schema) *schema.Schema {
	if len(parameters.PropertyOrder) < 2 {
		return parameters
	}
	backwards := parameters.CloneSchemas()
	backwards.PropertyOrder = slices.Clone(parameters.PropertyOrder)
	slices.Reverse(backwards.PropertyOrder)
	return &schema.Schema{AnyOf: []*schema.Schema{parameters, backwards}}
}

// parseCalls returns the calls in the JSON of [callsFormat].
func parseCalls(text string) (calls []agent.Call, isJSON bool) {
	var chosen struct {
		Calls []struct {
			Name      string
			Arguments json.RawMessage
		}
	}
	if err := json.Unmarshal([]byte(text), &chosen); err != nil {
		return nil, false
	}

	for _, call := range chosen.Calls {
		if call.Arguments != nil {
			calls = append(calls, agent.Call{Name: call.Name, Args: string(call.Arguments)})
		}
	}
	return calls, true
}
