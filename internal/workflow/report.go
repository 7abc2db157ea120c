package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
)

// A report is how a run stands, as a model reads it.
type report struct {
	RunID   string          `json:"run_id"`
	Status  Status          `json:"status"`
	Message string          `json:"message,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
}

func (e *Engine) report(ctx context.Context, run Run) report {
	r := report{RunID: run.ID, Status: run.Status, Result: run.Result}
	if run.Status != Done {
		r.Message = e.Describe(ctx, run)
	}
	switch {
	case run.Asks():
		r.Message += "\nNo tool can answer for the user. Tell them, and do not start it again."
	case run.Status == Running || run.Status == Waiting:
		r.Message += "\nDo not start it again; ask " + StatusTool + " later."
	}
	return r
}

type statusArgs struct {
	RunID string `json:"run_id" description:"Such as run-4kq7…"`
}

func (e *Engine) status(ctx context.Context, args statusArgs) (report, error) {
	run, err := e.Run(ctx, miniclaw.CallerFrom(ctx).Owner, args.RunID)
	return e.report(ctx, run), err
}

// Describe says how a run stands, and what a person can do about it.
func (e *Engine) Describe(ctx context.Context, run Run) string {
	text := describe(run)
	if run.Status != Running && run.Status != Waiting || run.Asks() {
		return text
	}
	present, err := e.Presence(ctx)
	if err != nil {
		return text
	}
	hasWorker := present.hasWorker(run.scope)
	abandoned := present.Abandoned(run)
	switch {
	case abandoned && hasWorker:
		return run.ID + " goes on in its config's worker."
	case abandoned:
		return fmt.Sprintf("%s has stopped: no process has it, and its config has no worker.\n"+
			"To go on: miniclaw worker, or miniclaw runs retry %[1]s", run.ID)
	case run.Status == Waiting && !hasWorker:
		return text + " None is running; start one with: miniclaw worker"
	}
	return text
}

func describe(run Run) string {
	p := run.Pause
	switch {
	case run.Status == Failed && p.Step == "":
		return fmt.Sprintf("%s failed: %s\nTo try again: miniclaw runs retry %[1]s", run.ID, p.Text)
	case run.Status == Failed && p.Begun:
		return fmt.Sprintf("%s failed at %s: %s\nTo do that step again: miniclaw runs retry %[1]s. "+
			"To go on without it: miniclaw approve %[1]s --skip", run.ID, p.Step, p.Text)
	case run.Status == Failed:
		return fmt.Sprintf("%s failed at %s: %s\nTo try again from there: miniclaw runs retry %[1]s",
			run.ID, p.Step, p.Text)
	case run.Status == Rejected && p.Kind == Approval && run.Question().Rejection() != nil:
		no := run.Question().Rejection()
		return strings.TrimSpace(fmt.Sprintf("%s is rejected. %s said no. %s", run.ID, no.By, no.Reason))
	case run.Status != Waiting:
		return fmt.Sprintf("%s is %s.", run.ID, run.Status)
	case run.NeedsApprover():
		return fmt.Sprintf("%s is waiting for %s at %s: %s\nThey answer in the console, "+
			"or the owner with: miniclaw approve %[1]s, or miniclaw reject %[1]s",
			run.ID, run.Question().WaitsFor(), p.Step, p.Text)
	case p.Kind == Approval:
		return fmt.Sprintf("%s is waiting at %s: %s\n"+
			"To answer: miniclaw approve %[1]s, or miniclaw reject %[1]s", run.ID, p.Step, p.Text)
	case p.Kind == Uncertain:
		return fmt.Sprintf("%s is waiting at %s: %s\nCheck whether it did. "+
			"Then: miniclaw approve %[1]s --skip, or --repeat, or stop with miniclaw reject %[1]s", run.ID, p.Step, p.Text)
	}
	return fmt.Sprintf("%s sleeps at %s until %s; a worker then goes on with it.",
		run.ID, p.Step, p.Until.Format(time.RFC3339))
}
