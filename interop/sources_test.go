//go:build interop

package interop

import (
	"database/sql"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/internal/storetest"
)

// startDatabases starts PostgreSQL and MariaDB for [storetest.Source].
func startDatabases(t *testing.T) {
	if _, err := os.Stat("/usr/sbin/mariadbd"); err != nil {
		t.Skip("needs Debian's postgresql and mariadb-server packages")
	}
	dir, err := os.MkdirTemp("", "miniclaw-databases")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = exec.Command("../.ci/services", "stop", dir).Run()
		os.RemoveAll(dir)
	})

	variables, err := exec.Command("../.ci/services", "start", dir).Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`export (\w+)=(\S+)`).FindAllStringSubmatch(string(variables), -1) {
		t.Setenv(match[1], match[2])
	}
}

// loadChinook runs SQLite's script, in the other databases with their own spelling.
func loadChinook(t *testing.T, kind string, db *sql.DB) {
	data, err := os.ReadFile("../../shared/chinook/Chinook_Sqlite.sql")
	if err != nil {
		t.Skip(err)
	}
	text := strings.ReplaceAll(string(data), "\r", "")
	if kind == "sqlite" {
		storetest.Run(t, db, "BEGIN;"+text+"; COMMIT")
		return
	}

	text = regexp.MustCompile(`(?s)/\*.*?\*/|,\s*FOREIGN KEY [^\n]*\n[^,\n]*`).ReplaceAllString(text, "")
	text = regexp.MustCompile(`\[(\w+)\]`).ReplaceAllString(text, "$1")
	text = strings.NewReplacer("NVARCHAR", "VARCHAR", "DATETIME", "DATE", " 00:00:00", "").Replace(text)
	for statement := range strings.SplitSeq(strings.TrimSpace(text), ";\n") {
		storetest.Run(t, db, statement)
	}
}

func TestAClientExploresChinook(t *testing.T) {
	startDatabases(t)
	for _, kind := range storetest.Kinds {
		t.Run(kind, func(t *testing.T) {
			m := newMachine(t)
			address, db := storetest.Source(t, kind)
			loadChinook(t, kind, db)
			added := m.run(nil, "miniclaw", "add", "shop", address, "--hide", "customer.email,*.phone", "--grants")
			wantAll(t, added, "11 tables", "Try: miniclaw call shop_schema")

			output := m.run(nil, "node", script("calls.mjs"), `[
				["shop_schema", {}],
				["shop_query", {"sql": "SELECT Country, count(*) FROM Customer GROUP BY 1 ORDER BY 2 DESC LIMIT 2"}],
				["shop_query", {"sql": "SELECT Email FROM Customer"}]]`)
			wantAll(t, output, "shop_schema shop_query", ") 3503 rows", `[["USA",13],["Canada",8]]`, "that can be read")
			if strings.Contains(output, ".com") || strings.Contains(strings.ToLower(output), "phone") {
				t.Errorf("something hidden is shown:\n%s", output)
			}
		})
	}
}

// startGitea returns the address of a new Gitea, and a token of its user mei.
func startGitea(t *testing.T) (address, token string) {
	program, err := exec.LookPath("gitea")
	if err != nil {
		t.Skip("needs gitea on the PATH, such as conda-forge's")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := listener.Addr().(*net.TCPAddr).Port
	listener.Close()
	address = fmt.Sprint("http://127.0.0.1:", port)

	m := newMachine(t)
	m.write("app.ini", fmt.Sprintf(`I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
ROOT_URL = %s/
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
`, port, address))
	gitea := []string{program, "--work-path", m.home, "--config", filepath.Join(m.home, "app.ini")}
	m.run(nil, append(gitea, "migrate")...)
	created := m.run(nil, append(gitea, strings.Fields(
		"admin user create --username mei --email mei@example.com --random-password --access-token "+
			"--must-change-password=false")...)...)

	server := exec.Command(program, append(gitea[1:], "web")...)
	server.Env = m.env
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	for range 600 {
		if response, err := http.Get(address + "/api/healthz"); err == nil {
			response.Body.Close()
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return address, regexp.MustCompile(`[0-9a-f]{40}`).FindString(created)
}

func TestAClientUsesGitea(t *testing.T) {
	address, token := startGitea(t)
	m := newMachine(t)
	added := m.run(nil, "miniclaw", "add", "gitea", address+"/swagger.v1.json", "--header", "Authorization: token "+token)
	wantAll(t, added, "467 tools", "GITEA_TOKEN")
	_, toTry, _ := strings.Cut(added, "Try: ")
	m.run(nil, strings.Fields(toTry)...)

	const repo = `"owner": "mei", "repo": "shop"`
	output := m.run(nil, "node", script("calls.mjs"), strings.ReplaceAll(`[
		["search_tools", {"query": "create an issue"}],
		["call_tool", {"name": "gitea_createCurrentUserRepo", "arguments": {"name": "shop", "auto_init": true}}],
		["gitea_issueCreateIssue", {REPO, "title": "发票有误"}],
		["gitea_issueCreateIssue", {REPO, "title": "second"}],
		["call_read_tool", {"name": "gitea_issueListIssues", "arguments": {REPO, "limit": 1}}],
		["gitea_issueCreateIssueAttachment", {REPO, "index": 1, "attachment": "README.md"}],
		["gitea_repoCreateFile", {REPO, "filepath": "docs/说明.md", "content": "aGVsbG8gdGhlcmU="}],
		["gitea_repoGetRawFile", {REPO, "filepath": "docs/说明.md"}],
		["gitea_renderMarkdownRaw", {"body": "Title\n====="}]]`, "REPO", repo))

	wantAll(t, output, "search_tools call_read_tool call_tool\n", "gitea_issueCreateIssue [irreversible]",
		"asked: Allow gitea_createCurrentUserRepo", `"title":"发票有误"`,
		"this page has 1 of 2 items; for the next, call again with page=2",
		`"name":"README.md","size":8`, "ok: hello there", "ok: # Title")
	if strings.Contains(output, "failed:") {
		t.Error(output)
	}
}
