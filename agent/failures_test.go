package agent_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/openai"
	"github.com/miniclaw/miniclaw/internal/modeltest"
)

func checkFailure(t *testing.T, input string, err error, message string, remedy agent.Remedy) {
	t.Helper()
	failure, ok := errors.AsType[*agent.ModelError](err)
	if !ok || !strings.Contains(failure.Message, message) || failure.Remedy != remedy {
		t.Errorf("%s: got %#v; want %q with remedy %d", input, err, message, remedy)
	}
}

const halfInChat = `{"choices":[{"delta":{"content":"half"}}]}`

// endings returns, for each format, a stream that says "half" and then ends for a reason.
func endings(reason string) map[string][]byte {
	return map[string][]byte{
		"chat": sse(halfInChat, fmt.Sprintf(`{"choices":[{"finish_reason":%q}]}`, reason),
			`{"choices":[{"finish_reason":"stop"}]}`, "[DONE]"),
		"responses": sse(`{"type":"response.output_text.delta","delta":"half"}`,
			fmt.Sprintf(`{"type":"response.completed","response":{"incomplete_details":{"reason":%q}}}`, reason)),
		"anthropic": sse(`{"type":"content_block_delta","delta":{"text":"half"}}`,
			fmt.Sprintf(`{"type":"message_delta","delta":{"stop_reason":%q}}`, reason), `{"type":"message_stop"}`),
	}
}

func TestBadFinishReasonsAreErrors(t *testing.T) {
	for reason, remedy := range map[string]agent.Remedy{
		"content_filter: RECITATION": agent.GiveUp,
		"content_filter":             agent.GiveUp,
		"refusal":                    agent.GiveUp,
		"SAFETY":                     agent.GiveUp,
		"guardrail_intervened":       agent.GiveUp,
		"pause_turn":                 agent.GiveUp,
		"never heard of":             agent.GiveUp,
		"abort":                      agent.Retry,
		"network_error":              agent.Retry,

		"function_call_filter: MALFORMED_FUNCTION_CALL": agent.Retry,
	} {
		for format, stream := range endings(reason) {
			checkFailure(t, format, replay(t, format, stream, 9).err, reason, remedy)
		}
	}
}

func TestHarmlessFinishReasons(t *testing.T) {
	for reason, cut := range map[string]bool{
		"stop": false, "STOP": false, "end": false, "eos": false, "eos_token": false, "end_turn": false,
		"stop_sequence": false, "tool_calls": false, "function_call": false, "tool_use": false,
		"length": true, "MAX_TOKENS": true, "max_output_tokens": true, "model_context_window_exceeded": true,
	} {
		for format, stream := range endings(reason) {
			if r := replay(t, format, stream, 9); r.err != nil || r.Message.Text != "half" || r.Cut != cut {
				t.Errorf("%s in %s: got %+v", reason, format, r)
			}
		}
	}
}

func TestBrokenStreams(t *testing.T) {
	const (
		full     = `{"choices":[{"finish_reason":"model_context_window_exceeded"}]}`
		filtered = `{"choices":[{"finish_reason":"content_filter","native_finish_reason":"RECITATION"}]}`
		failed   = `{"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"long"}}}`
	)
	for _, test := range []struct {
		format  string
		stream  []byte
		message string
		remedy  agent.Remedy
	}{
		{"chat", nil, "broke off", agent.Retry},
		{"chat", sse(halfInChat), "broke off", agent.Retry},
		{"chat", sse(halfInChat, `{"choi`), "broke off", agent.Retry},
		{"chat", sse(halfInChat, `{"choices":[{"finish_reason":"null"}]}`), "broke off", agent.Retry},
		{"chat", sse(halfInChat, filtered), "RECITATION", agent.GiveUp},
		{"chat", sse(halfInChat, `{"error":{"code":502,"message":"upstream"}}`), "upstream", agent.Retry},
		{"chat", sse(halfInChat, `{"error":{"code":"tool_use_failed","message":"bad call"}}`), "bad call", agent.Retry},
		{"chat", sse(`{"error":{"code":400,"message":"exceeds the context size"}}`), "context size", agent.Shorten},
		{"chat", sse(full), "context is full", agent.Shorten},
		{"chat", []byte(`{"error":"no such model"}`), "no such model", agent.GiveUp},
		{"chat", sse(strings.Repeat("x", 33<<20)), "over 32 MiB", agent.GiveUp},
		{"responses", sse(`{"type":"error","code":"server_error","message":"oops"}`), "oops", agent.Retry},
		{"responses", sse(failed), "long", agent.Shorten},
		{"responses", sse(`{"type":"response.failed","response":{}}`), "failed", agent.GiveUp},
		{"responses", sse(`{"type":"response.incomplete","response":{}}`), "incomplete", agent.GiveUp},
		{"responses", sse(`{"type":"response.completed","response":{"status":"cancelled"}}`), "cancelled", agent.GiveUp},
	} {
		err := replay(t, test.format, test.stream, 1<<20).err
		checkFailure(t, fmt.Sprintf("%.200s", test.stream), err, test.message, test.remedy)
	}
}

func TestRefusals(t *testing.T) {
	gateway := func(raw string) string {
		return `{"error":{"message":"Provider returned error","code":400,"metadata":{"raw":` + raw + `}}}`
	}
	for _, test := range []struct {
		body, message string
		remedy        agent.Remedy
	}{
		{gateway(`"the key is blocked"`), "Provider returned error: the key is blocked", agent.GiveUp},
		{gateway(`"{\"error\":{\"message\":\"no signature\"}}"`), "Provider returned error: no signature", agent.GiveUp},
		{gateway(`{"detail":"no GPU"}`), `Provider returned error: {"detail":"no GPU"}`, agent.GiveUp},
		{gateway(`"prompt is too long"`), "too long", agent.Shorten},
		{`{"error":{"code":"tool_use_failed","message":"bad","failed_generation":"context size"}}`, "bad", agent.Retry},
		{`{"code":"1261","message":"Prompt too long"}`, "Prompt too long", agent.Shorten},
		{`{"error":{"code":"1261","message":"Prompt \u8d85\u957f"}}`, "超长", agent.Shorten},
		{`{"error":{"code":"1210","message":"tokens in request more than max tokens allowed"}}`, "max", agent.Shorten},
		{`{"code":"invalid argument","error":"This model's maximum prompt length is 131072"}`, "131072", agent.Shorten},
		{`{"message":"Input is too long for requested model."}`, "too long", agent.Shorten},
		{`{"message":"Too many input tokens. Max input tokens: 8192"}`, "8192", agent.Shorten},
		{`{"error":{"message":"Please reduce the length of the messages or completion."}}`, "reduce", agent.Shorten},
		{`{"error":{"message":"the tool's name is too long"}}`, "too long", agent.GiveUp},
	} {
		for format, open := range formats {
			server := modeltest.New(t, turn{Status: 400, Text: test.body})
			req := agent.Request{Messages: []agent.Message{{Role: agent.User, Text: "hi"}}}
			_, err := open(openai.Options{Model: "m", BaseURL: server.URL}).Reply(t.Context(), req, func(agent.Event) {})
			checkFailure(t, format+" "+test.body, err, test.message, test.remedy)
		}
	}
}

func TestToolsThatNeedReasoningOff(t *testing.T) {
	refusal := turn{Status: 400, Text: `{"error":{"param":"reasoning_effort",
		"message":"Function tools with reasoning_effort are not supported for m in /v1/chat/completions."}}`}
	noNone := turn{Status: 400, Text: `{"error":{"message":"'reasoning_effort' does not support 'none'."}}`}
	server := modeltest.New(t, refusal, noNone, refusal, use("add", `{"item":"a"}`), turn{Text: "done"})
	s := newScene(t, openai.Chat(openai.Options{Model: "m", BaseURL: server.URL}))

	s.fails("go", "openai-responses")
	s.answers("again", "done")
	s.holds("a")
	s.want(s.texts(agent.NoticeEvent), "openai-responses")
	for i, want := range []bool{false, true, false, true, true} {
		if body := server.Requests()[i].Body; strings.Contains(body, `"reasoning_effort":"none"`) != want {
			t.Errorf("request %d is %s", i+1, body)
		}
	}
}

func TestReasoningDetailsOutlastTrimming(t *testing.T) {
	tooLong := turn{Status: 400, Text: `{"error":{"message":"prompt is too long"}}`}
	stale := turn{Status: 400, Text: `{"error":{"message":"Invalid signature in thinking block"}}`}
	server := modeltest.New(t, turn{Text: "0"}, tooLong, stale, turn{Text: "done"})
	signed := agent.Native{Model: "m", Details: json.RawMessage(`[{"data":"c2ln"}]`)}
	history := []agent.Message{
		{Role: agent.User, Text: "first"},
		{Role: agent.Assistant, Text: "1"},
		{Role: agent.User, Text: "second"},
		{Role: agent.Assistant, Native: signed, Calls: []agent.Call{{ID: "a", Name: "list", Args: "{}"}}},
	}
	for _, model := range []string{"another", "m"} {
		s := newScene(t, openai.Chat(openai.Options{Model: model, BaseURL: server.URL}))
		s.history.Messages = history
		if err := s.run(""); err != nil {
			t.Fatal(err)
		}
	}

	for i, want := range []bool{false, true, true, false} {
		if body := server.Requests()[i].Body; strings.Contains(body, "c2ln") != want {
			t.Errorf("request %d is %s", i+1, body)
		}
	}
}
