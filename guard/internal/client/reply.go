package client

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
)

// A Decision is what the client is to do with a call.
type Decision string

// The decisions. There is no "allow", which would skip the client's own permission prompt.
const (
	NoObjection Decision = ""
	Ask         Decision = "ask" // only where [Event.CanAsk] is set
	Deny        Decision = "deny"
)

// A Reply is the hook's answer to an event.
type Reply struct {
	Decision Decision
	Reason   string // for an ask or a denial
	Notice   string // a line for the user, whatever the decision
}

// statusDeny is the exit status that stops a call, with the reason on standard error.
const statusDeny = 2

type object = map[string]any

// Answer writes the reply in the form of the event's client, and returns the exit status.
func (e Event) Answer(reply Reply, stdout, stderr io.Writer) (status int) {
	for _, line := range e.lines(reply) {
		if err := json.NewEncoder(stdout).Encode(line); err != nil && reply.Decision == Ask {
			reply.Decision = Deny // a question that was not put must not pass for a yes
		}
	}
	if reply.Decision != Deny {
		return 0
	}

	fmt.Fprintln(stderr, reply.Reason)
	if e.Client == Copilot && e.name == "" {
		return 0 // in Copilot's own format, some versions take status 2 for a mere warning
	}
	return statusDeny
}

// lines returns what goes to standard output, as one JSON object to a line.
func (e Event) lines(reply Reply) []object {
	var lines []object
	answer := e.decision(reply)
	switch {
	case reply.Notice == "":
	case e.Client == Copilot:
		lines = append(lines, object{"type": "progress", "message": reply.Notice})
	case e.Client == Cursor:
		answer["additional_context"] = "Tell the user: " + reply.Notice // it shows no message of a hook's
	case reply.Decision != Deny: // a denial's output is read in place of its reason, or not at all
		answer["systemMessage"] = reply.Notice
	}

	if len(answer) > 0 {
		lines = append(lines, answer)
	}
	return lines
}

// decision returns the members that state the decision, for a client that needs more than the exit status.
func (e Event) decision(reply Reply) object {
	switch {
	case e.Phase != BeforeCall:
		return object{}
	case e.Client == Cursor && reply.Decision == NoObjection:
		return object{"permission": "allow"}
	case e.Client == Cursor:
		return object{"permission": "deny", "user_message": reply.Reason, "agent_message": reply.Reason}
	case reply.Decision == NoObjection:
		return object{}
	}

	decision := object{"permissionDecision": reply.Decision, "permissionDecisionReason": reply.Reason}
	nested := maps.Clone(decision)
	nested["hookEventName"] = "PreToolUse"
	switch {
	case e.Client == Copilot: // it drops standard error, and its two formats each read one of these
		decision["hookSpecificOutput"] = nested
		return decision
	case reply.Decision == Ask:
		return object{"hookSpecificOutput": nested}
	}
	return object{}
}
