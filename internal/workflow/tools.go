package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

const (
	// Category is that of every workflow, and of StatusTool.
	Category = "workflow"
	// Via is the way in of a run's calls.
	Via = "workflow"
	// StatusTool reports on a run.
	StatusTool = "get_run"

	// maxCallWait is how long a call waits for its run: less than the call's deadline.
	maxCallWait = 25 * time.Second
)

// Load checks the config against the tools that there are, and keeps its
// schedules for [Engine.Work]. It returns each workflow as a tool, and StatusTool.
// An error is marked with the keys that lead to it.
func (e *Engine) Load(c Config, catalog Catalog, zone *time.Location) (tools []miniclaw.Tool, err error) {
	for _, name := range slices.Sorted(maps.Keys(c.Workflows)) {
		tool, err := e.loadWorkflow(name, c.Workflows[name], catalog, zone)
		if err != nil {
			return nil, yamlfile.At(err, "workflows", name)
		}
		tools = append(tools, tool)
	}
	if c.Reminders != nil {
		if err := c.Reminders.Check(catalog, "text"); err != nil {
			return nil, yamlfile.At(err, "reminders")
		}
		e.channel = new(c.Reminders.step())
	}
	if len(tools) == 0 {
		return nil, nil
	}
	const description = "See how a run of a workflow stands, by the run_id that starting it returned."
	status := miniclaw.NewTool(StatusTool, description, e.status)
	status.Title, status.Category, status.Effect = "Status of a run", Category, miniclaw.Read
	return append(tools, status), nil
}

func (e *Engine) loadWorkflow(name string, w Workflow, catalog Catalog, zone *time.Location) (miniclaw.Tool, error) {
	params, err := w.Params.Schema()
	if err != nil {
		return miniclaw.Tool{}, yamlfile.At(err, "params")
	}
	c := &checker{catalog: catalog, params: params.PropertyOrder, effect: miniclaw.Read}
	if err := c.checkSteps(w.Steps); err != nil {
		return miniclaw.Tool{}, err
	}
	if pattern.OnlyExcludes(w.Grants) {
		return miniclaw.Tool{}, yamlfile.At(errors.New("name what is granted, and not only what is left out"), "grants")
	}
	if err := catalog.CheckList(w.Grants); err != nil {
		return miniclaw.Tool{}, yamlfile.At(err, "grants")
	}
	if w.Schedule != "" {
		s, err := newSchedule(name, w, params, zone)
		if err != nil {
			return miniclaw.Tool{}, err
		}
		e.schedules = append(e.schedules, s)
	}

	start := func(ctx context.Context, args json.RawMessage) (miniclaw.Result, error) {
		return e.start(ctx, name, w, args)
	}
	tool := miniclaw.NewRawTool(name, cmp.Or(w.Description, "Run the workflow "+name+"."), params, start)
	tool.Title, tool.Category, tool.Effect = w.Title, Category, c.effect
	return tool, nil
}

// HasSchedules reports whether the config has any.
func (e *Engine) HasSchedules() bool { return len(e.schedules) > 0 }

type noWaitKey struct{}

// WithoutWaiting returns a context in which a workflow's tool returns as soon as its run has started, with the run's id as its text.
func WithoutWaiting(ctx context.Context) context.Context {
	return context.WithValue(ctx, noWaitKey{}, true)
}

// start is the handler of a workflow's tool.
func (e *Engine) start(ctx context.Context, name string, w Workflow, params json.RawMessage) (miniclaw.Result, error) {
	process, err := e.launch(ctx)
	if err != nil {
		return miniclaw.Result{}, err
	}
	if _, err := e.pruneBatch(ctx); err != nil { // a store that has no worker is pruned too
		slog.Warn("old runs were not pruned", "error", err)
	}
	caller := miniclaw.CallerFrom(ctx)
	id, err := e.create(ctx, db.NewUID(), Run{Owner: caller.Owner, Workflow: name, process: process},
		spec{Steps: w.Steps, Params: params, Grants: w.Grants, Limits: caller.Limits, ReadOnly: caller.ReadOnly})
	if err != nil {
		return miniclaw.Result{}, err
	}
	if e.follower.Load() != nil || ctx.Value(noWaitKey{}) != nil {
		return miniclaw.Result{Text: id}, nil
	}

	// However long starting took, the caller must learn the id before the deadline.
	waiting, cancel := context.WithDeadline(ctx, miniclaw.CallFrom(ctx).Started.Add(maxCallWait))
	defer cancel()
	run, err := e.Wait(waiting, id)
	if err != nil {
		return miniclaw.Result{}, fmt.Errorf("%s has started, but how it stands is unknown: %w", id, err)
	}
	if run.Status == Failed {
		return miniclaw.Result{}, errors.New(describe(run))
	}
	structured, err := exactjson.Marshal(e.report(ctx, run))
	return miniclaw.Result{Structured: structured}, err
}
