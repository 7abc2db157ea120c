package provider

import (
	"context"
	"log/slog"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
)

// A tracedModel makes a span of each request, if traces are recorded.
type tracedModel struct {
	agent.Model
	name string
}

func (m tracedModel) Reply(ctx context.Context, req agent.Request, stream func(agent.Event)) (agent.Reply, error) {
	const operation = "chat"
	ctx, end := tracing.Start(ctx, tracing.Client, operation+" "+m.name,
		slog.String(tracing.Operation, operation), slog.String(tracing.Model, m.name))
	reply, err := m.Model.Reply(ctx, req, stream)
	end(slog.Int(tracing.TokensIn, reply.Usage.Input), slog.Int(tracing.TokensOut, reply.Usage.Output), tracing.Failure(err))
	return reply, err
}
