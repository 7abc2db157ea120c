package roots

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// tree makes files, and links where the content starts with "->".
func tree(t *testing.T, files map[string]string) string {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	t.Setenv("MINICLAW_HOME", filepath.Join(dir, "docs", "state"))
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if target, isLink := strings.CutPrefix(content, "->"); isLink {
			if err := os.Symlink(filepath.Join(dir, target), path); err != nil {
				t.Skip("cannot make links:", err)
			}
		} else if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func content(p Path, err error) string {
	var f *os.File
	if err == nil {
		f, _, err = p.Open()
	}
	if err != nil {
		return err.Error()
	}
	defer f.Close()
	data, _ := io.ReadAll(f)
	return string(data)
}

func TestResolve(t *testing.T) {
	dir := tree(t, map[string]string{
		"docs/a.txt":              "inside",
		"docs/both":               "1",
		"blog/both":               "2",
		"blog/b.txt":              "second root",
		"docs-old/a.txt":          "private",
		"linked":                  "->docs",
		"docs/out":                "->docs-old",
		"docs/alias":              "->docs/a.txt",
		"docs/broken":             "->docs-old/new",
		"docs/.env":               "private",
		"docs/innocent":           "->docs/.env",
		"docs/.env.example":       "template",
		"docs/venv/.env/a.py":     "python",
		"docs/state/secrets.json": "private",
		"blog/.git/config":        "git",
		"blog/repo":               "->blog/.git",
		"drafts/post.md":          "post",
		"drafts/other.md":         "private",
	})
	set := New(Options{Read: []string{"~/linked"}, Write: []string{"~/blog"}, Output: "~/drafts/post.md",
		Configs: []string{filepath.Join(dir, "blog/my.yaml")}})
	for _, c := range []struct {
		name   string
		access Access
		want   string
	}{
		{"a.txt", Read, "inside"}, {"~/linked/a.txt", Read, "inside"}, {dir + "/docs/a.txt", Read, "inside"},
		{"alias", Read, "inside"},
		{"b.txt", Read, "second root"}, {"both", Read, "give the full path"}, {"both", Write, "2"},
		{"post.md", Read, "post"},
		{".env.example", Read, "template"}, {"venv/.env/a.py", Read, "python"},
		{"../docs-old/a.txt", Read, "outside"}, {dir + "/docs-old/a.txt", Read, "outside"},
		{"out/a.txt", Read, "outside"},
		{"out/missing", Read, "outside"}, {"broken", Read, "does not exist"}, {"~/drafts/other.md", Read, "outside"},
		{`D:\code\a.md`, Write, filepath.Join(dir, "blog")}, {"~/docs/a.txt", Write, "--write-root"},
		{"~/blog/b.txt", Save, "--output"},
		{".env", Read, "secret"}, {".ENV", Read, "secret"}, {"innocent", Read, "secret"},
		{"state/secrets.json", Read, "secret"}, {".env", Write, "secret"},
		{".git/hooks/pre-commit", Write, "protected"}, {"repo/config", Write, "protected"},
		{"my.yaml", Write, "protected"}, {".claude/settings.json", Write, "protected"},
	} {
		if got := content(set.Resolve(t.Context(), c.name, c.access)); !strings.Contains(got, c.want) {
			t.Errorf("%s for access %d: got %q, want %q", c.name, c.access, got, c.want)
		}
	}
	if got := content(set.Resolve(WithFolder(t.Context(), "~/docs-old"), "~/docs-old/a.txt", Read)); got != "private" {
		t.Errorf("an added folder: %s", got)
	}
}

func TestAWritableFileHasTheNameThatItIsReadBy(t *testing.T) {
	tree(t, map[string]string{"project/out/log": "lines", "project/main.go": "code"})
	set := New(Options{Read: []string{"~/project"}, Write: []string{"~/project/out"}})
	for _, name := range []string{"out/log", "log"} {
		if got := content(set.Resolve(t.Context(), name, Write)); got != "lines" {
			t.Errorf("%s: %s", name, got)
		}
	}
	if got := content(set.Resolve(t.Context(), "main.go", Write)); got == "code" {
		t.Error("a file outside the write root may be written")
	}
}

func TestLinkThatAppearsAfterResolve(t *testing.T) {
	dir := tree(t, map[string]string{
		"docs/sub/a.txt": "inside", "docs/b.txt": "inside", "docs/.env": "private", "other/a.txt": "private",
		"link": "->docs",
	})
	set := New(Options{Read: []string{"~/docs"}})
	for name, swap := range map[string][2]string{"sub/a.txt": {"sub", "../other"}, "b.txt": {"b.txt", ".env"}} {
		p, err := set.Resolve(t.Context(), name, Read)
		path := filepath.Join(dir, "docs", swap[0])
		if err := errors.Join(err, os.RemoveAll(path), os.Symlink(swap[1], path)); err != nil {
			t.Fatal(err)
		}
		if got := content(p, nil); !strings.Contains(got, "not a") {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestWorkingDirectory(t *testing.T) {
	dir := tree(t, map[string]string{"a.txt": "home", "project/a.txt": "project"})
	for cwd, want := range map[string]string{
		dir: "--root DIR", filepath.Dir(dir): "--root DIR", filepath.Join(dir, "project"): "project",
	} {
		t.Chdir(cwd)
		got := content(New(Options{Output: "~/outputs"}).Resolve(t.Context(), "a.txt", Read))
		if !strings.Contains(got, want) {
			t.Errorf("in %s: %s", cwd, got)
		}
	}
	if runtime.GOOS != "windows" {
		for dir, want := range map[string]bool{
			"/": true, "/usr/bin": true, "/Applications/Claude.app": true, "/usr/src/app": false, "/srv/site": false,
		} {
			if isTooWide(dir) != want {
				t.Errorf("isTooWide(%s) is not %v", dir, want)
			}
		}
	}
}

func TestWalkHonoursGitIgnore(t *testing.T) {
	tree(t, map[string]string{
		"docs/.gitignore": "\ufeff*.log\r\nbuild/\r\n/src/top\r\n", "docs/src/.gitignore": "!keep.log",
		"docs/.git/HEAD": "", "docs/out": "->other", "other/x": "",
		"docs/a.log": "", "docs/build/b": "", "docs/src/keep.log": "", "docs/src/c.log": "", "docs/src/top": "",
		"docs/src/deep/top": "",
	})
	for start, want := range map[string]string{
		"": "out src src/deep src/deep/top src/keep.log", "src": "deep deep/top keep.log", "build": "b",
		"a.log": "a.log",
	} {
		p, err := New(Options{Read: []string{"~/docs"}}).Resolve(t.Context(), start, Read)
		if err != nil {
			t.Fatal(err)
		}
		var mu sync.Mutex
		var seen []string
		_, err = p.Walk(t.Context(), WalkOptions{GitIgnore: true}, func(e Entry) {
			mu.Lock()
			defer mu.Unlock()
			if e.Name != ignoreFile {
				seen = append(seen, e.Path())
			}
		})
		slices.Sort(seen)
		if err != nil || strings.Join(seen, " ") != want {
			t.Errorf("from %q: %v, %v; want %s", start, seen, err, want)
		}
	}
}
