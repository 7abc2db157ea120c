package miniclawtest

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/miniclaw/miniclaw/agent"
)

// A Turn is one step of a [Model]'s script. [Say], [Use] and [Fail] make the
// usual ones.
type Turn func(agent.Request) (agent.Reply, error)

// Say is a turn that answers with text.
func Say(text string) Turn {
	return func(agent.Request) (agent.Reply, error) {
		return agent.Reply{Message: agent.Message{Text: text}}, nil
	}
}

// Use is a turn that calls tools. It takes each tool's name and then its
// arguments, as JSON text.
func Use(namesAndArgs ...string) Turn {
	var reply agent.Reply
	for pair := range slices.Chunk(namesAndArgs, 2) {
		reply.Message.Calls = append(reply.Message.Calls, agent.Call{Name: pair[0], Args: pair[1]})
	}
	return func(agent.Request) (agent.Reply, error) { return reply, nil }
}

// Fail is a turn whose request fails.
func Fail(err error) Turn {
	return func(agent.Request) (agent.Reply, error) { return agent.Reply{}, err }
}

// A Model is an [agent.Model] that follows a script, one turn for each request.
type Model struct {
	mu       sync.Mutex
	script   []Turn
	requests []agent.Request
}

// NewModel returns a model that fails once its script is used up.
func NewModel(script ...Turn) *Model { return &Model{script: script} }

// Reply plays the next turn.
func (m *Model) Reply(_ context.Context, req agent.Request, stream func(agent.Event)) (agent.Reply, error) {
	req.Messages = slices.Clone(req.Messages)
	m.mu.Lock()
	next := len(m.requests)
	m.requests = append(m.requests, req)
	m.mu.Unlock()

	if next >= len(m.script) {
		return agent.Reply{}, fmt.Errorf("the script has only %d turns", len(m.script))
	}

	reply, err := m.script[next](req)
	if reply.Message.Reasoning != "" {
		stream(agent.Event{Kind: agent.ReasoningEvent, Text: reply.Message.Reasoning})
	}
	if reply.Message.Text != "" {
		stream(agent.Event{Kind: agent.TextEvent, Text: reply.Message.Text})
	}
	return reply, err
}

// Requests returns what the model has been asked so far.
func (m *Model) Requests() []agent.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}
