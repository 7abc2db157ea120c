// Package mcpserver serves a registry of tools over the Model Context Protocol,
// in every revision from 2024-11-05 to 2026-07-28.
//
// Begin with [New] and [Server.ServeStdio].
//
// Calls of tools are nearly all the traffic, so they are answered here, by one
// function in call.go for both stdio and HTTP. The official SDK answers every
// other method, and refuses the calls that break the protocol.
package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/lease"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
)

// announceDelay makes one notice of many changes, such as those of sources that load side by side.
const announceDelay = 20 * time.Millisecond

// Options configure a [Server]. The zero value works.
type Options struct {
	Version string
	// Instructions tell the client's model what the server is for. Some
	// clients show nothing else, bar the tools' names, until the model asks.
	Instructions string
	// Caller is who the client on stdio is; the owner by default.
	Caller    miniclaw.Caller
	Resources []Resource
	Prompts   []Prompt
	Relays    []Relay
}

// A Server speaks MCP for a registry, under the registry's name.
type Server struct {
	info    *mcp.Implementation
	sdk     *mcp.Server
	current *lease.Holder[*offer]
	paused  pausedCalls
}

// An offer is what a server serves, until [Server.Replace]. A request keeps the one that it began with.
type offer struct {
	registry *miniclaw.Registry
	options  Options
	unwatch  func()
}

// New returns a server of the tools in registry, now and as they change.
// It panics if a resource's URI is malformed.
func New(registry *miniclaw.Registry, options Options) *Server {
	s := &Server{info: &mcp.Implementation{Name: registry.Name(), Version: cmp.Or(options.Version, "dev")}}
	s.sdk = mcp.NewServer(s.info, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{
			Tools:     &mcp.ToolCapabilities{ListChanged: true},
			Resources: &mcp.ResourceCapabilities{ListChanged: true},
			Prompts:   &mcp.PromptCapabilities{ListChanged: true},
		},
		// What a caller sees depends on their rights, so no cache may share it.
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	s.sdk.AddReceivingMiddleware(s.route)
	s.current = lease.New(s.newOffer(registry, options))
	return s
}

func (s *Server) newOffer(registry *miniclaw.Registry, options Options) *offer {
	options.Caller.Via = cmp.Or(options.Caller.Via, "stdio")
	s.addResources(options.Resources)
	s.addPrompts(options.Prompts)

	var isDue atomic.Bool
	announce := func() {
		if isDue.CompareAndSwap(false, true) {
			time.AfterFunc(announceDelay, func() {
				isDue.Store(false)
				s.announceTools()
				s.announceRelayed(options.Relays)
			})
		}
	}
	return &offer{registry, options, registry.OnChange(announce)}
}

// Replace serves another registry and options from now on, and tells the clients.
// The name and version stay. Wait returns when no request uses the old registry.
func (s *Server) Replace(registry *miniclaw.Registry, options Options) (wait func()) {
	old, wait := s.current.Replace(s.newOffer(registry, options))
	old.unwatch()
	s.removeAllBut(old.options, options)
	s.announceTools()
	s.announceRelayed(slices.Concat(old.options.Relays, options.Relays))
	return wait
}

// route lists tools straight from the registry, so that the SDK holds no second
// list of them, and hides from each caller what they may not use.
func (s *Server) route(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (result mcp.Result, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("request crashed", "method", method, "stack", string(debug.Stack()))
				result = nil
				err = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: fmt.Sprintf("%s crashed", method)}
			}
		}()
		if call, ok := req.(*mcp.CallToolRequest); ok {
			return s.callToolForSDK(ctx, call)
		}
		if method == "subscriptions/listen" { // it outlasts any offer
			return next(ctx, method, req)
		}

		o, lease := s.current.Acquire()
		defer lease.Done()
		ctx, end := startSpan(ctx, method, req)
		result, err = o.relay(ctx, req)
		if result == nil && err == nil {
			result, err = next(context.WithValue(ctx, offerKey{}, o), method, req)
		}
		if err == nil {
			o.complete(ctx, result)
		}
		end(tracing.Failure(err))
		return result, err
	}
}

// complete puts into one of the SDK's results what only the offer knows.
func (o *offer) complete(ctx context.Context, result mcp.Result) {
	caller := o.caller(ctx)
	switch result := result.(type) {
	case *mcp.InitializeResult:
		result.Instructions = o.instructions(ctx, caller)
	case *mcp.DiscoverResult:
		result.Instructions = o.instructions(ctx, caller)
	case *mcp.ListToolsResult:
		result.Tools = Describe(o.registry.ListOutlined(ctx, caller))
	}
	o.hideForbidden(ctx, caller, result)
	o.listRelayed(ctx, caller, result)
}

// announceTools tells clients that the tools changed. The SDK sends that notice
// only when its own list changes, which route never shows.
func (s *Server) announceTools() {
	s.sdk.AddTool(&mcp.Tool{Name: "_", InputSchema: map[string]any{"type": "object"}}, nil)
}

type (
	callerKey struct{}
	offerKey  struct{}
)

// offerOf returns the offer of a request that has passed route.
func offerOf(ctx context.Context) *offer { return ctx.Value(offerKey{}).(*offer) }

// caller returns who sent a request over HTTP, or else who the client on stdio is.
func (o *offer) caller(ctx context.Context) miniclaw.Caller {
	if caller, ok := ctx.Value(callerKey{}).(miniclaw.Caller); ok {
		return caller
	}
	return o.options.Caller
}
