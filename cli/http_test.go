package cli_test

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/cli"
	"github.com/miniclaw/miniclaw/internal/storetest"
)

// A team is a home whose commands run in this process.
type team struct {
	t      *testing.T
	app    cli.App
	home   string
	client *http.Client
}

func newTeam(t *testing.T, config string, tools ...miniclaw.Tool) *team {
	home := t.TempDir()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "WECOM_") || name == "MINICLAW_TOKEN" || name == "MINICLAW_CONFIG" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("MINICLAW_HOME", home)
	if err := os.WriteFile(filepath.Join(home, "miniclaw.yaml"), []byte("timezone: UTC\n"+config), 0o600); err != nil {
		t.Fatal(err)
	}
	client := &http.Client{Transport: &http.Transport{}, CheckRedirect: func(*http.Request, []*http.Request) error {
		return http.ErrUseLastResponse
	}}
	return &team{t, cli.App{Tools: tools}, home, client}
}

func (m *team) run(args ...string) string {
	m.t.Helper()
	// The process has one log, so a running server writes to this stderr too.
	stderr, err := os.CreateTemp(m.home, "stderr")
	if err != nil {
		m.t.Fatal(err)
	}
	defer stderr.Close()
	var stdout strings.Builder
	if m.app.Run(m.t.Context(), args, strings.NewReader(""), &stdout, stderr) != 0 {
		m.t.Fatalf("%v: %s", args, text(m.t, stderr.Name()))
	}
	return strings.TrimSpace(stdout.String())
}

// A replica is a running `serve --http`.
type replica struct {
	*team
	url, link, owner string
	stop             func() (log string)
	process          *os.Process // nil if it runs in this one
}

func (m *team) serve(flags ...string) replica {
	ctx, cancel := context.WithCancel(context.Background())
	stderr, w := io.Pipe()
	go func() {
		m.app.Run(ctx, append([]string{"serve", "--http", "0"}, flags...), nil, io.Discard, w)
		w.Close()
	}()
	lines := bufio.NewReader(stderr)
	log := make(chan string)
	var link []string
	for said := ""; link == nil; { // another server's log may come first
		line, err := lines.ReadString('\n')
		said += line
		if err != nil || strings.Contains(line, "no sign-in link") {
			cancel()
			stderr.Close()
			m.t.Fatalf("serve said: %s", said)
		}
		link = regexp.MustCompile(`(http\S+)(/signin\S+)`).FindStringSubmatch(line)
	}
	go func() {
		rest, _ := io.ReadAll(lines)
		log <- string(rest)
	}()
	token, _ := os.ReadFile(filepath.Join(m.home, "token"))
	r := replica{m, link[1], link[2], strings.TrimSpace(string(token)), sync.OnceValue(func() string {
		cancel()
		return <-log
	}), nil}
	m.t.Cleanup(func() { m.client.CloseIdleConnections(); r.stop() })
	return r
}

type reply struct {
	status int
	header http.Header
	body   string
}

// send posts body or, if it is empty, gets. Headers are names and values in turn.
func (r replica) send(token, path, body string, headers ...string) reply {
	req, _ := http.NewRequest(http.MethodGet, r.url+path, strings.NewReader(body))
	if body != "" {
		req.Method = http.MethodPost
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if path == "/mcp" {
		headers = append(headers, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	response, err := r.client.Do(req)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(text)}
}

func (r replica) rpc(token, method, params string, headers ...string) reply {
	return r.send(token, "/mcp",
		fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params), headers...)
}

func (r replica) call(token, tool, args string, headers ...string) reply {
	return r.rpc(token, "tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, args), headers...)
}

func (got reply) want(t *testing.T, status int, text string) reply {
	t.Helper()
	if got.status != status || !strings.Contains(got.body, text) {
		_, body, _ := strings.Cut(got.body, "<main")
		t.Errorf("got %d %.300s %.1500s\nwant %d %s", got.status, got.body, body, status, text)
	}
	return got
}

func TestNothingIsOpen(t *testing.T) {
	server := newTeam(t, "").serve()
	server.send("", "/healthz", "").want(t, 200, "ok")
	for _, token := range []string{"", "wrong-token-in-the-log"} {
		server.call(token, "get_time", "{}").want(t, 401, "Bearer")
		for _, path := range []string{"/", "/tools/get_time", "/activity", "/todos", "/notes", "/signin", "/nothing"} {
			server.send(token, path, "").want(t, 401, "Sign in")
			server.send(token, path, "tool=add_note&arg.content=x").want(t, 401, "Sign in")
		}
	}
	server.call(server.owner, "get_time", "{}", "Origin", server.url).want(t, 200, "weekday")
	for _, header := range [][]string{
		{"Origin", "http://evil.example"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "null"}, {"Host", "evil.example"},
	} {
		server.call(server.owner, "get_time", "{}", header...).want(t, 403, "")
		server.send(server.owner, "/", "", header...).want(t, 403, "")
	}
	log := server.stop()
	if strings.Contains(log, "wrong-token") || strings.Contains(log, server.owner) || !strings.Contains(log, "status=401") {
		t.Errorf("log: %s", log)
	}
}

func TestSessions(t *testing.T) {
	m := newTeam(t, "")
	one, two := m.serve(), m.serve()
	cookie := two.send("", one.link, "").want(t, 303, "").header.Get("Set-Cookie")
	if !strings.Contains(cookie, "HttpOnly") || !strings.Contains(cookie, "SameSite=Lax") {
		t.Errorf("cookie: %s", cookie)
	}
	one.send("", one.link, "").want(t, 401, "has been used")
	cookie, _, _ = strings.Cut(cookie, ";")
	policy := one.send("", "/", "", "Cookie", cookie).want(t, 200, "add_todo").header.Get("Content-Security-Policy")
	if !strings.HasPrefix(policy, "default-src 'none'") {
		t.Errorf("policy: %s", policy)
	}
	one.call("", "get_time", "{}", "Cookie", cookie).want(t, 401, "")
	one.send("", "/notes", "tool=add_note&arg.content=x", "Cookie", cookie, "Sec-Fetch-Site", "same-site").want(t, 403, "")
	one.send("", "/signout", "x=1", "Cookie", cookie).want(t, 303, "")
	two.send("", "/", "", "Cookie", cookie).want(t, 401, "")
}

// eventually waits for what the server promises within seconds.
func eventually(t *testing.T, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it did not happen")
		}
	}
}

func TestTokens(t *testing.T) {
	m := newTeam(t, "")
	server := m.serve()
	first := m.run("token", "create", "mei", "--timezone", "Asia/Shanghai")
	server.call(first, "add_note", `{"content":"kept"}`).want(t, 200, "+08:00")
	server.call(first, "list_files", "{}").want(t, 200, "not among the tools")
	cookie, _, _ := strings.Cut(server.send("", "/signin", "token="+first).header.Get("Set-Cookie"), ";")
	server.send("", "/notes", "", "Cookie", cookie).want(t, 200, "kept")

	second := m.run("token", "create", "mei", "--rotate", "--read-only")
	server.call(second, "get_note", `{"note_id":1}`).want(t, 200, `+08:00`).want(t, 200, "kept")
	server.call(second, "delete_note", `{"note_id":1}`).want(t, 200, "may only read")
	server.call(first, "get_time", "{}").want(t, 401, "")
	server.send("", "/notes", "", "Cookie", cookie).want(t, 401, "")

	m.run("token", "revoke", "mei")
	eventually(t, func() bool { return server.call(second, "get_time", "{}").status == 401 })
	server.call(m.run("token", "create", "mei", "--reuse-name"), "get_note", `{"note_id":1}`).want(t, 200, "no note 1")
	server.call(m.run("token", "create", "brief", "--expires", "1ns"), "get_time", "{}").want(t, 401, "")
	server.rpc(m.run("token", "create", "files", "--tools", "file"), "tools/list", "{}").want(t, 200, "list_files")
}

func TestAMemberFindsNothingOfAnother(t *testing.T) {
	const private = "private-to-alice"
	storetest.Each(t, func(t *testing.T, source string) {
		m := newTeam(t, fmt.Sprintf("store: %q\nask: [delete_note]\n", source))
		server := m.serve()
		alice, bob := m.run("token", "create", "alice"), m.run("token", "create", "bob")
		for _, token := range []string{alice, server.owner} {
			server.call(token, "add_note", `{"content":"`+private+`","tags":"p"}`).want(t, 200, private)
			server.call(token, "add_todo", `{"content":"`+private+`"}`).want(t, 200, private)
		}
		approval := regexp.MustCompile(`approve (\w+)`).FindStringSubmatch(server.call(alice, "delete_note",
			`{"note_id":1}`).body)[1]
		server.send(alice, "/activity", "").want(t, 200, private).want(t, 200, approval)
		before := m.run("export")

		var seen []reply
		for _, name := range regexp.MustCompile(`"name":"(\w+)"`).FindAllStringSubmatch(server.rpc(server.owner,
			"tools/list", "{}").body, -1) {
			if name[1] == "get_weather" { // given a city, it would ask a service
				continue
			}
			for _, args := range []string{
				`{}`, `{"note_id":1}`, `{"todo_id":1}`, `{"note_id":1,"tags":"x"}`, `{"todo_id":1,"priority":"low"}`,
				`{"keyword":"priv"}`, `{"tag":"p"}`, `{"status":"all"}`,
			} {
				seen = append(seen, server.call(bob, name[1], args).want(t, 200, ""))
			}
			seen = append(seen, server.send(bob, "/tools/"+name[1], ""),
				server.send(bob, "/tools/"+name[1], "arg.note_id=1"))
		}
		for _, uri := range []string{"todos://pending", "notes://1"} {
			seen = append(seen, server.rpc(bob, "resources/read", `{"uri":"`+uri+`"}`))
		}
		seen = append(seen, server.rpc(bob, "prompts/get", `{"name":"daily_review"}`).want(t, 200, "Today"))
		for _, path := range []string{
			"/", "/activity", "/activity?tool=add_note", "/todos?status=all&edit=1", "/notes", "/notes?edit=1",
			"/notes?q=priv",
		} {
			seen = append(seen, server.send(bob, path, ""))
		}
		seen = append(seen,
			server.send(bob, "/undo", "change=1").want(t, 409, "no change 1"),
			server.send(bob, "/answer", "answer=yes&id="+approval).want(t, 403, ""),
			server.send(bob, "/todos", "tool=delete_todo&arg.todo_id=1").want(t, 422, "no todo 1"))
		for _, got := range seen {
			if strings.Contains(got.body, "alice") || strings.Contains(got.body, approval) {
				t.Fatalf("bob was shown %s", got.body)
			}
		}
		if after := m.run("export"); after != before || len(seen) < 150 {
			t.Errorf("after %d requests, the data went from\n%s\nto\n%s", len(seen), before, after)
		}
	})
}

func TestLimitsAndShutdown(t *testing.T) {
	entered, release := make(chan bool), make(chan bool)
	m := newTeam(t, "", miniclaw.NewTool("wait", "", func(context.Context, struct{}) (string, error) {
		entered <- true
		<-release
		return "finished", nil
	}))
	server := m.serve("--rate", "2")
	server.call(server.owner, "add_note", `{"content":"`+strings.Repeat("x", 5<<20)+`"}`).want(t, 413, "4 MiB")
	fast, calm := m.run("token", "create", "fast"), m.run("token", "create", "calm")
	eventually(t, func() bool { return server.call(fast, "get_time", "{}").status == 429 })

	var open sync.WaitGroup
	for range 128 {
		open.Go(func() { server.call(server.owner, "wait", "{}").want(t, 200, "finished") })
		<-entered
	}
	server.call(server.owner, "get_time", "{}").want(t, 429, "128 requests open")
	server.call(calm, "get_time", "{}").want(t, 200, "weekday")

	open.Go(func() { server.stop() })
	eventually(t, func() bool { return server.send("", "/healthz", "").status == 0 })
	close(release)
	open.Wait()
}

type bearer struct {
	token string
	next  http.RoundTripper
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req.Header.Set("Authorization", "Bearer "+b.token)
	return b.next.RoundTrip(req)
}

func TestACurrentClientOverTLS(t *testing.T) {
	m := newTeam(t, "ask: [add_note]\n")
	source := httptest.NewTLSServer(nil) // for its certificate
	source.Close()
	key, _ := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	file := filepath.Join(m.home, "tls.pem")
	blocks := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(file, blocks, 0o600); err != nil {
		t.Fatal(err)
	}
	m.client.Transport = &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: source.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs},
	}
	server := m.serve("--tls-cert", file, "--tls-key", file)
	if cookie := server.send("", server.link, "").header.Get("Set-Cookie"); !strings.Contains(cookie, "Secure") {
		t.Errorf("cookie: %s", cookie)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "t", Version: "1"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {},
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept"}, nil
		},
	}).Connect(t.Context(), &mcp.StreamableClientTransport{
		Endpoint:   server.url + "/mcp",
		HTTPClient: &http.Client{Transport: bearer{server.owner, m.client.Transport}},
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{
		Name:      "add_note",
		Arguments: map[string]any{"content": "x"},
	})
	if err != nil || result.IsError {
		t.Fatalf("%+v, %v", result, err)
	}
	if log := server.stop(); strings.Contains(log, "deadline") {
		t.Errorf("the subscription held up the shutdown: %s", log)
	}
}

func TestConsoleForms(t *testing.T) {
	sent := 0
	m := newTeam(t, "", miniclaw.NewTool("send", "", func(context.Context, struct{}) (string, error) {
		sent++
		return "<b>sent</b>", nil
	}))
	server := m.serve()
	post := func(path, form string) reply {
		got := server.send(server.owner, path, form)
		if got.status == http.StatusSeeOther {
			return server.send(server.owner, got.header.Get("Location"), "")
		}
		return got
	}

	question := post("/tools/send", "x=1").want(t, 200, "Allow <code>send</code>?")
	yes := "answer=yes&approval=" + regexp.MustCompile(`name="approval" value="(\w+)"`).FindStringSubmatch(question.body)[1]
	post("/tools/send", yes).want(t, 200, "&lt;b&gt;sent")
	post("/tools/send", yes).want(t, 200, "Allow")
	if sent != 1 {
		t.Errorf("sent %d times", sent)
	}
	post("/tools/add_note", "arg.content="+url.QueryEscape("it's $HOME")+"&arg.tags=a").want(t, 200,
		`miniclaw call add_note content=&#34;it&#39;s \$HOME&#34; --args &#39;{&#34;tags&#34;:[&#34;a&#34;]}&#39;`)
	editor := server.send(server.owner, "/notes?edit=1", "").body
	tagsWere := regexp.MustCompile(`name="was.tags" value="(\w+)"`).FindStringSubmatch(editor)[1]
	post("/notes", "tool=update_note&arg.note_id=1&arg.tags=&was.tags="+tagsWere).want(t, 200, "Saved note 1")
	if got := m.run("call", "get_note", "note_id=1"); strings.Contains(got, "tags") || !strings.Contains(got, "$HOME") {
		t.Errorf("only the tags should have changed: %s", got)
	}
	post("/todos", "tool=add_todo&arg.content=not+lost&arg.deadline=2030-02-30").want(t, 422, "deadline: ").want(t, 422,
		"not lost</textarea>")
}

func TestExportMovesEveryOwner(t *testing.T) {
	target := storetest.Postgres(t)
	from := newTeam(t, "")
	from.serve().call(from.run("token", "create", "mei", "--tools", "note"), "add_note", `{"content":"moved"}`).want(t,
		200, "moved")
	from.run("call", "add_todo", "content=mine", "deadline=2030-01-31", "repeat=monthly")
	export := from.run("export")
	file := filepath.Join(from.home, "export.jsonl")
	if err := os.WriteFile(file, []byte(export), 0o600); err != nil {
		t.Fatal(err)
	}
	to := newTeam(t, "store: "+target+"\n")
	to.run("import", file)
	if to.run("export") != export {
		t.Errorf("got\n%s\nwant\n%s", to.run("export"), export)
	}
	to.serve().call(to.run("token", "create", "mei", "--rotate"), "search_notes", `{"keyword":"move"}`).want(t, 200,
		"moved")
}
