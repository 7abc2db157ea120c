package remote_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// The test binary is also the other server, and a process that it starts.
func TestMain(m *testing.M) {
	switch os.Getenv("ROLE") {
	case "":
		os.Exit(m.Run())
	case "serve":
		fmt.Println("Listening on stdio…") // as many servers do
		_ = otherServer().Run(context.Background(), &mcp.StdioTransport{})
	case "rich":
		serveRichOnStdio()
	case "raw":
		serveRawOnStdio(os.Getenv("GIVEN"))
	case "die":
		fmt.Fprintln(os.Stderr, "bad key", os.Getenv("GIVEN"))
		os.Exit(1)
	case "hold": // a connection, which closes when this process ends
		conn, _ := net.Dial("tcp", os.Getenv("GIVEN"))
		time.Sleep(time.Minute)
		_, _ = conn.Write([]byte("alive"))
	case "hang":
		time.Sleep(time.Minute)
	}
}

func otherServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "other", Version: "1"}, nil)
	text := func(text string) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	}
	add := func(name string, do func(args json.RawMessage) *mcp.CallToolResult) {
		tool := &mcp.Tool{
			Name: name, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
			InputSchema: json.RawMessage(`{"type":"object","properties":{
				"id":{"type":"integer","minimum":0,"exclusiveMinimum":true,"required":false},
				"code":{"type":"string","pattern":"^(?!x)"}}}`),
		}
		server.AddTool(tool, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return do(req.Params.Arguments), nil
		})
	}
	add("get.args", func(args json.RawMessage) *mcp.CallToolResult {
		return &mcp.CallToolResult{StructuredContent: args}
	})
	add("查订单", func(json.RawMessage) *mcp.CallToolResult { return text("已发货") })
	add("get_env", func(json.RawMessage) *mcp.CallToolResult {
		return text(os.Getenv("GIVEN") + "|" + os.Getenv("PRIVATE"))
	})
	add("draw", func(json.RawMessage) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: []byte("png")}}}
	})
	add("refuse", func(json.RawMessage) *mcp.CallToolResult {
		result := text("no such customer")
		result.IsError = true
		return result
	})
	add("crash", func(json.RawMessage) *mcp.CallToolResult { panic("out of order") })
	add("grow", func(json.RawMessage) *mcp.CallToolResult {
		add("grown", func(json.RawMessage) *mcp.CallToolResult { return text("new") })
		return text("")
	})
	add("spawn", func(json.RawMessage) *mcp.CallToolResult {
		child := exec.Command(os.Args[0])
		child.Env = append(os.Environ(), "ROLE=hold")
		return text(fmt.Sprint(child.Start()))
	})
	return server
}

func playing(t *testing.T, role, given string) remote.Server {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return remote.Server{Command: self, Env: map[string]string{"ROLE": role, "GIVEN": given}, Read: []string{"get*"}}
}

func open(t *testing.T, servers map[string]remote.Server) (toolset.Set, *miniclawtest.Gate) {
	t.Helper()
	secrets, dir := &miniclaw.Secrets{}, t.TempDir()
	vars, _ := config.LoadVars(dir, secrets)
	registry := miniclaw.NewRegistry(miniclaw.Options{Secrets: secrets})
	set, err := remote.New(servers, remote.Options{
		File: &yamlfile.File{Path: filepath.Join(dir, "miniclaw.yaml")}, Vars: vars, Secrets: secrets, Name: "miniclaw",
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = set.Close() })
	for _, source := range set.Sources {
		registry.AddSource(source)
	}
	return set, &miniclawtest.Gate{Registry: registry}
}

func start(t *testing.T, server remote.Server) (toolset.Set, *miniclawtest.Gate) {
	t.Helper()
	set, gate := open(t, map[string]remote.Server{"crm": server})
	if _, err := set.Sources[0].Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	return set, gate
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want %q in it", got, want)
	}
}

func overHTTP(t *testing.T, options *mcp.StreamableHTTPOptions) (server remote.Server, restart func()) {
	t.Setenv("CRM_TOKEN", "dummy")
	handlers := make(chan http.Handler, 1)
	fresh := func() http.Handler {
		other := otherServer()
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return other }, options)
	}
	handlers <- fresh()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler := <-handlers
		handlers <- handler
		if r.Header.Get("Authorization") != "Bearer dummy" {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	headers := map[string]string{"Authorization": "Bearer ${CRM_TOKEN}"}
	return remote.Server{URL: site.URL, Headers: headers, Read: []string{"get*"}},
		func() { <-handlers; handlers <- fresh() }
}

func TestToolsPassThrough(t *testing.T) {
	stateful, _ := overHTTP(t, nil)
	stateless, _ := overHTTP(t, &mcp.StreamableHTTPOptions{Stateless: true})
	for name, server := range map[string]remote.Server{
		"stdio": playing(t, "serve", ""), "http": stateful, "stateless": stateless,
	} {
		t.Run(name, func(t *testing.T) {
			_, gate := start(t, server)
			contains(t, gate.OK(t, "mcp__crm__get_args", `{"id":"9007199254740993"}`), `{"id":9007199254740993}`)
			contains(t, gate.Fails(t, "mcp__crm__get_args", `{"id":"x"}`), "id")
			contains(t, gate.OK(t, "mcp__crm______3f154c4b", `{}`), "已发货")
			contains(t, gate.Fails(t, "mcp__crm__refuse", `{}`), "no such customer")
			images := gate.Call(t, "mcp__crm__draw", `{}`).Images
			if len(images) != 1 || string(images[0].Data) != "png" {
				t.Errorf("images: %v", images)
			}
			gate.Caller.ReadOnly = true // the server's hint says that draw only reads
			contains(t, gate.Fails(t, "mcp__crm__draw", `{}`), "may only read")
			gate.OK(t, "mcp__crm__get_args", `{}`)
		})
	}
}

func TestPatternsUseOurNames(t *testing.T) {
	for pattern, valid := range map[string]bool{
		"mcp__crm__get.args": false, "mcp__crm__删除*": false, "mcp__my-crm__[gs]et_*": true,
	} {
		if err := remote.CheckPattern(pattern); (err == nil) != valid {
			t.Errorf("%s: %v", pattern, err)
		}
	}
}

func TestSmallEnvironment(t *testing.T) {
	t.Setenv("PRIVATE", "ours")
	_, gate := start(t, playing(t, "serve", "<${PRIVATE}>"))
	if got := gate.OK(t, "mcp__crm__get_env", `{}`); got != "<ours>|" {
		t.Errorf("got %q", got)
	}
}

func TestRestartAfterCrash(t *testing.T) {
	_, gate := start(t, playing(t, "serve", "up"))
	for range 2 {
		contains(t, gate.Fails(t, "mcp__crm__crash", `{}`), "may have happened")
		contains(t, gate.OK(t, "mcp__crm__get_env", `{}`), "up")
	}
}

func TestNewSessionAfterRestart(t *testing.T) {
	server, restart := overHTTP(t, nil)
	_, gate := start(t, server)
	restart()
	contains(t, gate.OK(t, "mcp__crm__get_args", `{"id":1}`), `{"id":1}`)
}

func TestChangedListIsFollowed(t *testing.T) {
	_, gate := start(t, playing(t, "serve", ""))
	changed := make(chan struct{}, 1)
	defer gate.Registry.OnChange(func() { changed <- struct{}{} })()
	gate.OK(t, "mcp__crm__grow", `{}`)
	<-changed
	contains(t, gate.OK(t, "mcp__crm__grown", `{}`), "new")
}

func TestBrokenServersCostOnlyTheirTools(t *testing.T) {
	t.Setenv("CRM_TOKEN", "dummy-0123456789")
	hangs := playing(t, "hang", "")
	hangs.Timeout = 10 * time.Millisecond
	_, gate := open(t, map[string]remote.Server{
		"good": playing(t, "serve", "up"), "hangs": hangs, "dies": playing(t, "die", "${CRM_TOKEN}"),
		"missing": {Command: "no-such-program"}, "unset": {URL: "${NO_SUCH_URL}"},
	})
	contains(t, gate.OK(t, "mcp__good__get_env", `{}`), "up")
	for name, want := range map[string]string{
		"hangs": "still starting", "dies": "it last said: bad key", "missing": "not on the PATH",
		"unset": "NO_SUCH_URL is not set",
	} {
		got := gate.Fails(t, "mcp__"+name+"__find", "")
		contains(t, got, want)
		if strings.Contains(got, "dummy") {
			t.Errorf("the key is in %q", got)
		}
	}
}

func TestCloseEndsDescendants(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	set, gate := start(t, playing(t, "serve", listener.Addr().String()))
	contains(t, gate.OK(t, "mcp__crm__spawn", `{}`), "<nil>")
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	_ = set.Close()
	if said, _ := io.ReadAll(conn); len(said) > 0 {
		t.Error("the server's child outlived it")
	}
}

func TestBadEntries(t *testing.T) {
	for want, servers := range map[string]map[string]remote.Server{
		"servers.a__b: a server's name": {"a__b": {Command: "x"}},
		"own name":                      {"miniclaw": {Command: "x"}},
		"either a command or a url":     {"a": {Command: "x", URL: "http://127.0.0.1"}},
		"servers.a.read.0":              {"a": {Command: "x", Read: []string{"["}}},
	} {
		_, err := remote.New(servers, remote.Options{Name: "miniclaw"})
		contains(t, fmt.Sprint(err), want)
	}
}
