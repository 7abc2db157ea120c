package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func measureServers() {
	var requests atomic.Int64
	mux := http.NewServeMux()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		mux.ServeHTTP(w, r)
	}))
	defer server.Close()
	recorded := serveRecorded(mux, server.URL)

	// On stdio each recorded server stands behind a miniclaw of its own, which has no other tools.
	onStdio := "servers:\n"
	for line := range strings.Lines(strings.TrimPrefix(recorded, "servers:\n")) {
		name, _, _ := strings.Cut(line, ":")
		inner := configFile("miniclaw.yaml", "servers:\n  s:%s", strings.TrimPrefix(line, name+":"))
		onStdio += fmt.Sprintf("%s: {command: %q, args: [serve, --tools, mcp, --config, %q]}\n",
			name, cache("bin", "miniclaw"), inner)
	}

	programs := []*program{
		ours("serve"),
		ours("serve", "--config", configFile("miniclaw.yaml", "%s", recorded)),
		ours("serve", "--config", configFile("miniclaw.yaml", "%s", onStdio)),
	}
	for _, p := range programs {
		startOnce(p)
		startOnce(p) // a server that was slow at first
	}

	requests.Store(0)
	times := inTurns(len(programs), func(i int) time.Duration { return startUp(programs[i], 21) })
	table("Start to the tool list, second start", "Config", "Time", "Beside an empty config", "Peak MB", "Bytes listed")
	for i, name := range []string{"empty", "70 servers on HTTP", "70 servers on stdio"} {
		s := startOnce(programs[i])
		row(name, times[i], ratio(times[i], times[0]), s.megabytes, s.bytes)
	}
	if requests.Load() > 0 {
		log.Panic("a listing reached a server")
	}

	measureDenseResult(mux, server.URL)
}

func measureDenseResult(mux *http.ServeMux, address string) {
	const megabytes = 12
	item := []byte(`{"a":1,"b":2},`)
	dense := fmt.Appendf(nil, `{"rows":[%s{}]}`, bytes.Repeat(item, megabytes<<20/len(item)))
	server := mcp.NewServer(&mcp.Implementation{Name: "dense"}, nil)
	server.AddTool(&mcp.Tool{Name: "rows", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{}, StructuredContent: json.RawMessage(dense)}, nil
		})
	mux.Handle("/dense", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))

	c := connect(ours("serve", "--config", configFile("miniclaw.yaml", "servers: {dense: {url: %s/dense}}", address)))
	defer c.close()
	c.call("mcp__dense__rows", "{}")
	table("12 MB of dense structured content from another server", "Peak MB")
	row(memory(c.command.Process.Pid, "VmHWM"))
}
