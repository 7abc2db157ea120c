package cli_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/miniclaw/miniclaw/internal/storetest"
)

// signInWith runs a command of o, and answers at the consent page that it sends the person to.
func (o *office) signInWith(server replica, person browser, answer string, args ...string) string {
	command := o.command(args...)
	output, _ := command.StdoutPipe()
	command.Stderr = command.Stdout
	if err := command.Start(); err != nil {
		o.t.Fatal(err)
	}

	var said string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		said += lines.Text() + "\n"
		page, isPage := strings.CutPrefix(lines.Text(), server.url)
		if !isPage {
			continue
		}
		back := server.send("", page, "answer="+answer, person...).header.Get("Location")
		for _, address := range []string{strings.Replace(back, "state=", "state=x", 1), back} {
			response, err := http.Get(address)
			if err != nil {
				o.t.Fatal(err)
			}
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	}
	_ = command.Wait()
	return said
}

func TestSigningInToAnotherMiniclaw(t *testing.T) {
	o := newOffice(t, "")
	m := newTeam(t, "")
	server := m.serve()
	mei := server.signIn(m.member("mei").key)
	serverStore := filepath.Join(m.home, "miniclaw.db")
	run := func(args ...string) string {
		output, _ := o.command(args...).CombinedOutput()
		return string(output)
	}
	expect := func(got, want string) {
		t.Helper()
		if !strings.Contains(got, want) {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	var file string
	tokens := func() (g struct{ AccessToken, RefreshToken string }) {
		files, _ := filepath.Glob(filepath.Join(o.home, "logins", "*", "grant.json"))
		if len(files) == 1 {
			file = files[0]
			_ = json.Unmarshal([]byte(text(t, file)), &g)
		}
		return g
	}
	calculate := []string{"call", "mcp__team__calculator", "expr=6*7"}

	expect(o.signInWith(server, mei, "no", "add", "team", server.url+"/mcp"), "access_denied")
	if tokens().AccessToken != "" || strings.Contains(text(t, filepath.Join(o.home, "miniclaw.yaml")), "team") {
		t.Error("a refused login wrote something")
	}
	expect(o.signInWith(server, mei, "yes", "add", "team", server.url+"/mcp"), "Added team: an MCP server")
	expect(run(calculate...), "42")

	first := tokens()
	run("call", "mcp__team__add_note", "content=is "+first.RefreshToken)
	expect(run("call", "mcp__team__list_recent_notes"), "is [secret hidden]")
	expect(run("call", "read_file", "path="+file, "--root", o.home), "secret")

	// Many processes find the token expired, and one renews it.
	storetest.Exec(t, serverStore, `UPDATE connection_secrets SET expires = 1 WHERE kind <> 'refresh'`)
	server.awaitRefusal(first.AccessToken)
	var processes sync.WaitGroup
	for range 5 {
		processes.Go(func() { expect(run(calculate...), "42") })
	}
	processes.Wait()
	// If the server has given out more than one token, none is left to pass below.
	storetest.Exec(t, serverStore, `DELETE FROM connection_secrets WHERE kind = 'access'
		AND (SELECT count(*) FROM connection_secrets WHERE kind = 'access' AND expires > 1) > 1`)
	renewed := tokens()
	server.call(renewed.AccessToken, "get_time", "{}").want(t, 200, "")
	if _, err := os.Stat(filepath.Join(o.home, "secrets.json")); err == nil || renewed.RefreshToken == first.RefreshToken {
		t.Error("the token was not renewed, or secrets.json was written")
	}

	// A token that is about to expire is renewed before it is refused.
	due := regexp.MustCompile(`"RenewAt":"\d+`).ReplaceAllString(text(t, file), `"RenewAt":"2000`)
	if err := os.WriteFile(file, []byte(due), 0o600); err != nil {
		t.Fatal(err)
	}
	expect(run(calculate...), "42")
	if tokens() == renewed {
		t.Error("a token that was due was not renewed")
	}
	renewed = tokens()

	server.send("", "/oauth/revoke", "token="+renewed.RefreshToken)
	server.awaitRefusal(renewed.AccessToken)
	expect(run(calculate...), "server team needs a login: ask the user to run `miniclaw login team`")
	expect(o.signInWith(server, mei, "yes", "login", "team"), "Signed in to team")
	expect(run(calculate...), "42")

	// The token goes to no other address.
	config := filepath.Join(o.home, "miniclaw.yaml")
	o.write("miniclaw.yaml", strings.Replace(text(t, config), "/mcp", "/mcp?other", 1))
	expect(run(calculate...), "needs a login")

	expect(run("remove", "team"), "Removed team")
	if _, err := os.Stat(file); err == nil {
		t.Error("the login outlasts its server")
	}
}
