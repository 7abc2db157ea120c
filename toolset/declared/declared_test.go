package declared_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/declared"
)

// A fixture is a config's tools behind a gate. Its folder is the read root, and
// drafts in that the write root.
type fixture struct {
	*miniclawtest.Gate
	set toolset.Set
	dir string
}

func tryLoad(t *testing.T, text string) (fixture, error) {
	t.Helper()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("MINICLAW_HOME", t.TempDir())
	write(t, filepath.Join(dir, "miniclaw.yaml"), text)
	var settings declared.Config
	file, err := yamlfile.Load(filepath.Join(dir, "miniclaw.yaml"), &settings)
	if err != nil {
		return fixture{}, err
	}
	secrets := &miniclaw.Secrets{}
	vars, _ := config.LoadVars(dir, secrets)
	allowed := roots.New(roots.Options{Read: []string{dir}, Write: []string{filepath.Join(dir, "drafts")}})
	set, err := declared.New(settings, declared.Options{File: file, Vars: vars, Roots: allowed})
	if err != nil {
		return fixture{}, file.Locate(err)
	}
	t.Cleanup(func() { _ = set.Close() })
	registry := miniclaw.NewRegistry(miniclaw.Options{Secrets: secrets})
	return fixture{&miniclawtest.Gate{Registry: registry}, set, dir}, registry.Add(set.Tools()...)
}

func load(t *testing.T, format string, args ...any) fixture {
	t.Helper()
	f, err := tryLoad(t, fmt.Sprintf(format, args...))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// gives wants a call to succeed with exactly this text.
func (f fixture) gives(t *testing.T, tool, args, want string) {
	t.Helper()
	if result := f.Call(t, tool, args); result.Outcome != miniclaw.OK || result.Text != want {
		t.Errorf("%s %s:\n got %s\nwant %s", tool, args, result.Text, want)
	}
}

// whole calls a tool as a workflow step does.
func (f fixture) whole(t *testing.T, tool, args string) miniclaw.Result {
	return f.Registry.Call(t.Context(), miniclaw.Request{Tool: tool, Args: []byte(args), Whole: true})
}

// refuses wants a call to fail with text that holds want.
func (f fixture) refuses(t *testing.T, tool, args, want string) {
	t.Helper()
	if result := f.Call(t, tool, args); result.Outcome == miniclaw.OK || !strings.Contains(result.Text, want) {
		t.Errorf("%s %s: got %s: %s; want a failure with %q", tool, args, result.Outcome, result.Text, want)
	}
}

func TestConfigErrors(t *testing.T) {
	for _, test := range [][2]string{
		{`sql: {query: "SELECT {{idd}}"}`, `:6:11: tools.t.sql.query: {{idd}} is not in params; did you mean "id"`},
		{`sql: {sorce: shop}`, `:6:11: unknown key "sorce"; did you mean "source"`},
		{`sql: {source: shops, query: SELECT 1}`, `"shops" is not in sources; did you mean "shop"`},
		{`sql: {query: "SELECT '{{id}}'"}`, "inside quotes"},
		{`sql: {query: "SELECT 1; DROP TABLE x"}`, "one statement"},
		{`sql: {query: "SELECT * FROM t ORDER BY {{id}} DESC"}`, "cannot name a column"},
		{`sql: {query: "SELECT * FROM t order by a desc, {{id}}"}`, "cannot name a column"},
		{`sql: {query: "SELECT count(*) FROM t GROUP BY {{id}};"}`, "cannot name a column"},
		{`sql: {query: ""}`, "give the SQL statement"},
		{"sql: {query: SELECT 1}\n    effect: write", "cannot undo"},
		{"sql: {query: SELECT 1}\n    effect: reads", `"reads" is not read`},
		{"sql: {query: SELECT 1}\n    sql: {query: SELECT 2}", `:7:5: mapping key "sql" already defined`},
		{"sql: {query: SELECT 1}\n    command: [ls]", "exactly one of"},
		{"sql: {query: SELECT 1}\n    not_found: \"{{x}}\"", "not_found: {{x}} is not in params"},
		{"sql: {query: SELECT 1}\n    timeout: 5", "such as 30s"},
		{`http: {url: "https://{{id}}.example/"}`, "may not choose the host"},
		{`http: {url: "https://a.example{{id}}"}`, "may not choose the host"},
		{`http: {url: "{{id}}"}`, "no value may choose"},
		{`http: {url: "file:///etc/hosts"}`, "http:// or https://"},
		{`http: {url: "https://a.example/", headers: {host: "{{id}}"}}`, "may not choose the host"},
		{`http: {url: "https://a.example/", method: PUTT}`, `did you mean "PUT"`},
		{`http: {url: "https://a.example/", body: '{"id": "{{id}}"}'}`, "write the body as YAML"},
		{`command: ["{{id}}"]`, "cannot hold a value"},
		{`command: []`, "names the program"},
		{`command: [run.BAT]`, "batch file"},
		{`command: ['C:\npm\npx.cmd. ']`, "batch file"},
		{`command: [sh, -c, "echo {{id}}"]`, "run as code"},
		{`command: [python3, -c, "{{id}}"]`, "run as code"},
		{`command: [node, -r, setup.js, -e, "{{id}}"]`, "run as code"},
		{`command: [psql, shop.example, -c, "{{id}}"]`, "run as code"},
		{`command: [docker, ps, --format, "{{.Names}}"]`, `for the braces themselves, write {{ "{{" }}`},
		{`command: [sh, -c, --, "echo {{id}}"]`, "run as code"},
		{`command: [python3, "-cprint('{{id}}')"]`, "run as code"},
		{`command: [node, "--eval=f('{{id}}')"]`, "run as code"},
		{`command: [awk, -F, ",", "/{{id}}/", a.csv]`, "run as code"},
		{`command: [sed, -n, "/{{id}}/p", a.csv]`, "run as code"},
		{`command: [psql, -c, "SELECT '{{id}}'"]`, "run as code"},
		{`command: [sqlite3, a.db, "SELECT '{{id}}'"]`, "run as code"},
		{`command: [sudo, sqlite3, a.db, "SELECT '{{id}}'"]`, "run as code"},
		{"command: [psql, shop]\n    stdin: '{{id}}'", "tools.t.stdin: this command runs its input"},
		{"command: [docker, exec, -i, app, sh]\n    stdin: 'echo {{id}}'", "run as code"},
		{"sql: {query: SELECT 1}\n    ok_exit: [1]", "belong to a command"},
		{"command: [ls]\n    only_reads: [idd]", `did you mean "id"`},
	} {
		_, err := tryLoad(t, `sources: {shop: 'sqlite:shop.db'}
tools:
  t:
    description: d
    params: {id: {type: string}}
    `+test[0])
		if err == nil || !strings.Contains(err.Error(), test[1]) {
			t.Errorf("%s:\n got %v\nwant %s", test[0], err, test[1])
		}
	}
}

func TestDefaultEffects(t *testing.T) {
	f := load(t, `
sources: {shop: "sqlite:shop.db"}
tools:
  read_sql: {description: d, sql: {query: SELECT 1}}
  read_get: {description: d, http: {url: "http://127.0.0.1/"}}
  irreversible_post: {description: d, http: {url: "http://127.0.0.1/", body: {a: 1}}}
  irreversible_delete: {description: d, http: {url: "http://127.0.0.1/", method: delete}}
  irreversible_command: {description: d, command: [ls]}`)
	for _, tool := range f.Registry.Loaded(miniclaw.Caller{}.Narrow("custom")) {
		if !strings.HasPrefix(tool.Name, string(tool.Effect)) {
			t.Errorf("%s is %s", tool.Name, tool.Effect)
		}
	}
}

func TestUnsetVariableFailsOnlyItsTool(t *testing.T) {
	f := load(t, `
sources: {shop: "${NO_SUCH_DATABASE}", wrong: "${PATH}"}
tools:
  query: {description: d, sql: {source: shop, query: SELECT 1}}
  wrong: {description: d, sql: {source: wrong, query: SELECT 1}}
  fetch: {description: d, http: {url: "${NO_SUCH_BASE}/a"}}
  other: {description: d, command: [%q, args, hello]}`, self(t))
	f.refuses(t, "query", `{}`, "NO_SUCH_DATABASE is not set")
	f.refuses(t, "wrong", `{}`, "sources.wrong: use sqlite:FILE")
	f.refuses(t, "fetch", `{}`, "NO_SUCH_BASE is not set")
	f.gives(t, "other", `{}`, `{"result":["hello"]}`)
}

// check returns what doctor would say against the named tool.
func (f fixture) check(t *testing.T, tool string) error {
	i := slices.IndexFunc(f.set.Checks, func(c toolset.Check) bool { return c.Name == "tool "+tool })
	_, err := f.set.Checks[i].Run(t.Context())
	return err
}

// Another module can name none of the options' types.
func TestNoOptionIsNeeded(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("empty.db", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	set, err := declared.New(declared.Config{
		Sources: map[string]string{"shop": "sqlite:empty.db"},
		Tools:   map[string]declared.Tool{"answer": {Description: "d", SQL: &declared.SQL{Query: "SELECT 42 AS n"}}},
	}, declared.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = set.Close() }()
	if got := miniclawtest.New(t, set.Tools()...).OK(t, "answer", ""); !strings.Contains(got, `"n":42`) {
		t.Errorf("got %s", got)
	}
}
