package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/clip"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

// shownQuestions is how many of them stand above another page's list.
const shownQuestions = 3

type shownQuestion struct {
	host.Question
	MayAnswer bool
	Actions   []workflow.Action // of a run
}

// listQuestions returns the oldest that the visitor has asked or may answer.
func (c *console) listQuestions(v *visit, query host.QuestionQuery) (shown []shownQuestion, err error) {
	query.Person = v.caller
	questions, err := c.Questions(v.r.Context(), query)
	for _, q := range questions {
		if !v.inPerson && !v.isOwner() && q.Owner != v.caller.Owner {
			continue // what others ask is for the approver, and not for their agent
		}
		s := shownQuestion{Question: q, MayAnswer: v.inPerson && q.MayAnswer(v.caller.Name)}
		if q.Run != nil {
			s.Actions = v.actionsOn(*q.Run)
		}
		shown = append(shown, s)
	}
	return shown, err
}

// countWaiting returns how many questions wait for the visitor, or "" for none.
func (c *console) countWaiting(v *visit) (string, error) {
	const maxCount = 99
	questions, err := c.listQuestions(v, host.QuestionQuery{Limit: maxCount + 1})
	questions = slices.DeleteFunc(questions, func(q shownQuestion) bool { return !q.Approval.MayAnswer(v.caller.Name) })
	switch {
	case len(questions) == 0:
		return "", err
	case len(questions) > maxCount:
		return fmt.Sprint(maxCount, "+"), err
	}
	return strconv.Itoa(len(questions)), err
}

// waiting lets a page that is open keep its count current, and notice that the server has stopped.
func (c *console) waiting(v *visit) error {
	count, err := c.countWaiting(v)
	if err != nil {
		return err
	}
	_, _ = io.WriteString(v.w, count) // nobody is left to tell
	return nil
}

// questions shows all that waits or, from a notice's link, one question.
func (c *console) questions(v *visit) error {
	query := host.QuestionQuery{ID: v.r.PathValue("id"), Limit: v.offset() + pageSize + 1}
	all, err := c.listQuestions(v, query)
	if err != nil {
		return err
	}
	page := struct {
		Questions []shownQuestion
		IsOne     bool
		Pager     pager
	}{IsOne: query.ID != ""}
	page.Questions, page.Pager = pageOfAll(v, all, pageSize)
	return c.show(v, "questions", "Questions", page)
}

func (c *console) answer(v *visit) error {
	form := v.r.PostForm
	if answer := form.Get("answer"); answer != "yes" && answer != "no" {
		return problem{http.StatusBadRequest, "The answer is yes or no."}
	}
	approval, err := c.Registry.Answer(context.WithoutCancel(v.r.Context()), miniclaw.Answer{
		ID: form.Get("id"), Yes: form.Get("answer") == "yes", By: v.caller.Name, Reason: form.Get("reason"),
	})
	switch {
	case errors.Is(err, miniclaw.ErrNoApproval):
		return problem{http.StatusNotFound, "That question has been answered already, or has expired."}
	case errors.Is(err, miniclaw.ErrNotApprover):
		return problem{http.StatusForbidden, "That question is not yours to answer."}
	case err != nil:
		return err
	}

	call := fmt.Sprintf("%s's call of %s", approval.Member, approval.Tool)
	// A read that ran now would use the approval up, and whoever asked would never see its result.
	isOthersRead := approval.Owner != v.caller.Owner && c.isRead(v, approval.Tool)
	o := outcome{Next: v.backFromQuestion()}
	switch {
	case approval.Waiting():
		o.Notice = fmt.Sprintf("You approved %s. It still waits for %s.", call, approval.WaitsFor())
	case !approval.Granted():
		o.Notice = "Rejected " + call + "."
	case approval.Via != via || isOthersRead || strings.Contains(approval.Args, miniclaw.Masked):
		o.Notice = "Approved " + call + ". It passes once, when it is made again."
	default:
		o = c.runApproved(v, approval, o.Next)
	}
	return v.finish(o)
}

// backFromQuestion does not return to a question's own page, which is now empty.
func (v *visit) backFromQuestion() string {
	back := v.back("/questions")
	if strings.HasPrefix(back, "/questions/") {
		return "/questions"
	}
	return back
}

// runApproved makes a call that came from the console, since no agent is there to repeat it.
func (c *console) runApproved(v *visit, approval miniclaw.Approval, next string) outcome {
	asker, err := c.Access.Rights(context.WithoutCancel(v.r.Context()), approval.Owner)
	if err != nil {
		return outcome{Next: next, Notice: "It is approved, but did not run: " + err.Error(), IsBad: true}
	}
	asker.Via = via
	req := miniclaw.Request{Caller: asker, Tool: approval.Tool, Args: json.RawMessage(approval.Args), Ask: true, Attended: true}
	req.Caller = inZone(asker, c.zoneOfEdit(context.WithoutCancel(v.r.Context()), req))
	gate := c.Registry.Call
	if strings.HasPrefix(approval.Tool, "undo ") {
		var undone struct{ Change int64 }
		_ = json.Unmarshal(req.Args, &undone) // the store wrote them
		gate = c.undoing(undone.Change)
	}

	start := time.Now()
	d := pass(v, req, gate)
	switch {
	case asker.Owner != v.caller.Owner: // its result, and its undo, are the asker's
		notice := fmt.Sprintf("Approved and made %s's call of %s. Its outcome: %s.", approval.Member, approval.Tool, d.Outcome)
		return outcome{Next: next, Notice: notice, IsBad: d.Outcome != miniclaw.OK}
	case c.startedRun(approval.Tool, d):
		return outcome{Next: "/runs/" + d.Text, Notice: "Approved. The run has started."}
	case c.isRead(v, approval.Tool): // all of its result is wanted, which its own page shows
		result := resultOf(d.Result)
		result.Took = time.Since(start)
		return outcome{Next: "/tools/" + approval.Tool, Notice: "Approved, and " + approval.Tool + " ran.", Result: result}
	}
	return d.outcome(next, fmt.Sprintf("Approved, and %s ran: %s", approval.Tool, clip.Text(d.Text, 500)))
}
