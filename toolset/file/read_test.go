package file

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/store"
)

const secret = "sk-0123456789abcdefghij"

type fixture struct {
	*miniclawtest.Gate
	t       *testing.T
	dir     string
	source  string
	journal *store.Store
	secrets *miniclaw.Secrets
}

// setUp makes a folder that is the write root, with the output in its out/.
func setUp(t *testing.T, files map[string]string) fixture {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	f := fixture{t: t, dir: dir, source: filepath.Join(t.TempDir(), "miniclaw.db")}
	for name, content := range files {
		f.put(name, content)
	}
	return f.with(roots.Options{Read: []string{dir}, Write: []string{dir}, Output: filepath.Join(dir, "out")})
}

// with starts the tools anew, on the same store.
func (f fixture) with(options roots.Options) fixture {
	f.journal = store.Open(f.source)
	f.t.Cleanup(func() { f.journal.Close() })
	f.secrets = new(miniclaw.Secrets)
	f.secrets.Add(secret)
	f.Gate = &miniclawtest.Gate{Registry: miniclaw.NewRegistry(miniclaw.Options{Secrets: f.secrets})}
	if err := f.Registry.Add(Tools(roots.New(options), f.journal)...); err != nil {
		f.t.Fatal(err)
	}
	return f
}

func (f fixture) put(name, content string) {
	path := filepath.Join(f.dir, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o777)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		f.t.Fatal(err)
	}
}

func encoded(name, text string) string {
	enc, _ := htmlindex.Get(name)
	data, _ := enc.NewEncoder().String(text)
	return data
}

func wantAll(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if absent, ok := strings.CutPrefix(want, "not "); strings.Contains(got, absent) == ok {
			t.Errorf("want %q in: %.600s", want, got)
		}
	}
}

func TestEncodings(t *testing.T) {
	const chinese, russian = "// 最短路\n", "// ввод\n"
	noise := make([]byte, 5000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	f := setUp(t, map[string]string{
		"le": encoded("utf-16le", "\ufeff"+chinese), "be": encoded("utf-16be", "\ufeff"+chinese),
		"bom": "\ufeff// 最短路\r\n",
		"gbk": encoded("gbk", chinese), "cp1251": encoded("cp1251", russian), "noise": string(noise),
	})
	for args, want := range map[string]string{
		`"le"`: chinese, `"be"`: chinese, `"bom"`: chinese, `"bom", "encoding": "gbk"`: chinese,
		`"gbk", "encoding": "GBK"`: chinese, `"cp1251", "encoding": "cp1251"`: russian,
	} {
		if got := f.OK(t, "read_file", `{"path": `+args+`}`); got != want {
			t.Errorf("%s: %q", args, got)
		}
	}
	wantAll(t, f.Fails(t, "read_file", `{"path": "gbk"}`), filepath.Join(f.dir, "gbk"), "encoding")
	wantAll(t, f.Fails(t, "read_file", `{"path": "cp1251", "encoding": "klingon"}`), "windows-1251")
	wantAll(t, f.Fails(t, "read_file", `{"path": "noise"}`), "binary", "5000 bytes")
	wantAll(t, f.OK(t, "search_files", `{"query": "最短"}`), `"be"`, `"le"`, `"bom"`, "./cp1251, ./gbk",
		`"binary_files":1`, "not \ufeff")
	wantAll(t, f.OK(t, "search_files", `{"query": "最短", "pattern": "./gbk", "encoding": "gbk"}`),
		`"line":1,"text":"// 最短路"`)
}

func TestReadingGoesOnWhereItWasCut(t *testing.T) {
	cut := regexp.MustCompile(`\n\[Cut at byte (\d+) of \d+\..*\]$`)
	for _, text := range []string{
		strings.Repeat("汉a", 40_000), strings.Repeat("line 汉\n", 20_000), strings.Repeat("x"+secret, 9000),
	} {
		for _, encoding := range []string{"utf-8", "gbk", "utf-16le"} {
			f := setUp(t, map[string]string{"big": encoded(encoding, text)})
			whole := ""
			for offset := "0"; offset != ""; {
				part := f.OK(t, "read_file",
					fmt.Sprintf(`{"path": "big", "encoding": %q, "offset": %s}`, encoding, offset))
				offset = ""
				if m := cut.FindStringSubmatch(part); m != nil {
					part = strings.TrimSuffix(part, m[0])
					offset = m[1]
				}
				whole += part
			}
			if whole != strings.ReplaceAll(text, secret, miniclaw.Masked) {
				t.Errorf("%.9q in %s came back changed", text, encoding)
			}
		}
	}
}

func TestReadFromLine(t *testing.T) {
	f := setUp(t, map[string]string{"log": encoded("utf-16le", "\ufeff"+strings.Repeat("日志\r\n", 99_999)+"last")})
	if got := f.OK(t, "read_file", `{"path": "log", "line": 99999}`); got != "日志\nlast" {
		t.Errorf("got %.40q", got)
	}
	wantAll(t, f.Fails(t, "read_file", `{"path": "log", "line": 100001}`), "ends at line 100000")
}

func TestListAndFindLarge(t *testing.T) {
	f := setUp(t, map[string]string{
		"a.txt": "abc", "x/y/B.CPP": strings.Repeat("x", 600_000), "x/[1] c.cpp": strings.Repeat("x", 700_000),
	})
	wantAll(t, f.OK(t, "list_files", `{}`), `[{"path":"a.txt","type":"file","bytes":3},{"path":"x","type":"folder"}]`)
	for pattern, total := range map[string]int{
		"*.cpp": 2, "b": 1, "[1] c.cpp": 1, `y\*`: 1, "./y/*": 0, "*.{txt,cpp}": 3, "a.txt，b.cpp": 2,
	} {
		wantAll(t, f.OK(t, "list_files", fmt.Sprintf(`{"pattern": %q}`, pattern)), fmt.Sprintf(`"total":%d`, total))
	}
	wantAll(t, f.OK(t, "find_large_files", `{}`), `"files":[]`)
	wantAll(t, f.OK(t, "find_large_files", `{"min_size_mb": 0.5, "limit": 1}`),
		`[{"path":"x/[1] c.cpp","bytes":700000,"size":"683.6 KB"}]`, `"total":2`, `"next_offset":1`)
	wantAll(t, f.Fails(t, "list_files", `{"path": "missing"}`), "missing")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	out, err := (&handlers{roots: roots.New(roots.Options{Read: []string{f.dir}})}).findLarge(ended, largeArgs{})
	if err != nil || !out.Stopped || !out.Partial() {
		t.Errorf("at the deadline: %+v, %v", out, err)
	}
}

func TestPatternsMatchDecomposedNames(t *testing.T) {
	f := setUp(t, map[string]string{"Мои\u0306.txt": "", "отчёт.txt": ""})
	wantAll(t, f.OK(t, "list_files", `{"pattern": "мой*, отче\u0308т"}`), `"total":2`)
}

func TestSearch(t *testing.T) {
	f := setUp(t, map[string]string{
		"a.txt": "one\r\nA.b (x)\r\naxb\r\n", ".gitignore": "*.log", "a.log": "a.b", ".env": "a.b",
		"old.cpp": "int a.b;\n" + encoded("gbk", "a.b 最短路\n"),
		"long": "\n" + strings.Repeat("汉", chunkBytes/3-1) + "needle" + strings.Repeat("y",
			190) + secret + strings.Repeat("y", chunkBytes) + "needle\nneedle",
	})
	for args, want := range map[string]string{
		`"a.b"`: "old.cpp:1", `"a.b", "ignore_case": true`: "a.txt:2 old.cpp:1", `"^a.b$", "regex": true`: "a.txt:3",
		`"(x)", "path": "a.txt"`: "a.txt:2", `"needle"`: "long:2 long:3", `"absent"`: "",
	} {
		var got []string
		for _, m := range miniclawtest.Decode[searchResult](t, f.Gate, "search_files", `{"query": `+args+`}`).Matches {
			got = append(got, fmt.Sprint(m.Path, ":", m.Line))
			wantAll(t, m.Text, "not sk-", "not \r", "not \ufffd")
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", args, got, want)
		}
	}
	wantAll(t, f.Fails(t, "search_files", `{"query": "(", "regex": true}`), "leave regex out")
	wantAll(t, f.OK(t, "search_files", `{"query": "\\bввод\\b", "regex": true}`), "know only ASCII")
	wantAll(t, f.OK(t, "search_files", `{"query": "\\bone\\b", "regex": true}`), "not know only ASCII")
}

func TestSearchPagesMissNothing(t *testing.T) {
	f := setUp(t, nil)
	random := rand.New(rand.NewPCG(1, 2))
	want := map[match]bool{}
	for i := range 700 {
		name := fmt.Sprintf("d%d/%d", i%3/2, i)
		content := ""
		for line := range 4 {
			text := strconv.FormatInt(random.Int64N(1<<9), 2)
			content += text + "\n"
			if strings.Contains(text, "1001") {
				want[match{Path: name, Line: line + 1, Text: text}] = true
			}
		}
		f.put(name, content)
	}
	for offset, more := 0, true; more; {
		out := miniclawtest.Decode[searchResult](t, f.Gate, "search_files",
			fmt.Sprintf(`{"query": "1001", "limit": 90, "offset": %d}`, offset))
		for _, m := range out.Matches {
			if !want[m] {
				t.Fatalf("%v is wrong or repeated", m)
			}
			delete(want, m)
		}
		offset, more = out.NextOffset, out.NextOffset > 0
	}
	if len(want) > 0 {
		t.Errorf("%d matches were missed", len(want))
	}
}

func TestReadAlgo(t *testing.T) {
	f := setUp(t, map[string]string{
		"cf/CF504E.CPP": "// hash\n", "a.out": "\x00", "huge.txt": strings.Repeat("x\n", 50_000),
	})
	for i := range 300 {
		f.put(fmt.Sprintf("luogu/P%d.cpp", 8000+i),
			encoded([]string{"utf-8", "utf-8", "gbk"}[i%3], "// 最短路\n"+strings.Repeat("int x;\n", 100)))
	}
	next, again := regexp.MustCompile(`with offset (\d+)`), regexp.MustCompile(`with pattern ("[^"]+")`)
	read := 0
	for m := []string{"", "0"}; m != nil; {
		text := f.OK(t, "read_algo", `{"offset": `+m[1]+`}`)
		wantAll(t, text, "not [cut:", "not \ufffd")
		if m[1] == "0" {
			wantAll(t, text, "of 301", "Index: cf/CF504E.CPP, luogu/P8000.cpp", "P8299.cpp\n")
		}
		read += strings.Count(text+f.OK(t, "read_algo",
			`{"encoding": "gbk", "pattern": `+again.FindStringSubmatch(text)[1]+`}`), "最短路")
		m = next.FindStringSubmatch(text)
	}
	if read != 300 {
		t.Errorf("read %d of 300", read)
	}
	wantAll(t, f.OK(t, "read_algo", `{"pattern": "P8225.cpp, CF504E, a.out, P1"}`),
		"=== luogu/P8225.cpp ===\n// 最短路", "// hash", "is binary", "No file matches: P1.", "not Index")
	wantAll(t, f.OK(t, "read_algo", `{"path": "huge.txt"}`), "call read_file")
	wantAll(t, f.Fails(t, "read_algo", `{"pattern": "*.py"}`), "no file under")
}
