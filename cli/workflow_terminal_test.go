//go:build unix

package cli_test

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestOnlyAQuestionThatNobodySawIsAnnounced(t *testing.T) {
	t.Parallel()
	o := newOffice(t, `reminders: {tool: send_message}
workflows:
  twice:
    steps: [{approve: First?}, {approve: Second?}]`)
	command := o.command("run", "twice")
	tty, err := pty.Start(command)
	if err != nil {
		t.Fatal(err)
	}
	defer tty.Close()
	screen := bufio.NewReader(tty)
	if shown, err := screen.ReadString(']'); !strings.Contains(shown, "First? [y/n]") {
		t.Fatalf("the terminal shows %q: %v", shown, err)
	}
	if _, err := io.WriteString(tty, "\x03"); err != nil { // Ctrl-C is no answer
		t.Fatal(err)
	}
	go func() { _, _ = io.Copy(io.Discard, screen) }()
	if err := command.Wait(); err != nil {
		t.Fatal(err)
	}

	o.start("worker")
	o.says("Approving: First?", "approve", o.says(`run-\w+`, "runs"))
	eventually(t, func() bool { return o.sent("twice is waiting") > 0 })
	o.says("Second?", "approve")
	if o.sent("") != 1 {
		t.Errorf("sent %q", o.messages)
	}
}
