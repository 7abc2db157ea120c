package remote_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/mcpserver"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

const richSecret = "a-key-that-must-not-show"

// richServer has all that a server can have beside tools, and gives its key away in each.
func richServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "rich"}, &mcp.ServerOptions{Instructions: "Be brief. " + richSecret})
	read := func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{
			{Text: "text of " + req.Params.URI + " " + richSecret}, {Blob: []byte("\xff" + richSecret)},
		}}, nil
	}
	server.AddResource(&mcp.Resource{URI: "doc://a", Name: "a", Description: richSecret}, read)
	server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "row://{id}", Name: "row"}, read)
	server.AddPrompt(&mcp.Prompt{Name: "greet", Arguments: []*mcp.PromptArgument{{Name: "who"}}},
		func(_ context.Context, req *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			text := &mcp.TextContent{Text: "Greet " + req.Params.Arguments["who"] + " " + richSecret}
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: text}}}, nil
		})

	add := func(name string, output any, handle mcp.ToolHandler) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}, OutputSchema: output}, handle)
	}
	add("work", nil, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		for step := range 3 {
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: req.Params.GetProgressToken(), Progress: float64(step + 1), Total: 3, Message: richSecret,
			})
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.ResourceLink{URI: "row://7", Name: richSecret}}}, nil
	})
	add("ask", nil, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if answer, ok := req.Params.InputResponses["q"].(*mcp.ElicitResult); ok {
			text := fmt.Sprint(answer.Action, " ", answer.Content["city"])
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		}
		form := json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}}}`)
		question := &mcp.ElicitParams{Message: "Where? " + richSecret, RequestedSchema: form}
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"q": question}}, nil
	})
	add("rows", json.RawMessage(`{"type":"object","additionalProperties":false,"required":["ids"],"properties":{
		"ids":{"type":"array","description":"The ids","minItems":100000,"items":{"type":"integer"}}}}`),
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			data := `{"ids":[` + strings.Repeat("1,", 300_000) + `9007199254740993]}`
			return &mcp.CallToolResult{Content: []mcp.Content{}, StructuredContent: json.RawMessage(data)}, nil
		})
	return server
}

func serveRichOnStdio() { _ = richServer().Run(context.Background(), &mcp.StdioTransport{}) }

func serveOverHTTP(t *testing.T, handler http.Handler) remote.Server {
	site := httptest.NewServer(handler)
	t.Cleanup(site.Close)
	return remote.Server{URL: site.URL + "/sse"}
}

// eachRichServer runs a test with richServer on every transport.
func eachRichServer(t *testing.T, test func(*testing.T, remote.Server)) {
	server := func(*http.Request) *mcp.Server { return richServer() }
	t.Run("stdio", func(t *testing.T) { test(t, playing(t, "rich", "")) })
	for name, handler := range map[string]http.Handler{
		"http":      mcp.NewStreamableHTTPHandler(server, nil),
		"stateless": mcp.NewStreamableHTTPHandler(server, &mcp.StreamableHTTPOptions{Stateless: true}),
		"sse":       mcp.NewSSEHandler(server, nil),
	} {
		t.Run(name, func(t *testing.T) { test(t, serveOverHTTP(t, handler)) })
	}
}

// A relay is a gate with one server, crm, behind it.
type relay struct {
	t        *testing.T
	registry *miniclaw.Registry
	relays   []mcpserver.Relay
}

func newRelay(t *testing.T, server remote.Server, home string, hooks ...miniclaw.Hook) relay {
	secrets := &miniclaw.Secrets{}
	secrets.Add(richSecret)
	set, err := remote.New(map[string]remote.Server{"crm": server}, remote.Options{
		Secrets: secrets, Home: home, File: &yamlfile.File{Path: filepath.Join(os.TempDir(), "miniclaw.yaml")},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = set.Close() })

	registry := miniclaw.NewRegistry(miniclaw.Options{Secrets: secrets, Hooks: hooks})
	registry.AddSource(set.Sources[0])
	if _, err := set.Sources[0].Load(t.Context()); err != nil {
		t.Fatal(err)
	}
	return relay{t, registry, set.Relays}
}

func (r relay) connect(caller miniclaw.Caller, revision string, options *mcp.ClientOptions) *mcp.ClientSession {
	ours, theirs := net.Pipe()
	server := mcpserver.New(r.registry, mcpserver.Options{Caller: caller, Relays: r.relays})
	go func() { _ = server.Serve(r.t.Context(), ours, ours) }()

	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(r.t.Context(),
		&mcp.IOTransport{Reader: theirs, Writer: theirs}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = session.Close() })
	return session
}

var revisions = []string{"2025-11-25", "2026-07-28"}

// shown returns a reply as JSON, or its error.
func shown[T any](reply T, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	data, _ := json.Marshal(reply)
	return string(data)
}

func TestAllThatAServerHasIsPassedOn(t *testing.T) {
	eachRichServer(t, func(t *testing.T, server remote.Server) {
		ctx := t.Context()
		relay := newRelay(t, server, "")
		for _, revision := range revisions {
			progress := make(chan string, 3)
			client := relay.connect(miniclaw.Caller{}, revision, &mcp.ClientOptions{
				ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) {
					progress <- shown(n.Params, nil)
				},
			})
			work := &mcp.CallToolParams{Name: "mcp__crm__work"}
			work.SetProgressToken("mine")
			read := func(uri string) string { return shown(client.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})) }
			greet := &mcp.GetPromptParams{Name: "mcp__crm__greet", Arguments: map[string]string{"who": "梅"}}

			for _, pair := range [][2]string{
				{client.InitializeResult().Instructions, "mcp__crm__:\nBe brief. " + miniclaw.Masked},
				{shown(client.ListResources(ctx, nil)), `"uri":"mcp:crm:doc://a"`},
				{shown(client.ListResourceTemplates(ctx, nil)), `"mcp:crm:row://{id}"`},
				{shown(client.ListPrompts(ctx, nil)), `"mcp__crm__greet"`},
				{shown(client.ListTools(ctx, nil)), `"The ids"`},
				{shown(client.GetPrompt(ctx, greet)), "Greet 梅"},
				{read("mcp:crm:doc://a"), "text of doc://a"},
				{read("mcp:crm:row://7"), `"blob":"/1tzZWNyZXQgaGlkZGVuXQ=="`},
				{read("mcp:crm:row://7"), `"cacheScope":"private"`},
				{read("row://8"), "text of row://8"},
				{read("mcp:crm:none://"), "not found"},
				{shown(client.CallTool(ctx, work)), `"resource_link","uri":"mcp:crm:row://7"`},
				{<-progress + <-progress + <-progress, `"progressToken":"mine"`},
			} {
				contains(t, pair[0], pair[1])
				if strings.Contains(pair[0], richSecret) || strings.Contains(pair[0], `"mcp:"`) {
					t.Errorf("the key or the placeholder is in %s", pair[0])
				}
			}
		}
	})
}

func TestOldClientsGetLinksAsText(t *testing.T) {
	client := newRelay(t, playing(t, "rich", ""), "").connect(miniclaw.Caller{}, "2025-03-26", nil)
	got := shown(client.CallTool(t.Context(), &mcp.CallToolParams{Name: "mcp__crm__work"}))
	if !strings.Contains(got, "mcp:crm:row://7") || strings.Contains(got, "resource_link") {
		t.Error(got)
	}
}

func TestRightsAndHooksHoldForResourcesAndPrompts(t *testing.T) {
	ctx := t.Context()
	server := playing(t, "rich", "")
	relay := newRelay(t, server, "", miniclaw.Hook{Check: func(_ context.Context, call *miniclaw.Call) error {
		if string(call.Args) == `{"uri":"row://13"}` {
			return errors.New("not that row")
		}
		return nil
	}})
	all := func(patterns ...string) string {
		client := relay.connect(miniclaw.Caller{Owner: "mei", Tools: patterns}, "", nil)
		return client.InitializeResult().Instructions + shown(client.ListResources(ctx, nil)) +
			shown(client.ListResourceTemplates(ctx, nil)) + shown(client.ListPrompts(ctx, nil)) +
			shown(client.ReadResource(ctx, &mcp.ReadResourceParams{URI: "mcp:crm:row://13"})) +
			shown(client.ReadResource(ctx, &mcp.ReadResourceParams{URI: "row://13"})) +
			shown(client.ReadResource(ctx, &mcp.ReadResourceParams{URI: "mcp:crm:row://1"})) +
			shown(client.GetPrompt(ctx, &mcp.GetPromptParams{Name: "mcp__crm__greet"}))
	}

	for pattern, want := range map[string]string{
		"todo":               "",
		"mcp__crm__work":     "brief",
		"mcp__crm___prompt":  "brief greet Greet",
		"mcp__crm":           "brief doc:// {id} greet Greet row://1",
		"!mcp__crm___prompt": "brief doc:// {id} row://1",
	} {
		got := all(pattern)
		var seen []string
		for _, sign := range []string{"brief", "doc://", "{id}", "greet", "Greet", "row://1", "row://13"} {
			text := strings.Replace(sign, "row://", "text of row://", 1) // an error names the URI too
			if strings.Contains(got, text) {
				seen = append(seen, sign)
			}
		}
		if strings.Join(seen, " ") != want {
			t.Errorf("%s sees %q in %s", pattern, seen, got)
		}
	}
}

func TestQuestionsReachTheUser(t *testing.T) {
	eachRichServer(t, func(t *testing.T, server remote.Server) {
		var started atomic.Int32
		relay := newRelay(t, server, "", miniclaw.Hook{Start: func(context.Context, *miniclaw.Call) error {
			started.Add(1)
			return nil
		}})
		ask := &mcp.CallToolParams{Name: "mcp__crm__ask"}

		for _, revision := range revisions {
			client := relay.connect(miniclaw.Caller{}, revision, &mcp.ClientOptions{
				ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					contains(t, shown(req.Params, nil), "The server crm asks: Where? "+miniclaw.Masked)
					return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"city": "北京"}}, nil
				},
			})
			contains(t, shown(client.CallTool(t.Context(), ask)), "accept 北京")

			alone := relay.connect(miniclaw.Caller{}, revision, nil)
			contains(t, shown(alone.CallTool(t.Context(), ask)), `cancel \u003cnil\u003e\n[the server asked the user`)
		}
		if started.Load() != 4 {
			t.Errorf("4 calls passed the gate %d times", started.Load())
		}
	})
}

func TestAUserMayTakeLongerThanTheCall(t *testing.T) {
	t.Parallel()
	server := playing(t, "rich", "")
	server.Timeout = 3 * time.Second
	result := newRelay(t, server, "").registry.Call(t.Context(), miniclaw.Request{
		Tool: "mcp__crm__ask",
		OnForm: func(context.Context, miniclaw.Form) miniclaw.FormReply {
			time.Sleep(server.Timeout + time.Second)
			return miniclaw.FormReply{Action: "decline"}
		},
	})
	contains(t, result.Text, "decline")
}

func TestAQuestionThatMightBeAnothersReachesNobody(t *testing.T) {
	registry := newRelay(t, playing(t, "rich", ""), "").registry
	call := func(member string, onForm func()) string {
		return registry.Call(t.Context(), miniclaw.Request{
			Caller: miniclaw.Caller{Owner: member}, Tool: "mcp__crm__ask",
			OnForm: func(context.Context, miniclaw.Form) miniclaw.FormReply {
				onForm()
				return miniclaw.FormReply{Action: "accept"}
			},
		}).Text
	}

	contains(t, call("mei", func() {
		contains(t, call("lin", func() { t.Error("lin was asked while mei's call was open") }), "cancel")
	}), "accept")
}

func TestOnlyItsCallerAnswersAForm(t *testing.T) {
	relay := newRelay(t, playing(t, "rich", ""), "")
	server := mcpserver.New(relay.registry, mcpserver.Options{})
	site := httptest.NewServer(server.Handler(t.Context(), mcpserver.HTTPOptions{
		Caller: func(r *http.Request) (miniclaw.Caller, bool) { return miniclaw.Caller{Owner: r.URL.Path}, true },
	}))
	t.Cleanup(site.Close)
	call := func(member, state string) (*mcp.CallToolResult, error) {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
			Capabilities:   &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{}},
			MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		}).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: site.URL + "/" + member}, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		answer := mcp.InputResponseMap{"form": &mcp.ElicitResult{Action: "accept", Content: map[string]any{"city": member}}}
		return session.CallTool(t.Context(),
			&mcp.CallToolParams{Name: "mcp__crm__ask", RequestState: state, InputResponses: answer})
	}

	asked, err := call("mei", "")
	if err != nil {
		t.Fatal(err)
	}
	contains(t, shown(call("lin", asked.RequestState)), "no call waits")
	contains(t, shown(call("mei", asked.RequestState)), "accept mei")
	contains(t, shown(call("mei", asked.RequestState)), "no call waits")
}

func TestLargeResultsStayExactAndFitTheirSchema(t *testing.T) {
	eachRichServer(t, func(t *testing.T, server remote.Server) {
		registry := newRelay(t, server, "").registry
		var whole miniclaw.Result
		objects := testing.AllocsPerRun(1, func() {
			whole = registry.Call(t.Context(), miniclaw.Request{Tool: "mcp__crm__rows", Whole: true})
		})
		if !strings.HasSuffix(string(whole.Structured), "1,9007199254740993]}") || objects > 100_000 {
			t.Errorf("%.100s took %.0f objects", whole.Text, objects)
		}

		tool, _ := registry.Get(t.Context(), miniclaw.Caller{}, "mcp__crm__rows")
		schema, _ := tool.OutputSchema.Resolve(nil)
		var cut map[string]any
		_ = json.Unmarshal(registry.Call(t.Context(), miniclaw.Request{Tool: tool.Name}).Structured, &cut)
		if err := schema.Validate(cut); err != nil || cut["truncated"] == nil {
			t.Errorf("a result that is cut: %v", err)
		}
	})
}

func TestToolsAreRememberedButNoCallRestsOnThat(t *testing.T) {
	home := t.TempDir()
	var mu sync.Mutex
	var requests int
	raw := &rawServer{Pages: []string{page("echo old", "null")}}
	server := serveOverHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		requests++
		raw.ServeHTTP(w, r)
	}))
	// listed returns the tools of a new process, and whether the server was asked for them.
	listed := func(server remote.Server) string {
		mu.Lock()
		before := requests
		mu.Unlock()
		var text string
		for _, tool := range newRelay(t, server, home).registry.List(t.Context(), miniclaw.Caller{}) {
			text += fmt.Sprint(strings.TrimPrefix(tool.Name, "mcp__crm__"), ":", tool.Effect[:1], " ")
		}
		mu.Lock()
		defer mu.Unlock()
		return fmt.Sprint(text, requests > before)
	}

	contains(t, listed(server), "echo:i old:i true")
	server.Read = []string{"old"}
	contains(t, listed(server), "echo:i old:r false")

	// After an upgrade, a call is judged by the new schema, and renews the memory.
	raw.Pages = []string{`{"tools":[{"name":"echo","inputSchema":{"properties":{"n":{"type":"integer"}}}}]}`}
	result := newRelay(t, server, home).registry.Call(t.Context(), miniclaw.Request{
		Tool: "mcp__crm__echo", Args: json.RawMessage(`{"n":"5"}`),
	})
	contains(t, result.Text, `{"n":5}`)
	contains(t, listed(server), "echo:i false")

	server.Headers = map[string]string{"X-Team": "other"}
	contains(t, listed(server), "true")
	files, _ := filepath.Glob(filepath.Join(home, "cache", "servers", "*"))
	data, _ := os.ReadFile(files[0])
	_ = os.WriteFile(files[0], data[:len(data)-9], 0o600)
	contains(t, listed(server), "echo:i true")
}

func TestAChangedProgramIsAskedAgain(t *testing.T) {
	home := t.TempDir()
	script := filepath.Join(t.TempDir(), "server.py")
	// isAsked reports whether a new process starts the server, which then replaces a mark in its memory.
	isAsked := func(server remote.Server) bool {
		files, _ := filepath.Glob(filepath.Join(home, "cache", "servers", "*"))
		for _, file := range files {
			data, _ := os.ReadFile(file)
			_ = os.WriteFile(file, []byte(strings.Replace(string(data), `"echo"`, `"mark"`, 1)), 0o600)
		}
		return newRelay(t, server, home).registry.List(t.Context(), miniclaw.Caller{})[0].Name == "mcp__crm__echo"
	}

	server := rawOnStdio(t, page("echo", "null"))
	server.Args = []string{script}
	isAsked(server)
	for what, change := range map[string]func(){
		"script":   func() { _ = os.WriteFile(script, []byte("upgraded"), 0o600) },
		"variable": func() { server.Env["MODE"] = "other" },
		"argument": func() { server.Args = append(server.Args, "more") },
	} {
		if isAsked(server) {
			t.Error("it was started with nothing changed")
		}
		change()
		if !isAsked(server) {
			t.Errorf("a changed %s was not noticed", what)
		}
	}
}
