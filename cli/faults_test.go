//go:build unix

package cli_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

// A stdioServer is `serve`, with a client that writes its lines by hand.
type stdioServer struct {
	*exec.Cmd
	in  io.Writer
	out *bufio.Reader
}

func (o *office) serveStdio() stdioServer {
	command := o.command("serve")
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		o.t.Fatal(err)
	}
	o.t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	s := stdioServer{command, in, bufio.NewReader(out)}
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`)
	s.reply()
	return s
}

func (s stdioServer) call(tool, args string) {
	fmt.Fprintf(s.in, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", tool, args)
}

func (s stdioServer) reply() string {
	line, _ := s.out.ReadString('\n')
	return line
}

func TestEverySecretIsMaskedInARunningServer(t *testing.T) {
	t.Parallel()
	o := newOffice(t, `tools: {db: {description: d, command: [psql], env: {PGPASSWORD: "${DB_PASS}"}}}`)
	o.env = append(o.env, "DB_PASS=hunter22", "MISTRAL_API_KEY=exported-but-unused")
	o.says("saved|excerpt", "call", "add_note", "content=stored-after-the-start exported-but-unused "+
		"mysql://app:hunter22@db")
	server := o.serveStdio()
	set := o.command("secret", "set", "LATE_TOKEN")
	set.Stdin = strings.NewReader("stored-after-the-start")
	if err := set.Run(); err != nil {
		t.Fatal(err)
	}
	server.call("get_note", `{"note_id":1}`)
	if reply := server.reply(); !strings.Contains(reply, "[secret hidden] [secret hidden] mysql://app:[secret hidden]@db") {
		t.Error(reply)
	}
}

func TestASignalToEndLetsTheOpenCallFinish(t *testing.T) {
	t.Parallel()
	o := newOffice(t, `tools: {nap: {description: d, command: [/bin/sh, -c, ": >began; /bin/sleep 1; echo woke"]}}`)
	server := o.serveStdio()
	server.call("nap", `{}`)
	eventually(t, func() bool {
		_, err := os.Stat(filepath.Join(o.home, "began"))
		return err == nil
	})
	if err := server.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if reply := server.reply(); !strings.Contains(reply, "woke") || server.Wait() != nil {
		t.Errorf("got %q, and %v", reply, server.ProcessState)
	}
}

func TestAWorkerRunsOnlyItsOwnTools(t *testing.T) {
	t.Parallel()
	o := newOffice(t, `workflows: {jot: {schedule: "* * * * *", steps: [{tool: add_note, args: {content: x}}]}}`)
	store := filepath.Join(o.home, "miniclaw.db")
	stop := o.start("worker", "--tools", "todo")
	eventually(t, func() bool { return strings.Contains(o.says("(?s).*", "doctor"), "running") })
	time.Sleep(time.Second)
	stop()
	storetest.Exec(t, store, `UPDATE schedules SET since = 1`)
	o.start("worker", "--tools", "todo")
	if run := o.awaitRun(workflow.Failed); !strings.Contains(run.Pause.Text, "add_note is not among") {
		t.Error(run.Pause.Text)
	}
}

func TestAReminderThatCannotBeShownStaysDue(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "")
	bin := t.TempDir()
	o.env = append(o.env, "PATH="+bin)
	o.says("call mum", "call", "add_todo", "content=call mum", "remind_at=tomorrow 9:00")
	storetest.Exec(t, filepath.Join(o.home, "miniclaw.db"), `UPDATE todos SET remind = 1`)
	logSays := func(text string) func() bool {
		return func() bool { return strings.Contains(o.says("(?s).*", "log"), text) }
	}
	notifier := func(script string) {
		for _, name := range []string{"notify-send", "osascript"} {
			if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
				t.Fatal(err)
			}
		}
	}

	stop := o.start("worker")
	eventually(t, logSays("cannot show notifications"))
	stop()
	o.says("warn +reminders +1 due.*notify-send", "doctor")

	notifier("echo no session bus; exit 1")
	stop = o.start("worker")
	eventually(t, logSays("no session bus"))
	stop()

	notifier(`echo "$@" >>shown`)
	o.start("worker")
	o.start("worker")
	eventually(t, func() bool { return strings.Contains(o.says("(?s).*", "export"), `"reminded":true`) })
	if shown := text(t, filepath.Join(o.home, "shown")); strings.Count(shown, "call mum") != 1 {
		t.Errorf("shown: %s", shown)
	}
}

// The program runs in a namespace of its own, with its home on a small disk in memory.
func TestExportFromADiskThatTakesNoWriting(t *testing.T) {
	t.Parallel()
	namespace := []string{"--map-root-user", "--mount", "sh", "-ec"}
	if exec.Command("unshare", append(namespace, "mount -t tmpfs none "+t.TempDir())...).Run() != nil {
		t.Skip("no mount namespace can be made here")
	}
	for name, fault := range map[string]string{
		"full":      `cat /dev/zero >"$HOME/filler" || true`,
		"read-only": `mount -o remount,ro "$HOME"`,
	} {
		command := exec.Command("unshare", append(namespace, `mount -t tmpfs -o size=4m none "$HOME"
			miniclaw call add_note content=precious >/dev/null
			`+fault+`
			miniclaw export
			! miniclaw call add_note content=more`)...)
		command.Env = append(program(t.TempDir()).Env, "PATH="+os.Getenv("PATH"))
		output, err := command.CombinedOutput()
		explained := strings.Contains(string(output), "disk is full") ||
			strings.Contains(string(output), "must be writable")
		if err != nil || !strings.Contains(string(output), `"content":"precious"`) || !explained {
			t.Errorf("%s: %v\n%s", name, err, output)
		}
	}
}
