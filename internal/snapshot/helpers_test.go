package snapshot

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/guard"
)

// A desk is a user's home with a project in it, and a coding agent's hooks.
type desk struct {
	*testing.T
	store      *Store
	home, root string
	calls      int
}

// newDesk makes the project with the given files, each a name and then its text.
func newDesk(t *testing.T, files ...string) *desk {
	t.Helper()
	home := resolve(t.TempDir())
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "MINICLAW_HOME": ""} {
		t.Setenv(name, value)
	}
	store, err := Open(guard.Snapshots{})
	d := &desk{T: t, store: store, home: home, root: filepath.Join(home, "shop")}
	d.check(err)
	store.budget = time.Hour // however loaded the machine is
	d.check(os.Mkdir(d.root, 0o755))
	d.write(files...)
	return d
}

func (d *desk) check(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

func (d *desk) path(name string) string { return filepath.Join(d.root, name) }

func (d *desk) write(files ...string) {
	d.Helper()
	for pair := range slices.Chunk(files, 2) {
		d.check(os.MkdirAll(filepath.Dir(d.path(pair[0])), 0o755))
		d.check(os.WriteFile(d.path(pair[0]), []byte(pair[1]), 0o644))
	}
}

func (d *desk) remove(names ...string) {
	d.Helper()
	for _, name := range names {
		d.check(os.RemoveAll(d.path(name)))
	}
}

// want checks the texts of files. A missing file has the text "-".
func (d *desk) want(files ...string) {
	d.Helper()
	for pair := range slices.Chunk(files, 2) {
		got, err := os.ReadFile(d.path(pair[0]))
		if err != nil {
			got = []byte("-")
		}
		if string(got) != pair[1] {
			d.Errorf("%s holds %.60q, want %.60q", pair[0], got, pair[1])
		}
	}
}

func (d *desk) git(line string) string {
	d.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		d.Skip("needs git")
	}
	settings := strings.Fields("-c user.name=dev -c user.email=dev@example.com -c maintenance.auto=false")
	git := exec.Command("git", append(settings, strings.Fields(line)...)...)
	git.Dir = d.root
	out, err := git.CombinedOutput()
	if err != nil {
		d.Fatalf("git %s: %v\n%s", line, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (d *desk) commitAll() {
	d.Helper()
	d.git("init -q -b main")
	d.git("add -A")
	d.git("commit -q -m work")
}

// shell returns a new call of a shell, which names the given paths.
func (d *desk) shell(command string, named ...string) guard.Step {
	d.calls++
	step := guard.Step{Client: "claude-code", CallID: fmt.Sprint(d.calls), Project: d.root, Command: command}
	for _, name := range named {
		step.Paths = append(step.Paths, d.path(name))
	}
	return step
}

func (d *desk) editTool(named ...string) guard.Step {
	step := d.shell("", named...)
	step.Tool = "Write"
	step.OnlyPaths = true
	return step
}

// run does something between a call's two hooks, and returns the notices.
func (d *desk) run(step guard.Step, do func()) string {
	_, notice := d.store.save(step)
	do()
	return notice + d.store.close(step)
}

func (d *desk) script(do func()) string { return d.run(d.shell("./script"), do) }

// changes lists each change's id, command and files, the oldest first.
func (d *desk) changes() string {
	d.Helper()
	changes, err := d.store.Changes(d.Context(), d.root, 1000)
	d.check(err)
	var lines []string
	for _, c := range slices.Backward(changes) {
		words := []string{fmt.Sprint(c.ID), c.Command + c.Tool}
		for _, f := range c.Files {
			words = append(words, string(f.Action[0])+":"+filepath.ToSlash(f.Path))
		}
		if c.Unconfirmed {
			words = append(words, "?")
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "; ")
}

func (d *desk) wantChanges(want string) {
	d.Helper()
	if got := d.changes(); got != want {
		d.Errorf("the changes are\n%s, want\n%s", got, want)
	}
}

// revert reverts, and wants exactly the given paths to be left.
func (d *desk) revert(o RevertOptions, left ...string) Outcome {
	d.Helper()
	outcome, err := d.store.Revert(d.Context(), d.root, o)
	d.check(err)
	var got []string
	for _, l := range outcome.Left {
		got = append(got, filepath.ToSlash(l.Path))
	}
	if !slices.Equal(got, left) {
		d.Errorf("it left %v, want %v", outcome.Left, left)
	}
	return outcome
}

func (d *desk) gaps() string {
	d.Helper()
	gaps, err := d.store.Gaps(d.root)
	d.check(err)
	return fmt.Sprint(gaps)
}

// tree describes all that lies in the project, by path. It shares no code with a scan.
func (d *desk) tree() map[string]string {
	d.Helper()
	tree := map[string]string{}
	d.check(filepath.Walk(d.root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		var content []byte
		switch {
		case info.Mode().IsRegular():
			content, err = os.ReadFile(path)
		case !info.IsDir():
			var target string
			target, err = os.Readlink(path)
			content = []byte(target)
		}
		tree[path] = fmt.Sprintf("%v %s", info.Mode(), content)
		return err
	}))
	return tree
}

func (d *desk) wantTree(want map[string]string) {
	d.Helper()
	got := d.tree()
	if maps.Equal(got, want) {
		return
	}
	for _, path := range newPathSet(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
		if got[path] != want[path] {
			d.Errorf("%q is %.60q, want %.60q", path, got[path], want[path])
		}
	}
	d.FailNow()
}

// stored returns all the bytes in the store.
func (d *desk) stored() string {
	var all strings.Builder
	d.check(filepath.Walk(d.store.dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			data, _ := os.ReadFile(path)
			all.Write(data)
		}
		return err
	}))
	return all.String()
}

func wantText(t testing.TB, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) || part == "" && got != "" {
		t.Errorf("got %q, want %q", got, part)
	}
}
