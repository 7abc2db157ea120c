package agent_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/agent/openai"
	"github.com/miniclaw/miniclaw/internal/modeltest"
)

func sse(events ...string) []byte { return []byte("data: " + strings.Join(events, "\n\ndata: ")) }

func TestChatCallFragments(t *testing.T) {
	for name, test := range map[string]struct{ want, fragments string }{
		"no index": {"f{} g{}", `"id":"a","function":{"name":"f","arguments":"{"}
			"function":{"arguments":"}"}
			"id":"b","function":{"name":"g","arguments":"{}"}`},
		"always index 0": {"f{} g{}", `"index":0,"id":"a","function":{"name":"f","arguments":"{}"}
			"index":0,"id":"b","function":{"name":"g","arguments":"{"}
			"index":0,"function":{"arguments":"}"}`},
		"interleaved": {`f{"x":1} g{}`, `"index":1,"id":"a","function":{"name":"f"}
			"index":2,"id":"b","function":{"name":"g"}
			"index":1,"function":{"arguments":"{\"x\":1}"}
			"index":2,"function":{"arguments":"{}"}`},
		"empty id later": {"f{}", `"index":0,"id":"a","function":{"name":"f","arguments":"{"}
			"index":0,"id":"","function":{"name":"","arguments":"}"}`},
		"repeated name": {"f{}", `"index":0,"id":"a","function":{"name":"f","arguments":"{"}
			"index":0,"id":"a","function":{"name":"f","arguments":"}"}
			"index":0,"id":"a","function":{"name":"f"}`},
		"one id for two": {"f{} f{}", `"index":0,"id":"a","function":{"name":"f","arguments":"{}"}
			"index":1,"id":"a","function":{"name":"f"}
			"index":1,"id":"a","function":{"arguments":"{}"}`},
		"no id, no index": {"f{} f{}", `"function":{"name":"f","arguments":"{}"}
			"function":{"name":"f","arguments":"{}"}`},
		"two bare names": {"f g", `"function":{"name":"f"}
			"function":{"name":"g"}`},
		"object arguments": {`f{"x":1}`, `"id":"a","function":{"name":"f","arguments":{"x":1}}`},
		"null arguments":   {"f", `"id":"a","function":{"name":"f","arguments":null}`},
	} {
		var events, got []string
		for fragment := range strings.SplitSeq(test.fragments, "\n") {
			events = append(events, `{"choices":[{"delta":{"tool_calls":[{`+fragment+`}]}}]}`)
		}
		r := replay(t, "chat", sse(append(events, "[DONE]")...), 5)
		for _, call := range r.Message.Calls {
			got = append(got, call.Name+call.Args)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q, %v", name, got, r.err)
		}
	}
}

func TestThinkingBlocksKeepTheirOrder(t *testing.T) {
	var events []string
	for i, block := range []string{
		`"redacted_thinking","data":"eHl6"`,
		`"tool_use","id":"a","name":"f","input":{}`,
		`"thinking","signature":"c2ln"`,
		`"tool_use","id":"b","name":"g","input":{}`,
	} {
		const start = `{"type":"content_block_start","index":%d,"content_block":{"type":%s}}`
		events = append(events, fmt.Sprintf(start, i, block))
	}
	r := replay(t, "anthropic", sse(append(events, `{"type":"message_stop"}`)...), 9)

	const want = `[{"type":"redacted_thinking","data":"eHl6"},{"type":"tool_use","id":"a","name":"f","input":{}},` +
		`{"signature":"c2ln","thinking":"","type":"thinking"},{"type":"tool_use","id":"b",`
	checkFollowUp(t, "anthropic", r.Reply, []string{want}, nil)
}

// One model can be reached in several formats, and each refuses the others' parts.
func TestNativePartsStayInTheirFormat(t *testing.T) {
	for writer := range formats {
		history := fullRequest(writer).Messages[1:4]
		plain := slices.Clone(history)
		plain[0].Native.Parts = nil
		for reader := range formats {
			got := replay(t, reader, nil, 1, history...).sent
			if same := got == replay(t, reader, nil, 1, plain...).sent; same == (reader == writer) {
				t.Errorf("after %s, %s sent %s", writer, reader, got)
			}
		}
	}
}

func TestNothingLeaks(t *testing.T) {
	for _, name := range []string{
		"OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN",
	} {
		t.Setenv(name, "leak")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Extra: leak")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Extra: leak")
	for name, open := range formats {
		for key, want := range map[string]string{"": "", "own": "Bearer own"} {
			server := modeltest.New(t, turn{Text: "hi"})
			newScene(t, open(openai.Options{Model: "m", APIKey: key, BaseURL: server.URL})).answers("go", "hi")
			header := server.Last().Header
			if header.Get("Authorization") != want || strings.Contains(fmt.Sprint(header), "leak") {
				t.Errorf("%s sent %v", name, header)
			}
		}
		elsewhere := modeltest.New(t) // any request fails the test
		redirect := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
		s := newScene(t, open(openai.Options{Model: "m", APIKey: "own", BaseURL: redirect.URL}))
		s.fails("go", "redirects are not followed")
		redirect.Close()
		s.Model = open(openai.Options{Model: "m", BaseURL: redirect.URL})
		s.fails("go", "that the server is running")
	}
}
