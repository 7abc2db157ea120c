//go:build interop

package interop

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	_ "modernc.org/sqlite"
)

func freePort(t *testing.T) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer free.Close()
	_, port, _ := net.SplitHostPort(free.Addr().String())
	return port
}

// consentTo runs a program, and says yes, as the owner, at the first consent page that it prints.
// It returns all that the program printed.
func (m *machine) consentTo(env []string, argv ...string) string {
	m.t.Helper()
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	visit := func(response *http.Response, err error) {
		if err != nil {
			m.t.Fatal(err)
		}
		defer response.Body.Close()
		if page, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
			_, main, _ := strings.Cut(string(page), "<main")
			m.t.Fatalf("%s gave %s: %.500s", response.Request.URL, response.Status, main)
		}
	}
	visit(browser.Get(strings.TrimSpace(m.run(nil, "miniclaw", "console"))))

	command := exec.CommandContext(m.t.Context(), "/usr/bin/env", append([]string{"timeout", "60"}, argv...)...)
	command.Dir, command.Env = m.project, append(env, m.env...)
	stdin, _ := command.StdinPipe() // it stays open, as a terminal does
	defer stdin.Close()
	output, _ := command.StdoutPipe()
	command.Stderr = command.Stdout
	if err := command.Start(); err != nil {
		m.t.Fatal(err)
	}
	var said strings.Builder
	consentPage := regexp.MustCompile(`http://[\d.:]+/oauth/authorize\?[!-~]+`)
	for lines, consented := bufio.NewScanner(output), false; lines.Scan(); {
		said.WriteString(lines.Text() + "\n")
		if address := consentPage.FindString(lines.Text()); address != "" && !consented {
			consented = true
			visit(browser.PostForm(address, url.Values{"answer": {"yes"}}))
		}
	}
	if err := command.Wait(); err != nil {
		m.t.Fatalf("%s: %v\n%s", argv[0], err, &said)
	}
	return said.String()
}

func TestRealAgentsSignInCallAndRefresh(t *testing.T) {
	for _, c := range []struct {
		agent
		signIn func(m *machine, url string)
	}{
		{claudeCode, func(m *machine, url string) {
			env := []string{"ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "BROWSER=true"}
			m.run(env, "claude", "mcp", "add", "--scope", "user", "--transport", "http", "miniclaw", url)
			m.consentTo(env, "script", "-qec", "stty cols 2000; claude mcp login miniclaw", "/dev/null") // it wants a terminal
		}},
		{codex, func(m *machine, url string) {
			m.write(".codex/config.toml", fmt.Sprintf("mcp_oauth_credentials_store = 'file'\n[mcp_servers.miniclaw]\nurl = %q\n", url))
			m.consentTo([]string{"BROWSER=true"}, "codex", "mcp", "login", "miniclaw")
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := newMachine(t)
			server := m.serveHTTP("0")
			c.signIn(m, server.url+"/mcp")
			calculate := func() {
				wantAll(t, c.play(m, c.mcp("miniclaw", "calculator", object{"expr": "2^64"}))[0], "18446744073709551616")
			}
			calculate()

			store, _ := sql.Open("sqlite", filepath.Join(m.home, ".miniclaw", "miniclaw.db")+"?_pragma=busy_timeout(5000)")
			defer store.Close()
			if _, err := store.Exec(`UPDATE connection_secrets SET expires = 1 WHERE kind = 'access'`); err != nil {
				t.Fatal(err)
			}
			m.run(nil, "sleep", "1") // for as long, the server may remember the token
			calculate()
			var generation int
			if err := store.QueryRow(`SELECT generation FROM connections`).Scan(&generation); err != nil || generation < 2 {
				t.Errorf("the tokens were issued %d times: %v", generation, err)
			}
		})
	}
}

func TestConformanceOfTheAuthorizationServer(t *testing.T) {
	m := newMachine(t)
	server := m.serveHTTP("0")
	response, err := http.Post(server.url+"/oauth/register", "application/json",
		strings.NewReader(`{"redirect_uris":["http://127.0.0.1/callback"]}`))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var client struct {
		ID string `json:"client_id"`
	}
	if err := json.NewDecoder(response.Body).Decode(&client); err != nil {
		t.Fatal(err)
	}
	report := m.consentTo(nil, "conformance", "authorization", "--url", server.url, "--client-id", client.ID,
		"--resource", server.url+"/mcp", "--port", freePort(t))
	t.Log(report)
	wantAll(t, report, "✓ authorization-server-metadata-endpoint", "✓ authorization-code-grant")
}

func TestConsentAndSingleSignOnInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on the PATH")
	}
	m := newMachine(t)
	issuer := "http://localhost:" + freePort(t)
	m.write(".miniclaw/miniclaw.yaml", `sso:
  issuer: `+issuer+`
  client_id: miniclaw
  client_secret: the-providers-secret
  members: [{group: support, tools: [note]}, {email: "*@example.com", read_only: true}]`)
	m.run(nil, "node", script("signin.mjs"), chromium, m.serveHTTP("0").url, issuer, screenshots(t))
}
