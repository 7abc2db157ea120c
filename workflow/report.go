package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/store"
)

// A report is how a run stands, as a model reads it.
type report struct {
	RunID   string          `json:"run_id"`
	Status  store.RunStatus `json:"status"`
	Message string          `json:"message,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
}

func (e *Engine) report(ctx context.Context, run store.Run) report {
	r := report{RunID: run.ID, Status: run.Status, Result: run.Result}
	if run.Status != store.RunDone {
		r.Message = e.Describe(ctx, run)
	}
	switch {
	case needsPerson(run):
		r.Message += "\nNo tool can answer for the user. Tell them, and do not start it again."
	case run.Status == store.RunRunning || run.Status == store.RunWaiting:
		r.Message += "\nDo not start it again; ask " + StatusTool + " later."
	}
	return r
}

type statusArgs struct {
	RunID string `json:"run_id" description:"Such as run-4kq7…"`
}

func (e *Engine) status(ctx context.Context, args statusArgs) (report, error) {
	run, err := e.options.Store.Run(ctx, miniclaw.CallerFrom(ctx).Owner, args.RunID)
	return e.report(ctx, run), err
}

// Describe says how a run stands, and what a person can do about it.
func (e *Engine) Describe(ctx context.Context, run store.Run) string {
	text := describe(run)
	if run.Status != store.RunRunning && run.Status != store.RunWaiting || needsPerson(run) {
		return text
	}
	switch present, err := e.Presence(ctx); {
	case err != nil:
	case present.hasWorker(run.Scope) && present.Abandoned(run):
		return run.ID + " goes on in its config's worker."
	case present.hasWorker(run.Scope):
	case present.Abandoned(run):
		return fmt.Sprintf("%s has stopped: no process has it, and its config has no worker.\nTo go on: miniclaw worker, or miniclaw runs retry %[1]s", run.ID)
	case run.Status == store.RunWaiting:
		text += " None is running; start one with: miniclaw worker"
	}
	return text
}

func needsPerson(run store.Run) bool {
	return run.Status == store.RunWaiting && run.Pause.Kind != Sleep
}

func describe(run store.Run) string {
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
