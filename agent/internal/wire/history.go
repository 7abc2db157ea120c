package wire

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/agent"
)

const maxIDLength = 64

// UniqueIDs returns a history whose call ids are plain and never recur, as the
// stricter services demand even of what another model wrote. An id depends only
// on the messages before it, so that a cached prefix stays the same.
func UniqueIDs(messages []agent.Message) []agent.Message {
	messages = slices.Clone(messages)
	seen := map[string]bool{}
	var unanswered []agent.Call
	for i := range messages {
		message := &messages[i]
		if message.Role == agent.Tool && len(unanswered) > 0 {
			message.CallID = unanswered[0].ID
			unanswered = unanswered[1:]
			continue
		}

		message.Calls = slices.Clone(message.Calls)
		for j := range message.Calls {
			call := &message.Calls[j]
			if seen[call.ID] || len(call.ID) > maxIDLength || strings.ContainsFunc(call.ID, isUnusual) {
				call.ID = fmt.Sprintf("call_%d_%d", i, j)
			}
			seen[call.ID] = true
		}
		unanswered = message.Calls
	}
	return messages
}

func isUnusual(r rune) bool {
	return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
}

// A Part is one of a message's native parts.
type Part struct {
	Type, ID string
	JSON     json.RawMessage `json:"-"`
}

// Parts returns the native parts to send back with a message. There are none
// unless the named model wrote it in the caller's format, which shows in a part
// having one of ownTypes: one model can be reached in several formats.
func Parts(message agent.Message, model string, ownTypes ...string) []Part {
	if message.Native.Model != model {
		return nil
	}
	parts := make([]Part, len(message.Native.Parts))
	for i, raw := range message.Native.Parts {
		parts[i].JSON = raw
		_ = json.Unmarshal(raw, &parts[i]) // a part that is no object has no type
	}
	if !slices.ContainsFunc(parts, func(part Part) bool { return slices.Contains(ownTypes, part.Type) }) {
		return nil
	}
	return parts
}

// IsSilent reports whether an assistant's message says and calls nothing. The
// services refuse such a message, so it is left out.
func IsSilent(message agent.Message) bool {
	return message.Role == agent.Assistant && len(message.Calls) == 0 && strings.TrimSpace(message.Text) == ""
}
