package cli

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/file"
)

var update = flag.Bool("update", false, "rewrite the files that are generated from the code")

// wantGenerated wants the file at path to hold text.
func wantGenerated(t *testing.T, path, text string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if have, _ := os.ReadFile(path); string(have) != text {
		t.Errorf("%s is out of date; run go test ./cli -update", path)
	}
}

type reference struct{ strings.Builder }

func (r *reference) printf(format string, args ...any) { fmt.Fprintf(r, format, args...) }

func (r *reference) row(cells ...string) {
	for _, cell := range cells {
		r.printf("| %s ", strings.NewReplacer("|", `\|`, "<", `\<`, "\n", " ").Replace(cell))
	}
	r.printf("|\n")
}

func (r *reference) table(header ...string) {
	r.printf("\n")
	r.row(header...)
	r.printf("%s|\n", strings.Repeat("|---", len(header)))
}

func (r *reference) flags(flags *pflag.FlagSet) {
	if flags.HasAvailableFlags() {
		r.table("Flag", "Does")
	}
	flags.VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		if f.NoOptDefVal != "" {
			value = ""
		} else if !slices.Contains([]string{"", "[]", "0"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		r.row("`"+strings.TrimSpace("--"+f.Name+" "+value)+"`", usage)
	})
}

func (r *reference) commands(parent *cobra.Command) {
	for _, command := range parent.Commands() {
		if command.Runnable() {
			r.printf("\n### %s %s\n\n%s\n",
				parent.CommandPath(), command.Use, strings.TrimSpace(cmp.Or(command.Long, command.Short+".")))
			r.flags(command.NonInheritedFlags())
		}
		r.commands(command)
	}
}

func (r *reference) tool(tool miniclaw.Tool) {
	r.printf("\n### %s\n\n%s Category `%s`, effect `%s`.\n", tool.Name, tool.Description, tool.Category, tool.Effect)
	for i, p := range schema.Params(tool.InputSchema) {
		if i == 0 {
			r.table("Parameter", "Type", "Default", "Is")
		}
		if p.Required {
			p.Default = "required"
		}
		if p.Choices != nil {
			p.Type = strings.Join(p.Choices, ", ")
		}
		r.row("`"+p.Name+"`", p.Type, p.Default, p.Description)
	}
}

func (r *reference) keys(path string, schema map[string]any) {
	if description, ok := schema["description"].(string); ok {
		r.row("`"+path+"`", description)
	}
	properties, _ := schema["properties"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		r.keys(strings.TrimPrefix(path+"."+name, "."), properties[name].(map[string]any))
	}
	if each, ok := schema["additionalProperties"].(map[string]any); ok {
		r.keys(path+".NAME", each)
	}
	if each, ok := schema["items"].(map[string]any); ok {
		r.keys(path+"[]", each)
	}
}

func TestTheReferenceSchemaIsCurrent(t *testing.T) {
	var schema strings.Builder
	if (App{}).Run(t.Context(), []string{"init", "--schema"}, nil, &schema, &schema) != 0 {
		t.Fatal(&schema)
	}
	wantGenerated(t, "../miniclaw.schema.json", schema.String())
}

func TestTheReferenceIsCurrent(t *testing.T) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "WECOM_") || name == "MINICLAW_CONFIG" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("MINICLAW_HOME", t.TempDir())
	t.Setenv("WECOM_WEBHOOK_URL", "http://127.0.0.1:1/send?key=0123-4567-89ab")
	p := &program{stderr: io.Discard, options: host.Options{Name: "miniclaw", Secrets: &miniclaw.Secrets{}}}
	root, _ := filepath.EvalSymlinks(t.TempDir())
	commands := p.rootCommand()
	p.options.Files = file.Config{Roots: []string{root}, WriteRoots: []string{root}, Output: root}
	runtime, err := p.open()
	if err != nil {
		t.Fatal(err)
	}
	defer p.close(runtime)

	var r reference
	r.printf("# Reference\n\n[Commands](#commands) · [Tools](#tools) · [Config](#config)\n\n<!-- Written by go test " +
		"./cli -update. -->\n")
	r.printf("\n## Commands\n\nEvery command takes these:\n")
	r.flags(commands.PersistentFlags())
	r.commands(commands)
	r.printf("\n## Tools\n\nWeCom's tools, and those that write files, are listed only once they are set up.\n")
	for _, tool := range runtime.Registry.Loaded(miniclaw.Caller{}) {
		r.tool(tool)
	}
	r.printf("\n## Config\n")
	r.table("Key", "Is")
	r.keys("", yamlfile.EditorSchema(host.Settings{}))
	wantGenerated(t, "../docs/reference.md", strings.ReplaceAll(r.String(), root, "ROOTS"))
}
