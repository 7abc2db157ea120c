package guard

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// setHome gives the test an environment with that home, and with no secret or sign of an agent.
func setHome(t testing.TB, home string) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if name != "" && !shell.In(strings.ToUpper(name), "PATH PATHEXT SYSTEMROOT TMP TEMP TMPDIR") {
			t.Setenv(name, "") // so that it is put back
			_ = os.Unsetenv(name)
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
}

// imaginary returns a guard for a project that is not on the disk.
func imaginary(t testing.TB) *Guard {
	setHome(t, "/home/dev")
	return Load("/home/dev/shop")
}

// onDisk makes a home with files, and returns the path of the project in it.
func onDisk(t *testing.T, files map[string]string) string {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	setHome(t, home)
	files["shop/.git/HEAD"] = ""
	writeFiles(t, home, files)
	return filepath.Join(home, "shop")
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// inRepository is onDisk for a project whose files are committed, on the branch
// feature. The default branch of its remote is live.
func inRepository(t *testing.T, files map[string]string) string {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	project := onDisk(t, files)
	if err := os.RemoveAll(filepath.Join(project, ".git")); err != nil {
		t.Fatal(err)
	}
	git(t, project, "init -q -b main", "add .", "commit -qm first", "update-ref refs/remotes/origin/live HEAD",
		"symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/live", "checkout -qb feature")
	return project
}

// git runs commands that set up a test's repository.
func git(t *testing.T, dir string, commands ...string) {
	t.Helper()
	for _, command := range commands {
		args := strings.Fields("-c user.name=dev -c user.email=dev@example.com " + command)
		if out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", command, err, out)
		}
	}
}

// ruleOf returns "allow", the rule of a denial, or "ask:" and the rule of an ask.
func ruleOf(d *Denial) string {
	switch {
	case d == nil:
		return "allow"
	case d.Ask:
		return "ask:" + d.Rule
	}
	return d.Rule
}

// cases reads lines of input, each under the [rule] that it should get.
func cases(text string) (all [][2]string) {
	var want string
	for line := range strings.Lines(text) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[' && line[len(line)-1] == ']' && !strings.Contains(line, " "):
			want = strings.Trim(line, "[]")
		default:
			all = append(all, [2]string{strings.ReplaceAll(line, "⏎", "\n"), want})
		}
	}
	return all
}

func expect(t *testing.T, judge func(string) *Denial, text string) {
	t.Helper()
	for _, c := range cases(text) {
		if got := judge(c[0]); ruleOf(got) != c[1] {
			t.Errorf("%q: got %s, want %s", c[0], ruleOf(got), c[1])
		}
	}
}

// calls judges lines of the form: TOOL JSON.
func calls(g *Guard) func(string) *Denial {
	return func(line string) *Denial {
		tool, args, _ := strings.Cut(line, " ")
		return g.Call(tool, []byte(args))
	}
}

func testdata(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
