package wire

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/agent"
)

// UniqueIDs returns a history whose call ids are plain and never recur, as the
// stricter services demand even of what another model wrote. An id depends only
// on the messages before it, so that a cached prefix stays the same.
func UniqueIDs(messages []agent.Message) []agent.Message {
	messages = slices.Clone(messages)
	seen := map[string]bool{}
	var open []agent.Call
	for i := range messages {
		message := &messages[i]
		if message.Role == agent.Tool && len(open) > 0 {
			message.CallID, open = open[0].ID, open[1:]
			continue
		}
		message.Calls = slices.Clone(message.Calls)
		open = message.Calls
		for j := range open {
			if id := open[j].ID; seen[id] || len(id) > 64 || strings.ContainsFunc(id, unusual) {
				open[j].ID = fmt.Sprintf("call_%d_%d", i, j)
			}
			seen[open[j].ID] = true
		}
	}
	return messages
}

func unusual(r rune) bool {
	return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
}

// Head returns the type and id of a part that a provider sent.
func Head(part json.RawMessage) (kind, id string) {
	var head struct{ Type, ID string }
	_ = json.Unmarshal(part, &head) // a part of no known type is passed on as it is
	return head.Type, head.ID
}

// Silent reports whether an assistant's message says and calls nothing. The
// services refuse such a message, so it is left out.
func Silent(message agent.Message) bool {
	return message.Role == agent.Assistant && len(message.Calls) == 0 && strings.TrimSpace(message.Text) == ""
}

// A Draft gathers a reply's text and reasoning while it streams them.
type Draft struct {
	Stream          func(agent.Event)
	text, reasoning strings.Builder
}

// Say adds a piece of text.
func (d *Draft) Say(piece string) { d.add(&d.text, agent.TextEvent, piece) }

// Think adds a piece of reasoning.
func (d *Draft) Think(piece string) { d.add(&d.reasoning, agent.ReasoningEvent, piece) }

func (d *Draft) add(to *strings.Builder, kind agent.EventKind, piece string) {
	if piece != "" {
		to.WriteString(piece)
		d.Stream(agent.Event{Kind: kind, Text: piece})
	}
}

// Message returns what has been gathered.
func (d *Draft) Message(calls []agent.Call, native agent.Native) agent.Message {
	return agent.Message{Role: agent.Assistant, Text: d.text.String(), Reasoning: d.reasoning.String(), Calls: calls, Native: native}
}
