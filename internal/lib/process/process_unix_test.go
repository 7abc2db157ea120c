//go:build unix

package process_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/process"
)

// A slowWriter stands for a machine that is too busy to read a pipe promptly.
type slowWriter struct{ text []byte }

func (w *slowWriter) Write(p []byte) (int, error) {
	if w.text == nil {
		time.Sleep(2500 * time.Millisecond)
	}
	w.text = append(w.text, p...)
	return len(p), nil
}

func TestSlowReaderLosesNothing(t *testing.T) {
	t.Parallel()
	var stdout slowWriter
	command := exec.Command("sh", "-c", "echo first; sleep 0.1; echo second")

	complete, err := process.Run(t.Context(), command, process.Streams{Stdout: &stdout, Stderr: io.Discard})
	if got := string(stdout.text); !complete || err != nil || got != "first\nsecond\n" {
		t.Errorf("got %q, complete %v, error %v", got, complete, err)
	}
}

func TestOutputOfDescendants(t *testing.T) {
	for _, test := range []struct {
		script, want string
		complete     bool
	}{
		{"(sleep 0.4; echo late) & echo early", "early\nlate\n", true},
		{"sleep 60 & echo started", "started\n", false},
		{"sleep 60 >/dev/null & echo started", "started\n", true},
		{"exec 3<&0; sleep 60 <&3 >/dev/null & echo unread", "unread\n", true},
	} {
		t.Run(test.script, func(t *testing.T) {
			t.Parallel()
			var stdout strings.Builder
			streams := process.Streams{Stdin: strings.Repeat("x", 1<<20), Stdout: &stdout, Stderr: io.Discard}

			complete, err := process.Run(t.Context(), exec.Command("sh", "-c", test.script), streams)
			if complete != test.complete || err != nil || stdout.String() != test.want {
				t.Errorf("got %q, complete %v, error %v", stdout.String(), complete, err)
			}
		})
	}
}

// startScript starts a script, and returns once it has printed a line. Its
// output ends when the script and all that it started have.
func startScript(t *testing.T, script string) (p *process.Process, input io.Closer, output io.Reader) {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reader.Close() })
	defer writer.Close()

	command := exec.Command("sh", "-c", script)
	command.Stdout = writer
	input, err = command.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	p, err = process.Start(command)
	if err != nil {
		t.Fatal(err)
	}

	lines := bufio.NewReader(reader)
	if _, err := lines.ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return p, input, lines
}

func TestShutdown(t *testing.T) {
	const wait = "while :; do sleep 0.1; done"
	tests := map[string]struct{ script, lastWords string }{
		"time after its input ends": {"echo up; cat; sleep 0.7; echo saved", "saved\n"},
		"time after SIGTERM":        {"trap 'sleep 0.7; echo saved; exit' TERM; echo up; " + wait, "saved\n"},
		"SIGTERM is ignored":        {"trap '' TERM; echo up; sleep 30; echo alive", ""},
		"a grandchild":              {"(sleep 30; echo alive) & echo up; cat", ""},
	}
	if _, err := exec.LookPath("setsid"); err == nil && runtime.GOOS == "linux" {
		tests["a grandchild in a session of its own"] = struct{ script, lastWords string }{
			"setsid sh -c 'echo up; sleep 30; echo alive' & cat", "",
		}
	}

	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, input, output := startScript(t, test.script)
			p.Shutdown(input)
			if said, _ := io.ReadAll(output); string(said) != test.lastWords {
				t.Errorf("it said %q, want %q", said, test.lastWords)
			}
		})
	}
}

// A cancelWriter cancels a context when the program first prints.
type cancelWriter struct {
	cancel func()
	text   []byte
}

func (w *cancelWriter) Write(p []byte) (int, error) {
	w.cancel()
	w.text = append(w.text, p...)
	return len(p), nil
}

func TestCancelledCommandMayCleanUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stdout := &cancelWriter{cancel: cancel}
	command := exec.Command("sh", "-c", "trap 'echo cleaned; exit' TERM; echo up; while :; do sleep 0.1; done")

	_, err := process.Run(ctx, command, process.Streams{Stdout: stdout, Stderr: io.Discard})
	if got := string(stdout.text); err == nil || got != "up\ncleaned\n" {
		t.Errorf("got %q, error %v", got, err)
	}
}
