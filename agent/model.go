package agent

import (
	"context"
	"encoding/json"
	"time"

	"github.com/miniclaw/miniclaw"
)

// A Model writes the next message of a conversation.
type Model interface {
	// Reply asks once, with no retries. It gives each piece of text and reasoning
	// to stream as it arrives, on the calling goroutine. A failure that the loop
	// can do something about is a [*ModelError].
	Reply(ctx context.Context, req Request, stream func(Event)) (Reply, error)
}

// A Request is all that a model is told.
type Request struct {
	System   string
	Messages []Message
	Tools    []miniclaw.Tool
}

// A Reply is a model's whole turn. It survives a round trip through JSON.
type Reply struct {
	Message Message `json:"message"`
	Cut     bool    `json:"cut,omitempty"` // by the token limit
	Usage   Usage   `json:"usage,omitzero"`

	// Rewritten is set by the loop, not by a model: it is the history that the
	// reply follows, if the model would not take the one it was first given.
	Rewritten []Message `json:"rewritten,omitempty"`
}

// Usage counts tokens.
type Usage struct {
	Input  int `json:"input"`
	Cached int `json:"cached"` // the part of Input that came from the provider's cache
	Output int `json:"output"`
}

// Plus returns the sum of two counts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Cached + v.Cached, u.Output + v.Output}
}

// A Role says who wrote a message.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// A Message is one entry of a history. An assistant's message with calls is
// followed by one tool message for each of them, in the same order.
type Message struct {
	Role   Role             `json:"role"`
	Text   string           `json:"text,omitempty"`
	Images []miniclaw.Image `json:"images,omitempty"` // of a user's or a tool's message

	// Of an assistant's message.
	Turn      int    `json:"turn,omitempty"` // counts from 1 after each message of the user
	Reasoning string `json:"reasoning,omitempty"`
	Calls     []Call `json:"calls,omitempty"`
	Native    Native `json:"native,omitzero"`

	// Of a tool's message.
	CallID  string           `json:"call_id,omitempty"`
	Outcome miniclaw.Outcome `json:"outcome,omitempty"`
}

// Native holds a message's parts as the provider sent them, for the signed
// reasoning among them. Only the model that wrote them is sent them again.
type Native struct {
	Model string            `json:"model"`
	Parts []json.RawMessage `json:"parts,omitempty"` // dropped when the history is shortened

	// Details is a gateway's reasoning_details. It outlasts a shortened history,
	// because Gemini refuses a call that comes back without its signature.
	Details json.RawMessage `json:"details,omitempty"`
}

// A Call is a model's wish to run a tool.
type Call struct {
	ID    string          `json:"id"` // unique within its turn only
	Name  string          `json:"name"`
	Args  string          `json:"args"`            // in a history, always a JSON object
	Extra json.RawMessage `json:"extra,omitempty"` // the provider's own, returned untouched
	Fault string          `json:"fault,omitempty"` // why the call cannot run, if it cannot
}

// A Remedy is what the loop can do about a model's failure.
type Remedy int

// The remedies.
const (
	GiveUp        Remedy = iota
	Retry                // a rate limit, an overload, a stall or a dropped stream
	Shorten              // the history is too long for the model
	DropReasoning        // the model no longer accepts its earlier reasoning
	OfferNoTools         // the model cannot call tools; the loop gives up, and leaves the choice to its caller
)

// A ModelError is a failed request to a model.
type ModelError struct {
	Message string
	Remedy  Remedy
	Wait    time.Duration // before a retry, if the provider said how long
}

func (e *ModelError) Error() string { return e.Message }
