package web

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/miniclaw/miniclaw/internal/access"
)

// shutdownTimeout outlasts the deadline of an ordinary call.
const shutdownTimeout = 2 * time.Minute

// The paths that this package has to tell apart.
const (
	MCPPath              = "/mcp"
	SignInPath           = "/signin"
	SSOPath              = "/sso"
	RegisterPath         = "/oauth/register"
	TokenPath            = "/oauth/token"
	RevokePath           = "/oauth/revoke"
	ResourceMetadataPath = "/.well-known/oauth-protected-resource" + MCPPath
)

// A Site is what is served.
type Site struct {
	Door    *access.Door
	MCP     http.Handler // it learns who is asking from [CallerOf]
	OAuth   http.Handler // the metadata and the endpoints that need no sign-in
	Metrics http.Handler // at /metrics; it checks its own token
	Console http.Handler // everywhere else; it learns who is asking from [VisitorOf], and asks a stranger to sign in
}

// Serve serves until ctx is done, and then finishes the open requests. It takes the
// site anew for each request. Each member may send perSecond requests a second.
func (l *Listener) Serve(ctx context.Context, site func() *Site, perSecond int) error {
	handler := &front{
		site: site, listener: l, limits: newLimits(perSecond), logRate: rate.NewLimiter(5, 50),
		signIns: newStrangerLimit(1, 30), exchanges: newStrangerLimit(20, 100),
	}
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	// Large requests wait unread for their turn. On HTTP/2 they would fill their
	// connection's window, and so starve the request whose turn it is.
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)

	ended := make(chan error, 1)
	go func() {
		if l.cert == nil {
			ended <- server.Serve(timeoutListener{l.net})
			return
		}
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{*l.cert}}
		ended <- server.ServeTLS(timeoutListener{l.net}, "", "")
	}()
	slog.Info("serving", "address", l.net.Addr().String(), "mcp", l.URL.JoinPath("mcp").String())
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	slog.Info("finishing open requests")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	return server.Shutdown(ctx)
}

type front struct {
	site     func() *Site
	listener *Listener
	limits   *limits
	logRate  *rate.Limiter // a flood of refusals must not fill the disk

	signIns   *strangerLimit // and registrations
	exchanges *strangerLimit // of codes and refresh tokens
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	site := f.site()
	switch r.URL.Path { // probes and scrapers come by any name
	case "/healthz":
		f.answerProbe(w, r, site.Door.Health())
		return
	case "/readyz":
		f.answerProbe(w, r, site.Door.Readiness())
		return
	case "/metrics":
		site.Metrics.ServeHTTP(w, r)
		return
	}
	if refused := f.listener.checkNames(r); refused != nil {
		f.refuse(w, r, refused)
		return
	}
	if r.URL.Path == MCPPath {
		f.serveMCP(w, r, site)
		return
	}

	if limit := f.limitOf(r); limit != nil && !limit.allow(f.listener.addressOf(r)) {
		f.refuse(w, r, refusef(http.StatusTooManyRequests, "too many tries from this address; wait a little"))
		return
	}
	r = r.WithContext(context.WithValue(r.Context(), baseURLKey{}, f.listener.baseURL(r)))
	switch path := r.URL.Path; {
	case path == RegisterPath, path == TokenPath, path == RevokePath, strings.HasPrefix(path, "/.well-known/"):
		site.OAuth.ServeHTTP(w, r)
	default:
		f.servePage(w, r, site)
	}
}

func (f *front) answerProbe(w http.ResponseWriter, r *http.Request, storeErr error) {
	if storeErr != nil {
		f.refuse(w, r, storeDown, "error", storeErr)
		return
	}
	fmt.Fprintln(w, "ok")
}

// limitOf returns the limit of a request by which a stranger can cause work, or nil.
func (f *front) limitOf(r *http.Request) *strangerLimit {
	switch path := r.URL.Path; {
	case path == TokenPath, path == RevokePath:
		return f.exchanges
	case path == SignInPath, path == RegisterPath, strings.HasPrefix(path, SSOPath):
		return f.signIns
	}
	return nil
}

func (f *front) serveMCP(w http.ResponseWriter, r *http.Request, site *Site) {
	token, hasToken := BearerToken(r)
	var visitor *access.Visitor
	var err error
	if hasToken {
		visitor, err = site.Door.ByToken(token)
	}
	switch {
	case err != nil:
		f.refuse(w, r, storeDown, "error", err)
	case visitor != nil:
		f.serveVisitor(w, r, visitor, site.MCP)
	default:
		challenge := fmt.Sprintf(`Bearer resource_metadata="%s"`, f.listener.baseURL(r)+ResourceMetadataPath)
		if hasToken {
			challenge += `, error="invalid_token"`
			f.log(r, badToken)
		}
		w.Header().Set("WWW-Authenticate", challenge)
		http.Error(w, "sign in with OAuth, or send a valid token as Authorization: Bearer TOKEN", http.StatusUnauthorized)
	}
}

func (f *front) servePage(w http.ResponseWriter, r *http.Request, site *Site) {
	visitor, err := identify(site.Door, r)
	switch {
	case err != nil:
		f.refuse(w, r, storeDown, "error", err)
	case visitor != nil && !visitor.OnlyMCP:
		f.serveVisitor(w, r, visitor, site.Console)
	default:
		if _, hasToken := BearerToken(r); hasToken {
			f.log(r, badToken)
		}
		site.Console.ServeHTTP(w, r)
	}
}

// serveVisitor passes a request on, within the limits of whoever sent it.
func (f *front) serveVisitor(w http.ResponseWriter, r *http.Request, visitor *access.Visitor, next http.Handler) {
	usage, refused := f.limits.enter(visitor.Caller.Owner)
	if refused != nil {
		f.refuse(w, r, refused, "member", visitor.Name)
		return
	}
	defer f.limits.leave(usage)
	release, refused := f.limits.awaitMemory(w, r, usage)
	if refused != nil {
		f.refuse(w, r, refused, "member", visitor.Name)
		return
	}
	defer release()
	next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitorKey{}, visitor)))
}

var (
	storeDown = &refusal{http.StatusServiceUnavailable, "the store cannot be reached; try again shortly"}
	badToken  = &refusal{http.StatusUnauthorized, "the token is not valid"}
)

func (f *front) refuse(w http.ResponseWriter, r *http.Request, refused *refusal, details ...any) {
	f.log(r, refused, details...)
	if refused.status != http.StatusForbidden {
		w.Header().Set("Retry-After", "1")
	}
	http.Error(w, refused.reason, refused.status)
}

// log leaves out the path and the headers, where a client may have put a token.
func (f *front) log(r *http.Request, refused *refusal, details ...any) {
	if f.logRate.Allow() {
		slog.With(details...).Warn("refused", "status", refused.status, "reason", refused.reason, "from", r.RemoteAddr)
	}
}
