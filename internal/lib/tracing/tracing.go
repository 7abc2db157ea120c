// Package tracing lets any package mark its work as a span of a trace, without
// linking a tracing library. Unless a [Tracer] is in the context, it does nothing.
//
// Begin with [Start]. The names are those of OpenTelemetry's conventions. A span
// never holds arguments, results, URLs or the text of an error.
package tracing

import (
	"context"
	"log/slog"
	"maps"
)

// A Kind says which side of a request a span is.
type Kind int

// The kinds.
const (
	Internal Kind = iota
	Server
	Client
)

// The attributes that spans have.
const (
	Method      = "mcp.method.name"
	Revision    = "mcp.protocol.version"
	RequestID   = "jsonrpc.request.id"
	Transport   = "network.transport"
	Operation   = "gen_ai.operation.name"
	Tool        = "gen_ai.tool.name"
	Model       = "gen_ai.request.model"
	Workflow    = "gen_ai.workflow.name"
	TokensIn    = "gen_ai.usage.input_tokens"
	TokensOut   = "gen_ai.usage.output_tokens"
	Database    = "db.system.name"
	HTTPMethod  = "http.request.method"
	HTTPStatus  = "http.response.status_code"
	ServerName  = "server.address"
	ErrorType   = "error.type" // it marks the span as failed
	CallOutcome = "miniclaw.outcome"
	CallVia     = "miniclaw.via"
	Run         = "miniclaw.run"
)

// A Parent names a span in another process, as W3C Trace Context spells it.
type Parent struct {
	Traceparent string `json:"traceparent,omitempty"`
	Tracestate  string `json:"tracestate,omitempty"`
}

// Fields returns the parent as the headers of a request, or the keys of its _meta.
func (p Parent) Fields() map[string]string {
	fields := map[string]string{"traceparent": p.Traceparent, "tracestate": p.Tracestate}
	maps.DeleteFunc(fields, func(_, value string) bool { return value == "" })
	return fields
}

// An End ends a span, with any last attributes.
type End func(...slog.Attr)

// A Tracer records spans.
type Tracer interface {
	Start(ctx context.Context, kind Kind, name string, attributes []slog.Attr) (context.Context, End)
	// Continue returns a context whose next span is a child of parent, if that is valid.
	Continue(ctx context.Context, parent Parent) context.Context
	// Current returns the span of ctx, as another process is told of it.
	Current(ctx context.Context) Parent
}

type tracerKey struct{}

// With returns a context whose spans go to tracer, which may be nil.
func With(ctx context.Context, tracer Tracer) context.Context {
	if tracer == nil {
		return ctx
	}
	return context.WithValue(ctx, tracerKey{}, tracer)
}

// From returns the tracer of ctx, or nil.
func From(ctx context.Context) Tracer {
	tracer, _ := ctx.Value(tracerKey{}).(Tracer)
	return tracer
}

// Start begins a span.
func Start(ctx context.Context, kind Kind, name string, attributes ...slog.Attr) (context.Context, End) {
	if tracer := From(ctx); tracer != nil {
		return tracer.Start(ctx, kind, name, attributes)
	}
	return ctx, func(...slog.Attr) {}
}

// Continue is [Tracer.Continue], if ctx has a tracer.
func Continue(ctx context.Context, parent Parent) context.Context {
	if tracer := From(ctx); tracer != nil && parent.Traceparent != "" {
		return tracer.Continue(ctx, parent)
	}
	return ctx
}

// Current is [Tracer.Current], if ctx has a tracer.
func Current(ctx context.Context) Parent {
	if tracer := From(ctx); tracer != nil {
		return tracer.Current(ctx)
	}
	return Parent{}
}

// Failure returns the attribute that marks a span as failed or, for nil, one that is left out.
func Failure(err error) slog.Attr {
	if err == nil {
		return slog.Attr{}
	}
	return slog.String(ErrorType, "_OTHER") // the conventions' word for an error of no known type
}

type requestKey struct{}

// WithRequest notes the attributes of the MCP request that a call comes by. The
// gate's span is then that request's too, as the conventions ask.
func WithRequest(ctx context.Context, attributes ...slog.Attr) context.Context {
	return context.WithValue(ctx, requestKey{}, attributes)
}

// Request returns those attributes, or nil.
func Request(ctx context.Context) []slog.Attr {
	attributes, _ := ctx.Value(requestKey{}).([]slog.Attr)
	return attributes
}
