// Package console is the web page for trying tools and seeing what agents did.
// Pages are rendered here and work without scripts; every action passes the gate.
//
// Begin with [New], which lists the routes.
package console

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/web"
)

const (
	maxFormBytes   = 16 << 20 // the longest note, percent-encoded
	maxSignInBytes = 4 << 10
)

type console struct {
	*host.Runtime
	door   *access.Door
	secure bool
}

// New returns the console, to be served behind package web. Secure says that browsers reach it by HTTPS.
func New(runtime *host.Runtime, door *access.Door, secure bool) http.Handler {
	c := &console{runtime, door, secure}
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
			c.askForToken(w, r, "")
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

func (c *console) askForToken(w http.ResponseWriter, r *http.Request, complaint string) {
	r.Body = http.MaxBytesReader(w, r.Body, maxSignInBytes)
	w.Header().Set("WWW-Authenticate", "Bearer")
	c.render(&visit{w: w, r: r}, http.StatusUnauthorized, "signin", "Sign in", struct{ Complaint, Next string }{complaint, nextPage(r)})
}

// nextPage returns where to go after signing in: the question that a notice's link led to, or else the first page.
func nextPage(r *http.Request) string {
	path := cmp.Or(r.PostFormValue("next"), r.URL.Path)
	if id, ok := strings.CutPrefix(path, "/questions/"); ok {
		return "/questions/" + url.PathEscape(id)
	}
	return "/"
}

func (c *console) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxSignInBytes)
	code := r.URL.Query().Get("code")
	token := r.PostFormValue("token")
	if r.Method == http.MethodHead || code == "" && token == "" { // a link checker must not use the link up
		c.askForToken(w, r, "")
		return
	}
	signIn, credential := c.door.SignIn, token
	if code != "" {
		signIn, credential = c.door.SignInByLink, code
	}
	session, err := signIn(r.Context(), credential)
	switch {
	case session != "":
		web.SetSession(w, session, c.secure)
		http.Redirect(w, r, nextPage(r), http.StatusSeeOther)
	case err != nil:
		c.askForToken(w, r, "The store cannot be reached. Try again shortly.")
	case code != "":
		c.askForToken(w, r, "That link has been used or has expired.")
	default:
		c.askForToken(w, r, "That key or token is not valid.")
	}
}

func (c *console) signOut(v *visit) error {
	web.SetSession(v.w, "", c.secure)
	if err := c.door.SignOut(v.r.Context(), web.SessionOf(v.r)); err != nil {
		return err
	}
	return v.redirect("/")
}

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

func (v *visit) posted() bool { return v.r.Method == http.MethodPost }
