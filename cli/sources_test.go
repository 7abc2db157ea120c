package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/cli"
	"github.com/miniclaw/miniclaw/internal/storetest"
)

// A configuredHome runs commands in a new home.
type configuredHome struct {
	t   *testing.T
	dir string
}

func newConfiguredHome(t *testing.T, format string, args ...any) configuredHome {
	h := configuredHome{t, t.TempDir()}
	t.Setenv("MINICLAW_HOME", h.dir)
	t.Setenv("MINICLAW_CONFIG", "")
	t.Setenv("HOME", t.TempDir())
	h.write("miniclaw.yaml", fmt.Sprintf(format, args...))
	return h
}

func (h configuredHome) write(name, text string) {
	if err := os.WriteFile(filepath.Join(h.dir, name), []byte(text), 0o600); err != nil {
		h.t.Fatal(err)
	}
}

// expect runs a command, and wants that exit status and output that matches the regular expression.
func (h configuredHome) expect(status int, want string, args ...string) string {
	h.t.Helper()
	var output strings.Builder
	got := cli.App{}.Run(h.t.Context(), args, strings.NewReader(""), &output, &output)
	if got != status || !regexp.MustCompile(want).MatchString(output.String()) {
		h.t.Errorf("%s: exit status %d, and no %s in:\n%.3000s", args, got, want, &output)
	}
	return output.String()
}

func TestGrants(t *testing.T) {
	for _, kind := range []string{"postgres", "mysql"} {
		t.Run(kind, func(t *testing.T) {
			address, db := storetest.Source(t, kind)
			storetest.Run(t, db, "CREATE TABLE customer (id integer, email text)", "INSERT INTO customer VALUES (7, 'a@b')")
			h := newConfiguredHome(t, `
sources: {shop: {url: %q, explore: true, hide: [customer.email]}}
tools: {emails: {description: d, sql: {query: SELECT email FROM customer}}}`, address)

			printed := h.expect(0, `GRANT SELECT \(.id.\) ON .*customer. TO`, "grants", "shop")
			h.expect(1, "exploring is refused: .*`miniclaw grants shop --apply`", "call", "shop_schema")
			h.expect(1, "FAIL +explore shop +exploring is refused", "doctor")

			for range 2 {
				h.expect(0, "Ready to explore: 1 tables .* hidden: customer.email", "grants", "shop", "--apply")
			}
			storetest.DropLogin(t, kind, db, regexp.MustCompile(`miniclaw_shop_\w+`).FindString(printed))
			secrets, _ := os.ReadFile(filepath.Join(h.dir, "secrets.json"))
			if !strings.Contains(string(secrets), "SHOP_EXPLORE_PASSWORD") {
				t.Error("the password is not in the secrets file")
			}

			h.expect(0, "^id\n7\n", "call", "shop_query", "sql=SELECT id FROM customer")
			h.expect(1, "denied", "call", "shop_query", "sql=SELECT email FROM customer")
			h.expect(0, "a@b", "call", "emails")
			h.expect(0, "ok +explore shop .* as miniclaw_shop_", "doctor")
		})
	}
}

func TestALargeAPIIsReachedBySearch(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Method, " ", r.URL)
	}))
	defer server.Close()
	const config = "apis: {desk: {openapi: desk.json, base_url: %q%s}}\n%s"
	h := newConfiguredHome(t, config, server.URL, "", "")

	paths := `"/broken": {"get": {"operationId": "broken", "parameters": [{"$ref": "#/none"}]}},
		"/files/{path}": {"delete": {"operationId": "deleteFile", "summary": "Remove an attachment"}}`
	for i := range 150 {
		paths += fmt.Sprintf(`, "/%d": {"get": {"operationId": "get%[1]d", "tags": ["tickets"]}}`, i)
	}
	h.write("desk.json", `{"openapi": "3.1.0", "info": {"title": "Help desk"}, "paths": {`+paths+"}}")

	listed := h.expect(0, `Search here for: desk \(Help desk: tickets\)`, "tools", "--format", "mcp")
	if strings.Contains(listed, "desk_") {
		t.Error("its tools are listed")
	}
	h.expect(0, "desk_get149 +desk +read", "tools", "--category", "desk")
	h.expect(0, "warn +api desk +151 tools, of which 150 only read.*left out: broken, since it refers to #/none", "doctor")
	h.expect(0, `^desk_deleteFile \[irreversible\].*\n  path: string`, "call", "search_tools", "query=removing attachments")
	h.expect(0, "GET /7", "call", "call_read_tool", "name=desk_get7")

	// The guard would refuse this path on the machine itself.
	remove := []string{"name=desk_deleteFile", `arguments={"path":".git"}`}
	h.expect(1, "use call_tool", append([]string{"call", "call_read_tool"}, remove...)...)
	h.expect(1, "desk_deleteFile did not run", append([]string{"call", "call_tool"}, remove...)...)
	h.write("miniclaw.yaml", fmt.Sprintf(config, server.URL, ", confirm: false", ""))
	h.expect(0, "DELETE /files/.git", append([]string{"call", "call_tool"}, remove...)...)

	const rule = "rules: [{tools: [desk_get7], then: deny, reason: Not today.}]"
	h.write("miniclaw.yaml", fmt.Sprintf(config, server.URL, "", rule))
	h.expect(1, "Not today", "call", "call_read_tool", "name=desk_get7")
	if log := h.expect(0, "desk_get7", "log"); strings.Contains(log, "call_") {
		t.Errorf("the log shows a door:\n%s", log)
	}

	const workflow = "workflows: {look: {description: d, steps: [{id: a, tool: desk_get9}]}}"
	h.write("miniclaw.yaml", fmt.Sprintf(config, server.URL, "", workflow))
	h.expect(0, "GET /9", "run", "look")

	h.write("miniclaw.yaml", fmt.Sprintf(config, server.URL, "", "ask: [desk_deleteFil]"))
	h.expect(1, `ask.0: .*did you mean "desk_deleteFile"`, "tools")
	h.write("miniclaw.yaml", fmt.Sprintf(config, server.URL, ", listed: true", ""))
	h.expect(0, "desk_get149", "tools")
}
