// Package miniclawtest helps to test tools the way that they are used: through
// the gate, or through a real MCP client in memory. Begin with [New] for the
// first and [Connect] for the second; [NewModel] scripts a model for an agent.
package miniclawtest

import (
	"encoding/json"
	"io"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/mcpserver"
)

// A Gate calls tools as one caller. Arguments are JSON text.
type Gate struct {
	Registry *miniclaw.Registry
	Caller   miniclaw.Caller
}

// New returns a gate to the tools, with default options.
func New(t testing.TB, tools ...miniclaw.Tool) *Gate {
	t.Helper()
	registry := miniclaw.NewRegistry(miniclaw.Options{})
	if err := registry.Add(tools...); err != nil {
		t.Fatal(err)
	}
	return &Gate{Registry: registry}
}

// Call returns the result of a call, whatever its outcome.
func (g *Gate) Call(t testing.TB, tool, args string) miniclaw.Result {
	return g.Registry.Call(t.Context(), miniclaw.Request{Caller: g.Caller, Tool: tool, Args: json.RawMessage(args)})
}

// OK returns the text of a call, and ends the test unless the call succeeds.
func (g *Gate) OK(t testing.TB, tool, args string) string {
	t.Helper()
	result := g.Call(t, tool, args)
	if result.Outcome != miniclaw.OK {
		t.Fatalf("%s %s: %s: %s", tool, args, result.Outcome, result.Text)
	}
	return result.Text
}

// Fails returns the text of a call, and ends the test if the call succeeds.
func (g *Gate) Fails(t testing.TB, tool, args string) string {
	t.Helper()
	result := g.Call(t, tool, args)
	if result.Outcome == miniclaw.OK {
		t.Fatalf("%s %s succeeded: %s", tool, args, result.Text)
	}
	return result.Text
}

// Decode returns the result of a call that must succeed, decoded as T.
func Decode[T any](t testing.TB, g *Gate, tool, args string) T {
	t.Helper()
	var out T
	if err := json.Unmarshal([]byte(g.OK(t, tool, args)), &out); err != nil {
		t.Fatalf("%s %s: %v", tool, args, err)
	}
	return out
}

// Connect returns the official MCP client, connected to server until the test
// ends. Options may be nil.
func Connect(t testing.TB, server *mcpserver.Server, options *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go func() { serverOut.CloseWithError(server.Serve(t.Context(), serverIn, serverOut)) }()

	client := mcp.NewClient(&mcp.Implementation{Name: "miniclawtest", Version: "1"}, options)
	session, err := client.Connect(t.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}
