package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/miniclaw/miniclaw/agent"
)

// A fragment is a piece of a call, as it streams.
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

// A partialCall is a call whose fragments are still coming.
type partialCall struct {
	agent.Call
	index *int
	args  []byte
}

// matches reports whether f is addressed to c. Neither ids nor indexes can be
// trusted alone: each may be absent, repeated or the same for all calls.
func (c *partialCall) matches(f fragment) bool {
	sameIndex := f.Index == nil || c.index == nil || *f.Index == *c.index
	sameID := f.ID == "" || c.ID == "" || f.ID == c.ID
	return sameIndex && sameID
}

// endsBefore reports whether f, though addressed to c, begins another call.
func (c *partialCall) endsBefore(f fragment) bool {
	if f.Function.Name == "" {
		return false
	}
	if c.Name != "" && c.Name != f.Function.Name {
		return true
	}
	return f.Function.Arguments != "" && bytes.HasSuffix(c.args, []byte("}")) && json.Valid(c.args)
}

// partialCalls are the calls of one reply, in order.
type partialCalls []*partialCall

func (calls *partialCalls) add(f fragment) {
	call := calls.latestMatch(f)
	if call == nil || call.endsBefore(f) {
		call = &partialCall{index: f.Index}
		*calls = append(*calls, call)
	}

	call.ID = cmp.Or(call.ID, f.ID)
	call.Name = cmp.Or(call.Name, f.Function.Name)
	call.args = append(call.args, f.Function.Arguments...)
	if f.Extra != nil && string(f.Extra) != "null" {
		call.Extra = f.Extra
	}
}

func (calls partialCalls) latestMatch(f fragment) *partialCall {
	for _, call := range slices.Backward(calls) {
		if call.matches(f) {
			return call
		}
	}
	return nil
}

func (calls partialCalls) assemble() []agent.Call {
	var whole []agent.Call
	for _, call := range calls {
		call.Args = string(call.args)
		whole = append(whole, call.Call)
	}
	return whole
}
