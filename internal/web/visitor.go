package web

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/access"
)

const sessionCookie = "miniclaw_session"

type (
	visitorKey struct{}
	baseURLKey struct{}
)

// BaseURL returns the server's address as the sender of r knows it, with no path.
func BaseURL(r *http.Request) string {
	base, _ := r.Context().Value(baseURLKey{}).(string)
	return base
}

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

// BearerToken returns the token in a request's Authorization header.
func BearerToken(r *http.Request) (token string, ok bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token, strings.EqualFold(scheme, "Bearer")
}

// identify accepts a bearer token or a session.
func identify(door *access.Door, r *http.Request) (*access.Visitor, error) {
	if token, ok := BearerToken(r); ok {
		return door.ByToken(token)
	}
	if session := SessionOf(r); session != "" {
		return door.BySession(r.Context(), session)
	}
	return nil, nil
}

// SessionOf returns the secret in a request's cookie, or "". Without this port's own cookie it
// takes another port's, which works if that server is a replica of this one.
func SessionOf(r *http.Request) string {
	if own := Cookie(r, sessionCookieOf(r)); own != "" {
		return own
	}
	for _, cookie := range r.Cookies() {
		if strings.HasPrefix(cookie.Name, sessionCookie) {
			return cookie.Value
		}
	}
	return ""
}

// sessionCookieOf has the port in the name, since a browser shares a host's cookies among its ports.
func sessionCookieOf(r *http.Request) string {
	base, _ := url.Parse(BaseURL(r)) // it is our own
	return strings.TrimSuffix(sessionCookie+"_"+base.Port(), "_")
}

// SetSession gives the browser a session's secret or, for "", takes it away.
func SetSession(w http.ResponseWriter, r *http.Request, secret string) {
	SetCookie(w, r, sessionCookieOf(r), secret, access.SessionLifetime)
}

// Cookie returns the value of a request's cookie, or "".
func Cookie(r *http.Request, name string) string {
	if cookies := r.CookiesNamed(name); len(cookies) > 0 {
		return cookies[0].Value
	}
	return ""
}

// SetCookie gives the browser a cookie that no script can read or, for "", takes it away.
func SetCookie(w http.ResponseWriter, r *http.Request, name, value string, lifetime time.Duration) {
	maxAge := int(lifetime.Seconds())
	if value == "" {
		maxAge = -1
	}
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: maxAge,
		HttpOnly: true, Secure: strings.HasPrefix(BaseURL(r), "https:"),
		SameSite: http.SameSiteLaxMode, // or a link that is followed from a chat or a client would arrive without it
	})
}
