package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
)

// normalized returns a reply's message as every provider will take it back: each
// call has a name, an id of its own and an object for arguments.
func normalized(reply Reply, turn int) Message {
	message := reply.Message
	message.Role = Assistant
	message.Turn = turn
	message.Calls = slices.Clone(message.Calls)

	taken := map[string]bool{"": true}
	for i := range message.Calls {
		call := &message.Calls[i]
		for n := i; taken[call.ID]; n++ {
			call.ID = fmt.Sprintf("call%02d%03d", turn%100, n) // Mistral takes only nine letters and digits
		}
		taken[call.ID] = true
		call.Name = cmp.Or(call.Name, "unnamed")

		call.Args = strings.TrimSpace(call.Args)
		if call.Args == "" || call.Args == "null" {
			call.Args = "{}"
		}
		if call.Args[0] != '{' || !json.Valid([]byte(call.Args)) {
			call.Fault = fmt.Sprintf("its arguments are not one whole JSON object: %.200s", call.Args)
			call.Args = "{}"
		}
		if reply.Cut {
			call.Fault = "the reply was cut off by the token limit; make fewer or smaller calls"
		}
	}
	return message
}

var errCallAsText = fmt.Errorf("%w: the model wrote a tool call as plain text, which is never run. "+
	"Use a model that is trained to call tools; start vLLM with --enable-auto-tool-choice and the model's "+
	"--tool-call-parser, and llama.cpp with --jinja", ErrStopped)

// callMarkers are what chat templates begin a call with.
var callMarkers = []string{"<tool_call>", "<function=", "[TOOL_CALLS]", "<|tool_call", "<｜tool▁call", "<|python_tag|>"}

// isCallAsText reports whether text is a tool call that the server failed to
// parse, and not an answer that speaks of one.
func isCallAsText(text string, tools []miniclaw.Tool) bool {
	for _, marker := range callMarkers {
		before, after, found := strings.Cut(text, marker)
		inCode := strings.Count(before, "`")%2 == 1
		if found && !inCode {
			return slices.ContainsFunc(tools, func(t miniclaw.Tool) bool { return strings.Contains(after, t.Name) })
		}
	}

	// A code block after some words is an example; one that comes first is not.
	text = strings.TrimPrefix(strings.TrimSpace(text), "```json")
	text = strings.TrimLeft(text, "`")
	rest := text
	fenced := false
	for line := range strings.Lines(text) {
		if !fenced && beginsWithCall(rest, tools) {
			return true
		}
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
		}
		rest = rest[len(line):]
	}
	return false
}

// beginsWithCall reports whether text begins with a JSON object that names one of tools and gives it arguments.
func beginsWithCall(text string, tools []miniclaw.Tool) bool {
	text = strings.TrimLeft(text, "[ ")
	if !strings.HasPrefix(text, "{") {
		return false
	}
	var call struct {
		Name                  string
		Arguments, Parameters json.RawMessage
	}
	if err := json.NewDecoder(strings.NewReader(text)).Decode(&call); err != nil {
		return false
	}
	hasArguments := call.Arguments != nil || call.Parameters != nil
	return hasArguments && slices.ContainsFunc(tools, func(t miniclaw.Tool) bool { return t.Name == call.Name })
}
