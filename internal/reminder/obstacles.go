package reminder

import (
	"context"
	"fmt"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/desktop"
	"github.com/miniclaw/miniclaw/internal/workflow"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset/todo"
)

// Obstacle says what stands between a reminder and the caller who sets it, or returns "".
func (s *Service) Obstacle(ctx context.Context) string {
	if obstacle := s.obstacle(ctx, miniclaw.CallerFrom(ctx)); obstacle != "" {
		return "The reminder is saved, but " + obstacle + "."
	}
	return ""
}

func (s *Service) obstacle(ctx context.Context, caller miniclaw.Caller) string {
	o := s.options
	if o.Channel == nil && caller.Owner != "" {
		return "this server has no way to deliver it to you"
	}
	if o.Channel != nil {
		caller.Limits = nil // those of the way in do not bind the worker
		tool, err := o.Registry.Get(ctx, caller, o.Channel.Tool)
		switch {
		case err != nil && caller.Owner != "":
			return "cannot be delivered until your token is granted " + o.Channel.Tool
		case err == nil && o.Registry.Asks(tool):
			return "its delivery will wait for an approval, since `ask` matches " + o.Channel.Tool
		}
	}
	if present, err := o.Engine.Presence(ctx); err == nil && !present.AnyWorker {
		return fmt.Sprintf("no worker is running to deliver it. "+
			"Start `%s worker`, or run `%[1]s install worker`", o.Program)
	}
	if o.Channel == nil && !desktop.Available() {
		return "this machine cannot show notifications; " + desktopCure
	}
	return ""
}

// Undelivered says how many reminders have fallen due and not arrived, and why. It returns "" if there are none.
func (s *Service) Undelivered(ctx context.Context) (string, error) {
	o := s.options
	due, err := todo.DueReminders(ctx, o.Store)
	if err != nil {
		return "", err
	}
	failures, err := o.Store.Log(ctx, store.LogQuery{Tool: logTool, Outcome: miniclaw.Failed, Limit: 1})
	switch {
	case err != nil:
		return "", err
	case len(due) > 0 && len(failures) > 0 && failures[0].Time.After(due[0].At):
		return fmt.Sprintf("%d due, and %s", len(due), failures[0].Args), nil
	case len(due) > 0 && o.Channel == nil && !desktop.Available():
		return fmt.Sprintf("%d due, but this machine cannot show notifications; %s", len(due), desktopCure), nil
	}

	const maxRuns = 1000
	failed, err := o.Engine.Runs(ctx, workflow.Query{Status: workflow.Failed, Limit: maxRuns})
	for _, run := range failed {
		if run.Workflow == workflow.NoticeWorkflow {
			reason := strings.TrimSuffix(run.Pause.Text, ".")
			return fmt.Sprintf("one was not delivered: %s; `%s runs retry %s` tries again", reason, o.Program, run.ID), nil
		}
	}
	return "", err
}
