package agent_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/openai"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

var update = flag.Bool("update", false, "rewrite the files in testdata/requests")

// nativeParts holds, for each format, a turn's parts as a conversation stores them.
var nativeParts = map[string][]string{
	"chat": {`"reasoning_content"`},
	"responses": {
		`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"c2VhbGVk"}`,
		`{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":"Looking."}]}`,
		`{"type":"function_call","id":"fc_1","call_id":"a","name":"find","arguments":"{}"}`,
	},
	"anthropic": {
		`{"signature":"c2ln","thinking":"Which <shop>?","type":"thinking"}`,
		`{"text":"Looking.","type":"text"}`,
		`{"type":"tool_use"}`,
		`{"type":"redacted_thinking","data":"eHl6"}`,
	},
}

// fullRequest has one of everything that a request can hold.
func fullRequest(format string) agent.Request {
	type query struct {
		Words string   `json:"words" maxLength:"40000"`
		Also  []string `json:"also,omitempty" maxItems:"5"`
	}
	find := miniclaw.NewTool("find", "Find <things> & more.", func(context.Context, query) (string, error) {
		return "", nil
	})
	draw := miniclaw.NewTool("draw", "", func(context.Context, struct{}) (string, error) { return "", nil })

	own := agent.Native{Model: "m"}
	for _, part := range nativeParts[format] {
		own.Parts = append(own.Parts, json.RawMessage(part))
	}
	foreign := agent.Native{Model: "another", Parts: own.Parts}
	signature := json.RawMessage(`{"google":{"thought_signature":"c2ln"}}`)
	dot := []miniclaw.Image{{MIMEType: "image/png", Data: []byte("dot")}}

	return agent.Request{System: "Be brief.", Tools: []miniclaw.Tool{find, draw}, Messages: []agent.Message{
		{Role: agent.User, Text: "找 <tea> & draw it"},
		{Role: agent.Assistant, Text: "Looking.", Reasoning: "Which <shop>?", Native: own, Calls: []agent.Call{
			{ID: "a", Name: "find", Args: `{"words": "茶", "n": 9007199254740993}`, Extra: signature},
			{ID: "functions.draw:1", Name: "draw", Args: "{}"},
		}},
		{Role: agent.Tool, CallID: "a", Outcome: miniclaw.OK},
		{Role: agent.Tool, CallID: "functions.draw:1", Outcome: miniclaw.OK, Text: "a dot", Images: dot},
		{Role: agent.Assistant, Native: foreign, Calls: []agent.Call{
			{ID: "a", Name: "find", Args: "{}", Extra: signature},
		}},
		{Role: agent.Tool, CallID: "a", Outcome: miniclaw.Invalid, Text: "words is required"},
		{Role: agent.User, Text: "Well?"},
		{Role: agent.Assistant, Text: " "},
		{Role: agent.User, Text: "Hello?"},
		{Role: agent.Assistant, Text: "None found.", Native: foreign},
		{Role: agent.User, Text: "Thanks."},
	}}
}

// TestRequests holds each format's address, headers and body to the files in testdata/requests.
func TestRequests(t *testing.T) {
	bare := agent.Request{Messages: []agent.Message{{Role: agent.User, Text: "hi"}}}
	for format := range formats {
		afterResult := fullRequest(format)
		afterResult.System = ""
		afterResult.Tools = nil
		afterResult.Messages = afterResult.Messages[:4]

		got := strings.Join([]string{
			describeRequest(t, format, openai.Options{Model: "m", APIKey: "key"}, bare),
			describeRequest(t, format, openai.Options{Model: "kimi", BaseURL: "http://relay.test/a/"}, afterResult),
			describeRequest(t, format, openai.Options{Model: "m", APIKey: "key", BaseURL: "http://relay.test/a"},
				fullRequest(format)),
		}, "\n")

		file := filepath.Join("testdata", "requests", format+".txt")
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if got != string(want) {
			t.Errorf("the requests differ from %s; to see how, run with -update and then git diff", file)
		}
	}
}

// describeRequest returns what a model sends, with the body's keys sorted. Nothing reaches the network.
func describeRequest(t *testing.T, format string, options openai.Options, req agent.Request) string {
	transport := newRecording(nil, 1)
	options.Transport = transport
	if _, err := formats[format](options).Reply(t.Context(), req, func(agent.Event) {}); transport.request == nil {
		t.Fatal(err)
	}
	if body := string(transport.body); strings.Index(body, `"also"`) < strings.Index(body, `"words":{`) {
		t.Errorf("the parameters lost their order in %s", body)
	}

	var text bytes.Buffer
	fmt.Fprintln(&text, transport.request.Method, transport.request.URL)
	for _, name := range slices.Sorted(maps.Keys(transport.request.Header)) {
		fmt.Fprintf(&text, "%s: %s\n", name, transport.request.Header.Get(name))
	}
	sorted, err := exactjson.Rewrite(transport.body, func(body any) any { return body })
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Indent(&text, sorted, "", "  "); err != nil {
		t.Fatal(err)
	}
	return text.String() + "\n"
}
