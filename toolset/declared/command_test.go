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
	case "legacy":
		fmt.Print("ok \xd7\xee")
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
    command: [%[1]q, args, "--max={{n}}", "{{tags}}"]
  spelled:
    description: d
    params: {n: {type: integer}, flag: {type: string, enum: [-a, -l]}, m: {type: integer, optional: true}, v: {type: string, optional: true}}
    command: [%[1]q, args, "-{{n}}", "{{flag}}", "{{m}}", "-{{v}}"]`, self(t))
	f.gives(t, "spelled", `{"n":5,"flag":"-l"}`, `{"result":["-5","-l"]}`)
	f.refuses(t, "spelled", `{"n":5,"flag":"-l","m":-1}`, "--flag={{m}}")
	f.refuses(t, "spelled", `{"n":5,"flag":"-l","v":"x"}`, "take it for an option")
	f.gives(t, "one", `{"v":"two words; $HOME ${HOME} {{v}} *"}`, `{"result":["two words; $HOME ${HOME} {{v}} *"]}`)
	f.refuses(t, "one", `{"v":"--output=x"}`, "take it for an option")
	f.gives(t, "safe", `{"v":"-x"}`, `{"result":["--name=-x","--","-x"]}`)
	f.gives(t, "some", `{"tags":["a b","c"]}`, `{"result":["a b","c"]}`)
	f.gives(t, "some", `{"n":-1,"tags":[]}`, `{"result":["--max=-1"]}`)
	f.refuses(t, "some", `{"tags":["a","-c"]}`, "take it for an option")
}

func TestPathsAreConfined(t *testing.T) {
	f := load(t, `tools: {show: {description: d, effect: read, params: {f: {type: array, items: {type: string, format: path}}}, command: [%q, args, "{{f}}"]}}`, self(t))
	want, _ := json.Marshal(filepath.Join(f.dir, "-a.txt"))
	f.gives(t, "show", `{"f":["-a.txt"]}`, `{"result":[`+string(want)+`]}`)
	f.refuses(t, "show", `{"f":["a.txt","../b.txt"]}`, "outside")
	f.refuses(t, "show", `{"f":[".env"]}`, "secret")
	if os.Symlink(t.TempDir(), filepath.Join(f.dir, "out")) == nil {
		f.refuses(t, "show", `{"f":["out/a.txt"]}`, "outside")
	}
}

func TestOnlyWriteRootsAreWritten(t *testing.T) {
	f := load(t, `
tools:
  unstated: {description: d, params: &p {f: {type: string, format: path}}, command: [%[1]q, args, "{{f}}"]}
  reader: {description: d, params: *p, effect: read, command: [%[1]q, args, "{{f}}"]}
  writer: {description: d, params: *p, effect: irreversible, command: [%[1]q, args, "{{f}}"]}
  sender: {description: d, params: *p, effect: irreversible, only_reads: [f], command: [%[1]q, args, "{{f}}"]}
  remove: {description: d, params: *p, command: [./absent/rm, "{{f}}"]}
  redirect: {description: d, params: *p, command: [./absent/sh, -c, 'date >"$1"', sh, "{{f}}"]}
  format: {description: d, params: *p, command: [./absent/prettier, --write, "{{f}}"]}
  restore: {description: d, params: *p, command: [./absent/cp, old.txt, "{{f}}"]}`, self(t))
	if err := os.MkdirAll(filepath.Join(f.dir, "drafts", ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a.txt", "drafts/b.txt", "drafts/.git/config"} {
		write(t, filepath.Join(f.dir, name), "")
	}
	for _, test := range []struct{ tools, file, refusal string }{
		{"unstated reader sender", "a.txt", ""},
		{"unstated reader writer", "drafts/b.txt", ""},
		{"unstated writer", "drafts/new.txt", ""},
		{"reader", "drafts/.git/config", ""},
		{"unstated writer remove", "drafts/.git/config", "is protected"},
		{"unstated", "new.txt", "does not exist, and cannot be made"},
		{"writer", "a.txt", "only_reads"},
		{"remove redirect format restore", "a.txt", "would change"},
		{"remove redirect format restore", "drafts/b.txt", "absent"}, // allowed, and then not found
	} {
		path, _ := json.Marshal(filepath.Join(f.dir, test.file))
		for tool := range strings.FieldsSeq(test.tools) {
			if args := `{"f":` + string(path) + `}`; test.refusal == "" {
				f.gives(t, tool, args, `{"result":[`+string(path)+`]}`)
			} else {
				f.refuses(t, tool, args, test.refusal)
			}
		}
	}
}

func TestValuesMayFollowCode(t *testing.T) {
	load(t, `
tools:
  awk: {description: d, params: &p {v: {type: string}}, command: [awk, -v, "word={{v}}", "$1 == word", "{{v}}"]}
  sed: {description: d, params: *p, command: [sed, -n, 1p, "{{v}}"]}
  sh: {description: d, params: *p, command: [sh, -c, 'echo "$1"', sh, "{{v}}"]}
  script: {description: d, params: *p, command: [python3, run.py, "--name={{v}}", "-c{{v}}"]}
  flags: {description: d, params: *p, command: [python3, run.py, -c, "{{v}}"]}
  node: {description: d, params: *p, command: [node, run.js, -e, "{{v}}", -p, "{{v}}"]}
  gawk: {description: d, params: *p, command: [gawk, --assign, "word={{v}}", "$1 == word"]}
  tables: {description: d, params: *p, command: [sqlite3, "{{v}}", .tables]}`)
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
  legacy: {description: d, command: [%[1]q, legacy]}
  shell: {description: d, params: {v: {type: string}}, env: {PRIVATE: "{{v}}"}, command: [%[1]q, args, "${PRIVATE}"]}
  fail: {description: d, command: [%[1]q, fail]}
  quiet: {description: d, not_found: Nothing there., command: [%[1]q, quiet]}
  missing: {description: d, command: [no-such-program]}`, self(t))
	f.gives(t, "input", `{"v":"-é"}`, "<-é>|-é|")
	f.gives(t, "legacy", `{}`, "ok \uFFFD\n[the command's output is not UTF-8; \uFFFD stands for the bytes that could not be read]")
	f.gives(t, "shell", `{"v":"a"}`, `{"result":["${PRIVATE}"]}`)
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
