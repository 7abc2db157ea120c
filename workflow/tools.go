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

// Follow returns a context in which a workflow's tool returns as soon as its run
// has started, with the run's id as its text, for [Engine.Wait].
func Follow(ctx context.Context) context.Context {
	return context.WithValue(ctx, followerKey{}, true)
}

func (e *Engine) start(ctx context.Context, name string, w Workflow, params json.RawMessage) (miniclaw.Result, error) {
	process, err := e.launch(ctx)
	if err != nil {
		return miniclaw.Result{}, err
	}
	caller := miniclaw.CallerFrom(ctx)
	id, err := e.create(ctx, store.NewUID(), caller.Owner, name, process,
		spec{Steps: w.Steps, Params: params, Limits: caller.Limits, ReadOnly: caller.ReadOnly})
	if err != nil {
		return miniclaw.Result{}, err
	}
	if ctx.Value(followerKey{}) != nil {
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
		return miniclaw.Result{}, errors.New(describe(run))
	}
	structured, err := json.Marshal(e.report(context.WithoutCancel(ctx), run))
	return miniclaw.Result{Structured: structured}, err
}
