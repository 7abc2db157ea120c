package console

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/workflow"
	"github.com/miniclaw/miniclaw/store"
)

type gateFunc = func(context.Context, miniclaw.Request) miniclaw.Result

// A done call is its result, and the change that it made, if any.
type done struct {
	miniclaw.Result
	change     int64
	isRead     bool
	isDeclined bool // by the visitor, who was asked to confirm it
}

// act makes the call that the visitor's form stands for. If they have to confirm
// it first, it shows them the question and reports asked.
func (c *console) act(v *visit, req miniclaw.Request, gate gateFunc) (d done, asked bool) {
	tool, _ := c.Registry.Get(v.r.Context(), v.caller, req.Tool)
	req.Caller, req.Attended = v.caller, true
	req.Ask = tool.Effect == miniclaw.Irreversible
	req.Answer = miniclaw.Answer{ID: v.r.PostForm.Get("approval"), Yes: v.r.PostForm.Get("answer") == "yes"}
	d = pass(v, req, gate)
	d.isRead = c.isRead(v, req.Tool)
	d.isDeclined = d.Outcome == miniclaw.Refused && req.Answer.ID != "" && !req.Answer.Yes
	if d.isDeclined { // the gate's own words are for a model
		d.Text = "You said no, so nothing was done."
	}
	if d.Outcome != miniclaw.Waiting || len(d.Approval.Approvers) > 0 {
		return d, false
	}

	// Saying yes sends the same form again.
	v.keptToken = v.r.PostForm.Get(tokenField) // by which the browser knows the draft that a yes saves
	form := maps.Clone(v.r.PostForm)
	for _, name := range []string{"approval", "answer", tokenField} {
		form.Del(name)
	}
	c.render(v, http.StatusOK, "confirm", "Allow this call?", struct {
		*miniclaw.Approval
		Form url.Values
	}{d.Approval, form})
	return d, true
}

// isRead reports whether the named tool changes nothing.
func (c *console) isRead(v *visit, name string) bool {
	tool, err := c.Registry.Get(v.r.Context(), miniclaw.Caller{}, name)
	return err == nil && tool.Effect == miniclaw.Read
}

// pass takes a request through the gate. Leaving the page does not cut it short, and a workflow only starts.
func pass(v *visit, req miniclaw.Request, gate gateFunc) done {
	var change atomic.Int64
	ctx := workflow.WithoutWaiting(context.WithoutCancel(v.r.Context()))
	ctx = store.WatchChanges(ctx, func(id int64, made bool) {
		if !made {
			id = 0
		}
		change.Store(id)
	})
	result := gate(ctx, req)
	return done{Result: result, change: change.Load()}
}

// outcome returns what to tell the visitor on the page next: success if the call succeeded.
func (d done) outcome(next, success string) outcome {
	switch d.Outcome {
	case miniclaw.OK:
		return outcome{Next: next, Notice: success, Undo: d.change}
	case miniclaw.Waiting:
		then := ", and runs when they approve it here."
		if d.isRead {
			then = ". Make it again once they have approved it, to see its result."
		}
		return outcome{Next: next, Notice: "It waits for " + d.Approval.WaitsFor() + then}
	}
	return outcome{Next: next, Notice: d.Text, IsBad: true}
}

func request(tool string, args any) miniclaw.Request {
	encoded, _ := exactjson.Marshal(args) // it is made of a form's texts
	return miniclaw.Request{Tool: tool, Args: encoded}
}

// read makes a call for a page to show, and decodes its result into out.
func (c *console) read(v *visit, req miniclaw.Request, out any) (asked bool, err error) {
	d, asked := c.act(v, req, c.Registry.Call)
	switch {
	case asked:
		return true, nil
	case d.Outcome == miniclaw.Refused:
		return false, problem{http.StatusForbidden, d.Text}
	case d.Outcome != miniclaw.OK:
		return false, problem{http.StatusUnprocessableEntity, d.outcome("", "").Notice}
	}
	return false, json.Unmarshal(d.Structured, out)
}
