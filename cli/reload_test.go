//go:build unix

package cli_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func (o *office) awaitLog(want string, flags ...string) {
	o.t.Helper()
	o.write("sound.yaml", "")
	eventually(o.t, func() bool {
		output, _ := o.command(append([]string{"log", "--jsonl", "--config", filepath.Join(o.home, "sound.yaml")}, flags...)...).Output()
		return strings.Contains(string(output), want)
	})
}

func TestAServerOnStdioFollowsItsFiles(t *testing.T) {
	t.Parallel()
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, len(r.Header.Get("X-Key")), " characters")
	}))
	defer echo.Close()
	o := newOffice(t, "rules: [{name: no notes, tools: [add_note], then: deny}]")
	changed := make(chan bool, 100)
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- true },
	})
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: o.command("serve")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	call := func(tool string, args map[string]any) string {
		return callText(t, session, &mcp.CallToolParams{Name: tool, Arguments: args})
	}
	await := func(tool string, args map[string]any, want string) {
		t.Helper()
		eventually(t, func() bool { return strings.Contains(call(tool, args), want) })
	}
	note := map[string]any{"content": "x"}

	for _, c := range [][2]string{
		{"# nothing\n", "is empty or missing"},
		{"rules: [", "miniclaw.yaml:1"},
		{"---\n# nothing\n", "is empty or missing"},
	} {
		config, complaint := c[0], c[1]
		o.write("miniclaw.yaml", config)
		o.awaitLog(complaint, "--tool", "reload", "--limit", "1")
		if got := call("add_note", note); !strings.Contains(got, "denied by no notes") {
			t.Errorf("after %q: %s", config, got)
		}
	}

	o.write("miniclaw.yaml", fmt.Sprintf(`name: other
tools:
  ping: {description: Ping., http: {url: %q, headers: {X-Key: "${PING_KEY}"}}}
  say: {description: Say., params: {word: {type: string}}, command: [echo, "{{word}}"]}`, echo.URL))
	<-changed
	await("add_note", note, `"id"`)
	o.awaitLog(`\"need_restart\":[\"name\"],\"removed_rules\":[\"no notes\"]`)

	o.write("secrets.json", `{"PING_KEY": "seven77"}`)
	await("ping", nil, "7 characters")
	o.write("guard.yaml", "rules: [{id: quiet, command: echo, reason: Hush.}]")
	await("say", map[string]any{"word": "x"}, "Hush")
}

func TestNoCallFailsDuringReloadsAndWhatHasBegunEndsAsItWas(t *testing.T) {
	t.Parallel()
	entered, release := make(chan bool), make(chan bool)
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		entered <- true
		<-release
		fmt.Fprint(w, "ended")
	}))
	defer slow.Close()
	o := newOffice(t, fmt.Sprintf(`tools: {slow: {description: Slow., http: {url: %q}}}
workflows: {twice: {steps: [{tool: slow}, {tool: slow}]}}`, slow.URL))
	server := o.serveProcess()
	token := strings.TrimSpace(text(t, filepath.Join(o.home, "token")))
	var begun sync.WaitGroup
	for _, tool := range []string{"slow", "twice"} {
		begun.Go(func() { server.call(token, tool, "{}").want(t, 200, "ended") })
		<-entered
	}

	var done atomic.Bool
	var load sync.WaitGroup
	for _, call := range [][2]string{{"get_time", "{}"}, {"add_note", `{"content":"x"}`}} {
		load.Go(func() {
			for !done.Load() {
				if got := server.call(token, call[0], call[1]); got.status != 200 || strings.Contains(got.body, "isError") {
					t.Errorf("%s: %d %s", call[0], got.status, got.body)
				}
			}
		})
	}
	for i := range 10 {
		o.write("miniclaw.yaml", fmt.Sprintf("tools: {v%d: {description: New., command: [echo]}}", i))
		_ = server.process.Signal(syscall.SIGHUP)
		eventually(t, func() bool {
			return strings.Contains(server.rpc(token, "tools/list", "{}").body, fmt.Sprintf(`"v%d"`, i))
		})
	}
	done.Store(true)
	load.Wait()

	server.call(token, "slow", "{}").want(t, 200, "unknown tool")
	close(release)
	<-entered // the run's second step
	begun.Wait()
}
