package console

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/internal/sso"
	"github.com/miniclaw/miniclaw/internal/web"
)

const (
	maxSignInBytes = 16 << 10 // the page to go on to may be a client's request for consent

	attemptCookie   = "miniclaw_sso"
	attemptLifetime = 10 * time.Minute
)

type signInPage struct {
	Complaint string
	Next      string // where to go afterwards
	Provider  string // of single sign-on, if there is one
}

// askToSignIn shows the sign-in page, which leads on to next.
func (c *console) askToSignIn(w http.ResponseWriter, r *http.Request, next, complaint string) {
	page := signInPage{Complaint: c.Options.Secrets.Mask(complaint), Next: localPath(next)}
	if c.SSO != nil {
		page.Provider = c.SSO.Host()
	}
	w.Header().Set("WWW-Authenticate", "Bearer")
	c.render(&visit{w: w, r: r}, http.StatusUnauthorized, "signin", "Sign in", page)
}

// localPath returns next if it is a page of this server, and else the first page.
func localPath(next string) string {
	u, err := url.Parse(next)
	if err != nil || u.Host != "" || u.Scheme != "" || !strings.HasPrefix(u.Path, "/") {
		return "/"
	}
	// A browser would take the rest of //host or /\host for another site.
	local := url.URL{Path: "/" + strings.TrimLeft(path.Clean(u.Path), `/\`), RawQuery: u.RawQuery}
	return local.String()
}

func (c *console) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxSignInBytes)
	credential, next := strings.TrimSpace(r.PostFormValue("token")), r.FormValue("next")
	_, pastedCode, _ := strings.Cut(credential, web.SignInPath+"?code=")
	code := cmp.Or(pastedCode, r.URL.Query().Get("code"))
	if r.Method == http.MethodHead || code == "" && credential == "" { // a link checker must not use the link up
		c.askToSignIn(w, r, next, "")
		return
	}

	signIn, complaint := c.door.SignIn, "That key is not valid."
	if code != "" {
		signIn, credential, complaint = c.door.SignInByLink, code, "That link has been used or has expired."
	}
	session, err := signIn(r.Context(), credential)
	switch {
	case session != "":
		c.enter(w, r, session, next)
	case err != nil:
		c.askToSignIn(w, r, next, "The store cannot be reached. Try again shortly.")
	default:
		c.askToSignIn(w, r, next, complaint)
	}
}

func (c *console) enter(w http.ResponseWriter, r *http.Request, session, next string) {
	web.SetSession(w, r, session)
	http.Redirect(w, r, localPath(next), http.StatusSeeOther)
}

func (c *console) signOut(v *visit) error {
	web.SetSession(v.w, v.r, "")
	if err := c.door.SignOut(v.r.Context(), web.SessionOf(v.r)); err != nil {
		return err
	}
	return v.redirect("/")
}

// A pendingSignIn waits in a cookie while the browser is at the provider, so any replica can finish it.
type pendingSignIn struct {
	sso.Attempt
	Next string
}

func (c *console) beginSSO(w http.ResponseWriter, r *http.Request) {
	next := r.URL.Query().Get("next")
	address, attempt, err := c.SSO.Begin(r.Context(), web.BaseURL(r))
	if err != nil {
		c.refuseSSO(w, r, next, err)
		return
	}
	pending, _ := json.Marshal(pendingSignIn{attempt, localPath(next)}) // strings always encode
	web.SetCookie(w, r, attemptCookie, base64.RawURLEncoding.EncodeToString(pending), attemptLifetime)
	http.Redirect(w, r, address, http.StatusSeeOther)
}

func (c *console) finishSSO(w http.ResponseWriter, r *http.Request) {
	var pending pendingSignIn
	encoded, _ := base64.RawURLEncoding.DecodeString(web.Cookie(r, attemptCookie))
	_ = json.Unmarshal(encoded, &pending) // without it there is no attempt, and Finish says so
	web.SetCookie(w, r, attemptCookie, "", 0)

	session, err := c.SSO.Finish(r.Context(), web.BaseURL(r), pending.Attempt, r.URL.Query())
	if err != nil {
		c.refuseSSO(w, r, pending.Next, err)
		return
	}
	c.enter(w, r, session, pending.Next)
}

func (c *console) refuseSSO(w http.ResponseWriter, r *http.Request, next string, err error) {
	slog.Warn("a single sign-on failed", "error", err)
	c.askToSignIn(w, r, next, "You are not signed in: "+err.Error()+".")
}
