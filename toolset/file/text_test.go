package file

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

// found returns where a search finds its matches, as "a.txt:1 b.txt:7".
func (f fixture) found(args string) string {
	f.t.Helper()
	var places []string
	for _, m := range miniclawtest.Decode[searchResult](f.t, f.Gate, "search_files", args).Matches {
		places = append(places, fmt.Sprint(m.Path, ":", m.Line))
	}
	return strings.Join(places, " ")
}

func wantEqual(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %.200q, want %.200q", got, want)
	}
}

func TestBracketsInPatternsAlsoStandForThemselves(t *testing.T) {
	f := setUp(t, map[string]string{
		"app/[locale]/a/page.tsx": "x", "app/[[...slug]]/[id].jsx": "x", "{{name}}/b.py": "x", "app/other/c.tsx": "x",
	})
	for pattern, want := range map[string]string{
		"app/[locale]/**/*.tsx":         "app/[locale]/a/page.tsx:1",
		`app/\[locale\]/**`:             "app/[locale]/a/page.tsx:1",
		"{app,src}/[locale]/*/*.[jt]sx": "app/[locale]/a/page.tsx:1",
		"[[...slug]]/[id].[jt]sx":       "app/[[...slug]]/[id].jsx:1",
		"{{name}}/*.py":                 "{{name}}/b.py:1",
		"[bc].*":                        "app/other/c.tsx:1 {{name}}/b.py:1",
	} {
		wantEqual(t, f.found(fmt.Sprintf(`{"query": "x", "pattern": %q}`, pattern)), want)
	}
	heavy := strings.Repeat("{"+strings.Repeat("*,", 100)+"*}", 4)
	wantAll(t, f.Fails(t, "list_files", `{"pattern": "`+heavy+`x"}`), "too many")
}

func TestNamesThatLookTheSame(t *testing.T) {
	const screenshot = "Cafe\u0301/Shot 1.00\u202fPM.txt"
	f := setUp(t, map[string]string{
		screenshot: "one\n", "a\u00a0b": "", "a\u3000b": "", "x\u00a0y": "odd", "x y": "plain",
	})
	wantAll(t, f.OK(t, "list_files", `{"pattern": "café/*1.00 PM*"}`), `"total":1`)
	wantEqual(t, f.OK(t, "read_file", `{"path": "Café/Shot 1.00 PM.txt"}`), "one\n")
	wantEqual(t, f.OK(t, "read_file", `{"path": "x y"}`), "plain")
	f.Fails(t, "read_file", `{"path": "a b"}`) // it could be either

	f.OK(t, "write_file", `{"path": "Café/Shot 1.00 PM.txt", "content": "two\n", "mode": "append"}`)
	f.OK(t, "edit_file", `{"path": "Café/Shot 1.00 PM.txt", "old": "one", "new": "1"}`)
	f.want(screenshot, "1\ntwo\n")
	f.OK(t, "move_file", `{"from": "Café/Shot 1.00 PM.txt", "to": "Café/Shot 1.00 PM.txt"}`)
	f.want("Cafe\u0301/Shot 1.00 PM.txt", "1\ntwo\n")
}

func TestAccentsMatchInEitherSpelling(t *testing.T) {
	long := strings.Repeat("e\u0301", 1000) + " un cafe\u0301 " + strings.Repeat("x", 1000)
	f := setUp(t, map[string]string{"a": "café\ncafe\u0301\ncafe\nмои\u0306\n\u1112\u1161\u11ab\n" + long})
	for args, want := range map[string]string{
		`"café"`: "a:1 a:2 a:6", `"cafe\u0301"`: "a:1 a:2 a:6", `"CAFÉ", "ignore_case": true`: "a:1 a:2 a:6",
		`"^caf[é]$", "regex": true`: "a:1 a:2", `"мой"`: "a:4", `"한"`: "a:5",
	} {
		wantEqual(t, f.found(`{"query": `+args+`}`), want)
	}
	wantAll(t, f.OK(t, "search_files", `{"query": "un café"}`), "un cafe\u0301")
	wantAll(t, f.OK(t, "edit_file", `{"path": "a", "old": "мой", "new": "x"}`), "line 4")
}

func TestEncodingOverManyFiles(t *testing.T) {
	f := setUp(t, map[string]string{
		"new.cpp":  "// 红色\n",
		"old.cpp":  encoded("gbk", "// 红色的最短路\n"),
		"late.txt": strings.Repeat("ascii\n", chunkBytes) + encoded("gbk", "红色的最短路\n"),
		"both.txt": "红色",
	})
	wantAll(t, f.OK(t, "read_algo", `{"encoding": "gbk"}`), "// 红色\n", "// 红色的最短路", "Read as gbk: old.cpp.")
	wantAll(t, f.OK(t, "search_files", `{"query": "红色", "encoding": "gbk"}`),
		`"text":"// 红色","encoding":"UTF-8"`, `"text":"// 红色的最短路","encoding":"gbk"`, `"path":"late.txt"`)
	wantAll(t, f.OK(t, "read_algo", `{"path": "both.txt", "encoding": "gbk"}`), "绾㈣壊") // one file is read as asked
}

func TestNoCutShowsPartOfASecret(t *testing.T) {
	long := "jwt" + strings.Repeat("Qz9", 3000)
	for _, encoding := range []string{"utf-8", "gbk", "utf-16le"} {
		content := encoded(encoding, "键="+secret+" db://me:hunter2@host "+long+" end")
		f := setUp(t, map[string]string{"a": content})
		f.secrets.Add("hunter2", long)
		for offset := 0; offset < len(content); offset += 2 + offset/200*998 {
			result := f.Call(t, "read_file",
				fmt.Sprintf(`{"path": "a", "encoding": %q, "offset": %d}`, encoding, offset))
			wantAll(t, result.Text, "not j ", "not 2@", "not Qz9")
		}
	}

	// The secret lies across the end of a chunk, in a line that is searched in pieces.
	for _, shift := range []int{10, maxSecretBytes + 10, maxSecretBytes + overlapBytes + 10} {
		line := strings.Repeat("x", chunkBytes-shift-6) + "needle" + secret + "thread" + strings.Repeat("x", chunkBytes)
		f := setUp(t, map[string]string{"a": line})
		for _, query := range []string{"needle", "thread"} {
			wantAll(t, f.OK(t, "search_files", `{"query": "`+query+`"}`), "needle"+miniclaw.Masked+"thread")
		}
	}
}

func TestLinesThatEndInCR(t *testing.T) {
	f := setUp(t, map[string]string{"mac.cpp": "one\rtwo\rthree\r", "log": "10%\r100%\ndone\n"})
	wantEqual(t, f.OK(t, "read_file", `{"path": "mac.cpp", "line": 2}`), "two\nthree\n")
	wantAll(t, f.OK(t, "read_algo", `{}`), "one\ntwo\n")
	wantEqual(t, f.found(`{"query": "^(two|done)$", "regex": true}`), "log:2 mac.cpp:2")
	wantAll(t, f.OK(t, "edit_file", `{"path": "mac.cpp", "old": "two\nthree", "new": "2\n3"}`), "line 2")
	f.OK(t, "write_file", `{"path": "mac.cpp", "content": "4\n", "mode": "append"}`)
	f.want("mac.cpp", "one\r2\r3\r4\r")
}

func TestNULsAtTheEndArePadding(t *testing.T) {
	padding := strings.Repeat("\x00", 100_000)
	f := setUp(t, map[string]string{
		"a.cpp": "int a;\n" + padding, "b.cpp": encoded("utf-16le", "\ufeffint b;") + "\x00\x00\x00\x00",
		"zeros": padding, "inside": "int\x00a\x00",
	})
	wantEqual(t, f.OK(t, "read_file", `{"path": "a.cpp"}`), "int a;\n")
	wantAll(t, f.OK(t, "read_algo", `{}`), "int a;", "int b;", "not binary", "not Cut")
	wantEqual(t, f.found(`{"query": "int"}`), "a.cpp:1 b.cpp:1")
	wantAll(t, f.Fails(t, "read_file", `{"path": "zeros"}`), "binary")
	wantAll(t, f.Fails(t, "read_file", `{"path": "inside"}`), "binary")

	f.OK(t, "edit_file", `{"path": "a.cpp", "old": "a;", "new": "c;"}`)
	f.want("a.cpp", "int c;\n"+padding)
	f.OK(t, "write_file", `{"path": "a.cpp", "content": "int d;\n", "mode": "append"}`)
	f.want("a.cpp", "int c;\nint d;\n")
}

func TestFrontMatterThatNeedsQuotes(t *testing.T) {
	for _, title := range []string{"Go: a tour", "[NOIP] Day 1", `"Hello" again`, "@home", "`go vet`: why", "Why:"} {
		f := setUp(t, nil)
		content := "--- \ntitle: " + title + "\ntags: [a,\n  b]\n---\n# Post\n"
		f.OK(t, "save_to_markdown", fmt.Sprintf(`{"filename": "a", "content": %q}`, content))
		parts := strings.Split(f.get("out/a.md"), "---")
		var header struct {
			Title string
			Tags  []string
		}
		err := yaml.Unmarshal([]byte(parts[1]), &header)
		if err != nil || len(parts) != 3 || header.Title != title || len(header.Tags) != 2 {
			t.Errorf("saved %q: %v", parts, err)
		}
	}
}

// Chunks end anywhere, so a file of several must behave as the plain text does.
func TestLargeFilesInEveryForm(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var lines []string
	for i := range 30_000 {
		lines = append(lines, fmt.Sprintf("<%d>%s", i+1, strings.Repeat("汉", random.IntN(8))))
	}
	text := strings.Join(lines, "\n") + "\n"
	for _, encoding := range []string{"utf-8", "gbk", "utf-16le"} {
		for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
			stored := func(text string) string { return encoded(encoding, strings.ReplaceAll(text, "\n", lineEnd)) }
			f := setUp(t, map[string]string{"a": stored(text)})
			n := 20_000 + random.IntN(9000)
			common := fmt.Sprintf(`"path": "a", "encoding": %q`, encoding)

			wantEqual(t, f.found(fmt.Sprintf(`{%s, "query": "<%d>"}`, common, n)), fmt.Sprint("a:", n))
			part := f.OK(t, "read_file", fmt.Sprintf(`{%s, "line": %d}`, common, n))
			wantEqual(t, part[:len(lines[n-1])+1], lines[n-1]+"\n")

			old := lines[n-1] + "\n" + lines[n]
			f.OK(t, "edit_file", fmt.Sprintf(`{%s, "old": %q, "new": "字\n字"}`, common, old))
			f.OK(t, "write_file", fmt.Sprintf(`{%s, "content": "末\n", "mode": "append"}`, common))
			wantEqual(t, f.get("a"), stored(strings.Replace(text, old, "字\n字", 1)+"末\n"))
			f.undo(0)
			f.undo(0)
			wantEqual(t, f.get("a"), stored(text))
		}
	}
}
