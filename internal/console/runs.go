package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

func (v *visit) actionsOn(run workflow.Run) []workflow.Action {
	if !v.inPerson {
		return nil
	}
	return run.ActionsOf(v.caller)
}

func (c *console) runs(v *visit) error {
	status := v.r.Form.Get("status")
	var page struct {
		Status    string
		Workflows []miniclaw.Tool
		Filters   []link
		Waiting   []shownQuestion
		Runs      []workflow.Run
		Pager     pager
	}
	tools := c.Registry.All(v.r.Context(), v.caller.Narrow(workflow.Category))
	page.Workflows = slices.DeleteFunc(tools, func(t miniclaw.Tool) bool { return t.Name == workflow.StatusTool })
	statuses := []string{""}
	for _, status := range workflow.Statuses() {
		statuses = append(statuses, string(status))
	}
	page.Status, page.Filters = status, v.choices("status", status, statuses...)

	runs, err := c.Engine.Runs(v.r.Context(), workflow.Query{
		Owner: v.caller.Owner, Status: workflow.Status(status), Offset: v.offset(), Limit: pageSize + 1, HideNotices: true,
	})
	if err != nil {
		return err
	}
	page.Runs, page.Pager = runs[:min(len(runs), pageSize)], v.pagerOf(pageSize, len(runs) > pageSize)
	if status == "" && v.offset() == 0 {
		if page.Waiting, err = c.listQuestions(v, host.QuestionQuery{Limit: shownQuestions, OnlyRuns: true}); err != nil {
			return err
		}
	}
	return c.show(v, "runs", "Runs", page)
}

func (c *console) run(v *visit) error {
	ctx := v.r.Context()
	run, err := c.Engine.Run(ctx, v.caller.Owner, v.r.PathValue("id"))
	if err != nil {
		return runProblem(err)
	}
	page := struct {
		Run      workflow.Run
		Params   string
		Actions  []workflow.Action
		Question *shownQuestion
		Stalled  bool // no process has it, or will wake it
		Steps    []workflow.Checkpoint
		Pager    pager
	}{Run: run, Params: c.Options.Secrets.Mask(run.Params()), Actions: v.actionsOn(run)}
	if run.Asks() {
		page.Question = &shownQuestion{Question: host.QuestionOf(run), Actions: page.Actions}
	}
	present, err := c.Engine.Presence(ctx)
	if err != nil {
		return err
	}
	page.Stalled = present.Stalled(run)

	steps, err := c.Engine.Checkpoints(ctx, run)
	if err != nil {
		return err
	}
	const stepsPerPage = 200
	page.Steps, page.Pager = pageOfAll(v, steps, stepsPerPage)
	return c.show(v, "run", run.Workflow, page)
}

var decisionNotices = map[workflow.Action]string{
	workflow.Approve: "You approved the run of %s.",
	workflow.Reject:  "Stopped the run of %s.",
	workflow.Repeat:  "The run of %s does that step again.",
	workflow.Skip:    "The run of %s goes on without that step.",
	workflow.Retry:   "The run of %s tries again.",
	workflow.Cancel:  "Cancelled the run of %s. A step that had begun may still happen.",
}

func (c *console) decide(v *visit) error {
	if c.Options.ReadOnly {
		return errReadOnly
	}
	form := v.r.PostForm
	decision := workflow.Decision{
		Person: v.caller, Run: v.r.PathValue("id"), Action: workflow.Action(form.Get("action")),
		Reason: form.Get("reason"), Pause: form.Get("pause"), Force: form.Has("force"), Here: true,
	}
	run, err := c.Engine.Decide(context.WithoutCancel(v.r.Context()), decision)
	if errors.Is(err, workflow.ErrResultNeeded) {
		return c.show(v, "skip", "Skip this step?", struct {
			Warning string
			Run     workflow.Run
		}{err.Error(), run})
	}
	if err != nil {
		return runProblem(err)
	}

	// An approver sees no more of the run, and whoever answers from another page goes on with that.
	next := "/runs/" + run.ID
	isApprover := !v.isOwner() && v.caller.Owner != run.Owner
	if isApprover || !strings.HasPrefix(v.back(next), "/runs") {
		next = v.backFromQuestion()
	}
	notice := fmt.Sprintf(decisionNotices[decision.Action], run.Workflow)
	if decision.Action == workflow.Approve && run.Asks() {
		notice += " It still waits for " + run.Question().WaitsFor() + "."
	}
	return v.finish(outcome{Next: next, Notice: notice})
}

func runProblem(err error) error {
	switch {
	case errors.Is(err, workflow.ErrNoRun):
		return problem{http.StatusNotFound, "There is no such run."}
	case errors.Is(err, miniclaw.ErrNotApprover):
		return problem{http.StatusForbidden, "That is not yours to decide."}
	case errors.Is(err, workflow.ErrExpired):
		return problem{http.StatusConflict, "Too late: " + err.Error() + "."}
	case errors.Is(err, workflow.ErrWrongState):
		return problem{http.StatusConflict, "The run has moved on since that page was shown."}
	}
	return err
}
