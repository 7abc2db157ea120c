package declared_test

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw"
)

// The test binary is also the program that the commands run.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || strings.HasPrefix(os.Args[1], "-") {
		os.Exit(m.Run())
	}
	// Under -cover, os.Exit would add a warning to what the command prints.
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
	case "endless":
		fmt.Print(strings.Repeat("x", 70_000_000))
	case "exit": // with this status, after printing the other arguments
		fmt.Print(strings.Join(args[1:], " "))
		status, _ := strconv.Atoi(args[0])
		syscall.Exit(status)
	case "late":
		time.Sleep(500 * time.Millisecond)
		fmt.Print("late")
	case "leave": // a process that holds the output
		program, _ := os.Executable()
		child := exec.Command(program, args...)
		child.Stdout = os.Stdout
		fmt.Print("early ")
		_ = child.Start()
	case "sleep":
		time.Sleep(time.Minute)
	case "dump": // every file under a folder, and then exit with this status
		dump(args[0])
		status, _ := strconv.Atoi(args[1])
		syscall.Exit(status)
	case "fail":
		fmt.Fprint(os.Stderr, "no such printer")
		syscall.Exit(3)
	case "spawn":
		program, _ := os.Executable()
		_ = exec.Command(program, "hold", args[0]).Run()
	case "hold": // a connection, which closes when this process ends
		conn, _ := net.Dial("tcp", args[0])
		time.Sleep(time.Minute)
		_, _ = conn.Write([]byte("alive"))
	}
	syscall.Exit(0)
}

func dump(dir string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		for line := range strings.Lines(string(data)) {
			fmt.Print("> ", line)
		}
		return nil
	})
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
    params:
      n: {type: integer}
      flag: {type: string, enum: [-a, -l]}
      m: {type: integer, optional: true}
      v: {type: string, optional: true}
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
	f := load(t, `
tools:
  show:
    description: d
    effect: read
    params: {f: {type: array, items: {type: string, format: path}}}
    command: [%q, args, "{{f}}"]`, self(t))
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
  remove: {description: d, params: *p, effect: read, command: [./absent/rm, "{{f}}"]}
  redirect: {description: d, params: *p, effect: read, command: [./absent/sh, -c, 'date >"$1"', sh, "{{f}}"]}
  format: {description: d, params: *p, only_reads: [f], command: [./absent/prettier, --write, "{{f}}"]}
  restore: {description: d, params: *p, only_reads: [f], command: [./absent/cp, old.txt, "{{f}}"]}`, self(t))
	if err := os.MkdirAll(filepath.Join(f.dir, "drafts", ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a.txt", "drafts/b.txt", "drafts/.git/config"} {
		write(t, filepath.Join(f.dir, name), "")
	}
	for _, test := range []struct{ tools, file, refusal string }{
		{"reader sender", "a.txt", ""},
		{"unstated reader writer", "drafts/b.txt", ""},
		{"unstated writer", "drafts/new.txt", ""},
		{"reader", "drafts/.git/config", ""},
		{"unstated writer remove", "drafts/.git/config", "is protected"},
		{"unstated", "new.txt", "outside what may be written"},
		{"unstated writer", "a.txt", "only_reads"},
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
	f.refuses(t, "unstated", `{"f":"a.txt"}`, "only_reads") // and not taken for a new drafts/a.txt
}

func TestPathsAreFoundInAnyShape(t *testing.T) {
	for param, args := range map[string]string{
		`{type: [string, "null"], format: path}`:                             `"../a"`,
		`{anyOf: [{type: string, format: path}, {type: "null"}]}`:            `"../a"`,
		`{type: array, format: path}`:                                        `["../a"]`,
		`{type: object, additionalProperties: {type: string, format: path}}`: `{"k":"../a"}`,
	} {
		f := load(t, `tools: {t: {description: d, effect: read, params: {f: %s}, command: [%q, args, "{{f}}"]}}`,
			param, self(t))
		f.refuses(t, "t", `{"f":`+args+`}`, "outside")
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
	f := load(t, `
tools:
  git: {description: d, params: {what: {type: string}}, command: [./absent/git, stash, "{{what}}"]}`)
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
	f.gives(t, "legacy", `{}`,
		"ok \uFFFD\n[the command's output is not UTF-8; \uFFFD stands for the bytes that could not be read]")
	if !f.whole(t, "legacy", `{}`).Partial {
		t.Error("a workflow would take text with lost bytes for the output")
	}
	f.gives(t, "shell", `{"v":"a"}`, `{"result":["${PRIVATE}"]}`)
	f.refuses(t, "fail", `{}`, "exit status 3\nno such printer")
	f.refuses(t, "quiet", `{}`, "Nothing there.")
	f.refuses(t, "missing", `{}`, "not on the PATH")
	result := f.Call(t, "flood", `{}`)
	if !result.Partial || !strings.HasSuffix(result.Text, "printed 3145728 bytes; ask for less]") {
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

func TestOutputOfAProcessLeftRunning(t *testing.T) {
	f := load(t, `
tools:
  leave: {description: d, params: {what: {type: string}}, command: [%q, leave, "{{what}}"]}`, self(t))

	// On a busy machine the late word may miss its time, but never in silence.
	if result := f.Call(t, "leave", `{"what":"late"}`); result.Text != "early late" && !result.Partial {
		t.Errorf("got %s", result.Text)
	}
	result := f.Call(t, "leave", `{"what":"sleep"}`)
	if !result.Partial || !strings.HasPrefix(result.Text, "early \n[cut: the command ended, but") {
		t.Errorf("got %s", result.Text)
	}
}

func TestWholeOutput(t *testing.T) {
	f := load(t, `
tools:
  flood: {description: d, command: [%[1]q, flood]}
  endless: {description: d, command: [%[1]q, endless]}`, self(t))
	if result := f.whole(t, "flood", `{}`); result.Partial || len(result.Text) != 3<<20 {
		t.Errorf("got %s with %d bytes", result.Outcome, len(result.Text))
	}
	if result := f.whole(t, "endless", `{}`); result.Outcome != miniclaw.Failed {
		t.Errorf("got %s: %.100s", result.Outcome, result.Text)
	}
}

func TestExitStatusAsAnswer(t *testing.T) {
	f := load(t, `
tools:
  plain:
    description: d
    params: &p {status: {type: integer}, text: {type: string, optional: true}}
    command: &c [%q, exit, "{{status}}", "{{text}}"]
  diff: {description: d, params: *p, command: *c, ok_exit: [1]}
  grep: {description: d, params: *p, command: *c, ok_exit: [1], not_found: No match.}`, self(t))
	f.refuses(t, "plain", `{"status":1,"text":"differs"}`, "ok_exit: [1]")
	f.gives(t, "diff", `{"status":1,"text":"differs"}`, "differs")
	f.gives(t, "diff", `{"status":0,"text":"same"}`, "same")
	f.gives(t, "diff", `{"status":1}`, "Exit status 1, with no output.")
	f.refuses(t, "diff", `{"status":2,"text":"trouble"}`, "exit status 2")
	f.refuses(t, "grep", `{"status":1}`, "No match.")

	// A workflow gets what the command printed, and no words of ours.
	if got := f.whole(t, "diff", `{"status":1}`); string(got.Structured) != `{"exit_status":1,"text":""}` {
		t.Errorf("got %s", got.Structured)
	}
	if got := f.whole(t, "plain", `{"status":0}`); got.Err() != nil || strings.TrimSpace(got.Text) != "" {
		t.Errorf("got %q", got.Text)
	}
}

func TestNullInACommand(t *testing.T) {
	f := load(t, `
tools:
  t:
    description: d
    params: {v: {type: string, nullable: true, default: all}}
    command: [%q, args, "--only={{v}}"]`, self(t))
	f.gives(t, "t", `{}`, `{"result":["--only=all"]}`)
	f.gives(t, "t", `{"v":null}`, `{"result":[]}`)
}

func TestSecretFilesInAFolderAreMasked(t *testing.T) {
	f := load(t, `
tools:
  dump:
    description: d
    effect: read
    params: {dir: {type: string, format: path}, status: {type: integer}}
    command: [%q, dump, "{{dir}}", "{{status}}"]`, self(t))
	for name, text := range map[string]string{
		".env": "\uFEFFPIN=s3cr\r\nexport API='s3cr-0123456789' # ours\r\n# OLD=s3cr-old\r\n" +
			"URL=postgres://app:s3cr-in-a-url-1@db/x\r\n",
		"deep/er/tls.key":     "-----BEGIN KEY-----\ns3crAAAAB3NzaC1yc2EAAAADAQAB+/\ns3crQQ==\n-----END KEY-----\n",
		".docker/config.json": `{"auths":{"a":{"auth":"s3cr-in-json-12345"}}}`,
		".netrc":              "machine a login b password s3cr-of-netrc-1\n",
		".pgpass":             "db:5432:*:app:s3cr-of-pgpass-1\n",
		"notes.txt":           "plain words, s3cr-0123456789, s3cr-in-json-12345, s3cr-of-netrc-1, s3cr-in-a-url-1\n",
	} {
		path := filepath.Join(f.dir, "app", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		write(t, path, text)
	}
	elsewhere := filepath.Join(t.TempDir(), ".env")
	write(t, elsewhere, "LINKED=s3cr-linked\n")
	_ = os.Symlink(elsewhere, filepath.Join(f.dir, "app", "settings")) // Windows may refuse

	for _, status := range []string{"0", "2"} {
		text := f.Call(t, "dump", `{"dir":"app","status":`+status+`}`).Text
		if strings.Contains(text, "s3cr") || !strings.Contains(text, "plain words") ||
			!strings.Contains(text, "PIN="+miniclaw.Masked) {
			t.Errorf("got %s", text)
		}
	}
}

func TestAdviceForCodeNamesNoOtherWayIn(t *testing.T) {
	_, err := tryLoad(t, `tools: {t: {description: d, params: {sql: {type: string}}, command: [psql, -c, "{{sql}}"]}}`)
	if text := fmt.Sprint(err); !strings.Contains(text, "`sql` tool") || strings.Contains(text, "stdin") {
		t.Errorf("got %s", text)
	}
	load(t, `
tools:
  script: {description: d, params: {v: {type: string}}, command: [python3, run.py], stdin: "{{v}}"}
  number: {description: d, params: {v: {type: integer}}, command: [psql], stdin: "SELECT {{v}}"}`)
}

func TestGuardFollowsValuesInEnv(t *testing.T) {
	f := load(t, `
tools:
  t: {description: d, params: {v: {type: string}}, env: {F: "{{v}}"}, command: [./absent/sh, -c, 'cat "$F"']}`)
	f.refuses(t, "t", `{"v":".env"}`, "guard")
	if text := f.Fails(t, "t", `{"v":"it's.txt"}`); strings.Contains(text, "guard denied") {
		t.Errorf("got %s", text)
	}
}
