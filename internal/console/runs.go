package console

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

const shownRuns = 100

type shownRun struct {
	workflow.Run
	When    string
	Actions []workflow.Action
}

// Asks reports whether the run waits for a person, or has failed.
func (r shownRun) Asks() bool { return r.Run.Asks() || r.Status == workflow.Failed }

func (v *visit) show(run workflow.Run) shownRun {
	shown := shownRun{Run: run, When: run.Created.In(v.caller.Location()).Format("Jan 2 15:04")}
	if v.inPerson {
		shown.Actions = run.ActionsOf(v.caller)
	}
	return shown
}

func (c *console) listRuns(v *visit, status workflow.Status) (shown []shownRun, err error) {
	runs, err := c.Engine.Runs(v.r.Context(), v.caller.Owner, status, shownRuns)
	for _, run := range runs {
		shown = append(shown, v.show(run))
	}
	return shown, err
}

func (c *console) askingRuns(v *visit) ([]shownRun, error) {
	waiting, err := c.listRuns(v, workflow.Waiting)
	return slices.DeleteFunc(waiting, func(r shownRun) bool { return !r.Asks() }), err
}

func (c *console) runs(v *visit) (err error) {
	var page struct {
		Workflows    []miniclaw.Tool
		Asking, Runs []shownRun
	}
	tools := c.Registry.All(v.r.Context(), v.caller.Narrow(workflow.Category))
	page.Workflows = slices.DeleteFunc(tools, func(t miniclaw.Tool) bool { return t.Name == workflow.StatusTool })
	if page.Asking, err = c.askingRuns(v); err != nil {
		return err
	}
	if page.Runs, err = c.listRuns(v, ""); err != nil {
		return err
	}
	c.render(v, http.StatusOK, "runs", "Runs", page)
	return nil
}

type shownStep struct {
	workflow.Checkpoint
	When, Took string
}

func (c *console) run(v *visit) error {
	run, err := c.Engine.Run(v.r.Context(), v.caller.Owner, v.r.PathValue("id"))
	if err != nil {
		return runProblem(err)
	}
	history, err := c.Engine.Checkpoints(v.r.Context(), run)
	if err != nil {
		return err
	}
	page := struct {
		Run   shownRun
		Steps []shownStep
	}{Run: v.show(run)}
	for _, step := range history {
		when := step.Started.In(v.caller.Location()).Format(time.TimeOnly)
		page.Steps = append(page.Steps, shownStep{step, when, milliseconds(step.Took)})
	}
	c.render(v, http.StatusOK, "run", run.Workflow, page)
	return nil
}

func (c *console) decide(v *visit) error {
	if !v.inPerson {
		return errNotInPerson
	}
	form := v.r.PostForm
	decision := workflow.Decision{
		Person: v.caller, Run: v.r.PathValue("id"), Action: workflow.Action(form.Get("action")),
		Reason: form.Get("reason"), Pause: form.Get("pause"), Here: true,
	}
	if c.Options.ReadOnly {
		return problem{http.StatusForbidden, "This server only reads."}
	}
	run, err := c.Engine.Decide(v.r.Context(), decision)
	if err != nil {
		return runProblem(err)
	}
	if v.caller.Owner != "" && v.caller.Owner != run.Owner { // an approver sees no more of it
		return v.redirect("/questions")
	}
	return v.redirect("/runs/" + run.ID)
}

func runProblem(err error) error {
	switch {
	case errors.Is(err, workflow.ErrNoRun):
		return problem{http.StatusNotFound, "There is no such run."}
	case errors.Is(err, miniclaw.ErrNotApprover):
		return problem{http.StatusForbidden, "That is not yours to decide."}
	case errors.Is(err, workflow.ErrWrongState):
		return problem{http.StatusConflict, "The run has moved on since that page was shown."}
	}
	return err
}
