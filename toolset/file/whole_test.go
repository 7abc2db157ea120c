package file

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/roots"
)

func (f fixture) whole(tool, args string) miniclaw.Result {
	return f.Registry.Call(f.t.Context(), miniclaw.Request{Tool: tool, Args: json.RawMessage(args), Whole: true})
}

func TestWholeResults(t *testing.T) {
	const count = 2500
	long := "needle" + strings.Repeat("长", chunkBytes) + "end"
	f := setUp(t, map[string]string{"long.txt": long + "\n", "empty.txt": ""})
	for i := range count {
		f.put(fmt.Sprintf("src/%d.cpp", i), "// item\n")
	}
	for _, c := range []struct {
		tool, args, each string
		want             int
		partial          bool
	}{
		{"list_files", `{"path": "src"}`, ".cpp", count, false},
		{"list_files", `{"path": "src", "limit": 2400}`, ".cpp", 2400, true},
		{"find_large_files", `{"min_size_mb": 0}`, ".cpp", count, false},
		{"search_files", `{"query": "item"}`, ".cpp", count, false},
		{"search_files", `{"query": "needle"}`, long, 1, false},
		{"read_algo", `{}`, "// item", count, false},
		{"read_algo", `{"limit": 2400}`, "// item", 2400, false},
		{"read_algo", `{"pattern": "long"}`, long, 1, false},
		{"read_file", `{"path": "long.txt"}`, long, 1, false},
		{"read_file", `{"path": "empty.txt"}`, "No text", 0, false},
	} {
		result := f.whole(c.tool, c.args)
		got := strings.Count(result.Text, c.each)
		if result.Err() != nil || got != c.want || result.Partial != c.partial {
			t.Errorf("%s %s: %d items, partial: %v: %.200s", c.tool, c.args, got, result.Partial, result.Text)
		}
	}
}

func TestWholeResultsFailRatherThanLeaveOut(t *testing.T) {
	f := setUp(t, map[string]string{
		"gbk/a.cpp": encoded("gbk", "x 最短路"), "big/a.cpp": strings.Repeat(strings.Repeat("x", 999)+"\n", 17_000),
	})
	for _, c := range [][3]string{
		{"read_algo", `{"path": "gbk"}`, "encoding"},
		{"search_files", `{"path": "gbk", "query": "x"}`, "encoding"},
		{"read_algo", `{"path": "big"}`, ""},
		{"search_files", `{"path": "big", "query": "x"}`, ""},
		{"read_file", `{"path": "big/a.cpp"}`, ""},
	} {
		result := f.whole(c[0], c[1])
		if result.Err() == nil || !strings.Contains(result.Text, c[2]) {
			t.Errorf("%s %s: %.200s", c[0], c[1], result.Text)
		}
	}
}

// A lateContext has ended from its nth check on.
type lateContext struct {
	context.Context
	checksLeft int
}

func (c *lateContext) Err() error {
	c.checksLeft--
	if c.checksLeft < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestAHeavyExpressionStopsInsideALine(t *testing.T) {
	find, err := searchArgs{Query: `(?:\w?){1000}!`, Regex: true}.finder()
	if err != nil {
		t.Fatal(err)
	}
	line := []byte(strings.Repeat("a", 2000) + "!")
	if find(t.Context(), line) < 0 {
		t.Error("no match, with all the time in the world")
	}
	if at := find(&lateContext{t.Context(), 100}, line); at >= 0 {
		t.Errorf("it went on to a match at %d", at)
	}
}

func TestPagesOfSourcesShareOneList(t *testing.T) {
	f := setUp(t, map[string]string{"b.cpp": "b", "c.cpp": "c", "d/e/f.cpp": "f"})
	wantAll(t, f.OK(t, "read_algo", `{"limit": 1}`), "=== b.cpp", "offset 1")
	f.put("a.cpp", "a")
	f.put("c.cpp", "changed")
	wantAll(t, f.OK(t, "read_algo", `{"offset": 1}`), "not === b.cpp", "changed", "=== d/e/f.cpp ===\nf")
	wantAll(t, f.OK(t, "read_algo", `{}`), "=== a.cpp")
}

func TestAppendKeepsAnotherProgramsLines(t *testing.T) {
	f := setUp(t, map[string]string{"log": "1\n"})
	other, err := os.OpenFile(filepath.Join(f.dir, "log"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()

	f.OK(t, "write_file", `{"path": "log", "content": "ours\n", "mode": "append"}`)
	wantAll(t, f.undo(0).Text, "took back")
	fmt.Fprintln(other, "2")
	f.OK(t, "write_file", `{"path": "log", "content": "ours\n", "mode": "append"}`)
	fmt.Fprintln(other, "ours") // not ours, though it reads the same
	wantAll(t, f.undo(0).Text, "changed again")
	f.want("log", "1\n2\nours\nours\n")
}

func TestKeyedAppendBesideAnotherProgram(t *testing.T) {
	f := setUp(t, map[string]string{"log": "1\n"})
	args := json.RawMessage(`{"path": "log", "content": "ours\n", "mode": "append"}`)
	request := miniclaw.Request{Tool: "write_file", Key: "step", Args: args}
	f.Registry.Call(t.Context(), request)
	for before, want := range map[string]string{"1\n2\nours\n3\n": "1\n2\nours\n3\n", "1\n2\n": "1\n2\nours\n"} {
		f.put("log", before)
		f.Registry.Call(t.Context(), request)
		f.want("log", want)
	}
}

func TestAChangeYieldsToAProgramThatWritesMeanwhile(t *testing.T) {
	f := setUp(t, map[string]string{"a": "old"})
	p, err := roots.New(roots.Options{Write: []string{f.dir}}).Resolve(t.Context(), filepath.Join(f.dir, "a"),
		roots.Write)
	if err != nil {
		t.Fatal(err)
	}
	held, err := hold(t.Context(), false, p)
	if err != nil {
		t.Fatal(err)
	}
	defer held.release()
	edit, err := editArgs{Old: "old", New: "new"}.plan(t.Context(), held.files[0], plainUTF8)
	if err != nil {
		t.Fatal(err)
	}

	f.put("a", "old, and more")
	wantAll(t, fmt.Sprint(edit.apply()), "another program")
	f.want("a", "old, and more")
}

func TestRecordsWithBytesInsideTheJSON(t *testing.T) {
	s, err := decodeState([]byte(`{"Path":"/a","Access":1,"Sum":"AQ==","Mode":420,"At":3,"Bytes":"b2xkCg=="}`))
	if err != nil || string(s.Bytes) != "old\n" || s.At != 3 {
		t.Errorf("got %+v, %v", s, err)
	}
}
