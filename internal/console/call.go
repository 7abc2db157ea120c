package console

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/miniclaw/miniclaw"
)

// Form fields with these prefixes hold a tool's arguments, and what they were.
const (
	argumentField = "arg."
	previousField = "was."
)

// arguments returns the form's arguments as text, for the gate to convert. One
// that is as it was, or is empty and was not anything, is left out.
func (v *visit) arguments() map[string]string {
	text := func(field string) string { return strings.ReplaceAll(v.r.PostForm.Get(field), "\r\n", "\n") }
	args := map[string]string{}
	for field := range v.r.PostForm {
		if name, ok := strings.CutPrefix(field, argumentField); ok && text(field) != text(previousField+name) {
			args[name] = text(field)
		}
	}
	return args
}

// A question is the page that asks before a call. Saying yes sends the same form again.
type question struct {
	*miniclaw.Approval
	Action string
	Form   url.Values
}

type gateFunc = func(context.Context, miniclaw.Request) miniclaw.Result

// act makes the call that the visitor's form stands for. If a person has to
// agree first, it shows them the question and reports asked.
func (c *console) act(v *visit, req miniclaw.Request, gate gateFunc) (result miniclaw.Result, asked bool) {
	tool, _ := c.Registry.Get(v.r.Context(), v.caller, req.Tool)
	req.Caller, req.Attended = v.caller, true
	req.Ask = tool.Effect == miniclaw.Irreversible
	req.Answer = miniclaw.Answer{ID: v.r.PostForm.Get("approval"), Yes: v.r.PostForm.Get("answer") == "yes"}
	// Leaving the page must not cut a change short.
	result = gate(context.WithoutCancel(v.r.Context()), req)
	if result.Outcome != miniclaw.Waiting || len(result.Approval.Approvers) > 0 {
		return result, false
	}
	v.r.PostForm.Del("approval")
	v.r.PostForm.Del("answer")
	c.render(v, http.StatusOK, "question", "Allow this call?",
		question{result.Approval, v.r.URL.RequestURI(), v.r.PostForm})
	return result, true
}

func request(tool string, args any) miniclaw.Request {
	encoded, _ := json.Marshal(args) // maps of strings always encode
	return miniclaw.Request{Tool: tool, Args: encoded}
}

// read calls a tool for a page to show, and decodes its result into out.
func (c *console) read(v *visit, tool string, args map[string]string, out any) (asked bool, err error) {
	result, asked := c.act(v, request(tool, args), c.Registry.Call)
	switch {
	case asked:
		return true, nil
	case result.Outcome == miniclaw.Refused:
		return false, problem{http.StatusForbidden, result.Text}
	case result.Outcome != miniclaw.OK:
		return false, problem{http.StatusUnprocessableEntity, result.Text}
	}
	return false, json.Unmarshal(result.Structured, out)
}
