package file

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/roots"
)

const none = "(no file)"

func (f fixture) get(name string) string {
	data, err := os.ReadFile(filepath.Join(f.dir, name))
	if err != nil {
		return none
	}
	return string(data)
}

func (f fixture) want(name, want string) {
	f.t.Helper()
	if got := f.get(name); got != want {
		f.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (f fixture) undo(id int64) miniclaw.Result {
	return f.journal.Undo(f.t.Context(), f.Registry, miniclaw.Request{}, id)
}

func TestWritesKeepTheRestAndCanBeUndone(t *testing.T) {
	gbk := func(text string) string { return encoded("gbk", text) }
	utf16 := func(text string) string { return encoded("utf-16le", "\ufeff"+text) }
	for _, c := range []struct{ before, tool, args, after string }{
		{gbk("// 最短路\r\nint a;\r\n"), "edit_file", `"old": "int", "new": "long", "encoding": "gbk"`,
			gbk("// 最短路\r\nlong a;\r\n")},
		{"a\r\nb\r\nc\n", "edit_file", `"old": "a\nb", "new": "x\ny\nz"`, "x\r\ny\r\nz\r\nc\n"},
		{"a\r\nb\r\n", "edit_file", `"old": "\nb", "new": ""`, "a\r\n"},
		{utf16("汉😀字\r\n"), "edit_file", `"old": "字", "new": "я\n"`, utf16("汉😀я\r\n\r\n")},
		{"a", "edit_file", `"old": "a", "new": ""`, ""},
		{"\ufeffa\r\n", "write_file", `"content": "b\nc\n", "mode": "overwrite"`, "\ufeffb\r\nc\r\n"},
		{utf16("a\n"), "write_file", `"content": "b\r\n", "mode": "append"`, utf16("a\nb\n")},
		{none, "write_file", `"content": "路", "encoding": "gbk"`, gbk("路")},
		{none, "write_file", `"content": ""`, ""},
	} {
		f := setUp(t, nil)
		if c.before != none {
			f.put("x/a", c.before)
		}
		f.OK(t, c.tool, `{"path": "x/a", `+c.args+`}`)
		f.want("x/a", c.after)
		wantAll(t, f.undo(0).Text, "took back")
		f.want("x/a", c.before)
		f.undo(2)
		f.want("x/a", c.after)
	}
}

func TestRefusedWritesChangeNothing(t *testing.T) {
	files := map[string]string{"a": "x\naaa\nx\n", "gbk": encoded("gbk", "最短路 x"), "dir/b": "b", ".env": "KEY=1"}
	f := setUp(t, files)
	for _, c := range [][3]string{
		{"edit_file", `"path": "a", "old": "x", "new": "y"`, "lines 1, 3"},
		{"edit_file", `"path": "a", "old": "aa", "new": "y"`, "several"},
		{"edit_file", `"path": "a", "old": "z", "new": "y"`, "no place"},
		{"edit_file", `"path": "gbk", "old": "x", "new": "y"`, "encoding"},
		{"edit_file", `"path": "gbk", "old": "x", "new": "😀", "encoding": "gbk"`, "has no '😀'"},
		{"write_file", `"path": "gbk", "content": "y", "mode": "append"`, "encoding"},
		{"write_file", `"path": "a", "content": "y"`, `"append" or "overwrite"`},
		{"write_file", `"path": "a", "content": "key: ` + miniclaw.Masked + `", "mode": "overwrite"`, "secret"},
		{"write_file", `"path": "dir", "content": "y"`, "folders"},
		{"move_file", `"from": "a", "to": "gbk"`, "already exists"},
		{"write_file", `"path": "new/", "content": ""`, "names a folder"},
		{"move_file", `"from": "missing", "to": "new/"`, "does not exist"},
		{"move_file", `"from": ".env", "to": "c"`, "secret"},
		{"move_file", `"from": "dir", "to": "c"`, "is a folder"},
		{"save_to_markdown", `"content": "y", "filename": "../c"`, "outside"},
	} {
		wantAll(t, f.Fails(t, c[0], "{"+c[1]+"}"), c[2])
	}
	for name, content := range files {
		f.want(name, content)
	}
	wantAll(t, f.OK(t, "list_files", `{}`), `not "new"`)
	wantAll(t, f.undo(0).Text, "nothing to undo")
}

func TestLinkOutOfTheRoot(t *testing.T) {
	f, sibling := setUp(t, nil), setUp(t, map[string]string{"a.cpp": "private"})
	if err := os.Symlink(sibling.dir, filepath.Join(f.dir, "link")); err != nil {
		t.Skip("cannot make links:", err)
	}
	_ = os.Symlink(filepath.Join(sibling.dir, "a.cpp"), filepath.Join(f.dir, "b.cpp"))
	wantAll(t, f.Fails(t, "read_file", `{"path": "link/a.cpp"}`), "outside")
	wantAll(t, f.Fails(t, "list_files", `{"path": "link"}`), "outside")
	wantAll(t, f.Fails(t, "write_file", `{"path": "link/new", "content": "x"}`), "outside")
	wantAll(t, f.OK(t, "search_files", `{"query": "private"}`), `"matches":[]`)
	wantAll(t, f.OK(t, "read_algo", `{}`), "outside", "not private")
	sibling.want("new", none)
}

func TestSimultaneousEditsAreAllKept(t *testing.T) {
	f := setUp(t, nil)
	var before, after string
	for i := range 50 {
		before = before + fmt.Sprintf("<%d>\n", i)
		after = after + fmt.Sprintf("[%d]\n", i)
	}
	f.put("a", before)
	var edits sync.WaitGroup
	for i := range 50 {
		edits.Go(func() {
			err := f.Call(t, "edit_file", fmt.Sprintf(`{"path": "a", "old": "<%d>", "new": "[%[1]d]"}`, i)).Err()
			if err != nil {
				t.Error(err)
			}
		})
	}
	edits.Wait()
	f.want("a", after)
}

func TestMoveAndUndo(t *testing.T) {
	f := setUp(t, map[string]string{"a": "text"})
	f.OK(t, "move_file", `{"from": "a", "to": "new/"}`)
	f.want("new/a", "text")
	f.put("a", "later")
	wantAll(t, f.undo(0).Text, "changed again")
	os.Remove(filepath.Join(f.dir, "a"))
	f.undo(0)
	f.want("a", "text")
	f.want("new/a", none)
}

func TestUndoRespectsLaterChangesAndTodaysRoots(t *testing.T) {
	f := setUp(t, nil)
	f.OK(t, "write_file", `{"path": "a", "content": "first"}`)
	f.put("a", "by hand")
	wantAll(t, f.undo(0).Text, "changed again")
	f.put("a", "first")
	wantAll(t, f.with(roots.Options{Write: []string{t.TempDir()}}).undo(0).Text, "outside")
	f.want("a", "first")
}

func TestKeyedCallWritesOnce(t *testing.T) {
	f := setUp(t, map[string]string{"a": "x"})
	request := miniclaw.Request{Tool: "write_file", Key: "step 1",
		Args: json.RawMessage(`{"path": "a", "content": "y", "mode": "append"}`)}
	first, second := f.Registry.Call(t.Context(), request), f.Registry.Call(t.Context(), request)
	f.want("a", "xy")
	if first.Err() != nil || first.Text != second.Text {
		t.Errorf("%s, then %s", first.Text, second.Text)
	}
	f.put("a", "x") // as if the first had died before writing
	f.Registry.Call(t.Context(), request)
	f.want("a", "xy")
}

func TestFrontMatter(t *testing.T) {
	const prompt = "a: b\n---\n\"汉\" \\ \x1b\u0085"
	f := setUp(t, nil)
	f.Caller.Owner = "null"
	args, _ := json.Marshal(map[string]string{"filename": "blog", "prompt": prompt,
		"content": "---\r\ntitle: 最短路\r\nuser: mine\r\n---\r\n# Post"})
	out := miniclawtest.Decode[written](t, f.Gate, "save_to_markdown", string(args))
	parts := strings.Split(f.get("out/blog.md"), "---\n")
	var header map[string]string
	if err := yaml.Unmarshal([]byte(parts[1]), &header); err != nil {
		t.Fatal(err)
	}
	_, err := time.Parse(time.RFC3339, header["created"])
	if err != nil || len(parts) != 3 || parts[2] != "\n# Post\n" || header["prompt"] != prompt ||
		header["title"] != "最短路" || header["user"] != "mine" || header["saved_user"] != "null" {
		t.Errorf("saved %q", parts)
	}
	if out.Path != filepath.Join(f.dir, "out", "blog.md") || out.Bytes != int64(len(f.get("out/blog.md"))) {
		t.Errorf("got %+v", out)
	}
	wantAll(t, f.Fails(t, "save_to_markdown", `{"content": "again", "filename": "blog.md"}`), `"append" or "overwrite"`)

	for _, text := range []string{
		"---\nJust a rule above\n---\nand below\n", "---\n- a\n---\n", "---\n# Heading\n---\n",
	} {
		if header, _, body := splitHeader(text); header != "" || body != text {
			t.Errorf("%q was taken for a header", text)
		}
	}
}

func TestDefaultNamesAreUnique(t *testing.T) {
	f := setUp(t, nil)
	for range 3 {
		f.OK(t, "save_to_markdown", `{"content": "x"}`)
	}
	if names, _ := filepath.Glob(filepath.Join(f.dir, "out", "llm-output-????????-??????*.md")); len(names) != 3 {
		t.Errorf("saved %v", names)
	}
}

func TestOneOutputFile(t *testing.T) {
	f := setUp(t, nil)
	f = f.with(roots.Options{Read: []string{t.TempDir()}, Output: filepath.Join(f.dir, "new", "post.md")})
	f.OK(t, "save_to_markdown", `{"content": "one"}`)
	wantAll(t, f.OK(t, "save_to_markdown", `{"content": "---\na: b\n---\ntwo", "filename": "other"}`),
		"filename was not used")
	got := f.OK(t, "read_file", `{"path": "post.md"}`)
	if strings.Count(got, "---\n") != 2 || !strings.HasSuffix(got, "\none\n\n````yaml\na: b\n````\n\ntwo\n") {
		t.Errorf("saved %q", got)
	}
	wantAll(t, f.Fails(t, "write_file", `{}`), "unknown tool")
}
