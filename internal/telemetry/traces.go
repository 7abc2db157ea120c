package telemetry

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
)

// flushTimeout is how long a program that is ending waits for a collector that may be down.
const flushTimeout = 2 * time.Second

// A Tracer sends spans to a collector. It implements [tracing.Tracer].
type Tracer struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
}

// NewTracer returns the tracer that the OTEL_* variables ask for, or nil if they name no endpoint.
func NewTracer(ctx context.Context, service, version string) (*Tracer, error) {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	isOff := strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") ||
		!strings.Contains(cmp.Or(os.Getenv("OTEL_TRACES_EXPORTER"), "otlp"), "otlp")
	if setting("ENDPOINT") == "" || isOff {
		return nil, nil
	}
	if setting("PROTOCOL") == "grpc" {
		return nil, errors.New("traces are sent over HTTP, and not gRPC; set " +
			"OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf and give the collector's HTTP port, which is usually 4318")
	}

	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	self, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", service), attribute.String("service.version", version)),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(self))
	return &Tracer{provider, provider.Tracer("github.com/miniclaw/miniclaw")}, nil
}

// Close sends the spans that are left.
func (t *Tracer) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	return t.provider.Shutdown(ctx)
}

var spanKinds = [...]trace.SpanKind{
	tracing.Internal: trace.SpanKindInternal, tracing.Server: trace.SpanKindServer, tracing.Client: trace.SpanKindClient,
}

// Start implements [tracing.Tracer].
func (t *Tracer) Start(
	ctx context.Context, kind tracing.Kind, name string, first []slog.Attr,
) (context.Context, tracing.End) {
	ctx, span := t.tracer.Start(ctx, name, trace.WithSpanKind(spanKinds[kind]))
	return ctx, func(last ...slog.Attr) {
		if span.IsRecording() {
			setAttributes(span, first, last)
		}
		span.End()
	}
}

func setAttributes(span trace.Span, first, last []slog.Attr) {
	converted := make([]attribute.KeyValue, 0, len(first)+len(last))
	for _, list := range [...][]slog.Attr{first, last} {
		for _, a := range list {
			switch {
			case a.Key == "":
			case a.Value.Kind() == slog.KindInt64:
				converted = append(converted, attribute.Int64(a.Key, a.Value.Int64()))
			default:
				converted = append(converted, attribute.String(a.Key, a.Value.String()))
			}
			if a.Key == tracing.ErrorType {
				span.SetStatus(codes.Error, "")
			}
		}
	}
	span.SetAttributes(converted...)
}

// Continue implements [tracing.Tracer].
func (t *Tracer) Continue(ctx context.Context, parent tracing.Parent) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier(parent.Fields()))
}

// Current implements [tracing.Tracer].
func (t *Tracer) Current(ctx context.Context) tracing.Parent {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return tracing.Parent{Traceparent: carrier["traceparent"], Tracestate: carrier["tracestate"]}
}

// Hook returns the hook that makes a span of each call.
func (t *Tracer) Hook() miniclaw.Hook { return miniclaw.Hook{Wrap: t.traceCall} }

func (t *Tracer) traceCall(ctx context.Context, call *miniclaw.Call, next func(context.Context) miniclaw.Result) {
	const operation = "execute_tool"
	kind, name := tracing.Internal, operation
	request := tracing.Request(ctx)
	if request != nil {
		kind, name = tracing.Server, "tools/call"
		ctx = tracing.WithRequest(ctx) // the calls that this one makes are no requests
	}

	tool := toolName(call)
	ctx, end := t.Start(tracing.With(ctx, t), kind, name+" "+tool, request)
	result := next(ctx)
	var failure slog.Attr
	if result.Outcome != miniclaw.OK {
		failure = slog.String(tracing.ErrorType, "tool_error")
	}
	end(slog.String(tracing.Operation, operation), slog.String(tracing.Tool, tool),
		slog.String(tracing.CallVia, call.Caller.Via), slog.String(tracing.CallOutcome, string(result.Outcome)), failure)
}
