package console

import (
	"errors"
	"net/http"
	"strings"

	"github.com/miniclaw/miniclaw/internal/oauth"
)

type consentPage struct {
	*oauth.Request
	Action string
	Tools  []string // the first few that the client would get
	More   int
}

// consent asks a person whether a client may act for them. Only then is the client
// looked up, so no stranger can have a metadata document fetched.
func (c *console) consent(v *visit) error {
	if !v.inPerson {
		c.askToSignIn(v.w, v.r, v.r.URL.RequestURI(), "A token cannot connect a client. Sign in as yourself.")
		return nil
	}
	request, err := c.oauth.ParseRequest(v.r)
	if fault, ok := errors.AsType[*oauth.Error](err); ok {
		return problem{http.StatusBadRequest, "Nothing was connected: " + fault.Description + "."}
	}
	if err != nil {
		return err
	}

	switch {
	case request.Fault != nil || v.posted() && v.r.PostForm.Get("answer") != "yes":
		return v.redirect(request.Refuse())
	case v.posted():
		answer, err := request.Grant(v.r.Context(), v.caller.Owner)
		if err != nil {
			return err
		}
		return v.redirect(answer)
	}

	const shownTools = 30
	page := consentPage{Request: request, Action: v.r.URL.RequestURI()}
	for _, tool := range c.Registry.All(v.r.Context(), v.caller) {
		if len(page.Tools) < shownTools {
			page.Tools = append(page.Tools, tool.Name)
		} else {
			page.More++
		}
	}
	// Browsers hold the redirect after a form to the form's own policy.
	policy := strings.Replace(assets().policy, "form-action 'self'", "form-action 'self' "+request.Redirect.Scheme+":", 1)
	v.w.Header().Set("Content-Security-Policy", policy)
	c.render(v, http.StatusOK, "consent", "Connect a client", page)
	return nil
}
