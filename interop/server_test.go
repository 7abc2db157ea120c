//go:build interop

package interop

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

const ownerToken = "the-owners-token-in-these-tests"

// An httpServer is a running `miniclaw serve --http`.
type httpServer struct {
	url, link string
	process   *os.Process
}

func (m *machine) serveHTTP(port string, flags ...string) httpServer {
	m.t.Helper()
	command := exec.Command(filepath.Join(binDir, "miniclaw"), append([]string{"serve", "--http", port}, flags...)...)
	command.Dir = m.project
	command.Env = append([]string{"MINICLAW_TOKEN=" + ownerToken}, m.env...)
	stderr, _ := command.StderrPipe()
	if err := command.Start(); err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
	})
	var said []string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if link := regexp.MustCompile(`(http\S+)/signin\S+`).FindStringSubmatch(lines.Text()); link != nil {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return httpServer{link[1], link[0], command.Process}
		}
		said = append(said, lines.Text())
	}
	m.t.Fatalf("serve ended: %s", strings.Join(said, "\n"))
	return httpServer{}
}

// script returns the absolute path of a file in testdata.
func script(name string) string {
	path, _ := filepath.Abs(filepath.Join("testdata", name))
	return path
}

func wantAll(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}
