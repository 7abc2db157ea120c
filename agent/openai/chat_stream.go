package openai

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/internal/wire"
)

// A chunk has what the compatible services send. The SDK's type and its
// accumulator know only what OpenAI does.
type chunk struct {
	Error   any
	Choices []struct {
		FinishReason string `json:"finish_reason"`
		Delta        struct {
			Content          content
			Refusal          string
			Reasoning        string
			ReasoningContent *string    `json:"reasoning_content"`
			ToolCalls        []fragment `json:"tool_calls"`
		}
	}
	Usage *struct {
		Input   int `json:"prompt_tokens"`
		Output  int `json:"completion_tokens"`
		Details struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	}
}

// content is a string or, from Mistral, a list of text and thinking parts.
type content struct{ text, thinking string }

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Text     string
		Thinking content
	}
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		c.text += part.Text
		c.thinking += part.Thinking.text
	}
	return err
}

// A fragment is a piece of a call.
type fragment struct {
	Index    *int
	ID       string
	Extra    json.RawMessage `json:"extra_content"`
	Function struct {
		Name      string
		Arguments arguments
	}
}

// arguments are a string of JSON text or, from some local servers, the object itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*a = arguments(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(a))
}

type openCall struct {
	agent.Call
	index *int
	args  []byte
}

// isAt reports whether f is addressed to c. Neither ids nor indexes can be
// trusted alone: each may be absent, repeated or the same for all calls.
func (c *openCall) isAt(f fragment) bool {
	return (f.Index == nil || c.index == nil || *f.Index == *c.index) && (f.ID == "" || c.ID == "" || f.ID == c.ID)
}

// endsBefore reports whether f, though addressed to c, begins another call.
func (c *openCall) endsBefore(f fragment) bool {
	name := f.Function.Name
	return name != "" && (name != cmp.Or(c.Name, name) || f.Function.Arguments != "" && c.whole())
}

func (c *openCall) whole() bool {
	return len(c.args) > 0 && c.args[len(c.args)-1] == '}' && json.Valid(c.args)
}

func addFragment(calls []*openCall, f fragment) []*openCall {
	var call *openCall
	for _, earlier := range slices.Backward(calls) {
		if earlier.isAt(f) {
			call = earlier
			break
		}
	}
	if call == nil || call.endsBefore(f) {
		call = &openCall{index: f.Index}
		calls = append(calls, call)
	}
	call.ID, call.Name = cmp.Or(call.ID, f.ID), cmp.Or(call.Name, f.Function.Name)
	call.args = append(call.args, f.Function.Arguments...)
	if f.Extra != nil && string(f.Extra) != "null" {
		call.Extra = f.Extra
	}
	return calls
}

func readChat(res *http.Response, model string, stream func(agent.Event)) (reply agent.Reply, _ error) {
	draft, native := wire.Draft{Stream: stream}, agent.Native{Model: model}
	var open []*openCall
	var finish string
	for data, err := range events(res) {
		if string(data) == "[DONE]" {
			finish = cmp.Or(finish, "stop")
			break
		}
		var c chunk
		if err = cmp.Or(err, json.Unmarshal(data, &c)); err != nil {
			return reply, wire.Dropped(err)
		}
		if c.Error != nil {
			return reply, wire.Failure(http.StatusOK, data)
		}
		if c.Usage != nil {
			reply.Usage = agent.Usage{Input: c.Usage.Input, Cached: c.Usage.Details.Cached, Output: c.Usage.Output}
		}
		for _, choice := range c.Choices {
			delta := choice.Delta
			if delta.ReasoningContent != nil {
				// The part only records which field the service uses.
				delta.Reasoning, native.Parts = *delta.ReasoningContent, []json.RawMessage{[]byte(`"reasoning_content"`)}
			}
			draft.Think(delta.Reasoning + delta.Content.thinking)
			draft.Say(delta.Content.text + delta.Refusal)
			for _, f := range delta.ToolCalls {
				open = addFragment(open, f)
			}
			finish = cmp.Or(choice.FinishReason, finish)
		}
	}
	switch finish {
	case "", "error", "network_error", "insufficient_system_resource":
		return reply, wire.Dropped(nil)
	case "content_filter", "sensitive":
		return reply, wire.Filtered()
	}
	var calls []agent.Call
	for _, call := range open {
		call.Args = string(call.args)
		calls = append(calls, call.Call)
	}
	reply.Message, reply.Cut = draft.Message(calls, native), finish == "length" || finish == "model_length"
	return reply, nil
}
