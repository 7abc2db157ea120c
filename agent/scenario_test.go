package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/anthropic"
	"github.com/miniclaw/miniclaw/agent/openai"
	"github.com/miniclaw/miniclaw/internal/modeltest"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

type turn = modeltest.Turn

var use = modeltest.Use

var formats = map[string]func(openai.Options) agent.Model{
	"chat":      openai.Chat,
	"responses": openai.Responses,
	"anthropic": func(o openai.Options) agent.Model {
		return anthropic.New(anthropic.Options{
			Model: o.Model, APIKey: o.APIKey, BaseURL: o.BaseURL, Patience: o.Patience, Transport: o.Transport,
		})
	},
}

// A scene is an agent with a list to add to and to read.
type scene struct {
	agent.Agent
	t       *testing.T
	server  *modeltest.Server
	history agent.Conversation
	events  []agent.Event

	mu   sync.Mutex
	list []string
}

func newScene(t *testing.T, model agent.Model) *scene {
	s := &scene{t: t}
	type item struct {
		Item string `json:"item" maxLength:"40000"`
	}
	tool := func(name string, effect miniclaw.Effect, do func(context.Context) string) miniclaw.Tool {
		tool := miniclaw.NewTool(name, name, func(ctx context.Context, _ struct{}) (string, error) {
			return do(ctx), nil
		})
		tool.Effect = effect
		return tool
	}
	add := miniclaw.NewTool("add", "Add.", func(_ context.Context, in item) (string, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.list = append(s.list, in.Item)
		return "added " + in.Item, nil
	})
	add.Effect = miniclaw.Write
	hang := tool("hang", miniclaw.Read, func(context.Context) string { <-t.Context().Done(); return "" })
	hang.Timeout = 10 * time.Millisecond
	picture := miniclaw.NewTool("picture", "Draw.", func(context.Context, struct{}) (miniclaw.Result, error) {
		return miniclaw.Result{Text: "a dot", Images: []miniclaw.Image{{MIMEType: "image/png", Data: []byte("dot")}}}, nil
	})
	s.Agent = agent.Agent{Model: model, System: "Be brief.", Registry: miniclawtest.New(t, add, hang, picture,
		tool("list", miniclaw.Read, func(context.Context) string { return s.items() }),
		tool("crash", miniclaw.Read, func(context.Context) string { panic("boom") }),
	).Registry}
	return s
}

func (s *scene) items() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.list, ",")
}

// onEachFormat plays one script against a strict double of each service.
func onEachFormat(t *testing.T, script []turn, test func(*scene)) {
	t.Parallel()
	for name, open := range formats {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := modeltest.New(t, script...)
			s := newScene(t, open(openai.Options{Model: "deepseek-x", BaseURL: server.URL}))
			s.server = server
			test(s)
		})
	}
}

// run passes the history through JSON first, as a host that stores it would.
func (s *scene) run(prompt string) (err error) {
	data, _ := json.Marshal(s.history)
	s.history = agent.Conversation{}
	if err := json.Unmarshal(data, &s.history); err != nil {
		s.t.Fatal(err)
	}
	for event, failure := range s.Run(s.t.Context(), &s.history, prompt) {
		s.events, err = append(s.events, event), failure
	}
	return err
}

func (s *scene) answers(prompt, want string) {
	s.t.Helper()
	if err := s.run(prompt); err != nil || s.history.Answer() != want {
		s.t.Fatalf("got %q, %v; want %q", s.history.Answer(), err, want)
	}
}

func (s *scene) fails(prompt, want string) {
	s.t.Helper()
	err := s.run(prompt)
	if err == nil || !strings.Contains(err.Error(), want) ||
		errors.Is(err, agent.ErrStopped) != strings.HasPrefix(err.Error(), "stopped") {
		s.t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func (s *scene) texts(kind agent.EventKind) (texts []string) {
	for _, event := range s.events {
		if event.Kind == kind {
			texts = append(texts, event.Text)
		}
	}
	return texts
}

// want checks that each of got holds its part.
func (s *scene) want(got []string, parts ...string) {
	s.t.Helper()
	if !slices.EqualFunc(got, parts, strings.Contains) {
		s.t.Errorf("got %q, want %q", got, parts)
	}
}

func (s *scene) holds(want string) {
	s.t.Helper()
	if got := s.items(); got != want {
		s.t.Errorf("the list is %q, want %q", got, want)
	}
}

func thinking(reasoning string, t turn) turn {
	t.Reasoning = reasoning
	return t
}

func TestCallsAndReasoningComeBack(t *testing.T) {
	first := thinking("先想 <一想>",
		use("list", "", "add", `{"item":"茶"}`, "list", "null", "add", `{"item":"b"}`, "list", "{}"))
	first.Text = "Looking."
	onEachFormat(t, []turn{first, {Reasoning: "more", Text: "好了"}, {Text: "again"}}, func(s *scene) {
		s.answers("go", "好了")
		var used agent.Usage
		for _, event := range s.events {
			used = used.Plus(event.Usage)
		}
		if used != (agent.Usage{Input: 200, Cached: 120, Output: 14}) {
			s.t.Errorf("used %+v", used)
		}
		s.want(s.texts(agent.TextEvent), "Look", "ing.", "好", "了")
		s.want(s.texts(agent.ReasoningEvent), "先想", "想>", "mo", "re")
		s.answers("next", "again")
		last := s.server.Last()
		got := fmt.Sprintf("%s %q %q", last.System, last.Results, last.Thought)
		if got != `Be brief. ["" "added 茶" "茶" "added b" "茶,b"] ["先想 <一想>" "more"]` {
			s.t.Error(got)
		}
		for _, setting := range []string{"temperature", "top_p", "tool_choice"} {
			if strings.Contains(last.Body, setting) {
				s.t.Errorf("%s was sent", setting)
			}
		}
		if !strings.Contains(last.Body, `"properties":{"item":{"type":"string"`) ||
			strings.Contains(last.Body, "40000") == (last.Path == "/chat/completions") {
			s.t.Errorf("wrong schema in %s", last.Body)
		}
	})
}

func TestEveryFailureIsAResult(t *testing.T) {
	calls := use("lst", "{}", "add", `{"item":"cut`, "add", `["x"]`, "add", "{}",
		"picture", "{}", "hang", "{}", "crash", "{}", "", "{}")
	onEachFormat(t, []turn{calls, {Text: "sorry"}}, func(s *scene) {
		s.Tools = []string{"add", "list", "hang", "crash"}
		s.answers("go", "sorry")
		s.want(s.server.Last().Results, "unknown tool", "not one whole JSON object", "not one whole JSON object",
			"item", "not among the tools", "timed out", "crashed: boom", "unknown tool")
		s.holds("")
		if strings.Contains(s.server.Requests()[0].Body, "picture") {
			s.t.Error("a tool that is not allowed was offered")
		}
	})
}

func TestCutCallsNeverRun(t *testing.T) {
	cut := use("add", `{"item":"whole"}`, "add", `{"item":"ha`)
	cut.Cut = true
	script := []turn{cut, {Text: "half an ans", Cut: true}, {Reasoning: "only thought", Cut: true}, {}, {Text: "fine"}}
	onEachFormat(t, script, func(s *scene) {
		s.fails("go", "token limit")
		s.want(s.server.Last().Results, "cut off", "cut off")
		s.holds("")
		s.fails("more", "token limit")
		s.answers("well?", "")
		s.want(s.texts(agent.NoticeEvent), "without a word")
		s.answers("hello?", "fine")
	})
}

func TestRecurringIDs(t *testing.T) {
	call := agent.Call{ID: "functions.add:0", Name: "add", Args: `{"item":"a"}`}
	same := turn{Calls: []agent.Call{call, call}}
	onEachFormat(t, []turn{same, same, {Text: "done"}}, func(s *scene) {
		s.answers("go", "done")
		s.holds("a,a,a,a")
	})
}

func TestRetriesRunNothingTwice(t *testing.T) {
	add := use("add", `{"item":"a"}`)
	dropped, failed, stalled := add, add, add
	dropped.Drop, failed.Fail, stalled.Stall = true, true, true
	limited := turn{Status: 429, RetryAfter: "0.001", Text: `{"error":"slow down"}`}
	for cause, broken := range map[string]turn{
		"broke off":                        dropped,
		"Overloaded":                       failed,
		"nothing came for":                 stalled,
		"429 Too Many Requests: slow down": limited,
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			var all sync.WaitGroup // the waits overlap, however few tests may run at once
			for _, open := range formats {
				server := modeltest.New(t, broken, add, turn{Text: "done"})
				s := newScene(t, open(openai.Options{Model: "m", BaseURL: server.URL, Patience: 500 * time.Millisecond}))
				all.Go(func() {
					if err := s.run("go"); err != nil {
						t.Error(err)
					}
					s.want(s.texts(agent.RetryEvent), cause)
					s.holds("a")
				})
			}
			all.Wait()
		})
	}
}

func TestWhatIsNotRetried(t *testing.T) {
	busy := turn{Status: 529, RetryAfter: "0.001", Text: "<html>busy</html>"}
	onEachFormat(t, []turn{
		{Status: 429, RetryAfter: "172800", Text: `{"error":{"message":"limit"}}`},
		{Status: 429, Text: `{"error":{"message":"pay up","code":"insufficient_quota"}}`},
		{Status: 401, Text: `[{"error":{"message":"bad key"}}]`},
		{Status: 200, Text: "<html>Welcome</html>"},
		busy, busy, busy, busy, busy,
		{Text: "back"},
	}, func(s *scene) {
		s.fails("1", "a wait of 48h")
		s.fails("2", "pay up")
		s.fails("3", "401 Unauthorized: bad key; check the API key")
		s.fails("4", "not an event stream")
		s.want(s.texts(agent.RetryEvent))
		s.fails("5", "gave up after 4 retries")
		s.answers("6", "back")
	})
}

func TestLimitsKeepTheHistory(t *testing.T) {
	list, bad := use("list", "{}"), use("add", "{}")
	script := slices.Concat(slices.Repeat([]turn{list}, 10), []turn{bad, bad, use("add", "{ }"), {Text: "ok"}})
	onEachFormat(t, script, func(s *scene) {
		s.fails("go", "stopped: the model has had 10 turns")
		s.fails("again", "the same call of add failed 3 times")
		s.answers("and?", "ok")
		if got := len(s.server.Last().Results); got != 13 {
			s.t.Errorf("%d results are left", got)
		}
	})
}

func TestInterruptionLeavesAValidHistory(t *testing.T) {
	adds := thinking("hm", use("add", `{"item":"a"}`, "add", `{"item":"b"}`, "add", `{"item":"c"}`))
	onEachFormat(t, []turn{adds, {Text: "half", Stall: true}, adds, {Text: "ok"}}, func(s *scene) {
		for _, stopAt := range []agent.EventKind{agent.ResultEvent, agent.TextEvent} {
			ctx, cancel := context.WithCancel(s.t.Context())
			var last error
			for event, err := range s.Run(ctx, &s.history, "go") {
				last = err
				if event.Kind == stopAt {
					cancel()
				}
			}
			cancel()
			if !errors.Is(last, context.Canceled) {
				s.t.Errorf("got %v", last)
			}
		}
		// A crash: what was saved ends after one result of three.
		var saved []agent.Message
		for event := range s.Run(s.t.Context(), &s.history, "again") {
			if event.Kind == agent.ResultEvent {
				saved = slices.Clone(s.history.Messages)
				break
			}
		}
		s.history.Messages = saved
		s.answers("and?", "ok")
		s.want(s.server.Last().Results, "added a", "not run", "not run", "added a", "may have run", "not run")
		s.holds("a,a")
	})
}

func TestTrimming(t *testing.T) {
	list := thinking("hm", use("list", "{}"))
	long := turn{Status: 400, Text: `{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}`}
	onEachFormat(t, []turn{list, {Text: "1"}, list, long, list, list, long, {Text: "2"}, long, long}, func(s *scene) {
		s.answers("first", "1")
		s.answers("second", "2")
		s.want(s.texts(agent.NoticeEvent), "4 earlier messages were dropped", "2 earlier messages were dropped")
		s.want(s.server.Last().Prompts, "second")
		s.want(s.server.Last().Results, "", "")
		if turn := s.history.Messages[len(s.history.Messages)-1].Turn; turn != 4 {
			s.t.Errorf("the last turn is %d", turn)
		}
		s.fails("third", "nothing older is left")
	})
}

func TestStaleReasoningIsDropped(t *testing.T) {
	stale := turn{Status: 400, Text: `{"error":{"message":"Invalid signature in thinking block"}}`}
	onEachFormat(t, []turn{{Reasoning: "hm", Text: "1"}, stale, {Text: "2"}}, func(s *scene) {
		s.answers("first", "1")
		s.answers("second", "2")
		s.want(s.texts(agent.NoticeEvent), "earlier reasoning")
		if last := s.server.Last(); last.Path != "/chat/completions" && last.Thought != nil {
			s.t.Errorf("%q came back", last.Thought)
		}
	})
}

func TestSwitchingModels(t *testing.T) {
	const signature = `{"google":{"thought_signature":"c2ln"}}`
	signed := agent.Call{ID: "f.list:0", Name: "list", Extra: json.RawMessage(signature)}
	call := thinking("hm", turn{Text: "so", Calls: []agent.Call{signed}})
	onEachFormat(t, slices.Repeat([]turn{call, {Text: "done"}}, 4), func(s *scene) {
		s.answers("first", "done")
		last := s.server.Last()
		if last.Path == "/chat/completions" && !strings.Contains(last.Body, `"extra_content":`+signature) {
			s.t.Errorf("the signature is not in %s", last.Body)
		}
		for name, open := range formats {
			s.Model = open(openai.Options{Model: name, BaseURL: s.server.URL})
			s.answers("next", "done")
			first := s.server.Requests()[len(s.server.Requests())-2]
			if first.Thought != nil || strings.Contains(first.Body, "c2ln") {
				s.t.Errorf("%s was sent another model's reasoning: %s", name, first.Body)
			}
		}
	})
}

func TestImagesAndCaching(t *testing.T) {
	onEachFormat(t, []turn{use("picture", "{}"), {Text: "nice"}}, func(s *scene) {
		s.answers("draw", "nice")
		last := s.server.Last()
		if !slices.Equal(last.Images, []string{"data:image/png;base64,ZG90"}) ||
			last.Path == "/v1/messages" && strings.Count(last.Body, `"cache_control":{"type":"ephemeral"}`) != 2 {
			s.t.Error(last.Body)
		}
	})
}
