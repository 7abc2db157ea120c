package client

import (
	"encoding/json"
	"fmt"
	"io"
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
	Notice   string // a line for the user, which a denial leaves out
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
	if e.inCopilotFormat() {
		return 0 // some versions take status 2 for a mere warning
	}
	return statusDeny
}

// lines returns what goes to standard output, as one JSON object to a line.
func (e Event) lines(reply Reply) []object {
	var lines []object
	answer := e.decision(reply)
	switch {
	case reply.Notice == "":
	case reply.Decision == Deny: // some clients would show it in place of the reason
	case e.Client == Copilot:
		lines = append(lines, object{"type": "progress", "message": reply.Notice})
	case e.Client == Cursor:
		answer["additional_context"] = "Tell the user: " + reply.Notice // it shows no message of a hook's
	case e.Client == Qwen && reply.Decision == NoObjection: // nor does it
		answer["hookSpecificOutput"] = object{"hookEventName": e.name, "additionalContext": "Tell the user: " + reply.Notice}
	default:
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
	switch {
	case reply.Decision == Ask && !e.inCopilotFormat():
		decision["hookEventName"] = "PreToolUse"
		return object{"hookSpecificOutput": decision}
	case e.Client == Copilot, e.Client == VSCode, e.Client == "" && e.name == "PreToolUse":
		// Copilot CLI drops standard error, and beside status 2 reads only this form of the reason.
		return decision
	}
	return object{}
}

// inCopilotFormat tells Copilot CLI's own events from those that it sends to Claude Code's hooks.
func (e Event) inCopilotFormat() bool { return e.Client == Copilot && e.name == "" }
