package service

import (
	"context"
	"io"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/console"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/lease"
	"github.com/miniclaw/miniclaw/internal/oauth"
	"github.com/miniclaw/miniclaw/internal/telemetry"
	"github.com/miniclaw/miniclaw/internal/web"
	"github.com/miniclaw/miniclaw/mcpserver"
)

// Stdio serves one client, until its input ends or ctx is done. A hangup reloads the config.
func Stdio(ctx context.Context, r *host.Runtime, hangups <-chan os.Signal, in io.Reader, out io.Writer) error {
	server := mcpserver.New(r.Registry, r.MCPOptions())
	l := &reloader{current: r, use: func(next *host.Runtime) (func(), error) {
		return server.Replace(next.Registry, next.MCPOptions()), nil
	}}
	return l.serve(ctx, hangups, func() error {
		if in == os.Stdin && out == os.Stdout {
			return server.ServeStdio(ctx)
		}
		return server.Serve(ctx, in, out)
	})
}

// Worker runs schedules and reminders, until ctx is done.
func Worker(ctx context.Context, r *host.Runtime, hangups <-chan os.Signal) error {
	l := &reloader{current: r, works: true, use: func(*host.Runtime) (func(), error) { return func() {}, nil }}
	return l.serve(ctx, hangups, func() error {
		<-ctx.Done()
		return nil
	})
}

// HTTPOptions say how [HTTP] serves.
type HTTPOptions struct {
	Listener *web.Listener
	Rate     int                // requests a second for each member
	Metrics  *telemetry.Metrics // whose hook the runtime has
}

// HTTP serves MCP, OAuth, the console and metrics, with a worker, until ctx is done.
func HTTP(ctx context.Context, r *host.Runtime, hangups <-chan os.Signal, options HTTPOptions) error {
	s := &httpService{HTTPOptions: options, mcp: mcpserver.New(r.Registry, r.MCPOptions()), pages: lease.New(pages{})}
	s.mcpHandler = s.mcp.Handler(ctx, mcpserver.HTTPOptions{BehindProxy: true, Caller: web.CallerOf})
	if _, err := s.use(ctx, r); err != nil {
		return err
	}
	l := &reloader{
		current: r,
		works:   !r.Options.ReadOnly, // such a server changes nothing, by a schedule either
		use:     func(next *host.Runtime) (func(), error) { return s.use(ctx, next) },
	}
	return l.serve(ctx, hangups, func() error { return options.Listener.Serve(ctx, s.site.Load, options.Rate) })
}

type httpService struct {
	HTTPOptions
	mcp        *mcpserver.Server
	mcpHandler http.Handler
	site       atomic.Pointer[web.Site]
	pages      *lease.Holder[pages]
}

// pages are the handlers that use a runtime's tools, beside MCP's.
type pages struct{ console, metrics http.Handler }

func (s *httpService) use(ctx context.Context, r *host.Runtime) (wait func(), err error) {
	ownerToken, _, err := r.OwnerToken(ctx)
	if err != nil {
		return nil, err
	}
	metricsToken, err := r.MetricsToken()
	if err != nil {
		return nil, err
	}
	resource := s.Listener.URL.String() + web.MCPPath
	door := r.Access.NewDoor(ownerToken, resource)
	authorizer := oauth.New(r.Access, r.Store.DB(), resource)

	waitForMCP := s.mcp.Replace(r.Registry, r.MCPOptions())
	_, waitForPages := s.pages.Replace(pages{
		console: console.New(r, door, authorizer),
		metrics: s.metricsHandler(r, door, metricsToken),
	})
	s.site.Store(&web.Site{
		Door:    door,
		MCP:     s.mcpHandler,
		OAuth:   authorizer.Handler(),
		Console: s.leasing(func(p pages) http.Handler { return p.console }),
		Metrics: s.leasing(func(p pages) http.Handler { return p.metrics }),
	})
	return func() {
		waitForMCP()
		waitForPages()
	}, nil
}

// leasing keeps the runtime of the chosen handler open while a request uses it.
func (s *httpService) leasing(choose func(pages) http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		current, lease := s.pages.Acquire()
		defer lease.Done()
		choose(current).ServeHTTP(w, r)
	}
}

// metricsHandler needs no store to check a token, since metrics matter most when the store is down.
func (s *httpService) metricsHandler(r *host.Runtime, door *access.Door, metricsToken string) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		token, isBearer := web.BearerToken(request)
		isForMetrics := metricsToken != "" && access.HashToken(token) == access.HashToken(metricsToken)
		if !isBearer || !isForMetrics && !door.IsOwnerToken(token) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send MINICLAW_METRICS_TOKEN, or the owner's token, as Authorization: Bearer TOKEN",
				http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		s.Metrics.Write(request.Context(), w, r)
	}
}
