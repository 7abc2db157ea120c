package mcpserver_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/mcpserver"
)

func initialize(revision, capabilities string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":%q,"capabilities":%s,"clientInfo":{"name":"t","version":"1"}}}`, revision, capabilities)
}

func call(id int, tool, args string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`,
		id, tool, args)
}

// A wire is a client that writes its lines by hand.
type wire struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

func dial(t *testing.T, registry *miniclaw.Registry) wire {
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	go func() {
		serverOut.CloseWithError(mcpserver.New(registry, mcpserver.Options{}).Serve(t.Context(), serverIn, serverOut))
	}()
	t.Cleanup(func() { in.Close() })
	return wire{t, in, bufio.NewReader(out)}
}

func (w wire) exchange(line string) string {
	w.t.Helper()
	go fmt.Fprintln(w.in, line)
	reply, err := w.out.ReadString('\n')
	if err != nil {
		w.t.Fatal(err)
	}
	return reply
}

func TestEveryLegacyRevision(t *testing.T) {
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"} {
		w := dial(t, newRegistry(t))
		reply := w.exchange(initialize(revision, "{}")) + w.exchange(call(1, "echo", `{"id":1}`))
		if !strings.Contains(reply, revision) || !strings.Contains(reply, `"text":"{\"id\":1}"`) {
			t.Errorf("%s: %s", revision, reply)
		}
	}
}

var hardLines = []struct{ name, line, want string }{
	{"not JSON", "hello", `"id":null,"error":{"code":-32700`},
	{"not RPC", `{"id":9,"hello":1}`, `"id":9,"error":{"code":-32600`},
	{"a number", `42`, `"code":-32600`},
	{"two on a line", call(1, "echo", "{}") + call(2, "echo", "{}"), `"code":-32700`},
	{"BOM", "\uFEFF" + call(1, "echo", "{}"), `"id":1,"result"`},
	{"space and CRLF", "\r\n " + call(1, "echo", "{}") + " \r", `"id":1,"result"`},
	{"deep", call(1, "echo", strings.Repeat("[", 2000)+strings.Repeat("]", 2000)), `"isError":true`},
	{"too deep", call(1, "echo", strings.Repeat("[", 20000)+strings.Repeat("]", 20000)), `"code":-32700`},
	{"a number for a name", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":5}}`, `"id":1,"error"`},
	{"an unknown revision", `{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":"echo",` +
		`"_meta":{"io.modelcontextprotocol/protocolVersion":"2099-01-01"}}}`, `unsupported protocol version`},
	{"no params", `{"jsonrpc":"2.0","id":1,"method":"tools/call"}`, `"id":1,"error"`},
	{"unknown method", `{"jsonrpc":"2.0","id":1,"method":"nope"}`, `"code":-32601`},
	{"panic", call(1, "crash", "{}"), `crash crashed: boom"}],"isError":true`},
	{"big integer", call(1, "echo", `{"id":9007199254740993}`), `"structuredContent":{"id":9007199254740993}`},
	{"integer as a string", call(1, "echo", `{"id":"1042"}`), `"structuredContent":{"id":1042}`},
	{"fraction", call(1, "echo", `{"id":1042.7}`), `not a whole number"}],"isError":true`},
	{"batch", "[" + call(1, "echo", "{}") + "," + call(1, "echo", "{}") + "]",
		`still open"}},{"jsonrpc":"2.0","id":1,"result"`},
	{"empty batch", "[]", `"code":-32600`},
}

func TestSurvivesHardLines(t *testing.T) {
	w := dial(t, newRegistry(t))
	w.exchange(initialize("2025-03-26", "{}"))
	sized := func(size int) string { return call(1, "echo", `{"text":"`+strings.Repeat("x", size)+`"}`) }
	for _, c := range append(hardLines, []struct{ name, line, want string }{
		{"8 MiB", sized(8 << 20), `text has 8388608 characters`},
		{"20 MiB", sized(20 << 20), `over 16 MiB`},
	}...) {
		if reply := w.exchange(c.line); !strings.Contains(reply, c.want) {
			t.Errorf("%s: got %.300s, want %s", c.name, reply, c.want)
		}
		reply := w.exchange(`{"jsonrpc":"2.0","id":"after","method":"ping"}`)
		if !strings.Contains(reply, `"id":"after","result"`) {
			t.Fatalf("after %s: %.300s", c.name, reply)
		}
	}
}

func serveAll(t *testing.T, registry *miniclaw.Registry, lines ...string) string {
	var out bytes.Buffer
	err := mcpserver.New(registry, mcpserver.Options{}).Serve(t.Context(), strings.NewReader(strings.Join(lines, "\n")),
		&out)
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAnswersEveryCallBeforeExiting(t *testing.T) {
	slow := miniclaw.NewTool("slow", "", func(context.Context, struct{}) (string, error) {
		time.Sleep(20 * time.Millisecond)
		return "finished", nil
	})
	lines := []string{initialize("2025-11-25", `{"elicitation":{}}`), call(1, "send", "{}")}
	for id := range 600 {
		lines = append(lines, call(id+2, "slow", "{}"))
	}
	out := serveAll(t, newRegistry(t, slow), lines...)
	if got := strings.Count(out, "finished"); got != 600 || !strings.Contains(out, "needs the user's approval") {
		t.Errorf("%d of 600 answered, or the question was left open", got)
	}
}

func TestStrayPrintsGoToStderr(t *testing.T) {
	if os.Getenv("SERVE") != "" {
		if err := mcpserver.New(newRegistry(t), mcpserver.Options{}).ServeStdio(t.Context()); err != nil {
			t.Fatal(err)
		}
		return
	}
	server := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	server.Env = append(os.Environ(), "SERVE=1")
	server.Stdin = strings.NewReader(initialize("2025-11-25", "{}") + "\n" + call(1, "echo", `{"text":"stray"}`))
	var stderr bytes.Buffer
	server.Stderr = &stderr
	stdout, err := server.Output()
	if err != nil || !strings.HasPrefix(stderr.String(), "stray") || bytes.Count(stdout, []byte("\n{")) != 1 {
		t.Errorf("%v\nstdout: %s\nstderr: %s", err, stdout, &stderr)
	}
}

func FuzzFraming(f *testing.F) {
	for _, c := range hardLines {
		f.Add(c.line)
	}
	registry := miniclaw.NewRegistry(miniclaw.Options{})
	f.Fuzz(func(t *testing.T, input string) {
		out := serveAll(t, registry, initialize("2025-11-25", "{}"), input,
			`{"jsonrpc":"2.0","id":"the end","method":"ping"}`)
		for line := range strings.Lines(out) {
			if !json.Valid([]byte(line)) {
				t.Errorf("wrote %q", line)
			}
		}
		if !strings.Contains(out, `"id":"the end"`) {
			t.Errorf("stopped answering: %s", out)
		}
	})
}

func TestASlowCallHoldsUpNoOtherAndACancelledOneGetsNoReply(t *testing.T) {
	ended := make(chan struct{})
	wait := miniclaw.NewTool("wait", "", func(ctx context.Context, _ struct{}) (string, error) {
		defer close(ended)
		<-ctx.Done()
		return "", nil
	})
	w := dial(t, newRegistry(t, wait))
	w.exchange(initialize("2025-11-25", "{}"))
	if reply := w.exchange(call(1, "wait", "{}") + "\n" + call(2, "echo", "{}")); !strings.Contains(reply, `"id":2,`) {
		t.Fatalf("got %s", reply)
	}
	fmt.Fprintln(w.in, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	<-ended
	w.in.(io.Closer).Close()
	if rest, _ := io.ReadAll(w.out); len(rest) > 0 {
		t.Errorf("after the cancellation: %s", rest)
	}
}

func TestACallBeforeTheHandshakeIsRefused(t *testing.T) {
	if out := serveAll(t, newRegistry(t), call(1, "echo", "{}")); !strings.Contains(out, `"id":1,"error"`) {
		t.Errorf("got %s", out)
	}
}
