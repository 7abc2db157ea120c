//go:build unix

package cli_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/miniclaw/miniclaw/internal/modeltest"
)

// A chatWindow runs chat on a pseudo-terminal, and shows it on an emulated screen.
type chatWindow struct {
	*chatUser
	process *exec.Cmd
	tty     *os.File

	mu      sync.Mutex
	screen  *vt.Emulator
	written strings.Builder
}

func (u *chatUser) openWindow(columns uint16, args ...string) *chatWindow {
	return u.openSizedWindow(columns, 100, args...)
}

func (u *chatUser) openSizedWindow(columns, rows uint16, args ...string) *chatWindow {
	w := &chatWindow{
		chatUser: u,
		process:  u.command(append([]string{"chat"}, args...)...),
		screen:   vt.NewEmulator(int(columns), int(rows)),
	}
	var err error
	if w.tty, err = pty.StartWithSize(w.process, &pty.Winsize{Cols: columns, Rows: rows}); err != nil {
		u.Fatal(err)
	}
	go func() { _, _ = io.Copy(w, w.tty) }() // until the program ends
	u.Cleanup(w.kill)
	return w
}

func (w *chatWindow) resize(columns, rows uint16) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.screen.Resize(int(columns), int(rows))
	if err := pty.Setsize(w.tty, &pty.Winsize{Cols: columns, Rows: rows}); err != nil {
		w.Fatal(err)
	}
}

// scrolledOff returns the rows that have left the top of the screen.
func (w *chatWindow) scrolledOff() (text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, line := range w.screen.Scrollback().Lines() {
		text += strings.TrimRight(line.String(), " ") + "\n"
	}
	return text
}

func (w *chatWindow) kill() {
	_ = w.process.Process.Kill()
	_ = w.process.Wait()
	_ = w.tty.Close()
}

func (w *chatWindow) Write(output []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.written.Write(output)
	return w.screen.Write(output)
}

// look returns the screen's text, with the cursor's column after it.
func (w *chatWindow) look() (text, written string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for line := range strings.Lines(w.screen.String()) {
		text += strings.TrimRight(line, " \n") + "\n"
	}
	return strings.TrimSpace(text) + " @" + strconv.Itoa(w.screen.CursorPosition().X), w.written.String()
}

// press sends keys, and waits until the screen has changed to end as given.
func (w *chatWindow) press(keys, end string) (screen string) {
	w.Helper()
	return w.pressUntil(keys, end, func(screen string) bool { return strings.HasSuffix(screen, end) })
}

// await sends keys, and waits until the screen holds all the parts.
func (w *chatWindow) await(keys string, parts ...string) (screen string) {
	w.Helper()
	return w.pressUntil(keys, parts, func(screen string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(screen, part) })
	})
}

func (w *chatWindow) pressUntil(keys string, wanted any, isDone func(screen string) bool) (screen string) {
	w.Helper()
	_, before := w.look()
	if _, err := w.tty.WriteString(keys); err != nil {
		w.Fatal(err)
	}
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		var written string
		screen, written = w.look()
		if isDone(screen) && (keys == "" || written != before) {
			return screen
		}
	}
	w.Fatalf("after %q, the screen does not show %q:\n%s", keys, wanted, screen)
	return ""
}

const (
	atPrompt   = "\n> @2"
	atQuestion = "in this conversation? @47"
)

func TestTerminalEditsWideCharacters(t *testing.T) {
	u := newChatUser(t, "openai", "", modelTurn{Text: "好"}, modelTurn{Text: "好"}, modelTurn{Text: "好"})
	w := u.openWindow(20)
	w.press("", atPrompt)
	w.press("一二三四五六七八九十", "\n> 一二三四五六七八\n九十 @4")
	w.press("\x1b[D\x1b[D\x1b[D", "\n> 一二三四五六七八\n九十 @16")
	w.press("\x7f\x7f\x7fя", "\n> 一二三四я八九十 @11")
	w.press("\r", atPrompt)
	w.press("\x1b[A", "\n> 一二三四я八九十 @17")
	w.press("\x15\x1b[200~one\rtwo\r\x1b[201~", "\n> one\ntwo @0")
	w.press("three\r", atPrompt)
	w.press("never\x03", "> never"+atPrompt)
	w.press("/new\r", atPrompt)
	u.equal(u.model.Last().Prompts, "一二三四я八九十", "one\ntwo\nthree")
	w.press("anew\r", atPrompt)
	u.equal(u.model.Last().Prompts, "anew")
	w.press("\x04", " @0")
	if err := w.process.Wait(); err != nil {
		t.Error(err)
	}
}

func TestTerminalSurvivesCtrlC(t *testing.T) {
	u := newChatUser(t, "anthropic", "", modelTurn{Text: "Once upon", Stall: true},
		modeltest.Use("calculator", `{"expr":"2^10"}`), modelTurn{Text: "1024"})
	w := u.openWindow(80)
	w.press("", atPrompt)
	w.await("a story\r", "> a story\nOnce\n", "Waiting for the model") // while the stream is still open
	w.press("\x03", "> a story\nOnce upon\nInterrupted.\n"+atPrompt)
	u.holds(w.press("a sum\r", atPrompt), "→ calculator {\"expr\":\"2^10\"}\n1024\ntokens: 200 in")
	u.holds(u.model.Last().Body, `Once upon\n\n(The user interrupted this turn.)`)
}

func TestTerminalApprovals(t *testing.T) {
	publish := func(text string) modelTurn { return modeltest.Use("publish", `{"text":"`+text+`"}`) }
	long := strings.Repeat("я", 300)
	done := modelTurn{Text: "done"}
	u := newChatUser(t, "openai",
		publishTool(t), publish(long), publish("yes"), publish("always"), publish("unasked"), done, publish("stopped"))
	w := u.openWindow(80)
	w.press("", atPrompt)
	u.holds(strings.ReplaceAll(w.press("go\r", atQuestion), "\n", ""), `Allow publish {"text":"`+long+`"}`)
	u.holds(w.press("\r", atQuestion), `Allow publish {"text":"yes"}`)
	w.press("what\r", atQuestion)
	u.holds(w.press("y\r", atQuestion), `Allow publish {"text":"always"}`)
	w.press("a\r", atPrompt)
	w.press("/new\r", atPrompt)
	w.press("again\r", atQuestion)
	w.press("\x03", "Interrupted.\ntokens: 100 in (60 cached), 7 out; 107 in this conversation\n"+atPrompt)
	notes := u.run(0, "export")
	u.holds(notes, `"yes"`, `"always"`, `"unasked"`)
	if strings.Count(notes, "\n") != 3 {
		t.Errorf("want three notes:\n%s", notes)
	}
}

func TestTerminalCommands(t *testing.T) {
	folder := t.TempDir()
	done := modelTurn{Text: "done"}
	if err := os.WriteFile(filepath.Join(folder, "a.txt"), []byte("inside"), 0o600); err != nil {
		t.Fatal(err)
	}
	read := modeltest.Use("read_file", `{"path":"`+folder+`/a.txt"}`)
	u := newChatUser(t, "openai", "", read, done, read, modeltest.Use("add_todo", `{"content":"tea"}`), done, read, done)
	w := u.openWindow(200)
	w.press("", atPrompt)
	u.holds(w.press("/help\r", atPrompt), "/root DIR")
	u.holds(w.press("/tools\r", atPrompt), "add_todo")
	u.holds(w.press("/tool\r", atPrompt), `did you mean "/tools"?`)
	w.press("read it\r", atPrompt)
	w.press("/root '"+folder+"'\r", atPrompt)
	w.press("read it\r", atPrompt)
	results := u.model.Last().Results
	u.holds(u.run(0, "export"), "tea")
	w.press("/undo\r", atPrompt)
	u.equal([]string{u.run(0, "export")}, "")
	w.press("/new\r", atPrompt)
	u.holds(w.press("/model deepseek/x\r", atPrompt), "needs a key")
	w.press("/model openai/other\r", atPrompt)
	w.press("read it\r", atPrompt)
	u.holds(u.model.Last().Body, `"model":"other"`)
	for i, result := range []string{results[0], results[1], u.model.Last().Results[0]} {
		if strings.Contains(result, "inside") != (i == 1) {
			t.Errorf("read %d: %s", i, result)
		}
	}
}

func TestTerminalGetsNoControlCharacters(t *testing.T) {
	const steering = "\x1b]0;title\a\u009b2J\u202e"
	call := modeltest.Use("publish", `{"text":"\u001b]0;title\u0007`+"\u009b\u202e"+`"}`, "x"+steering, "{}")
	call.Reasoning = steering
	u := newChatUser(t, "deepseek", publishTool(t), call, modelTurn{Text: steering})
	w := u.openWindow(200)
	w.press("", atPrompt)
	w.press("go\r", atQuestion)
	u.holds(w.press("n\r", atPrompt), `\x1b]0;title\a\u009b2J\u202e`)
	if _, written := w.look(); strings.Contains(written, "\x1b]") || strings.ContainsAny(written, "\a\u009b\u202e") {
		t.Errorf("%q", written)
	}
}

func TestTerminalContinuesAfterACrash(t *testing.T) {
	u := newChatUser(t, "anthropic", publishTool(t), modeltest.Use("add_todo", `{"content":"tea"}`, "publish",
		`{"text":"a"}`, "get_time", "{}"), modelTurn{Text: "done"})
	w := u.openWindow(80)
	w.press("", atPrompt)
	w.press("go\r", atQuestion)
	w.kill()
	w = u.openWindow(80, "--continue")
	u.holds(w.press("", atPrompt), "> go")
	w.press("well?\r", atPrompt)
	for i, want := range []string{"tea", "may have run", "was not run"} {
		u.holds(u.model.Last().Results[i], want)
	}
}

func TestAlwaysThroughCallToolCoversOnlyThatTool(t *testing.T) {
	through := func(name, text string) modelTurn {
		return modeltest.Use("call_tool", `{"name":"`+name+`","arguments":{"text":"`+text+`"}}`)
	}
	u := newChatUser(t, "openai", publishTool(t)+"\nask: [add_todo]\n",
		through("publish", "first"), through("publish", "unasked"),
		modeltest.Use("call_tool", `{"name":"add_todo","arguments":{"content":"tea"}}`), modelTurn{Text: "done"})
	w := u.openWindow(200)
	w.press("", atPrompt)
	u.holds(w.press("go\r", atQuestion), `Allow publish {"text":"first"}`)
	u.holds(w.press("a\r", atQuestion), "Allow add_todo")
	w.press("n\r", atPrompt)
	u.holds(u.run(0, "export"), `"first"`, `"unasked"`)
}

func TestHelpFitsTheTerminal(t *testing.T) {
	w := newChatUser(t, "openai", "").openWindow(80, "--help")
	w.await("", "--write-root DIR", "write this DIR")
	_, written := w.look()
	for line := range strings.Lines(written) {
		if len(strings.TrimRight(line, "\r\n")) > 80 {
			t.Errorf("too wide: %q", line)
		}
	}
}
