package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/miniclaw/miniclaw/internal/modeltest"
	"github.com/miniclaw/miniclaw/internal/storetest"
)

func TestMetricsNeedTheirTokenAndTellHowThingsStand(t *testing.T) {
	const scraper = "a-token-that-reads-only-metrics"
	t.Setenv("MINICLAW_METRICS_TOKEN", scraper)
	m := newTeam(t, `ask: [add_note]
sources: {gone: "sqlite:gone.db"}
workflows: {hold: {steps: [{approve: Go?}]}}`)
	server := m.serve()
	for _, tool := range []string{"get_time", "get_time", "hold", `made"up`} {
		server.call(server.owner, tool, "{}")
	}
	server.call(server.owner, "add_note", `{"content":"x"}`)

	server.send("", "/metrics", "").want(t, 401, "")
	server.send(m.member("mei").token, "/metrics", "").want(t, 401, "")
	server.call(scraper, "get_time", "{}").want(t, 401, "")
	scraped := server.send(scraper, "/metrics", "", "Host", "miniclaw.svc.example")
	for _, line := range []string{
		`miniclaw_calls_total{tool="get_time",outcome="ok"} 2`, `miniclaw_calls_total{tool="unknown",outcome="invalid"} 1`,
		`miniclaw_call_duration_seconds_count{tool="get_time"} 2`, `miniclaw_questions_waiting 2`,
		`miniclaw_runs{status="waiting"} 1`, `miniclaw_connection_up{kind="source",name="gone"} 0`, `miniclaw_store_up 1`,
	} {
		scraped.want(t, 200, line+"\n")
	}
	server.send("", "/readyz", "").want(t, 200, "ok")
}

func TestATraceLeadsFromTheClientToAllThatACallReaches(t *testing.T) {
	t.Parallel()
	const traceID, private = "4bf92f3577b34da6a3ce929d0e0e4736", "private-word"
	var mu sync.Mutex
	var sent []byte
	var passedOn string
	names, parents := map[string]string{}, map[string]string{} // by the spans' ids
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.URL.Path != "/v1/traces" {
			passedOn = r.Header.Get("Traceparent")
			return
		}
		body, _ := io.ReadAll(r.Body)
		sent = append(sent, body...)
		traces, err := new(ptrace.ProtoUnmarshaler).UnmarshalTraces(body)
		if err != nil {
			t.Error(err)
		}
		for _, span := range traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
			if span.TraceID().String() == traceID {
				names[span.SpanID().String()], parents[span.SpanID().String()] = span.Name(), span.ParentSpanID().String()
			}
		}
	}))
	defer collector.Close()

	inner := newOffice(t, "")
	otel := []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL, "OTEL_BSP_SCHEDULE_DELAY=20"}
	inner.env = append(inner.env, otel...)
	innerURL := inner.serveProcess().url
	o := newOffice(t, fmt.Sprintf(`sources: {shop: "sqlite:shop.db"}
servers: {inner: {url: %q, headers: {Authorization: Bearer %s}}}
tools:
  find: {description: Find., params: {q: {type: string}}, sql: {source: shop, query: "SELECT {{q}} AS q"}}
  fetch: {description: Fetch., params: {q: {type: string}}, http: {url: "%s/api/{{q}}"}}
workflows:
  all:
    params: {q: {type: string}}
    steps:
      - {id: a, tool: find, args: {q: "{{params.q}}"}}
      - {id: b, tool: fetch, args: {q: "{{params.q}}"}}
      - {id: c, tool: mcp__inner__get_time}
      - {id: d, agent: "{{params.q}}", model: openai/m}`,
		innerURL+"/mcp", strings.TrimSpace(text(t, filepath.Join(inner.home, "token"))), collector.URL))
	storetest.Exec(t, filepath.Join(o.home, "shop.db"), `CREATE TABLE t (x)`)
	o.withModel(modeltest.Turn{Text: private})
	o.env = append(o.env, otel...)
	server := o.serveProcess()
	server.rpc(strings.TrimSpace(text(t, filepath.Join(o.home, "token"))), "tools/call", fmt.Sprintf(
		`{"name":"all","arguments":{"q":%q},"_meta":{"traceparent":"00-%s-00f067aa0ba902b7-01"}}`, private, traceID)).
		want(t, 200, "done")

	const run = "tools/call all > invoke_workflow all > "
	wanted := []string{
		run + "step a > execute_tool find > sqlite",
		run + "step b > execute_tool fetch > GET",
		run + "step c > execute_tool mcp__inner__get_time > tools/call get_time > tools/call get_time",
		run + "step d > chat m",
	}
	var paths []string
	defer func() { t.Log(strings.Join(paths, "\n")) }()
	eventually(t, func() bool {
		mu.Lock()
		defer mu.Unlock()
		paths = nil
		for id, path := range names {
			for parent := parents[id]; names[parent] != ""; parent = parents[parent] {
				path = names[parent] + " > " + path
			}
			paths = append(paths, path)
		}
		return !slices.ContainsFunc(wanted, func(path string) bool { return !slices.Contains(paths, path) })
	})
	mu.Lock()
	defer mu.Unlock()
	if strings.Contains(string(sent), private) || !strings.Contains(passedOn, traceID) {
		t.Errorf("a span holds an argument, or the API was sent the parent %q", passedOn)
	}
}

func TestALogInJSONHasNoOtherLines(t *testing.T) {
	o := newOffice(t, "rules: [")
	output, _ := o.command("worker", "--log-format", "json").CombinedOutput()
	var line struct{ Level, Msg string }
	if err := json.Unmarshal(output, &line); err != nil || line.Level != "ERROR" || !strings.Contains(line.Msg, "miniclaw.yaml:") {
		t.Errorf("%v: %s", err, output)
	}
}
