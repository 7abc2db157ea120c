package agent_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/openai"
	"github.com/miniclaw/miniclaw/internal/modeltest"
)

func sse(events ...string) []byte { return []byte("data: " + strings.Join(events, "\n\ndata: ")) }

func TestChatCallFragments(t *testing.T) {
	for name, test := range map[string]struct{ fragments, want string }{
		"no index":         {`"id":"a","function":{"name":"f","arguments":"{"} | "function":{"arguments":"}"} | "id":"b","function":{"name":"g","arguments":"{}"}`, "f{} g{}"},
		"always index 0":   {`"index":0,"id":"a","function":{"name":"f","arguments":"{}"} | "index":0,"id":"b","function":{"name":"g","arguments":"{"} | "index":0,"function":{"arguments":"}"}`, "f{} g{}"},
		"interleaved":      {`"index":1,"id":"a","function":{"name":"f"} | "index":2,"id":"b","function":{"name":"g"} | "index":1,"function":{"arguments":"{\"x\":1}"} | "index":2,"function":{"arguments":"{}"}`, `f{"x":1} g{}`},
		"empty id later":   {`"index":0,"id":"a","function":{"name":"f","arguments":"{"} | "index":0,"id":"","function":{"name":"","arguments":"}"}`, "f{}"},
		"repeated name":    {`"index":0,"id":"a","function":{"name":"f","arguments":"{"} | "index":0,"id":"a","function":{"name":"f","arguments":"}"} | "index":0,"id":"a","function":{"name":"f"}`, "f{}"},
		"one id for two":   {`"index":0,"id":"a","function":{"name":"f","arguments":"{}"} | "index":1,"id":"a","function":{"name":"f"} | "index":1,"id":"a","function":{"arguments":"{}"}`, "f{} f{}"},
		"no id, no index":  {`"function":{"name":"f","arguments":"{}"} | "function":{"name":"f","arguments":"{}"}`, "f{} f{}"},
		"two bare names":   {`"function":{"name":"f"} | "function":{"name":"g"}`, "f g"},
		"object arguments": {`"id":"a","function":{"name":"f","arguments":{"x":1}}`, `f{"x":1}`},
		"null arguments":   {`"id":"a","function":{"name":"f","arguments":null}`, "f"},
	} {
		var events, got []string
		for fragment := range strings.SplitSeq(test.fragments, "|") {
			events = append(events, `{"choices":[{"delta":{"tool_calls":[{`+fragment+`}]}}]}`)
		}
		reply, _, err := replay(t, "chat", sse(append(events, "[DONE]")...), 5)
		for _, call := range reply.Message.Calls {
			got = append(got, call.Name+call.Args)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestHowStreamsEnd(t *testing.T) {
	const text = `{"choices":[{"delta":{"content":[{"type":"thinking","thinking":[{"text":"hm"}]},{"type":"text","text":"hi"}]}}]}`
	for _, test := range []struct {
		format string
		stream []byte
		want   string
		remedy agent.Remedy
	}{
		{"chat", sse(text, `{"choices":[{"finish_reason":"tool_calls"}]}`), "hi", 0},
		{"chat", sse(text), "broke off", agent.Retry},
		{"chat", sse(text, `{"choi`), "broke off", agent.Retry},
		{"chat", nil, "broke off", agent.Retry},
		{"chat", sse(text, `{"error":{"code":502,"message":"upstream"}}`), "upstream", agent.Retry},
		{"chat", sse(`{"error":{"code":400,"message":"exceeds the available context size"}}`), "context size", agent.Shorten},
		{"chat", sse(text, `{"choices":[{"finish_reason":"content_filter"}]}`), "content filter", agent.GiveUp},
		{"chat", []byte(`{"error":"no such model"}`), "no such model", agent.GiveUp},
		{"responses", sse(`{"type":"error","code":"server_error","message":"oops"}`), "oops", agent.Retry},
		{"responses", sse(`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"long"}}}`), "long", agent.Shorten},
		{"anthropic", sse(`{"type":"message_delta","delta":{"stop_reason":"refusal"}}`, `{"type":"message_stop"}`), "content filter", agent.GiveUp},
	} {
		reply, _, err := replay(t, test.format, test.stream, 9)
		got, remedy := reply.Message.Text, agent.GiveUp
		if failure, ok := errors.AsType[*agent.ModelError](err); ok {
			got, remedy = failure.Message, failure.Remedy
		}
		if !strings.Contains(got, test.want) || remedy != test.remedy {
			t.Errorf("%s: got %q with remedy %d", test.stream, got, remedy)
		}
	}
}

func TestThinkingBlocksKeepTheirOrder(t *testing.T) {
	var events []string
	for i, block := range []string{`"redacted_thinking","data":"eHl6"`, `"tool_use","id":"a","name":"f","input":{}`, `"thinking","signature":"c2ln"`, `"tool_use","id":"b","name":"g","input":{}`} {
		events = append(events, fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":{"type":%s}}`, i, block))
	}
	stream := sse(append(events, `{"type":"message_stop"}`)...)
	reply, _, _ := replay(t, "anthropic", stream, 9)
	_, sent, err := replay(t, "anthropic", stream, 9, reply.Message)
	const want = `[{"type":"redacted_thinking","data":"eHl6"},{"id":"a","input":{},"name":"f","type":"tool_use"},{"signature":"c2ln","thinking":"","type":"thinking"},{"id":"b",`
	if !strings.Contains(sent, want) {
		t.Errorf("%v: %s", err, sent)
	}
}

func TestNothingLeaks(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(name, "leak")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Extra: leak")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Extra: leak")
	for name, open := range formats {
		for key, want := range map[string]string{"": "", "own": "Bearer own"} {
			server := modeltest.New(t, turn{Text: "hi"})
			newScene(t, open(openai.Options{Model: "m", APIKey: key, BaseURL: server.URL})).answers("go", "hi")
			if header := server.Last().Header; header.Get("Authorization") != want || strings.Contains(fmt.Sprint(header), "leak") {
				t.Errorf("%s sent %v", name, header)
			}
		}
		elsewhere := modeltest.New(t) // any request fails the test
		redirect := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
		s := newScene(t, open(openai.Options{Model: "m", APIKey: "own", BaseURL: redirect.URL, Patience: time.Minute}))
		s.fails("go", "redirects are not followed")
		redirect.Close()
		s.Model = open(openai.Options{Model: "m", BaseURL: redirect.URL})
		s.fails("go", "that the server is running")
	}
}
