package wire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/agent"
)

// The reasons that services give for the end of a reply. Relays pass one
// format's words on in another, so all formats share the lists.
var (
	wholeReasons = []string{
		"", "stop", "stop_sequence", "end", "end_turn", "eos", "eos_token", "complete", "completed",
		"tool_calls", "tool_call", "tool_use", "function_call",
	}
	cutReasons    = []string{"length", "model_length", "max_tokens", "max_output_tokens", contextFull}
	brokenReasons = []string{"error", "network_error", "insufficient_system_resource", "abort"}
	filterPhrases = []string{"content_filter", "sensitive", "refusal"}
)

const contextFull = "model_context_window_exceeded"

// A Draft gathers a reply while it streams. A format's reader fills it in, and then calls [Draft.Finish].
type Draft struct {
	Stream func(agent.Event) // is given each piece of text and reasoning
	Calls  []agent.Call
	Native agent.Native
	Usage  agent.Usage

	text, reasoning strings.Builder
	reason          string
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

// Stop notes the service's reason for ending the reply. The first bad reason
// stands, because some relays close every stream with a "stop" of their own.
func (d *Draft) Stop(reason string) {
	if IsWhole(d.reason) {
		d.reason = reason
	}
}

// IsWhole reports whether a reason for ending says that the model had finished.
func IsWhole(reason string) bool { return slices.Contains(wholeReasons, strings.ToLower(reason)) }

// Finish returns the reply. Unless its reason for ending is known to be harmless,
// the reply may be half of one, so Finish returns an error that gives the reason.
func (d *Draft) Finish() (agent.Reply, error) {
	reason := strings.ToLower(d.reason)
	empty := d.text.Len() == 0 && d.reasoning.Len() == 0 && len(d.Calls) == 0

	switch {
	case reason == contextFull && empty:
		return d.fail("the model's context is full", agent.Shorten)
	case slices.Contains(brokenReasons, reason), containsAny(reason, badCallPhrases...):
		return d.fail("the model's reply broke off", agent.Retry)
	case containsAny(reason, filterPhrases...):
		return d.fail("the provider's content filter stopped the reply", agent.GiveUp)
	case !IsWhole(reason) && !slices.Contains(cutReasons, reason):
		return d.fail("the provider stopped the reply", agent.GiveUp)
	}

	message := agent.Message{
		Role:      agent.Assistant,
		Text:      d.text.String(),
		Reasoning: d.reasoning.String(),
		Calls:     d.Calls,
		Native:    d.Native,
	}
	return agent.Reply{Message: message, Cut: !IsWhole(reason), Usage: d.Usage}, nil
}

func (d *Draft) fail(what string, remedy agent.Remedy) (agent.Reply, error) {
	message := fmt.Sprintf("%s, with the reason %.200q", what, d.reason)
	return agent.Reply{}, &agent.ModelError{Message: message, Remedy: remedy}
}
