// Package console is the web pages where people see what their agents did, answer
// them and take things back. Pages are rendered here and work without scripts;
// every call passes the gate.
//
// Begin with [New], and the routes below it. What all pages share is in once.go,
// which makes a form act once, call.go and render.go.
package console

import (
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/oauth"
	"github.com/miniclaw/miniclaw/internal/sso"
	"github.com/miniclaw/miniclaw/internal/web"
)

const (
	// via is the way in of the console's calls.
	via = "console"

	maxFormBytes = 16 << 20 // the longest note, percent-encoded
	pageSize     = 50
)

type console struct {
	*host.Runtime
	door  *access.Door
	oauth *oauth.Server
}

// New returns the console, to be served behind package web.
func New(runtime *host.Runtime, door *access.Door, authorizer *oauth.Server) http.Handler {
	c := &console{runtime, door, authorizer}
	mux := http.NewServeMux()
	mux.HandleFunc(web.SignInPath, c.signIn)
	if c.SSO != nil {
		mux.HandleFunc("GET "+web.SSOPath, c.beginSSO)
		mux.HandleFunc("GET "+sso.CallbackPath, c.finishSSO)
	}
	for pattern, page := range c.routes() {
		mux.Handle(pattern, c.signedIn(page))
	}
	protected := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", assets().policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		protected.ServeHTTP(w, r)
	})
}

func (c *console) routes() map[string]func(*visit) error {
	return map[string]func(*visit) error{
		"GET /{$}":           c.tools,
		"GET /tools/{name}":  c.tool,
		"POST /tools/{name}": c.callTool,

		"GET /questions":      c.questions,
		"GET /questions/{id}": c.questions,
		"GET /waiting":        c.waiting,
		"POST /answer":        inPerson(c.answer),

		"GET /activity":      c.activity,
		"GET /activity/{id}": c.entry,
		"POST /undo":         c.undo,

		"GET /runs":       c.runs,
		"GET /runs/{id}":  c.run,
		"POST /runs/{id}": inPerson(c.decide),

		"GET /todos":  c.todos,
		"POST /todos": c.todos,
		"GET /notes":  c.notes,
		"POST /notes": c.notes,

		"GET /changes":       forOwner(c.changes),
		"GET /changes/{id}":  forOwner(c.change),
		"POST /changes/{id}": forOwner(c.revert),
		"GET /connections":   forOwner(c.connections),
		"POST /connections":  forOwner(c.revoke),

		oauth.AuthorizePath: c.consent,
		"POST /signout":     c.signOut,
		"/":                 func(*visit) error { return errNoPage },
	}
}

// A visit is one request of someone who is signed in.
type visit struct {
	w        http.ResponseWriter
	r        *http.Request
	caller   miniclaw.Caller
	inPerson bool // as in access.Visitor

	earlier  *outcome // of the form that led here, if one did
	finished *outcome // of this request's form, once it has acted

	keptToken string // of the page that sent a form, if the next page goes on with that form
}

// A problem is an error with its own status.
type problem struct {
	status int
	text   string
}

func (p problem) Error() string { return p.text }

var (
	errNoPage      = problem{http.StatusNotFound, "There is no such page."}
	errReadOnly    = problem{http.StatusForbidden, "This server only reads."}
	errNotInPerson = problem{http.StatusForbidden, "A token is an agent's credential, and that is for a person. " +
		"Sign in with your sign-in key or, as the owner, with the link that `miniclaw console` prints."}
)

// inPerson keeps a page from whoever holds only an agent's credential.
func inPerson(page func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		if !v.inPerson {
			return errNotInPerson
		}
		return page(v)
	}
}

// forOwner keeps a page for the machine's owner, in person.
func forOwner(page func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		if !v.isOwner() {
			return errNoPage
		}
		return inPerson(page)(v)
	}
}

func (c *console) signedIn(page func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visitor := web.VisitorOf(r)
		if visitor == nil {
			c.askToSignIn(w, r, cameFrom(r), "")
			return
		}
		v := &visit{w: w, r: r, caller: visitor.Caller, inPerson: visitor.InPerson}
		v.caller.Via = via
		if err := c.serve(v, page); err != nil {
			c.showProblem(v, err)
		}
	})
}

func (c *console) serve(v *visit, page func(*visit) error) (err error) {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxFormBytes)
	if err := v.r.ParseForm(); err != nil {
		return problem{http.StatusBadRequest, "The form could not be read: " + err.Error()}
	}
	if v.posted() {
		return c.once(v, page)
	}
	if key := v.r.Form.Get(outcomeParam); key != "" {
		if v.earlier, err = c.loadOutcome(v, key); err != nil {
			return err
		}
	}
	return page(v)
}

func (c *console) showProblem(v *visit, err error) {
	p, ok := errors.AsType[problem](err)
	if !ok {
		p = problem{http.StatusServiceUnavailable, c.Options.Secrets.Mask(err.Error())}
	}
	if !ok && !v.isOwner() { // the error may name the store's place
		slog.Error("a page failed", "path", v.r.URL.Path, "error", p.text)
		p.text = "The server could not do that, or not all of it. Check Activity before you try again; the server's log says why."
	}
	page := struct{ Text, Back string }{p.text, referrer(v.r)}
	c.render(v, p.status, "problem", http.StatusText(p.status), page)
}

// cameFrom returns the page to come back to after signing in.
func cameFrom(r *http.Request) string {
	if r.Method == http.MethodGet || r.URL.Path == oauth.AuthorizePath {
		return r.URL.RequestURI()
	}
	return referrer(r)
}

// referrer returns the page of this server that a request was made from, or else the first page.
func referrer(r *http.Request) string {
	page, isOurs := strings.CutPrefix(r.Referer(), web.BaseURL(r))
	if !isOurs {
		return "/"
	}
	return withParam(localPath(page), outcomeParam, "")
}

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

func (v *visit) posted() bool { return v.r.Method == http.MethodPost }

func (v *visit) isOwner() bool { return v.caller.Owner == "" }
