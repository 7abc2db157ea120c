//go:build interop

package interop

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// binDir holds miniclaw and miniclaw-guard, built once for all tests.
var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "miniclaw-interop"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	if out, err := exec.Command("go", "build", "-o", binDir, "../cmd/...").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("go build: %v\n%s", err, out))
	}
	m.Run()
}

// A machine is a user's computer in miniature: an empty home, a project, and an
// environment that holds nothing of the real one.
type machine struct {
	t             *testing.T
	home, project string
	env           []string
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	clients, _ := filepath.Abs("node_modules/.bin")
	node, err := exec.LookPath("node")
	if _, missing := os.Stat(clients); err != nil || missing != nil {
		t.Skip("needs Node 24 on the PATH, and npm install in this folder")
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	m := &machine{t: t, home: home, project: filepath.Join(home, "shop")}
	m.env = []string{
		"HOME=" + home, "SHELL=/bin/bash", "PATH=" + strings.Join([]string{
			binDir, clients, filepath.Dir(node), "/usr/bin", "/bin",
		}, ":"),
	}
	m.write("shop/README.md", "A shop.\n")
	return m
}

// write creates a file, named from the home folder.
func (m *machine) write(name, content string) {
	m.t.Helper()
	file := filepath.Join(m.home, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		m.t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		m.t.Fatal(err)
	}
}

// run starts miniclaw or a client in the project, with env added, and returns
// its standard output. It ends the test if the program fails.
func (m *machine) run(env []string, argv ...string) string {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), 3*time.Minute)
	defer cancel()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, "/usr/bin/env", argv...) // env searches the machine's PATH
	command.Dir = m.project
	command.Env = append(env, m.env...)
	command.Stderr = &stderr
	command.WaitDelay = time.Second
	out, err := command.Output()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s\n%s", argv[0], err, out, &stderr)
	}
	return string(out)
}

// A toolCall is what the scripted model asks for.
type toolCall struct {
	Name     string
	Args     map[string]any
	Freeform string // Codex: the input of a tool that takes no JSON, in place of Args
}

// An agent is a real coding agent.
type agent struct {
	name  string // as miniclaw install knows it
	shell func(command string) toolCall
	mcp   func(server, tool string, args map[string]any) toolCall
	// start runs the agent once against the model at url. It leaves the
	// settings in the home folder to the test.
	start func(m *machine, url string)
}

var (
	claudeCode = agent{
		name:  "claude-code",
		shell: func(command string) toolCall { return toolCall{Name: "Bash", Args: map[string]any{"command": command}} },
		mcp: func(server, tool string, args map[string]any) toolCall {
			return toolCall{Name: "mcp__" + server + "__" + tool, Args: args}
		},
		start: func(m *machine, url string) {
			m.run([]string{
				"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
				"ENABLE_TOOL_SEARCH=false",
			},
				"claude", "-p", "go", "--permission-mode", "default", "--allowedTools",
				"Bash,Read,Write,Edit,Grep,mcp__miniclaw")
		},
	}
	codex = agent{
		name:  "codex",
		shell: func(command string) toolCall { return codexScript("exec_command", object{"cmd": command}) },
		mcp: func(server, tool string, args map[string]any) toolCall {
			return codexScript("mcp__"+server+"__"+tool, args)
		},
		start: func(m *machine, url string) {
			m.run(nil, "codex", "exec", "--skip-git-repo-check", "--sandbox", "danger-full-access",
				"--dangerously-bypass-hook-trust",
				"-c", "model_provider=scripted", "-c", "check_for_update_on_startup=false", "-c",
				"analytics.enabled=false", "-c", "features.plugins=false",
				"-c", fmt.Sprintf(`model_providers.scripted={name="scripted",base_url="%s/v1",wire_api="responses"}`,
					url), "go")
		},
	}
	gemini = agent{
		name: "gemini",
		shell: func(command string) toolCall {
			return toolCall{Name: "run_shell_command", Args: map[string]any{"command": command}}
		},
		mcp: func(server, tool string, args map[string]any) toolCall {
			return toolCall{Name: "mcp_" + server + "_" + tool, Args: args}
		},
		start: func(m *machine, url string) {
			m.write("shop/.gemini/settings.json", `{"security":{"auth":{"selectedType":"gemini-api-key"}},
				"privacy":{"usageStatisticsEnabled":false},"general":{"enableAutoUpdate":false}}`)
			m.run([]string{"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_CLI_TRUST_WORKSPACE=true"},
				"gemini", "-m", "gemini-2.5-flash", "--yolo", "-p", "go")
		},
	}
	copilot = agent{
		name: "copilot",
		shell: func(command string) toolCall {
			return toolCall{Name: "bash", Args: object{"command": command, "description": "A test."}}
		},
		mcp: func(server, tool string, args map[string]any) toolCall {
			return toolCall{Name: server + "-" + tool, Args: args}
		},
		start: func(m *machine, url string) {
			m.write(".copilot/config.json", fmt.Sprintf(`{"trustedFolders":[%q]}`, m.project))
			m.run([]string{
				"COPILOT_PROVIDER_BASE_URL=" + url, "COPILOT_PROVIDER_TYPE=anthropic", "COPILOT_PROVIDER_API_KEY=dummy",
				"COPILOT_MODEL=claude-sonnet-4.5", "COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false",
				"XDG_CACHE_HOME=" + filepath.Join(binDir, "cache"), // it unpacks itself there
			}, "copilot", "-p", "go", "--allow-all")
		},
	}
	qwen = agent{
		name:  "qwen",
		shell: gemini.shell,
		mcp:   claudeCode.mcp,
		start: func(m *machine, url string) {
			m.write("shop/.qwen/settings.json", `{"security":{"auth":{"selectedType":"anthropic"}},
				"privacy":{"usageStatisticsEnabled":false},"general":{"enableAutoUpdate":false}}`)
			m.run([]string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=dummy", "ANTHROPIC_MODEL=scripted"},
				"qwen", "--approval-mode", "yolo", "-p", "go")
		},
	}
	agents    = []agent{claudeCode, codex, gemini}
	allAgents = []agent{claudeCode, codex, gemini, copilot, qwen}
)

// codexScript calls a tool as Codex's default model does: from a line of JavaScript.
func codexScript(tool string, input any) toolCall {
	encoded, _ := json.Marshal(input)
	return toolCall{Name: "exec", Freeform: fmt.Sprintf("text(await tools.%s(%s))", tool, encoded)}
}

// play has the agent make the calls, one per turn, and returns the result of
// each as the model was shown it.
func (a agent) play(m *machine, calls ...toolCall) []string {
	m.t.Helper()
	model := &scriptedModel{calls: calls}
	server := httptest.NewServer(model)
	a.start(m, server.URL)
	server.Close()
	if len(model.results) != len(calls) {
		m.t.Fatalf("%s returned %d results for %d calls: %q", a.name, len(model.results), len(calls), model.results)
	}
	return model.results
}

// A scriptedModel speaks the Anthropic, Responses and Gemini formats. It tells
// how far the script has come by the number of results in a request.
type scriptedModel struct {
	calls []toolCall

	mu      sync.Mutex
	results []string
}

type object = map[string]any

func (s *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request object
	if json.NewDecoder(r.Body).Decode(&request) != nil {
		http.NotFound(w, r)
		return
	}
	results := toolResults([]any{request["messages"], request["input"], request["contents"]})
	s.mu.Lock()
	if len(results) > len(s.results) {
		s.results = results
	}
	s.mu.Unlock()

	var call *toolCall // none means that it is time to say "done"
	if offersTools := strings.Contains(asText(request), `"tools":[{`); offersTools && len(results) < len(s.calls) {
		call = &s.calls[len(results)]
	}
	id := fmt.Sprint("call_", len(results))
	w.Header().Set("Content-Type", "text/event-stream")
	switch {
	case strings.HasSuffix(r.URL.Path, "/messages"):
		answerAnthropic(w, id, call)
	case strings.HasSuffix(r.URL.Path, "/responses"):
		answerResponses(w, id, call)
	case strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
		answerGemini(w, call)
	default:
		http.NotFound(w, r)
	}
}

// toolResults finds the results in a conversation of any of the three formats.
func toolResults(node any) (results []string) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			results = append(results, toolResults(item)...)
		}
	case object:
		switch kind, _ := node["type"].(string); {
		case kind == "tool_result":
			return []string{asText(node["content"])}
		case strings.HasSuffix(kind, "_call_output"):
			return []string{asText(node["output"])}
		case node["functionResponse"] != nil:
			return []string{asText(node["functionResponse"].(object)["response"])}
		}
		return toolResults([]any{node["content"], node["parts"]})
	}
	return results
}

func asText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func sendEvent(w io.Writer, kind string, data object) {
	data["type"] = kind
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, asText(data))
}

func answerAnthropic(w io.Writer, id string, call *toolCall) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "done"}, "end_turn"
	if call != nil {
		block = object{"type": "tool_use", "id": id, "name": call.Name, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": asText(call.Args)}
		stop = "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	sendEvent(w, "message_start", object{
		"message": object{
			"id":      "msg_" + id,
			"type":    "message",
			"role":    "assistant",
			"model":   "scripted",
			"content": []any{},
			"usage":   usage,
		},
	})
	sendEvent(w, "content_block_start", object{"index": 0, "content_block": block})
	sendEvent(w, "content_block_delta", object{"index": 0, "delta": delta})
	sendEvent(w, "content_block_stop", object{"index": 0})
	sendEvent(w, "message_delta", object{"delta": object{"stop_reason": stop}, "usage": usage})
	sendEvent(w, "message_stop", object{})
}

func answerResponses(w io.Writer, id string, call *toolCall) {
	item := object{"type": "message", "role": "assistant", "content": []any{object{"type": "output_text", "text": "done"}}}
	switch {
	case call == nil:
	case call.Freeform != "":
		item = object{"type": "custom_tool_call", "call_id": id, "name": call.Name, "input": call.Freeform}
	default:
		item = object{"type": "function_call", "call_id": id, "name": call.Name, "arguments": asText(call.Args)}
	}
	sendEvent(w, "response.created", object{"response": object{"id": "resp_" + id}})
	sendEvent(w, "response.output_item.done", object{"item": item})
	sendEvent(w, "response.completed", object{"response": object{"id": "resp_" + id}})
}

func answerGemini(w io.Writer, call *toolCall) {
	part := object{"text": "done"}
	if call != nil {
		part = object{"functionCall": object{"name": call.Name, "args": call.Args}}
	}
	candidate := object{"content": object{"role": "model", "parts": []any{part}}, "finishReason": "STOP"}
	fmt.Fprintf(w, "data: %s\n\n", asText(object{"candidates": []any{candidate}}))
}
