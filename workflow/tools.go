package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/store"
)

const (
	// Category is that of every workflow, and of StatusTool.
	Category = "workflow"
	// StatusTool reports on a run.
	StatusTool = "get_run"

	// patience is how long a call waits for its run: less than the call's deadline.
	patience = 25 * time.Second
)

// Load checks the config against the tools that there are, and keeps its
// schedules for [Engine.Work]. It returns each workflow as a tool, and StatusTool.
// An error is marked with the keys that lead to it.
func (e *Engine) Load(c Config, catalog Catalog, zone *time.Location) (tools []miniclaw.Tool, err error) {
	for _, name := range slices.Sorted(maps.Keys(c.Workflows)) {
		tool, err := e.load(name, c.Workflows[name], catalog, zone)
		if err != nil {
			return nil, config.At(err, "workflows", name)
		}
		tools = append(tools, tool)
	}
	if c.Reminders != nil {
		if e.channel = new(c.Reminders.step()); e.channel.Tool == "" {
			return nil, config.At(errors.New("name the `tool` that delivers them"), "reminders")
		}
		if err := (&checker{Catalog: catalog, params: []string{"text"}}).check(*e.channel); err != nil {
			return nil, config.At(err, "reminders")
		}
	}
	if len(tools) == 0 {
		return nil, nil
	}
	status := miniclaw.NewTool(StatusTool, "See how a run of a workflow stands, by the run_id that starting it returned.", e.status)
	status.Title, status.Category, status.Effect = "Status of a run", Category, miniclaw.Read
	return append(tools, status), nil
}

func (e *Engine) load(name string, w Workflow, catalog Catalog, zone *time.Location) (miniclaw.Tool, error) {
	schema, err := w.Params.Schema()
	if err != nil {
		return miniclaw.Tool{}, config.At(err, "params")
	}
	c := &checker{Catalog: catalog, params: schema.PropertyOrder, effect: miniclaw.Read}
	if err := c.checkAll(w.Steps); err != nil {
		return miniclaw.Tool{}, err
	}
	if w.Schedule != "" {
		s, err := newSchedule(name, w, schema, zone)
		if err != nil {
			return miniclaw.Tool{}, err
		}
		e.schedules = append(e.schedules, s)
	}
	tool := miniclaw.NewRawTool(name, cmp.Or(w.Description, "Run the workflow "+name+"."), schema, func(ctx context.Context, params json.RawMessage) (miniclaw.Result, error) {
		return e.start(ctx, name, w, params)
	})
	tool.Title, tool.Category, tool.Effect = w.Title, Category, c.effect
	return tool, nil
}

type followerKey struct{}

// A Follower is someone who starts a run through the gate, and then watches it
// with [Engine.Wait].
type Follower struct {
	Attends bool   // they will answer its questions, so those are not announced
	Run     string // set once the run has started
}

// Follow returns a context in which a workflow's tool returns as soon as its run has started.
func Follow(ctx context.Context, f *Follower) context.Context {
	return context.WithValue(ctx, followerKey{}, f)
}

func (e *Engine) start(ctx context.Context, name string, w Workflow, params json.RawMessage) (miniclaw.Result, error) {
	process, err := e.launch(ctx)
	if err != nil {
		return miniclaw.Result{}, err
	}
	caller := miniclaw.CallerFrom(ctx)
	follower, followed := ctx.Value(followerKey{}).(*Follower)
	id, err := e.create(ctx, store.NewUID(), caller.Owner, name, process,
		spec{Steps: w.Steps, Params: params, Limits: caller.Limits, ReadOnly: caller.ReadOnly, Quiet: followed && follower.Attends})
	if err != nil {
		return miniclaw.Result{}, err
	}
	if followed {
		follower.Run = id
		return miniclaw.Result{Text: id}, nil
	}
	// However long starting took, the caller must learn the id before the deadline.
	ctx, cancel := context.WithDeadline(ctx, miniclaw.CallFrom(ctx).Started.Add(patience))
	defer cancel()
	run, err := e.Wait(ctx, id)
	switch {
	case err != nil:
		return miniclaw.Result{}, fmt.Errorf("%s has started, but how it stands is unknown: %w", id, err)
	case run.Status == store.RunFailed:
		return miniclaw.Result{}, errors.New(Describe(run))
	}
	structured, err := json.Marshal(reportOf(run))
	return miniclaw.Result{Structured: structured}, err
}

type report struct {
	RunID   string          `json:"run_id"`
	Status  store.RunStatus `json:"status"`
	Message string          `json:"message,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
}

func reportOf(run store.Run) report {
	r := report{RunID: run.ID, Status: run.Status, Result: run.Result}
	switch run.Status {
	case store.RunDone:
	case store.RunRunning:
		r.Message = "It is still running. Do not start it again; ask " + StatusTool + " later."
	case store.RunWaiting:
		r.Message = Describe(run) + "\nNo tool can answer for the user. Tell them, and do not start it again."
	default:
		r.Message = Describe(run)
	}
	return r
}

type statusArgs struct {
	RunID string `json:"run_id" description:"Such as run-4kq7…"`
}

func (e *Engine) status(ctx context.Context, args statusArgs) (report, error) {
	run, err := e.options.Store.Run(ctx, miniclaw.CallerFrom(ctx).Owner, args.RunID)
	return reportOf(run), err
}

// Describe says how a run stands, and what a person can do about it.
func Describe(run store.Run) string {
	p := run.Pause
	switch {
	case run.Status == store.RunFailed && p.Step == "":
		return fmt.Sprintf("%s failed: %s\nTo try again: miniclaw runs retry %[1]s", run.ID, p.Text)
	case run.Status == store.RunFailed && p.Begun:
		return fmt.Sprintf("%s failed at %s: %s\nTo do that step again: miniclaw runs retry %[1]s. To go on without it: miniclaw approve %[1]s --skip", run.ID, p.Step, p.Text)
	case run.Status == store.RunFailed:
		return fmt.Sprintf("%s failed at %s: %s\nTo try again from there: miniclaw runs retry %[1]s", run.ID, p.Step, p.Text)
	case run.Status != store.RunWaiting:
		return fmt.Sprintf("%s is %s.", run.ID, run.Status)
	case p.Kind == Approval:
		return fmt.Sprintf("%s is waiting at %s: %s\nTo answer: miniclaw approve %[1]s, or miniclaw reject %[1]s", run.ID, p.Step, p.Text)
	case p.Kind == Uncertain:
		return fmt.Sprintf("%s is waiting at %s: %s\nCheck whether it did. Then: miniclaw approve %[1]s --skip, or --repeat, or stop with miniclaw reject %[1]s", run.ID, p.Step, p.Text)
	}
	return fmt.Sprintf("%s sleeps at %s until %s; a worker then goes on with it.", run.ID, p.Step, p.Until.Format(time.RFC3339))
}
