package mcpserver

import (
	"context"
	"log/slog"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw/internal/lib/tracing"
)

// The transports, as traces name them.
const (
	overPipe = "pipe"
	overTCP  = "tcp"
)

// withTrace makes the call in m a part of its client's trace, if traces are recorded.
func withTrace(ctx context.Context, m *message, transport string) context.Context {
	if tracing.From(ctx) == nil {
		return ctx
	}
	attributes := []slog.Attr{
		slog.String(tracing.Method, m.Method),
		slog.String(tracing.RequestID, strings.Trim(string(m.ID), `"`)),
		slog.String(tracing.Transport, transport),
	}
	if m.Params.isStateless() {
		attributes = append(attributes, slog.String(tracing.Revision, statelessRevision))
	}
	return tracing.WithRequest(tracing.Continue(ctx, m.Params.Meta.Parent), attributes...)
}

// startSpan begins the span of any other request.
func startSpan(ctx context.Context, method string, req mcp.Request) (context.Context, tracing.End) {
	var sent struct {
		Meta tracing.Parent `json:"_meta"`
	}
	if tracing.From(ctx) != nil && reencode(req.GetParams(), &sent) == nil {
		ctx = tracing.Continue(ctx, sent.Meta)
	}
	return tracing.Start(ctx, tracing.Server, method, slog.String(tracing.Method, method))
}
