package mcpserver_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/mcpserver"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

type echoed struct {
	ID   int64  `json:"id,omitempty"`
	Text string `json:"text,omitempty" maxLength:"100"`
}

func newRegistry(t testing.TB, more ...miniclaw.Tool) *miniclaw.Registry {
	echo := func(ctx context.Context, in echoed) (echoed, error) {
		fmt.Print(in.Text)
		miniclaw.ReportProgress(ctx, miniclaw.Progress{Done: 1, Total: 2, Message: "half"})
		if in.ID == 404 {
			return in, errors.New("not found")
		}
		return in, nil
	}
	read := miniclaw.NewTool("echo", "Echo.", echo)
	read.Effect = miniclaw.Read
	registry := miniclaw.NewRegistry(miniclaw.Options{Ask: []string{"send"}})
	crash := miniclaw.NewTool("crash", "", func(context.Context, struct{}) (string, error) { panic("boom") })
	if err := registry.Add(append(more, read, miniclaw.NewTool("send", "", echo), crash)...); err != nil {
		t.Fatal(err)
	}
	return registry
}

func textOf(t *testing.T, result *mcp.CallToolResult, err error) string {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func TestToolsAndNotices(t *testing.T) {
	registry := newRegistry(t)
	progress, changed := make(chan string, 1), make(chan bool, 1)
	session := miniclawtest.Connect(t, mcpserver.New(registry, mcpserver.Options{Instructions: "Be brief."}),
		&mcp.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
				progress <- req.Params.Message
			},
			ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- true },
		})
	if got := session.InitializeResult(); got.ProtocolVersion != "2026-07-28" || got.Instructions != "Be brief." {
		t.Errorf("handshake: %+v", got)
	}
	params := &mcp.CallToolParams{Name: "echo", Arguments: map[string]any{"id": "7"}}
	params.SetProgressToken("p")
	result, err := session.CallTool(t.Context(), params)
	text := textOf(t, result, err)
	if text != `{"id":7}` || fmt.Sprint(result.StructuredContent) != "map[id:7]" || <-progress != "half" {
		t.Errorf("got %s and %v", text, result.StructuredContent)
	}
	if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "ecko"}); err == nil ||
		!strings.Contains(err.Error(), `did you mean "echo"`) {
		t.Errorf("unknown tool: %v", err)
	}

	if err := registry.Add(miniclaw.NewTool("later", "", func(context.Context, struct{}) (string, error) {
		return "", nil
	})); err != nil {
		t.Fatal(err)
	}
	<-changed
	list, err := session.ListTools(t.Context(), nil)
	if err != nil || len(list.Tools) != 4 {
		t.Fatalf("listed %v, %v", list, err)
	}
	echo, send := list.Tools[0].Annotations, list.Tools[2].Annotations
	if !echo.ReadOnlyHint || *echo.DestructiveHint || send.ReadOnlyHint || !*send.DestructiveHint {
		t.Errorf("annotations: %+v, %+v", echo, send)
	}
}

func TestCancellationReachesTheHandler(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	wait := miniclaw.NewTool("wait", "", func(ctx context.Context, _ struct{}) (string, error) {
		cancel()
		<-ctx.Done()
		ended <- ctx.Err()
		return "", nil
	})
	session := miniclawtest.Connect(t, mcpserver.New(newRegistry(t, wait), mcpserver.Options{}), nil)
	_, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "wait"})
	if err == nil || !errors.Is(<-ended, context.Canceled) {
		t.Errorf("the handler was not cancelled: %v", err)
	}
}

func TestApprovalAsksTheClientsUser(t *testing.T) {
	for action, want := range map[string]string{
		"accept":  `{"id":3}`,
		"decline": "said no",
		"cancel":  "needs the user's approval (id ",
	} {
		t.Run("by retrying/"+action, func(t *testing.T) {
			var questions []string
			session := miniclawtest.Connect(t, mcpserver.New(newRegistry(t), mcpserver.Options{}), &mcp.ClientOptions{
				ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					questions = append(questions, req.Params.Message)
					return &mcp.ElicitResult{Action: action}, nil
				},
			})
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "send", Arguments: echoed{ID: 3}})
			text := textOf(t, result, err)
			if !strings.Contains(text, want) || len(questions) != 1 || !strings.Contains(questions[0], `{"id":3}`) {
				t.Errorf("got %q after the questions %q", text, questions)
			}
		})
		t.Run("by a request/"+action, func(t *testing.T) {
			w := dial(t, newRegistry(t))
			w.exchange(initialize("2025-06-18", `{"elicitation":{}}`))
			var question struct{ ID json.RawMessage }
			if err := json.Unmarshal([]byte(w.exchange(call(1, "send", `{"id":3}`))), &question); err != nil {
				t.Fatal(err)
			}
			reply := w.exchange(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"action":%q}}`, question.ID, action))
			if !strings.Contains(reply, want) {
				t.Errorf("got %s", reply)
			}
		})
	}
}

func TestResourcesAndPromptsFollowRights(t *testing.T) {
	text := func(_ context.Context, _ miniclaw.Caller, args map[string]string) (string, error) {
		return "hello " + args["name"], nil
	}
	session := miniclawtest.Connect(t, mcpserver.New(newRegistry(t), mcpserver.Options{
		Caller: miniclaw.Caller{ReadOnly: true},
		Resources: []mcpserver.Resource{
			{URI: "echo://{id}", Name: "echo", Tool: "echo"},
			{URI: "sent://all", Name: "sent", Tool: "send", Read: text},
		},
		Prompts: []mcpserver.Prompt{
			{Name: "greet", Params: []string{"name"}, Text: text}, {Name: "announce", Tool: "send", Text: text},
		},
	}), nil)
	ctx := t.Context()
	got, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "echo://5"})
	if err != nil || got.Contents[0].Text != `{"id":5}` {
		t.Errorf("read %v, %v", got, err)
	}
	for _, uri := range []string{"echo://404", "sent://all"} {
		if _, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri}); err == nil {
			t.Errorf("read %s", uri)
		}
	}
	if list, err := session.ListResources(ctx, nil); err != nil || len(list.Resources) != 0 {
		t.Errorf("resources %v, %v", list, err)
	}
	if list, err := session.ListPrompts(ctx, nil); err != nil || len(list.Prompts) != 1 {
		t.Errorf("prompts %v, %v", list, err)
	}
	if got, err := session.GetPrompt(ctx, &mcp.GetPromptParams{
		Name:      "greet",
		Arguments: map[string]string{"name": "美"},
	}); err != nil || got.Messages[0].Content.(*mcp.TextContent).Text != "hello 美" {
		t.Errorf("prompt %v, %v", got, err)
	}
	for _, name := range []string{"greet", "announce"} {
		if _, err := session.GetPrompt(ctx, &mcp.GetPromptParams{Name: name}); err == nil {
			t.Errorf("got the prompt %s", name)
		}
	}
}
