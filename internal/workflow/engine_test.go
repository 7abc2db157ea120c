package workflow_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/internal/workflow"
	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset/calc"
	"github.com/miniclaw/miniclaw/toolset/note"
	"github.com/miniclaw/miniclaw/toolset/todo"
)

// A fixture is an engine in this process, and is its host and its catalog. Beside
// todos, notes and the calculator it has send, which records its arguments,
// page and csv, which give two items of more, and photo, which gives an image.
type fixture struct {
	*miniclawtest.Gate
	t      *testing.T
	store  *store.Store
	engine *workflow.Engine
	owner  miniclaw.Caller
	model  agent.Model

	mu   sync.Mutex
	sent []string
}

func newFixture(t *testing.T, source, config string, hooks ...miniclaw.Hook) *fixture {
	t.Helper()
	if source == "" {
		source = filepath.Join(t.TempDir(), "miniclaw.db")
	}
	f := &fixture{t: t, store: store.Open(source)}
	secrets := &miniclaw.Secrets{}
	secrets.Add("the-stored-secret")
	f.Gate = &miniclawtest.Gate{Registry: miniclaw.NewRegistry(miniclaw.Options{Hooks: hooks, Secrets: secrets})}
	f.engine = workflow.New(workflow.Options{Host: host{f}, DB: f.store.DB(), Scope: "test", Secrets: secrets})
	t.Cleanup(func() { _ = errors.Join(f.engine.Close(), f.store.Close()) })

	nullable := &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{
		"to": {Types: []string{"string", "null"}, Default: []byte(`"all"`)}, "text": {},
	}}
	send := miniclaw.NewRawTool("send", "", nullable,
		func(_ context.Context, args json.RawMessage) (miniclaw.Result, error) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.sent = append(f.sent, string(args))
			return miniclaw.Result{Structured: args}, nil
		})
	page := miniclaw.NewRawTool("page", "", nil, func(context.Context, json.RawMessage) (miniclaw.Result, error) {
		return miniclaw.Result{Structured: []byte(`{"items":[1,2]}`), Partial: true}, nil
	})
	csv := miniclaw.NewRawTool("csv", "", nil, func(context.Context, json.RawMessage) (miniclaw.Result, error) {
		return miniclaw.Result{Text: "1\n2", Partial: true}, nil
	})
	photo := miniclaw.NewRawTool("photo", "", nil, func(context.Context, json.RawMessage) (miniclaw.Result, error) {
		return miniclaw.Result{Images: []miniclaw.Image{{MIMEType: "image/png", Data: []byte{1}}}}, nil
	})
	f.must(f.Registry.Add(slices.Concat(todo.Tools(f.store, todo.Options{}), note.Tools(f.store), calc.Tools())...))
	f.must(f.Registry.Add(send, page, csv, photo))

	var settings workflow.Config
	_, err := yamlfile.Parse("test.yaml", config, &settings)
	f.must(err)
	tools, err := f.engine.Load(settings, host{f}, time.UTC)
	f.must(err)
	f.must(f.Registry.Add(tools...))
	f.engine.Follow(workflow.Follower{OnStep: func(workflow.Checkpoint) {}})
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

type host struct{ f *fixture }

func (h host) Setting() json.RawMessage                         { return nil }
func (h host) Gate(json.RawMessage) (*miniclaw.Registry, error) { return h.f.Registry, nil }
func (h host) Model(string) (agent.Model, error)                { return h.f.model, nil }
func (h host) CheckList([]string) error                         { return nil }
func (h host) Select([]string) ([]miniclaw.Tool, bool)          { return nil, true }

func (h host) Rights(context.Context, string) (miniclaw.Caller, error) { return h.f.owner, nil }

func (h host) Tool(name string) (miniclaw.Tool, error) {
	return h.f.Registry.Get(context.Background(), miniclaw.Caller{}, name)
}

// run starts the workflow w, and returns it when it has ended or waits.
func (f *fixture) run(params string) workflow.Run {
	f.t.Helper()
	return f.wait(f.OK(f.t, "w", params))
}

func (f *fixture) wait(id string) workflow.Run {
	f.t.Helper()
	run, err := f.engine.Wait(f.t.Context(), id)
	f.must(err)
	return run
}

func (f *fixture) decide(run workflow.Run, action workflow.Action) workflow.Run {
	f.t.Helper()
	_, err := f.engine.Decide(f.t.Context(), workflow.Decision{Run: run.ID, Action: action})
	f.must(err)
	return f.wait(run.ID)
}

// want checks a run's status, and a part of its result or of why it has stopped.
func (f *fixture) want(run workflow.Run, status workflow.Status, text string) {
	f.t.Helper()
	got := string(run.Result)
	if run.Pause != nil {
		got = run.Pause.Text
	}
	if run.Status != status || !strings.Contains(got, text) {
		f.t.Errorf("got %s %.300s, want %s %s", run.Status, got, status, text)
	}
}

func (f *fixture) count(table string) int {
	f.t.Helper()
	counts, err := db.Select(f.t.Context(), f.store.DB(), db.ScanValue[int], `SELECT count(*) FROM `+table)
	f.must(err)
	return counts[0]
}

func TestStepsGetAllOfAListing(t *testing.T) {
	f := newFixture(t, "", `workflows: {w: {steps: [
  {id: all, tool: list_todos, args: {limit: 1000}},
  {id: found, tool: search_notes},
  {id: long, tool: get_note, args: {note_id: 1}},
  {tool: complete_todo, args: {todo_id: "{{item.id}}"}, for_each: "steps.all.todos[-2:]"},
  {tool: send, args: {text: "{{len(steps.all.todos)}} {{len(steps.found.notes)}} {{len(steps.long.content)}}"}}]}}`)
	lines := `{"type":"note","content":"` + strings.Repeat("x", 100_000) + `"}` + "\n" +
		strings.Repeat(`{"type":"todo","content":"`+strings.Repeat("y",
			100)+`"}`+"\n"+`{"type":"note","content":"z"}`+"\n", 500)
	gate := storetest.Gate{Gate: f.Gate, Store: f.store}
	_, err := gate.Import(t, lines, todo.New(f.store, todo.Options{}), note.New(f.store))
	f.must(err)
	f.want(f.run(""), workflow.Done, "500 501 100000")
}

func TestAPartIsNotTakenForTheWhole(t *testing.T) {
	for step, want := range map[string]workflow.Status{
		`{tool: page, args: {limit: 0}}`:    workflow.Failed,
		`{tool: csv, args: {limit: 1}}`:     workflow.Failed,
		`{tool: photo}`:                     workflow.Failed,
		`{tool: page}`:                      workflow.Failed,
		`{tool: page, args: {limit: 100}}`:  workflow.Failed,
		`{tool: page, args: {limit: 2}}`:    workflow.Done,
		`{tool: page, allow_partial: true}`: workflow.Done,
	} {
		f := newFixture(t, "", `workflows: {w: {steps: [`+step+`]}}`)
		if run := f.run(""); run.Status != want {
			t.Errorf("%s is %s", step, run.Status)
		}
	}
}

func TestAValuesTypeDecides(t *testing.T) {
	f := newFixture(t, "", `workflows: {w: {params: {a: {type: string}, b: {type: string}}, steps: [
  {id: sum, tool: calculator, args: {expr: 2^53}},
  {tool: send, args: {text: ["{{params.a + params.b}}", "{{steps.sum.result + 1}}", "{{9.95 * 2}}"]}}]}}`)
	f.want(f.run(`{"a":"138","b":"1234"}`), workflow.Done, `["1381234","9007199254740993","19.90"]`)
	if want := `{"text":["1381234",9007199254740993,19.90],"to":"all"}`; f.sent[0] != want {
		t.Errorf("sent %s", f.sent[0])
	}
}

func TestNullArrivesAndNilLeavesOut(t *testing.T) {
	f := newFixture(t, "", `workflows: {w: {params: {to: {type: [string, null], optional: true}}, steps: [
  {tool: send, args: {to: "{{params.to}}"}},
  {tool: send, args: {to: "{{params.to ?? nil}}"}},
  {tool: send, args: {to: null}}]}}`)
	f.run(`{"to":null}`)
	f.run(``)
	want := `{"to":null} {"to":"all"} {"to":null} {"to":"all"} {"to":"all"} {"to":null}`
	if got := strings.Join(f.sent, " "); got != want {
		t.Errorf("sent %s", got)
	}
}

func TestAMaskedSecretIsNotWrittenBack(t *testing.T) {
	f := newFixture(t, "", `workflows: {w: {steps: [
  {id: note, tool: get_note, args: {note_id: 1}}, {tool: send, args: {text: "{{steps.note.content}}"}}]}}`)
	f.OK(t, "add_note", `{"content":"key: the-stored-secret"}`)
	f.want(f.run(""), workflow.Failed, "only stands for a secret")
}

func TestAProcessRunsNoToolThatItDoesNotOffer(t *testing.T) {
	f := newFixture(t, "", `workflows: {w: {steps: [{tool: add_note, args: {content: x}}]}}`)
	f.owner = f.owner.Narrow("todo")
	f.want(f.run(""), workflow.Failed, "add_note is not among")
}

func TestAProcessDeliversRemindersWhateverItOffers(t *testing.T) {
	f := newFixture(t, "", `reminders: {tool: add_note}`)
	f.owner = f.owner.Narrow("todo")
	f.must(f.engine.SendNotice(t.Context(), "", "key", "Water the plants"))
	runs, err := f.engine.Runs(t.Context(), workflow.Query{Limit: 1})
	f.must(err)
	_, err = f.engine.Decide(t.Context(), workflow.Decision{Run: runs[0].ID, Action: workflow.Retry, Here: true})
	f.must(err)
	f.want(f.wait(runs[0].ID), workflow.Done, "Water the plants")
}

func TestAnAgentStepFailsWithoutItsTools(t *testing.T) {
	f := newFixture(t, "", `workflows: {w: {steps: [{agent: Look it up, tools: [mcp__crm]}]}}`)
	f.model = miniclawtest.NewModel(miniclawtest.Say("a guess"))
	f.want(f.run(""), workflow.Failed, "no tool matches mcp__crm")
}

func TestAHooksQuestionMakesARunWait(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		ask := miniclaw.Hook{Check: func(_ context.Context, call *miniclaw.Call) error {
			if call.Tool.Name == "send" {
				return &miniclaw.Question{Reason: "It is late."}
			}
			return nil
		}}
		const config = `workflows: {w: {steps: [{tool: add_note, args: {content: once}}, {tool: send, args: {text: hi}}]}}`
		f := newFixture(t, source, config, ask)
		run := f.run("")
		f.want(run, workflow.Waiting, "It is late.\n"+`Allow send {"text":"hi","to":"all"}?`)

		other := newFixture(t, source, config, ask)
		other.want(other.decide(run, workflow.Approve), workflow.Done, "hi")
		if len(f.sent) != 0 || len(other.sent) != 1 || f.count("notes") != 1 {
			t.Errorf("sent %q and %q, with %d notes", f.sent, other.sent, f.count("notes"))
		}
	})
}

func TestAnAgentStepsAnswerFitsItsOutput(t *testing.T) {
	f := newFixture(t, "", `workflows: {w: {steps: [{agent: Count, output: {count: {type: integer}}}]}}`)
	f.model = miniclawtest.NewModel(miniclawtest.Say("many"), miniclawtest.Say(`{"count":"3"}`))
	f.want(f.run(""), workflow.Done, `{"count":3}`)
}

func TestAWaitingRunOfFormatOneKeepsItsArithmetic(t *testing.T) {
	source := filepath.Join(t.TempDir(), "miniclaw.db")
	f := newFixture(t, source, `workflows: {w: {steps: [
  {id: order, tool: send, args: {text: "19.90"}}, {approve: Go?},
  {tool: send, args: {text: "{{steps.order.text * 2}}"}}]}}`)
	run := f.run("")
	storetest.Exec(t, source, `UPDATE runs SET spec = json_remove(spec, '$.format')`)
	f.want(f.decide(run, workflow.Approve), workflow.Done, "39.80")
}

type noNotices struct{}

func (noNotices) Announce(context.Context, workflow.Run) error { return nil }
func (noNotices) EachMinute(context.Context) error             { return nil }

func TestAWorkerPrunesAllOldRunsWithTheirKeys(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		f := newFixture(t, source, `workflows: {w: {steps: [{tool: add_note, args: {content: x}}, {tool: send}]}}`)
		f.run("")
		storetest.Exec(t, source, `UPDATE runs SET created = 1, updated = 1;
			WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500)
			INSERT INTO runs SELECT 'run-' || i, '', '', 'w', 'done', '', 0, FALSE, 1, 1, '{}', '{}', '' FROM n`)
		if keys := f.count("keyed_results"); keys != 2 {
			t.Fatalf("the run left %d keys", keys)
		}

		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		var worker sync.WaitGroup
		worker.Go(func() { f.engine.Work(ctx, noNotices{}) })
		for f.count("runs") > 0 && ctx.Err() == nil {
			time.Sleep(20 * time.Millisecond)
		}
		stop()
		worker.Wait()
		if left := fmt.Sprint(f.count("runs"), f.count("keyed_results")); left != "0 0" {
			t.Errorf("runs and keys left: %s", left)
		}
	})
}
