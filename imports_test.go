package miniclaw_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

func TestImportsPointOneWay(t *testing.T) {
	layers := [][]string{{""}, {"roots", "guard"}, {"store"}, {"mcpserver", "agent"}, {"toolset"}, {"cli"}, {"cmd"}}
	// An internal package has no layer, but what it brings along counts for its user.
	place := func(path string) (top string, layer int) {
		inside, ours := strings.CutPrefix(path+"/", module+"/")
		top, _, _ = strings.Cut(inside, "/")
		return top, slices.IndexFunc(layers, func(layer []string) bool { return ours && slices.Contains(layer, top) })
	}
	compared := 0
	for line := range strings.Lines(goTool(t, ".", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")) {
		paths := strings.Fields(line)
		top, layer := place(paths[0])
		for _, dependency := range paths[1:] {
			if itsTop, itsLayer := place(dependency); layer >= 0 && itsLayer >= 0 && itsTop != top {
				compared++
				if itsLayer >= layer {
					t.Errorf("%s depends on %s", paths[0], dependency)
				}
			}
		}
	}
	if compared == 0 {
		t.Error("no package was placed")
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
