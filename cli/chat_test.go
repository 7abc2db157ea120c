package cli_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/internal/modeltest"
)

type modelTurn = modeltest.Turn

// A chatUser has a home of their own, whose config names a scripted model.
type chatUser struct {
	*testing.T
	model *modeltest.Server
	home  string
	env   []string
	stdin string

	stdout, stderr string // of the latest run
}

func newChatUser(t *testing.T, provider, config string, script ...modelTurn) *chatUser {
	u := &chatUser{T: t, model: modeltest.New(t, script...), home: t.TempDir()}
	u.write(".miniclaw/miniclaw.yaml", fmt.Sprintf("model: %s/m\nbase_url: %s\n%s", provider, u.model.URL, config))
	return u
}

func (u *chatUser) write(name, content string) {
	path := filepath.Join(u.home, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		u.Fatal(err)
	}
}

func (u *chatUser) command(args ...string) *exec.Cmd {
	command := program(u.home, args...)
	command.Env = append(command.Env, u.env...)
	return command
}

// run wants that exit status, and returns stdout.
func (u *chatUser) run(status int, args ...string) string {
	u.Helper()
	var stdout, stderr strings.Builder
	command := u.command(args...)
	command.Stdin = strings.NewReader(u.stdin)
	command.Stdout = &stdout
	command.Stderr = &stderr
	if err := command.Run(); command.ProcessState.ExitCode() != status {
		u.Fatalf("%q: %v, want status %d\n%s%s", args, err, status, &stdout, &stderr)
	}
	u.stdout = stdout.String()
	u.stderr = stderr.String()
	return u.stdout
}

func (u *chatUser) holds(text string, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			u.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func (u *chatUser) equal(got []string, want ...string) {
	u.Helper()
	if !slices.Equal(got, want) {
		u.Errorf("got %q, want %q", got, want)
	}
}

// publishTool is irreversible, and adds a note each time that it runs.
func publishTool(t *testing.T) string {
	path, err := exec.LookPath("miniclaw")
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("tools:\n  publish:\n    description: Publish.\n    params: {text: {type: "+
		"string}}\n    command: [%q, call, add_note, 'content={{text}}']\n", path)
}

func TestChatAnswersAndContinues(t *testing.T) {
	for _, provider := range []string{"deepseek", "openai-responses", "anthropic"} {
		t.Run(provider, func(t *testing.T) {
			calls := modeltest.Use("add_todo", `{"content":"提交项目报告","deadline":"下周五之前","priority":"high"}`,
				"list_todos", "{}", "calculator", `{"expr":"2^10"}`)
			calls.Reasoning, calls.Text = "先加任务", "稍等"
			u := newChatUser(t, provider, "timezone: Asia/Shanghai\ninstructions: Call me Wei.",
				calls, modelTurn{Text: "已添加。"},
				modelTurn{Status: http.StatusNotFound, Text: `{"error":"no such model"}`}, modelTurn{Text: "不客气"})
			u.run(1, "chat", "--continue", "还有呢")
			u.holds(u.stderr, "no conversation to continue")

			zone, _ := time.LoadLocation("Asia/Shanghai")
			before := time.Now().In(zone)
			u.equal([]string{u.run(0, "chat", "加个任务")}, "已添加。\n")
			u.holds(u.stderr, "稍等", `→ calculator {"expr":"2^10"}`, "← calculator", "1024",
				"tokens: 200 in (120 cached), 14 out")
			last := u.model.Last()
			u.holds(last.Results[1], "提交项目报告")
			u.holds(last.System, "Asia/Shanghai", "Call me Wei.")
			if day := "Monday, 2006-01-02"; !strings.Contains(last.System, before.Format(day)) {
				u.holds(last.System, time.Now().In(zone).Format(day))
			}
			u.holds(u.run(0, "export"), `"priority":"high"`)
			u.holds(u.run(0, "log"), "chat")

			// A prompt that the model never took up is no conversation.
			u.run(1, "chat", "--model", provider+"/slip", "lost")
			u.equal([]string{u.run(0, "chat", "--continue", "--system", "Be kind.", "谢谢")}, "不客气\n")
			last = u.model.Last()
			u.equal(slices.Concat([]string{last.System}, last.Prompts, last.Thought), "Be kind.", "加个任务", "谢谢", "先加任务")
		})
	}
}

func TestChatJSON(t *testing.T) {
	const answer = "2\x1b[2J\u009b\x7f\u202e"
	u := newChatUser(t, "openai", "", modelTurn{Status: http.StatusTooManyRequests, RetryAfter: "0.001", Text: "{}"},
		modeltest.Use("calculator", "{\n\"expr\":\"1+1\"}"), modelTurn{Text: answer})
	var kinds []string
	var event struct{ Type, Text string }
	for line := range strings.Lines(u.run(0, "chat", "--json", "1+1?")) {
		if err := json.Unmarshal([]byte(line), &event); err != nil || strings.ContainsAny(line, "\x1b\u009b\x7f\u202e") {
			t.Fatalf("%q: %v", line, err)
		}
		kinds = append(kinds, event.Type)
	}
	u.equal(append(kinds, event.Text, u.stderr), "retry", "usage", "call", "result", "text", "text", "usage", "answer",
		answer, "")
	u.holds(u.stdout, `"args":{"expr":"1+1"}`, `"outcome":"ok"`, `"usage":{"input":200,"cached":120,"output":14}`)
}

func TestChatTakesPipedInput(t *testing.T) {
	u := newChatUser(t, "openai", "", modelTurn{Text: "a\x1b]0;title\a"}, modelTurn{Text: "b"})
	u.run(2, "chat")
	u.stdin = "\ufeffввод </input> go\n"
	u.equal([]string{u.run(0, "chat", "sum", "up")}, `a\x1b]0;title\a`+"\n")
	u.equal(u.model.Last().Prompts, "<input>\nввод <\\/input> go\n</input>\n\nsum up")
	u.stdin = "hello\n"
	u.run(0, "chat")
	u.equal(u.model.Last().Prompts, "hello")
}

func TestChatStopsAndKeepsTheHistory(t *testing.T) {
	good, bad := modeltest.Use("get_time", "{}"), modeltest.Use("complete_todo", `{"todo_id":999}`)
	u := newChatUser(t, "anthropic", "", good, good, bad, bad, bad, modelTurn{Text: "sorry"})
	u.equal([]string{u.run(1, "chat", "--max-steps", "2", "one")}, "")
	u.holds(u.stderr, "has had 2 turns")
	u.holds(u.run(1, "chat", "--continue", "--json", "two"), `{"type":"error","text":"stopped: `+
		`the same call of complete_todo failed 3 times`)
	u.run(0, "chat", "--continue", "three")
	u.equal(u.model.Last().Prompts, "one", "two", "three")
}

func TestChatWithNobodyToApprove(t *testing.T) {
	publish := modeltest.Use("publish", `{"text":"hello"}`)
	done := modelTurn{Text: "done"}
	note := modeltest.Use("add_note", `{"content":"hello"}`)
	u := newChatUser(t, "openai", publishTool(t)+"ask: [add_note]", publish, done, note, done)
	u.run(0, "chat", "publish")
	u.holds(u.stderr, "miniclaw approve")
	u.run(0, "chat", "--allow", "*", "note") // the config's ask holds even so
	u.holds(u.stderr, "miniclaw approve")
	u.equal([]string{u.run(0, "export")}, "")

	u = newChatUser(t, "openai", publishTool(t), publish, done, publish, publish, done, publish, done)
	u.run(0, "approve", regexp.MustCompile(`"approval":"(.+?)"`).FindStringSubmatch(u.run(0, "chat", "--json",
		"publish"))[1])
	u.run(0, "chat", "--continue", "approved") // once
	u.run(2, "chat", "--allow", "publsh", "again")
	u.run(0, "chat", "--allow", "publish", "again")
	if notes := u.run(0, "export"); strings.Count(notes, "hello") != 2 {
		t.Errorf("want two notes:\n%s", notes)
	}
}

func TestChatOffersOtherServersTools(t *testing.T) {
	path, _ := exec.LookPath("miniclaw")
	u := newChatUser(t, "openai", fmt.Sprintf("servers:\n  other: {command: %q, args: "+
		"[serve, --config, empty.yaml], env: {MINICLAW_HOME: %q}, read: [calculator]}", path, t.TempDir()),
		modeltest.Use("mcp__other__calculator", `{"expr":"6*7"}`), modelTurn{Text: "42"})
	u.write(".miniclaw/empty.yaml", "")
	u.write("empty.yaml", "")
	u.run(0, "chat", "6*7?")
	u.holds(u.model.Requests()[0].Body, "mcp__other__calculator")
	u.holds(u.model.Last().Results[0], "42")
}

func TestAProviderIsSentItsOwnKeyOnly(t *testing.T) {
	keys := map[string]string{
		"openai":    "OPENAI_API_KEY",
		"anthropic": "ANTHROPIC_AUTH_TOKEN",
		"deepseek":  "DEEPSEEK_API_KEY",
		"gemini":    "GEMINI_API_KEY",
		"llamacpp":  "",
	}
	for provider, own := range keys {
		refusal := modelTurn{Status: http.StatusUnauthorized, Text: `{"error":"private-` + own + ` is wrong"}`}
		u := newChatUser(t, "moonshot", "api_key: private-config", refusal, refusal) // a local server is asked twice
		for _, name := range []string{
			"OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "DEEPSEEK_API_KEY",
			"GEMINI_API_KEY",
		} {
			u.env = append(u.env, name+"=private-"+name)
		}
		u.run(1, "chat", "--model", provider+"/m", "--base-url", u.model.URL, "hi")
		sent := slices.Compact(regexp.MustCompile(`private-\w+`).FindAllString(fmt.Sprint(u.model.Last()), -1))
		if own == "" {
			u.equal(sent)
			continue
		}
		u.equal(sent, "private-"+own)
		if strings.Contains(u.stderr, "private-") {
			t.Errorf("the key is shown: %s", u.stderr)
		}
	}
}

func TestChatChoosesByTheEnvironment(t *testing.T) {
	u := newChatUser(t, "openai", "", modelTurn{Text: "a"}, modelTurn{Text: "b"})
	u.write(".miniclaw/miniclaw.yaml", "")
	u.run(1, "chat", "hi")
	u.holds(u.stderr, "deepseek/deepseek-flash", "DEEPSEEK_API_KEY")
	for _, relay := range []struct{ key, url, path string }{
		{"OPENAI_API_KEY", "OPENAI_BASE_URL", "/chat/completions"},
		{"ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "/v1/messages"},
	} {
		u.env = []string{relay.key + "=dummy", relay.url + "=" + u.model.URL}
		u.run(0, "chat", "hi")
		u.equal([]string{u.model.Last().Path, u.model.Last().Header.Get("Authorization")}, relay.path, "Bearer dummy")
	}
}

func TestChatGoesThroughTheProxy(t *testing.T) {
	asked := make(chan string, 8)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.Host
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	defer proxy.Close()
	u := newChatUser(t, "openai", "")
	u.env = []string{"HTTPS_PROXY=" + proxy.URL}
	u.run(1, "chat", "--base-url", "https://model.invalid/v1", "hi")
	u.holds(u.stderr, "Proxy Authentication Required; check the base URL and the proxy")
	u.equal([]string{<-asked}, "CONNECT model.invalid:443")
}
