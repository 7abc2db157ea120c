package web

import (
	"net/http"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/access"
)

const sessionCookie = "miniclaw_session"

type visitorKey struct{}

// VisitorOf returns who sent r, or nil for a stranger.
func VisitorOf(r *http.Request) *access.Visitor {
	visitor, _ := r.Context().Value(visitorKey{}).(*access.Visitor)
	return visitor
}

// CallerOf returns the rights of whoever sent r, and false for a stranger.
func CallerOf(r *http.Request) (miniclaw.Caller, bool) {
	if visitor := VisitorOf(r); visitor != nil {
		return visitor.Caller, true
	}
	return miniclaw.Caller{}, false
}

// identify accepts a bearer token and, for pages, also a session.
func identify(door *access.Door, r *http.Request, isPage bool) (*access.Visitor, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return door.ByToken(token)
	}
	if session := SessionOf(r); isPage && session != "" {
		return door.BySession(r.Context(), session)
	}
	return nil, nil
}

// SessionOf returns the secret in a request's cookie, or "".
func SessionOf(r *http.Request) string {
	if cookies := r.CookiesNamed(sessionCookie); len(cookies) > 0 {
		return cookies[0].Value
	}
	return ""
}

// SetSession gives the browser a session's secret or, for "", takes it away.
// Secure marks the cookie for HTTPS only.
func SetSession(w http.ResponseWriter, secret string, secure bool) {
	maxAge := int(access.SessionLifetime.Seconds())
	if secret == "" {
		maxAge = -1
	}
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: secret, Path: "/", MaxAge: maxAge,
		HttpOnly: true, Secure: secure,
		SameSite: http.SameSiteLaxMode, // or a notice's link, followed from a chat, would arrive without it
	})
}
