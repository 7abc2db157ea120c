package web

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/store"
)

const (
	// rosterAge is how long a revoked token can still work.
	rosterAge    = time.Second
	storeTimeout = 5 * time.Second

	sessionCookie   = "miniclaw_session"
	sessionLifetime = 12 * time.Hour
	linkLifetime    = 15 * time.Minute
)

// A Visitor is whoever sent a request with a valid token or session.
type Visitor struct {
	Name   string // "" for the machine's owner
	Caller miniclaw.Caller
}

type visitorKey struct{}

// VisitorOf returns who sent r, or nil for a stranger.
func VisitorOf(r *http.Request) *Visitor {
	visitor, _ := r.Context().Value(visitorKey{}).(*Visitor)
	return visitor
}

// Access knows whose tokens and sessions are valid.
type Access struct {
	Store      *store.Store
	OwnerToken store.TokenHash
	Owner      miniclaw.Caller
	// Rights returns what a member may do.
	Rights func(store.Member) miniclaw.Caller
	// Secure marks cookies for HTTPS only.
	Secure bool

	loading sync.Mutex
	roster  atomic.Pointer[roster]
}

// A roster is the members at one moment, or why they could not be read.
type roster struct {
	asked   time.Time
	err     error
	members map[store.TokenHash]listed
}

type listed struct {
	member  store.Member
	visitor *Visitor
}

// rosterSince returns a roster no older than the given moment. One query serves
// all the requests that wait, so wrong tokens cannot flood the database.
func (a *Access) rosterSince(moment time.Time) *roster {
	if r := a.roster.Load(); r != nil && !r.asked.Before(moment) {
		return r
	}
	a.loading.Lock()
	defer a.loading.Unlock()
	if r := a.roster.Load(); r != nil && !r.asked.Before(moment) {
		return r
	}
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	r := &roster{asked: time.Now(), members: map[store.TokenHash]listed{}}
	var members []store.Member
	members, r.err = a.Store.Members(ctx)
	for _, member := range members {
		r.members[member.Token] = listed{member, &Visitor{member.Name, a.Rights(member)}}
	}
	if r.err != nil {
		r.asked = time.Now() // those who waited share this failure
	}
	a.roster.Store(r)
	return r
}

func (a *Access) recentRoster() *roster { return a.rosterSince(time.Now().Add(-rosterAge)) }

// visitor returns nil for a token that is not valid.
func (a *Access) visitor(token store.TokenHash) (*Visitor, error) {
	switch token {
	case "":
		return nil, nil
	case a.OwnerToken: // comparing hashes gives away nothing of the token
		return &Visitor{Caller: a.Owner}, nil
	}
	arrived := time.Now()
	r := a.recentRoster()
	if _, ok := r.members[token]; !ok { // it may have been made a moment ago
		r = a.rosterSince(arrived)
	}
	if entry := r.members[token]; entry.member.Active() {
		return entry.visitor, nil
	}
	return nil, r.err
}

// identify accepts a bearer token and, for pages, also a session.
func (a *Access) identify(r *http.Request, isPage bool) (*Visitor, error) {
	if scheme, token, ok := strings.Cut(r.Header.Get("Authorization"), " "); ok && strings.EqualFold(scheme, "Bearer") {
		return a.visitor(store.HashToken(strings.TrimSpace(token)))
	}
	cookies := r.CookiesNamed(sessionCookie)
	if len(cookies) == 0 || !isPage {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	token, err := a.Store.SessionToken(ctx, cookies[0].Value)
	if err != nil {
		return nil, err
	}
	return a.visitor(token)
}

// NewLink returns the code of a link that signs the owner in, once.
func (a *Access) NewLink(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return a.Store.StartSession(ctx, store.Session{Token: a.OwnerToken, Link: true, Expires: time.Now().Add(linkLifetime)})
}

// SignIn trades a link's code or, without one, a token for a session's cookie.
func (a *Access) SignIn(w http.ResponseWriter, r *http.Request, code, token string) (ok bool, err error) {
	hash := store.HashToken(strings.TrimSpace(token))
	if code != "" {
		if hash, err = a.Store.EndSession(r.Context(), code, true); err != nil {
			return false, err
		}
	}
	if visitor, err := a.visitor(hash); visitor == nil {
		return false, err
	}
	secret, err := a.Store.StartSession(r.Context(), store.Session{Token: hash, Expires: time.Now().Add(sessionLifetime)})
	if err != nil {
		return false, err
	}
	a.setCookie(w, secret, int(sessionLifetime.Seconds()))
	return true, nil
}

// SignOut ends the request's session.
func (a *Access) SignOut(w http.ResponseWriter, r *http.Request) error {
	a.setCookie(w, "", -1)
	for _, cookie := range r.CookiesNamed(sessionCookie) {
		if _, err := a.Store.EndSession(r.Context(), cookie.Value, false); err != nil {
			return err
		}
	}
	return nil
}

func (a *Access) setCookie(w http.ResponseWriter, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: value, Path: "/", MaxAge: seconds,
		HttpOnly: true, Secure: a.Secure, SameSite: http.SameSiteStrictMode,
	})
}
