//go:build interop

package interop

import (
	"cmp"
	"os"
	"os/exec"
	"testing"
)

// Set SCREENSHOTS to a folder to keep the pictures.
func TestConsoleInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on the PATH")
	}
	m := newMachine(t)
	m.write(".miniclaw/miniclaw.yaml", askConfig)
	m.run(nil, "node", script("console.mjs"), chromium, m.serveHTTP("0").link, cmp.Or(os.Getenv("SCREENSHOTS"), t.TempDir()))
}
