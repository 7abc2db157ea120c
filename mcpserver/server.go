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

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
)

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
}

// A Server speaks MCP for a registry, under the registry's name.
type Server struct {
	registry *miniclaw.Registry
	options  Options
	info     *mcp.Implementation
	sdk      *mcp.Server
}

// New returns a server of the tools in registry, now and as they change.
// It panics if a resource's URI is malformed.
func New(registry *miniclaw.Registry, options Options) *Server {
	options.Caller.Via = cmp.Or(options.Caller.Via, "stdio")
	info := &mcp.Implementation{Name: registry.Name(), Version: cmp.Or(options.Version, "dev")}
	s := &Server{registry: registry, options: options, info: info}
	s.sdk = mcp.NewServer(info, &mcp.ServerOptions{
		Instructions: options.Instructions,
		Capabilities: &mcp.ServerCapabilities{
			Tools:     &mcp.ToolCapabilities{ListChanged: true},
			Resources: &mcp.ResourceCapabilities{},
			Prompts:   &mcp.PromptCapabilities{},
		},
		// What a caller sees depends on their rights, so no cache may share it.
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	s.addResources()
	s.addPrompts()
	s.sdk.AddReceivingMiddleware(s.route)
	registry.OnChange(s.announceTools)
	return s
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
		caller := s.caller(ctx)
		if call, ok := req.(*mcp.CallToolRequest); ok {
			return s.callToolForSDK(ctx, caller, call)
		}
		result, err = next(ctx, method, req)
		if err != nil {
			return nil, err
		}
		if list, ok := result.(*mcp.ListToolsResult); ok {
			list.Tools = Describe(s.registry.List(ctx, caller))
		}
		s.hideForbidden(ctx, caller, result)
		return result, nil
	}
}

// announceTools tells clients that the tools changed. The SDK sends that notice
// only when its own list changes, which route never shows.
func (s *Server) announceTools() {
	s.sdk.AddTool(&mcp.Tool{Name: "_", InputSchema: map[string]any{"type": "object"}}, nil)
}

type callerKey struct{}

func (s *Server) caller(ctx context.Context) miniclaw.Caller {
	if caller, ok := ctx.Value(callerKey{}).(miniclaw.Caller); ok {
		return caller
	}
	return s.options.Caller
}
