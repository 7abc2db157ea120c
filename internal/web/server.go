package web

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/miniclaw/miniclaw/internal/access"
)

// shutdownTimeout outlasts the deadline of an ordinary call.
const shutdownTimeout = 2 * time.Minute

// A Site is what is served. Both handlers learn who is asking from [VisitorOf],
// and refuse a stranger in their own manner.
type Site struct {
	Door    *access.Door
	MCP     http.Handler // at /mcp
	Console http.Handler // everywhere else
	Rate    int          // requests a second for each member
}

// Serve serves until ctx is done, and then finishes the open requests.
func (l *Listener) Serve(ctx context.Context, site Site) error {
	server := &http.Server{
		Handler:           &front{Site: site, listener: l, limits: newLimits(site.Rate), logRate: rate.NewLimiter(5, 50)},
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
	Site
	listener *Listener
	limits   *limits
	logRate  *rate.Limiter // a flood of refusals must not fill the disk
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/healthz" {
		if err := f.Door.Health(); err != nil {
			f.refuse(w, r, storeDown, "error", err)
		} else {
			fmt.Fprintln(w, "ok")
		}
		return
	}
	if refused := f.listener.checkNames(r); refused != nil {
		f.refuse(w, r, refused)
		return
	}
	next, isPage := f.Console, r.URL.Path != "/mcp"
	if !isPage {
		next = f.MCP
	}
	visitor, err := identify(f.Door, r, isPage)
	if err != nil {
		f.refuse(w, r, storeDown, "error", err)
		return
	}
	if visitor == nil {
		if r.Header.Get("Authorization") != "" {
			f.log(r, &refusal{http.StatusUnauthorized, "the token is not valid"})
		}
		next.ServeHTTP(w, r)
		return
	}
	f.serveVisitor(w, r, visitor, next)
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

var storeDown = &refusal{http.StatusServiceUnavailable, "the store cannot be reached; try again shortly"}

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
