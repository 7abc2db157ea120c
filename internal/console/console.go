// Package console is the web page for trying tools and seeing what agents did.
// Pages are rendered here and work without scripts; every action passes the gate.
//
// Begin with [New], which lists the routes.
package console

import (
	"errors"
	"net/http"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/oauth"
	"github.com/miniclaw/miniclaw/internal/sso"
	"github.com/miniclaw/miniclaw/internal/web"
)

const maxFormBytes = 16 << 20 // the longest note, percent-encoded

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
		"GET /{$}":            c.tools,
		"GET /tools/{name}":   c.tool,
		"POST /tools/{name}":  c.tool,
		"GET /activity":       c.activity,
		"POST /undo":          c.undo,
		"GET /questions":      c.questions,
		"GET /questions/{id}": c.questions,
		"POST /answer":        c.answer,
		"GET /todos":          c.todos,
		"POST /todos":         c.todos,
		"GET /notes":          c.notes,
		"POST /notes":         c.notes,
		"GET /runs":           c.runs,
		"GET /runs/{id}":      c.run,
		"POST /runs/{id}":     c.decide,
		oauth.AuthorizePath:   c.consent,
		"POST /signout":       c.signOut,
		"/":                   func(*visit) error { return problem{http.StatusNotFound, "There is no such page."} },
	}
}

// A visit is one request of someone who is signed in.
type visit struct {
	w        http.ResponseWriter
	r        *http.Request
	name     string
	caller   miniclaw.Caller
	inPerson bool // as in access.Visitor
}

// A problem is an error with its own status.
type problem struct {
	status int
	text   string
}

func (p problem) Error() string { return p.text }

func (c *console) signedIn(page func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		visitor := web.VisitorOf(r)
		if visitor == nil {
			c.askToSignIn(w, r, pageOf(r), "")
			return
		}
		v := &visit{w: w, r: r, name: visitor.Name, caller: visitor.Caller, inPerson: visitor.InPerson}
		v.caller.Via = "console"
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		err := r.ParseForm()
		if err != nil {
			err = problem{http.StatusBadRequest, "The form could not be read: " + err.Error()}
		} else if err = page(v); err == nil {
			return
		}
		p, ok := errors.AsType[problem](err)
		if !ok {
			p = problem{http.StatusServiceUnavailable, c.Options.Secrets.Mask(err.Error())}
		}
		c.render(v, p.status, "problem", http.StatusText(p.status), p.text)
	})
}

// pageOf returns the page to come back to after signing in.
func pageOf(r *http.Request) string {
	if r.Method == http.MethodGet || r.URL.Path == oauth.AuthorizePath {
		return r.URL.RequestURI()
	}
	return "/"
}

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

func (v *visit) posted() bool { return v.r.Method == http.MethodPost }
