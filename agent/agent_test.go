package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

// The clock here is synctest's, so the times are exact and nothing waits.
func TestOnlyNeighbouringReadsOverlap(t *testing.T) {
	for _, test := range []struct {
		calls   string
		serial  bool
		seconds time.Duration
	}{
		{"read read read", false, 1},
		{"read read read", true, 3},
		{"write write", false, 2},
		{"read read write read read", false, 3},
		{strings.Repeat("read ", 17), false, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			var tools []miniclaw.Tool
			for _, effect := range []miniclaw.Effect{miniclaw.Read, miniclaw.Write} {
				tool := miniclaw.NewTool(string(effect), "Wait.", func(context.Context, struct{}) (string, error) {
					time.Sleep(time.Second)
					return "", nil
				})
				tool.Effect = effect
				tools = append(tools, tool)
			}
			calls := strings.Fields(strings.ReplaceAll(strings.TrimSpace(test.calls)+" ", " ", " {} "))
			model := miniclawtest.NewModel(miniclawtest.Use(calls...), miniclawtest.Say("done"))
			start := time.Now()
			loop := agent.Agent{Model: model, Registry: miniclawtest.New(t, tools...).Registry, Serial: test.serial}
			answer, err := loop.Answer(t.Context(), "go")
			if took := time.Since(start); answer != "done" || took != test.seconds*time.Second {
				t.Errorf("%+v: %q, %v after %s", test, answer, err, took)
			}
		})
	}
}

func TestAWrapperEndsTheRunAndAnotherResumesIt(t *testing.T) {
	s := newScene(t, miniclawtest.NewModel(
		miniclawtest.Use("list", "{}"),
		miniclawtest.Use("add", `{"item":"a"}`, "add", `{"item":"b"}`, "add", `{"item":"c"}`),
		miniclawtest.Say("done")))
	var places []string
	pause := errors.New("pause")
	s.WrapCall = func(ctx context.Context, at agent.Place, req miniclaw.Request) (miniclaw.Result, error) {
		places = append(places, fmt.Sprint(at))
		if len(places) == 3 {
			return miniclaw.Result{}, pause
		}
		return s.Registry.Call(ctx, req), nil
	}
	if err := s.run("go"); !errors.Is(err, pause) {
		t.Fatal(err)
	}
	s.answers("", "done")
	s.answers("", "done") // nothing is left to do
	s.want(places, "{1 0}", "{2 0}", "{2 1}", "{2 1}", "{2 2}")
	s.holds("a,b,c")
}

func TestKeptRepliesReplayARun(t *testing.T) {
	list := miniclawtest.Use("list", "{broken")
	tooLong := miniclawtest.Fail(&agent.ModelError{Message: "too long", Remedy: agent.Shorten})
	kept := map[int][]byte{}
	var histories []agent.Conversation
	scripted := miniclawtest.NewModel(list, list, tooLong, miniclawtest.Say("done"))
	for _, model := range []agent.Model{scripted, miniclawtest.NewModel()} {
		s := newScene(t, model)
		s.WrapTurn = func(
			ctx context.Context, turn int, next func(context.Context) (agent.Reply, error),
		) (reply agent.Reply, err error) {
			if kept[turn] != nil {
				err = json.Unmarshal(kept[turn], &reply)
			} else if reply, err = next(ctx); err == nil {
				kept[turn], err = json.Marshal(reply)
			}
			return reply, err
		}
		s.answers("go", "done")
		histories = append(histories, s.history)
	}
	if len(histories[0].Messages) != 4 || !reflect.DeepEqual(histories[0], histories[1]) {
		t.Errorf("%+v", histories)
	}
}

func TestCallsWrittenAsText(t *testing.T) {
	for text, isCall := range map[string]bool{
		`Sure. <tool_call>{"name":"add","arguments":{"item":"a"}}</tool_call>`: true,
		`<function=add><parameter=item>a</parameter></function>`:               true,
		`{"name":"add","parameters":{"item":"a"}}`:                             true,
		"```json\n[{\"name\":\"add\",\"arguments\":{}}]\n```":                  true,
		"A model writes `<tool_call>` to call add.":                            false,
		"Sure:\n\n{\n \"name\": \"add\",\n \"arguments\": {}\n}\nAdded.":       true,
		"Send:\n```json\n{\"name\":\"add\",\"arguments\":{}}\n```":             false,
		`{"name":"add"}`:                       false,
		`{"name":"Alice","arguments":["yes"]}`: false,
	} {
		s := newScene(t, miniclawtest.NewModel(miniclawtest.Say(text)))
		if err := s.run("go"); isCall != strings.Contains(fmt.Sprint(err), "--enable-auto-tool-choice") {
			t.Errorf("%s: %v", text, err)
		}
		s.holds("")
	}
}
