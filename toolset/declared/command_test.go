package declared_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The test binary is also the program that the commands run.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || strings.HasPrefix(os.Args[1], "-") {
		os.Exit(m.Run())
	}
	switch args := os.Args[2:]; os.Args[1] {
	case "args":
		_ = json.NewEncoder(os.Stdout).Encode(args)
	case "input":
		input, _ := io.ReadAll(os.Stdin)
		fmt.Printf("%s|%s|%s", input, os.Getenv("GIVEN"), os.Getenv("PRIVATE"))
	case "flood":
		fmt.Print(strings.Repeat("长", 1<<20))
	case "fail":
		fmt.Fprint(os.Stderr, "no such printer")
		os.Exit(3)
	case "spawn":
		program, _ := os.Executable()
		_ = exec.Command(program, "hold", args[0]).Run()
	case "hold": // a connection, which closes when this process ends
		conn, _ := net.Dial("tcp", args[0])
		time.Sleep(time.Minute)
		_, _ = conn.Write([]byte("alive"))
	}
	os.Exit(0)
}

func self(t *testing.T) string {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestArgumentsAreLiteral(t *testing.T) {
	f := load(t, `
tools:
  one: {description: d, params: &p {v: {type: string}}, command: [%[1]q, args, "{{v}}"]}
  safe: {description: d, params: *p, command: [%[1]q, args, "--name={{v}}", "--", "{{v}}"]}
  some:
    description: d
    params: {n: {type: integer, optional: true}, tags: {type: array, items: {type: string}}}
    command: [%[1]q, args, "--max={{n}}", "{{tags}}"]`, self(t))
	f.gives(t, "one", `{"v":"two words; $HOME ${HOME} {{v}} *"}`, `{"result":["two words; $HOME ${HOME} {{v}} *"]}`)
	f.refuses(t, "one", `{"v":"--output=x"}`, "take it for an option")
	f.gives(t, "safe", `{"v":"-x"}`, `{"result":["--name=-x","--","-x"]}`)
	f.gives(t, "some", `{"tags":["a b","c"]}`, `{"result":["a b","c"]}`)
	f.gives(t, "some", `{"n":-1,"tags":[]}`, `{"result":["--max=-1"]}`)
	f.refuses(t, "some", `{"tags":["a","-c"]}`, "take it for an option")
}

func TestPathsAreConfined(t *testing.T) {
	f := load(t, `tools: {show: {description: d, params: {f: {type: array, items: {type: string, format: path}}}, command: [%q, args, "{{f}}"]}}`, self(t))
	want, _ := json.Marshal(filepath.Join(f.dir, "-a.txt"))
	f.gives(t, "show", `{"f":["-a.txt"]}`, `{"result":[`+string(want)+`]}`)
	f.refuses(t, "show", `{"f":["a.txt","../b.txt"]}`, "outside")
	f.refuses(t, "show", `{"f":[".env"]}`, "secret")
	if os.Symlink(t.TempDir(), filepath.Join(f.dir, "out")) == nil {
		f.refuses(t, "show", `{"f":["out/a.txt"]}`, "outside")
	}
}

func TestGuardJudgesFinalCommand(t *testing.T) {
	// No such program exists, so nothing could run even if the guard let it.
	f := load(t, `tools: {git: {description: d, params: {what: {type: string}}, command: [./absent/git, stash, "{{what}}"]}}`)
	f.refuses(t, "git", `{"what":"clear"}`, "git-stash-drop")
	if text := f.Fails(t, "git", `{"what":"list"}`); strings.Contains(text, "guard") {
		t.Errorf("got %s", text)
	}
}

func TestCommandInputAndOutput(t *testing.T) {
	t.Setenv("PRIVATE", "ours alone")
	f := load(t, `
tools:
  input: {description: d, params: {v: {type: string}}, stdin: "<{{v}}>", env: {GIVEN: "{{v}}"}, command: [%[1]q, input]}
  flood: {description: d, command: [%[1]q, flood]}
  fail: {description: d, command: [%[1]q, fail]}
  quiet: {description: d, not_found: Nothing there., command: [%[1]q, quiet]}
  missing: {description: d, command: [no-such-program]}`, self(t))
	f.gives(t, "input", `{"v":"-é"}`, "<-é>|-é|")
	f.refuses(t, "fail", `{}`, "exit status 3\nno such printer")
	f.refuses(t, "quiet", `{}`, "Nothing there.")
	f.refuses(t, "missing", `{}`, "not on the PATH")
	if result := f.Call(t, "flood", `{}`); !result.Partial || !strings.HasSuffix(result.Text, "printed 3145728 bytes; ask for less]") {
		t.Errorf("got %s: %.100s", result.Outcome, result.Text)
	}
}

func TestDeadlineEndsProcessTree(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	f := load(t, `tools: {spawn: {description: d, timeout: 2s, command: [%q, spawn, %q]}}`, self(t), listener.Addr())
	f.refuses(t, "spawn", `{}`, "timed out")
	_ = listener.SetDeadline(time.Now().Add(10 * time.Second))
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	if said, _ := io.ReadAll(conn); len(said) > 0 {
		t.Error("the grandchild outlived the call")
	}
}
