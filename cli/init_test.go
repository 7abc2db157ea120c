package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/cli"
)

func printedBy(t *testing.T, args ...string) string {
	t.Helper()
	t.Setenv("MINICLAW_HOME", t.TempDir())
	var out strings.Builder
	if (cli.App{}).Run(t.Context(), args, strings.NewReader(""), &out, &out) != 0 {
		t.Fatalf("%s: %s", args, &out)
	}
	return out.String()
}

func textOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// uncommentedStarter is the starter config with every setting in use.
func uncommentedStarter(t *testing.T) string {
	_, settings, _ := strings.Cut(textOf(t, "starter.yaml"), "\n")
	return regexp.MustCompile(`(?m)^# `).ReplaceAllString(settings, "")
}

func TestSchemaJudgesConfigs(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(printedBy(t, "init", "--schema")), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		uncommentedStarter(t):                       true,
		textOf(t, "../examples/shop/miniclaw.yaml"): true,
		"tools: {a: {sql: {sorce: shop}}}":          false,
		"tools: {a: {effect: reads}}":               false,
	} {
		var config any
		if err := yaml.Unmarshal([]byte(text), &config); err != nil {
			t.Fatal(err)
		}
		if err := resolved.Validate(config); (err == nil) != valid {
			t.Errorf("got %v for:\n%s", err, text)
		}
	}
}

func TestStarterLoadsAsNotepadSavesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "miniclaw.yaml")
	text := strings.NewReplacer("\n", "\r\n", "sqlite:orders.db",
		`"sqlite:data\temp\orders.db"`).Replace(uncommentedStarter(t))
	if err := os.WriteFile(path, []byte("\uFEFF"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("MINICLAW_HOME", t.TempDir())
	var out strings.Builder
	cli.App{}.Run(t.Context(), []string{"call", "get_order_status", "order_id=1", "--config", path}, nil, &out, &out)
	want := filepath.Join(filepath.Dir(path), "data", "temp", "orders.db") + " does not exist"
	if !strings.Contains(out.String(), want) {
		t.Errorf("got %s, want %s", &out, want)
	}
}
