package openai

import (
	"encoding/json"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
)

// results yields the index of each result in history, with the call that it answers.
func results(history []agent.Message) iter.Seq2[int, agent.Call] {
	return func(yield func(int, agent.Call) bool) {
		var unanswered []agent.Call
		for i, message := range history {
			if message.Role != agent.Tool {
				unanswered = message.Calls
				continue
			}
			if len(unanswered) == 0 {
				continue
			}
			if !yield(i, unanswered[0]) {
				return
			}
			unanswered = unanswered[1:]
		}
	}
}

// lastResults returns the results with which history ends.
func lastResults(history []agent.Message) []agent.Message {
	first := len(history)
	for first > 0 && history[first-1].Role == agent.Tool {
		first--
	}
	return history[first:]
}

// withoutRepeats returns each call once, and none that was made since the user last spoke.
func withoutRepeats(calls []agent.Call, history []agent.Message) []agent.Call {
	var made []agent.Call
	for _, message := range history {
		if message.Role == agent.User {
			made = nil
		}
		made = append(made, message.Calls...)
	}

	var fresh []agent.Call
	for _, call := range calls {
		isSame := func(other agent.Call) bool { return other.Name == call.Name && isSameJSON(other.Args, call.Args) }
		if !slices.ContainsFunc(made, isSame) && !slices.ContainsFunc(fresh, isSame) {
			fresh = append(fresh, call)
		}
	}
	return fresh
}

// isSameJSON reports whether a and b differ at most in spacing and the order of keys.
func isSameJSON(a, b string) bool {
	parse := func(text string) (value any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber() // long ids differ in digits that a float drops
		if err := decoder.Decode(&value); err != nil {
			return text
		}
		return value
	}
	return reflect.DeepEqual(parse(a), parse(b))
}

// withNamedParameters lists all the parameters of each tool whose results have named an unlisted one.
// A local server's grammar lets a model write no parameter that is not listed.
func withNamedParameters(tools []miniclaw.Tool, history []agent.Message) []miniclaw.Tool {
	texts := map[string][]string{} // of the results, by tool
	for i, call := range results(history) {
		texts[call.Name] = append(texts[call.Name], history[i].Text)
	}

	tools = slices.Clone(tools)
	for i, tool := range tools {
		if namesUnlisted(texts[tool.Name], tool) {
			tools[i] = miniclaw.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema}
		}
	}
	return tools
}

func namesUnlisted(texts []string, tool miniclaw.Tool) bool {
	listed := tool.ListedSchema().Properties
	for name := range tool.InputSchema.Properties {
		isNamed := func(text string) bool { return strings.Contains(text, name) }
		if listed[name] == nil && slices.ContainsFunc(texts, isNamed) {
			return true
		}
	}
	return false
}
