// Package console is the web page for trying tools and seeing what agents did.
// Pages are rendered here and work without scripts; every action passes the gate.
package console

import (
	"context"
	"errors"
	"net/http"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/web"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/workflow"
)

const largestForm = 16 << 20 // the longest note, percent-encoded

// Options are the parts that the console shows.
type Options struct {
	Registry *miniclaw.Registry
	Store    *store.Store
	Access   *web.Access
	Secrets  *miniclaw.Secrets
	Engine   *workflow.Engine
	// Activity returns the log, newest first, with the guard's denials.
	Activity func(context.Context, store.LogQuery) ([]store.Entry, error)
}

type console struct{ Options }

// New returns the console, to be served behind package web.
func New(options Options) http.Handler {
	c := &console{options}
	mux := http.NewServeMux()
	mux.HandleFunc("/signin", c.signIn)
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
		"POST /tools/{name}": c.tool,
		"GET /activity":      c.activity,
		"POST /undo":         c.undo,
		"POST /answer":       c.answer,
		"GET /todos":         c.todos,
		"POST /todos":        c.todos,
		"GET /notes":         c.notes,
		"POST /notes":        c.notes,
		"GET /runs":          c.runs,
		"GET /runs/{id}":     c.run,
		"POST /runs/{id}":    c.decide,
		"POST /signout":      c.signOut,
		"/":                  func(*visit) error { return problem{http.StatusNotFound, "There is no such page."} },
	}
}

// A visit is one request of someone who is signed in.
type visit struct {
	w      http.ResponseWriter
	r      *http.Request
	name   string
	caller miniclaw.Caller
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
			c.askForToken(w, r, "")
			return
		}
		v := &visit{w: w, r: r, name: visitor.Name, caller: visitor.Caller}
		v.caller.Via = "console"
		r.Body = http.MaxBytesReader(w, r.Body, largestForm)
		err := r.ParseForm()
		if err != nil {
			err = problem{http.StatusBadRequest, "The form could not be read: " + err.Error()}
		} else if err = page(v); err == nil {
			return
		}
		p, ok := errors.AsType[problem](err)
		if !ok {
			p = problem{http.StatusServiceUnavailable, c.Secrets.Mask(err.Error())}
		}
		c.render(v, p.status, "problem", http.StatusText(p.status), p.text)
	})
}

func (c *console) askForToken(w http.ResponseWriter, r *http.Request, complaint string) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	c.render(&visit{w: w, r: r}, http.StatusUnauthorized, "signin", "Sign in", complaint)
}

func (c *console) signIn(w http.ResponseWriter, r *http.Request) {
	const largestSignIn = 4 << 10
	r.Body = http.MaxBytesReader(w, r.Body, largestSignIn)
	code, token := r.URL.Query().Get("code"), r.PostFormValue("token")
	if r.Method == http.MethodHead || code == "" && token == "" { // a link checker must not use the link up
		c.askForToken(w, r, "")
		return
	}
	switch ok, err := c.Access.SignIn(w, r, code, token); {
	case ok:
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case err != nil:
		c.askForToken(w, r, "The store cannot be reached. Try again shortly.")
	case code != "":
		c.askForToken(w, r, "That link has been used or has expired.")
	default:
		c.askForToken(w, r, "That token is not valid.")
	}
}

func (c *console) signOut(v *visit) error {
	if err := c.Access.SignOut(v.w, v.r); err != nil {
		return err
	}
	return v.redirect("/")
}

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

func (v *visit) posted() bool { return v.r.Method == http.MethodPost }
