package cli_test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/store"
)

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	r.Close = true
	return http.DefaultTransport.RoundTrip(r)
}

func connectOverHTTP(t *testing.T, url, token string, options *mcp.ClientOptions) *mcp.ClientSession {
	t.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: &http.Client{Transport: withToken(token)}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return session
}

func callText(t *testing.T, session *mcp.ClientSession, params *mcp.CallToolParams) string {
	t.Helper()
	result, err := session.CallTool(t.Context(), params)
	if err != nil {
		t.Error(err)
		return ""
	}
	return result.Content[0].(*mcp.TextContent).Text
}

// serveProcess starts `serve --http` as a process of its own.
func (o *office) serveProcess() replica {
	command := o.command("serve", "--http", "0")
	stderr, _ := command.StderrPipe()
	if err := command.Start(); err != nil {
		o.t.Fatal(err)
	}
	o.t.Cleanup(func() { _ = command.Process.Kill(); _ = command.Wait() })
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if link := regexp.MustCompile(`(http\S+)/signin`).FindStringSubmatch(lines.Text()); link != nil {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return replica{team: &team{t: o.t, client: &http.Client{CheckRedirect: noRedirects}}, url: link[1], process: command.Process}
		}
	}
	o.t.Fatal("the server did not start")
	return replica{}
}

func TestTheSupportExample(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		o := newOffice(t, "")
		o.write("miniclaw.yaml", text(t, "../examples/support/miniclaw.yaml"))
		shop, shopURL := o.home+"/shop.db", "sqlite:shop.db"
		if db.IsPostgres(source) {
			shop = storetest.Postgres(t)
			shopURL = shop
		}
		storetest.Exec(t, shop, text(t, "../examples/support/shop.sql"))
		_, webhook, _ := strings.Cut(o.env[1], "=")
		o.env = []string{o.env[0], "SUPPORT_STORE=" + source, "SHOP_URL=" + shopURL, "LEADS_WEBHOOK=" + webhook}
		run := func(args ...string) string {
			output, _ := o.command(args...).CombinedOutput()
			return string(output)
		}
		notices := func() []string {
			o.mu.Lock()
			defer o.mu.Unlock()
			return o.messages
		}

		one, two := o.serveProcess(), o.serveProcess()
		ana := credentialsIn(t, run("token", "create", "ana", "--tools", "support"))
		mei := credentialsIn(t, run("token", "create", "mei"))
		progress := make(chan string, 100)
		agent := connectOverHTTP(t, one.url, ana.token, &mcp.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) {
				progress <- n.Params.Message
			},
		})
		refund := func(order, amount int, comment string) *mcp.CallToolParams {
			return &mcp.CallToolParams{
				Name: "refund", Arguments: map[string]any{"order_id": order, "amount": amount, "comment": comment},
			}
		}
		expect := func(got, want string) {
			t.Helper()
			if !strings.Contains(got, want) {
				t.Errorf("got %.500s\nwant %s", got, want)
			}
		}

		if orders := callText(t, agent, &mcp.CallToolParams{Name: "my_orders"}); strings.Contains(orders, "1044") {
			t.Errorf("ana sees another's order: %s", orders)
		}
		expect(callText(t, agent, refund(1044, 5, "")), "not one of yours")
		expect(callText(t, agent, refund(1042, 50, "")), "rows_affected")
		expect(callText(t, agent, refund(1042, 1001, "")), "Finance handles those.")

		// The call waits on one replica, the lead follows the notice's link to the other, and the call goes on.
		comment := strings.Repeat("a long story ", 5000)
		large := refund(1042, 80, comment)
		large.SetProgressToken("wait")
		result := make(chan string)
		go func() { result <- callText(t, agent, large) }()
		expect(<-progress, "Waiting for mei or lin")
		eventually(t, func() bool { return len(notices()) == 1 })
		link := regexp.MustCompile(two.url + `(/questions/(\w+))`).FindStringSubmatch(notices()[0])
		if link == nil || strings.Contains(notices()[0], "story") {
			t.Fatalf("the notice is %.500s", notices()[0])
		}
		two.send("", link[1], "").want(t, 401, `name="next" value="`+link[1])
		signedIn := two.send("", "/signin", "token="+mei.key+"&next="+link[1])
		expect(signedIn.header.Get("Location"), link[1])
		two.send("", link[1], "", cookieOf(signedIn)...).want(t, 200, comment).want(t, 200, "rule 1").
			want(t, 200, "ana</strong> asked")
		two.send("", "/answer", "answer=yes&id="+link[2], cookieOf(signedIn)...).want(t, 303, "")
		expect(<-result, "rows_affected")

		for range 7 { // 5 + 50 + 80 + 350 is 485
			expect(two.call(ana.token, "refund", `{"order_id":1042,"amount":50}`).body, "rows_affected")
		}
		expect(run("call", "refund", "order_id=1042", "amount=15", "--dry-run", "--as", "ana"), "pass:")
		expect(run("call", "refund", "order_id=1042", "amount=16", "--dry-run", "--as", "ana"), "ask: refund would wait")
		for range 2 {
			expect(callText(t, agent, refund(1042, 16, "")), "ana has used 485 of 500")
		}
		eventually(t, func() bool { return len(notices()) == 2 })

		var ran store.Entry
		_ = json.Unmarshal([]byte(run("log", "--jsonl", "--outcome", "ok", "--search", "STORY", "--since", "1h")), &ran)
		if ran.Member != "ana" || ran.ApprovedBy != "mei" || !strings.Contains(ran.Args, comment) || ran.Question != link[2] {
			t.Errorf("the log has %.500v", ran)
		}
		expect(ran.Summary, `{"amount":80,"order_id":1042,"comment":"a long`)
		expect(run("log", "--member", "mei"), "sign in")
	})
}
