package miniclaw_test

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/miniclaw/miniclaw"

func goTool(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.Command("go", args...)
	command.Dir, command.Stderr = dir, t.Output()
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

// layers returns the packages in each row of the table in the manual.
func layers(t *testing.T) (rows [][]string) {
	page, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "## Packages")
	table, _, _ = strings.Cut(table, "## Decisions")
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, "| `") {
			names := strings.Split(line, "|")[1]
			rows = append(rows, strings.Fields(strings.NewReplacer("`", "", ",", "").Replace(names)))
		}
	}
	return rows
}

func TestImportsPointOneWay(t *testing.T) {
	rows := layers(t)
	place := func(importPath string) (name string, row int) {
		dir := path.Join(".", strings.TrimPrefix(importPath, module))
		for row, names := range rows {
			for _, name := range names {
				if dir == name || strings.HasPrefix(dir, name+"/") {
					return name, row
				}
			}
		}
		t.Fatalf("%s is not in the table", dir)
		return "", 0
	}

	isForTests := regexp.MustCompile(`test$|/examples/|/interop$`)
	for line := range strings.Lines(goTool(t, ".", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		paths := strings.Fields(line)
		if isForTests.MatchString(paths[0]) {
			continue
		}
		name, row := place(paths[0])
		for _, imported := range paths[1:] {
			if !strings.HasPrefix(imported, module) {
				continue
			}
			if itsName, itsRow := place(imported); itsName != name && itsRow <= row {
				t.Errorf("%s imports %s", paths[0], imported)
			}
		}
	}
}

func TestAServerInAnotherModuleStaysLight(t *testing.T) {
	here, _ := os.Getwd()
	dir := t.TempDir()
	copyHere := func(from, to, more string) {
		data, err := os.ReadFile(from)
		if err == nil {
			data = []byte(strings.Replace(string(data), "module "+module, "module example.com/shop", 1) + more)
			err = os.WriteFile(filepath.Join(dir, to), data, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	// With our own requirements, it builds from the module cache alone.
	copyHere("go.mod", "go.mod", fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", module, here))
	copyHere("go.sum", "go.sum", "")
	copyHere("examples/orders/main.go", "main.go", "")

	const modulesOf = `{{with .Module}}{{.Path}}{{end}}`
	allowed := strings.Fields(goTool(t, dir, "list", "-deps", "-f",
		modulesOf, "github.com/modelcontextprotocol/go-sdk/mcp"))
	allowed = append(allowed, "example.com/shop", module, "golang.org/x/sys", "golang.org/x/text")
	goTool(t, dir, "build", "-o", "shop", ".")
	for linked := range strings.FieldsSeq(goTool(t, dir, "list", "-deps", "-f", modulesOf, ".")) {
		if !slices.Contains(allowed, linked) {
			t.Errorf("it links %s, which the MCP SDK does not need", linked)
		}
	}
}
