// Package telemetry tells those who run miniclaw how it is doing: metrics for
// Prometheus, and traces by OpenTelemetry.
//
// Begin with [NewMetrics] or [NewTracer]. Each gives a hook for the gate.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

// storeTimeout leaves a scrape time to report that the store is down.
const storeTimeout = 3 * time.Second

// durationBuckets are those of MCP's conventions, and two for the many calls that take under 10 ms.
var durationBuckets = []float64{0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300}

// Metrics counts the calls of one process, across reloads.
type Metrics struct {
	set    *metrics.Set
	series sync.Map // from a seriesKey to its series, which spares each call spelling their names
}

type seriesKey struct {
	tool    string
	outcome miniclaw.Outcome
}

type series struct {
	calls    *metrics.Counter
	duration *metrics.PrometheusHistogram
}

// NewMetrics returns metrics at zero.
func NewMetrics() *Metrics {
	metrics.ExposeMetadata(true)
	return &Metrics{set: metrics.NewSet()}
}

// Hook returns the hook that counts calls.
func (m *Metrics) Hook() miniclaw.Hook {
	return miniclaw.Hook{Done: func(_ context.Context, call *miniclaw.Call, result miniclaw.Result) {
		s := m.seriesOf(seriesKey{toolName(call), result.Outcome})
		s.calls.Inc()
		s.duration.UpdateDuration(call.Started)
	}}
}

// toolName does not pass on a name that a caller made up, which could be anything and of which there is no end.
func toolName(call *miniclaw.Call) string {
	if call.Tool.Effect == "" {
		return "unknown"
	}
	return call.Tool.Name
}

func (m *Metrics) seriesOf(key seriesKey) series {
	if known, ok := m.series.Load(key); ok {
		return known.(series)
	}
	calls := fmt.Sprintf(`miniclaw_calls_total{tool=%q,outcome=%q}`, key.tool, key.outcome)
	duration := fmt.Sprintf(`miniclaw_call_duration_seconds{tool=%q}`, key.tool)
	s := series{m.set.GetOrCreateCounter(calls), m.set.GetOrCreatePrometheusHistogramExt(duration, durationBuckets)}
	m.series.Store(key, s)
	return s
}

// Write writes the calls so far, how things stand in r, and the process's own figures.
func (m *Metrics) Write(ctx context.Context, w io.Writer, r *host.Runtime) {
	now := metrics.NewSet()
	gauge := func(value int, format string, labels ...any) {
		now.GetOrCreateGauge(fmt.Sprintf(format, labels...), nil).Set(float64(value))
	}
	for _, h := range r.Health(ctx) {
		gauge(oneIf(h.IsUp), `miniclaw_connection_up{kind=%q,name=%q}`, h.Kind, h.Name)
	}

	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	questions, questionsErr := r.Questions(ctx, host.QuestionQuery{})
	runs, runsErr := r.Engine.CountRuns(ctx)
	err := errors.Join(questionsErr, runsErr)
	gauge(oneIf(err == nil), `miniclaw_store_up`)
	if err == nil { // a zero would be taken for a count
		gauge(len(questions), `miniclaw_questions_waiting`)
		for _, status := range workflow.Statuses() {
			gauge(runs[status], `miniclaw_runs{status=%q}`, status)
		}
	}

	m.set.WritePrometheus(w)
	now.WritePrometheus(w)
	metrics.WriteProcessMetrics(w)
}

func oneIf(isTrue bool) int {
	if isTrue {
		return 1
	}
	return 0
}
