//go:build unix

package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/internal/modeltest"
)

const (
	planMarkdown = "## 计划\n\n**注意：**下面是你本周需要完成的事情，其中有三项已经逾期，请尽快处理，否则会影响到下周的评审。\n\n" +
		"1. Send the *report* to everyone who asked for it at the meeting on Monday, and to Wei\n" +
		"   ```sh\n   make report\n   ```\n\n| 任务 | n |\n|---|--:|\n| 牛奶 ✅ | 12 |\n| tea | 3 |\n"
	planOnScreen = `计划

注意：下面是你本周需要完成的事情，其中有三项已经逾期，请尽快处理，否则会影响到下
周的评审。

1. Send the report to everyone who asked for it at the meeting on Monday, and to
   Wei
   ── sh ──────────────────────────────────
make report
   ────────────────────────────────────────

任务    │  n
────────┼───
牛奶 ✅ │ 12
tea     │  3
`
)

func TestTerminalLaysMarkdownOut(t *testing.T) {
	u := newChatUser(t, "deepseek", "", modelTurn{Text: planMarkdown, Stall: true},
		modelTurn{Reasoning: "hmm", Stall: true}, modelTurn{Text: planMarkdown}, modelTurn{Text: "# a `b`"})
	w := u.openWindow(80)
	w.press("", atPrompt)
	w.await("plan\r", "> plan\n"+planOnScreen) // while the stream is still open
	w.press("\x03", "> plan\n"+planOnScreen+"Interrupted.\n"+atPrompt)
	w.await("think\r", "Thinking")
	w.press("\x03", "> think\nhmm\nInterrupted.\n"+atPrompt)

	screen := u.openWindow(80, "plan").press("", "7 out @0")
	u.equal([]string{screen}, planOnScreen+"tokens: 100 in (60 cached), 7 out @0")

	u.env = []string{"NO_COLOR=1"}
	w = u.openWindow(80, "plain")
	u.holds(w.press("", "7 out @0"), "# a `b`\n")
	_, written := w.look()
	u.lacks(written, "\x1b[0", "\x1b[2m")
}

func TestTerminalPrintsATallAnswerOnce(t *testing.T) {
	var lines strings.Builder
	for i := range 40 {
		fmt.Fprintf(&lines, "第 %d 行\n", i)
	}
	u := newChatUser(t, "openai", "", modelTurn{Text: lines.String(), Stall: true})
	w := u.openSizedWindow(80, 10)
	w.press("", atPrompt)
	w.await("go\r", "第 39 行", "Waiting") // one paragraph, so it is all still a draft
	screen := w.press("\x03", "Interrupted.\n"+atPrompt)
	_, all, _ := strings.Cut(w.scrolledOff()+screen, "> go\n")
	u.equal([]string{all}, lines.String()+"Interrupted.\n"+atPrompt)
}

func TestTerminalFollowsAResizeAmidAnAnswer(t *testing.T) {
	u := newChatUser(t, "openai", "", modelTurn{Text: "Start\n\n" + strings.Repeat("word ", 20), Stall: true})
	w := u.openWindow(80)
	w.press("", atPrompt)
	row := func(words int) string { return strings.TrimSpace(strings.Repeat("word ", words)) + "\n" }
	w.await("go\r", "\n\n"+row(16)+row(4))
	w.resize(40, 100)
	narrow := "> go\nStart\n\n" + row(8) + row(8) + row(4)
	w.await("", narrow) // though no more text has come
	w.press("\x03", narrow+"Interrupted.\n"+atPrompt)
}

func TestTerminalResumesWithTheConversationsFolders(t *testing.T) {
	ok := modelTurn{Text: "ok"}
	u := newChatUser(t, "openai", "", ok, modeltest.Use("read_file", `{"path":"f.txt"}`), ok)
	u.write("a/f.txt", "apples")
	u.run(0, "chat", "--root", "a", "start")
	ids, _ := u.conversations()
	w := u.openWindow(200)
	w.press("", atPrompt)
	u.holds(w.press("/resume "+ids[0]+"\r", atPrompt), "as before", "> start")
	w.press("read\r", atPrompt)
	u.holds(u.model.Last().Results[0], "apples")
}

func TestTerminalRemembersAndCompletes(t *testing.T) {
	const key = "sk-0123456789abcdef"
	ok := modelTurn{Text: "ok"}
	read := modeltest.Use("read_file", `{"path":".miniclaw/chat_history"}`)
	u := newChatUser(t, "openai", "api_key: "+key, ok, ok, ok, read, ok)
	u.write("报告 一.txt", "inside")
	w := u.openWindow(80)
	w.press("", atPrompt)
	w.press("买牛奶\r", atPrompt)
	w.press("my key is "+key+"\r", atPrompt)
	w.kill()

	w = u.openWindow(80)
	w.press("", atPrompt)
	w.press("\x1b[A", "> my key is [secret hidden] @27")
	w.press("\x15\x12牛", "> 买牛奶\nsearch: 牛 @4")
	w.press("\x05\x15/r\t", "> /r\n/retry  /root  /resume @4")
	w.press("\x15/at\t", "> /attach @10")
	w.press("报\t", "> /attach 报告 一.txt @21")
	w.press("\r", atPrompt)
	w.press("read\r", atPrompt)
	u.holds(u.model.Last().Prompts[0], "inside")

	w.press("what have I typed?\r", atPrompt)
	u.lacks(u.model.Last().Results[0], "牛奶")
	info, err := os.Stat(filepath.Join(u.home, ".miniclaw", "chat_history"))
	if err != nil || info.Mode().Perm() != 0o600 {
		t.Error(info, err)
	}
}

func TestTerminalForgetsWhatWasTypedWithItsConversation(t *testing.T) {
	ok := modelTurn{Text: "ok"}
	u := newChatUser(t, "openai", "", ok, ok, ok)
	u.write(".miniclaw/chat_history", `{"text":"long ago","time":"2020-01-01T00:00:00Z"}`+"\n")
	w := u.openWindow(80)
	w.press("", atPrompt)
	for _, line := range []string{"my diary", "/new", "my list", "/new", "my secret"} {
		w.press(line+"\r", atPrompt)
	}

	ids, _ := u.conversations()
	u.run(0, "chat", "--delete", ids[2])
	w.press("/delete "+ids[0]+"\r", atPrompt)
	w.press("\x1b[A\x1b[A", "> my list @9")

	history, err := os.ReadFile(filepath.Join(u.home, ".miniclaw", "chat_history"))
	if err != nil {
		t.Fatal(err)
	}
	u.holds(string(history), "my list")
	for _, gone := range []string{"my diary", "my secret", "long ago"} {
		u.lacks(string(history), gone)
	}
}

func TestTerminalRetries(t *testing.T) {
	failure := modelTurn{Status: http.StatusUnauthorized, Text: "{}"}
	add := modeltest.Use("add_todo", `{"content":"tea"}`)
	u := newChatUser(t, "anthropic", "", failure, modeltest.Use("get_time", "{}"), modelTurn{Text: "first"},
		failure, modelTurn{Text: "second"}, add, modelTurn{Text: "added"}, add, modelTurn{Text: "left"})
	w := u.openWindow(80)
	w.press("", atPrompt)
	u.holds(w.press("/retry\r", atPrompt), "no message to retry")
	w.press("time?\r", atPrompt)
	w.press("/retry\r", atPrompt)
	w.press("/retry\r", atPrompt) // which fails, and so replaces nothing
	w.press("/show\r", "> time?\n→ get_time {}\nfirst"+atPrompt)
	w.press("/retry\r", atPrompt)
	u.equal(append(u.model.Last().Prompts, u.model.Last().Results...), "time?")

	w.press("add tea\r", atPrompt)
	u.holds(w.press("/retry\r", atQuestion), "The last answer ran add_todo")
	w.press("\r", atPrompt)
	if todos := u.run(0, "export"); strings.Count(todos, `"tea"`) != 1 {
		t.Errorf("want one todo:\n%s", todos)
	}
}

func TestTerminalSharesAConversationWithAnother(t *testing.T) {
	ok := modelTurn{Text: "ok"}
	u := newChatUser(t, "openai", "", ok, ok, ok, ok)
	u.run(0, "chat", "start")
	w := u.openWindow(200, "--continue")
	w.press("", atPrompt)
	u.run(0, "chat", "--continue", "there")
	u.holds(w.press("here\r", atPrompt), "continued or deleted elsewhere")

	ids, _ := u.conversations()
	u.equal([]string{u.run(0, "chat", "--show", ids[0])}, "> start\nok\n\n> here\nok\n")
	u.holds(w.press("/list\r", atPrompt), ids[0][:8], ids[1][:8])
	w.press("/resume "+ids[1][:8]+"\r", atPrompt)
	w.press("again\r", atPrompt)
	u.equal(u.model.Last().Prompts, "start", "there", "again")
	u.holds(w.press("/delete "+ids[1][:8]+"\r", atPrompt), "A new conversation begins.")
	left, _ := u.conversations()
	u.equal(left, ids[0])
}

func TestChatSavesWhenItsReaderLeaves(t *testing.T) {
	u := newChatUser(t, "openai", "", modelTurn{Text: longText, Stall: true})
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	_ = reader.Close()

	command := u.command("chat", "go")
	command.Stdout = writer
	if err := command.Run(); command.ProcessState.ExitCode() != 1 {
		t.Error(err)
	}
	_, titles := u.conversations()
	u.equal(titles, "go")
}
