//go:build unix

package cli_test

import (
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/internal/modeltest"
)

// slowTool starts a grandchild that holds the pipe "alive" open for as long as it lives.
const slowTool = `tools:
  slow:
    description: Take long.
    effect: read
    command: [/bin/sh, -c, 'PATH=/bin:/usr/bin; sleep 100 >"$HOME/alive" & wait']
`

// isUnderNohup is read at the start, since Go forgets it once any test has listened for SIGHUP.
var isUnderNohup = signal.Ignored(syscall.SIGHUP)

func endingSignals() []syscall.Signal {
	if isUnderNohup { // which chat inherits
		return []syscall.Signal{syscall.SIGTERM}
	}
	return []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM}
}

// endBy sends a signal, and checks that chat ends by itself and is not killed.
func (w *chatWindow) endBy(sig syscall.Signal) {
	w.Helper()
	if err := w.process.Process.Signal(sig); err != nil {
		w.Fatal(err)
	}
	overdue := time.AfterFunc(30*time.Second, func() { _ = w.process.Process.Kill() })
	defer overdue.Stop()

	err := w.process.Wait()
	if w.process.ProcessState.ExitCode() != 1 {
		w.Errorf("after %v: %v", sig, err)
	}
}

func TestChatEndsInOrderDuringACall(t *testing.T) {
	for _, sig := range endingSignals() {
		u := newChatUser(t, "openai", slowTool, modeltest.Use("slow", "{}"), modelTurn{Text: "done"})
		path := filepath.Join(u.home, "alive")
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			t.Fatal(err)
		}
		w := u.openWindow(80)
		w.press("", atPrompt)
		w.await("go\r", "→ slow {}\n", "Running slow")
		alive, err := os.Open(path) // which waits for the grandchild
		if err != nil {
			t.Fatal(err)
		}
		defer alive.Close()

		w.endBy(sig)
		_ = alive.SetReadDeadline(time.Now().Add(20 * time.Second)) // without deadlines, the read waits for the sleep
		if _, err := io.ReadAll(alive); err != nil {
			t.Errorf("after %v, the grandchild lives: %v", sig, err)
		}
		u.run(0, "chat", "--continue", "well?")
		u.equal(u.model.Last().Prompts, "go", "well?")
	}
}

func TestChatEndsInOrderWhileItWaitsForTheUser(t *testing.T) {
	for _, sig := range endingSignals() {
		u := newChatUser(t, "openai", publishTool(t), modeltest.Use("publish", `{"text":"a"}`))
		w := u.openWindow(80)
		w.press("", atPrompt)
		w.endBy(sig)

		w = u.openWindow(80)
		w.press("", atPrompt)
		w.press("go\r", atQuestion)
		w.endBy(sig)
		u.holds(u.run(0, "log"), "refused")
	}
}
