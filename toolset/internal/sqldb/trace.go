package sqldb

import (
	"context"
	"log/slog"

	"github.com/miniclaw/miniclaw/internal/lib/tracing"
)

// systemNames are OpenTelemetry's.
var systemNames = map[Kind]string{SQLite: "sqlite", Postgres: "postgresql", MySQL: "mysql"}

// StartSpan begins the span of one statement, whose text it leaves out.
func StartSpan(ctx context.Context, kind Kind) (context.Context, tracing.End) {
	return tracing.Start(ctx, tracing.Client, systemNames[kind], slog.String(tracing.Database, systemNames[kind]))
}
