package cli_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/modeltest"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/store"
)

// try runs a command that may fail, and returns all that it printed.
func (m *team) try(args ...string) (output string, status int) {
	m.t.Helper()
	out, err := os.CreateTemp(m.home, "output")
	if err != nil {
		m.t.Fatal(err)
	}
	defer out.Close()
	status = m.app.Run(m.t.Context(), args, strings.NewReader(""), out, out)
	return text(m.t, out.Name()), status
}

// A member has both of the credentials that `token create` prints.
type member struct{ token, key string }

func credentialsIn(t *testing.T, output string) member {
	t.Helper()
	found := regexp.MustCompile(`(?s)Sign-in key: (\S+)\n.*?(mc_\S+)`).FindStringSubmatch(output)
	if found == nil {
		t.Fatalf("token create said: %s", output)
	}
	return member{found[2], found[1]}
}

func (m *team) member(name string, flags ...string) member {
	m.t.Helper()
	output, _ := m.try(append([]string{"token", "create", name}, flags...)...)
	return credentialsIn(m.t, output)
}

func (m *team) log(flags ...string) (entries []store.Entry) {
	m.t.Helper()
	if err := json.Unmarshal([]byte(m.run(append([]string{"log", "--json"}, flags...)...)), &entries); err != nil {
		m.t.Fatal(err)
	}
	return entries
}

// A browser is the headers that a client sends to be someone.
type browser []string

func cookieOf(signedIn reply) browser {
	cookie, _, _ := strings.Cut(signedIn.header.Get("Set-Cookie"), ";")
	return browser{"Cookie", cookie}
}

func (r replica) signIn(credential string) browser {
	return cookieOf(r.send("", "/signin", "token="+credential).want(r.t, 303, ""))
}

func idIn(t *testing.T, text string) string {
	t.Helper()
	found := regexp.MustCompile(`approve ([\w-]+)`).FindStringSubmatch(text)
	if found == nil {
		t.Fatalf("nothing waits: %s", text)
	}
	return found[1]
}

type payment struct {
	Amount   json.Number `json:"amount"`
	Currency string      `json:"currency" default:"EUR"`
	Comment  string      `json:"comment,omitempty"`
}

// newTill returns a team with pay, which counts its calls, and relay, which calls pay.
func newTill(t *testing.T, config string) (*team, *atomic.Int64) {
	paid := &atomic.Int64{}
	pay := miniclaw.NewTool("pay", "Pay.", func(context.Context, payment) (string, error) {
		paid.Add(1)
		return "paid", nil
	})
	relay := miniclaw.NewTool("relay", "Pay through another tool.", func(ctx context.Context, p payment) (string, error) {
		result := miniclaw.CallTool(ctx, "pay", p)
		return result.Text, result.Err()
	})
	return newTeam(t, config, pay, relay), paid
}

const payingWorkflows = `
workflows:
  order:
    params: {amount: {type: number}}
    steps: [{tool: pay, args: {amount: "{{params.amount}}"}}]
  delegate:
    steps: [{agent: Pay., tools: [pay], model: openai/m}]
`

func TestEachKindOfRuleHoldsOnEveryWayIn(t *testing.T) {
	const args = `{"amount":"60"}` // as text, and with no currency: a rule sees what the tool will
	withModel := func(t *testing.T) {
		model := modeltest.New(t, modeltest.Turn{Calls: []agent.Call{{ID: "1", Name: "pay", Args: args}}}, modeltest.Turn{Text: "."})
		t.Setenv("OPENAI_API_KEY", "dummy-key")
		t.Setenv("OPENAI_BASE_URL", model.URL)
	}
	ways := map[string]func(*testing.T, *team){
		"command line": func(_ *testing.T, m *team) { m.try("call", "pay", "amount=60") },
		"tool":         func(_ *testing.T, m *team) { m.try("call", "relay", "amount=60") },
		"step":         func(_ *testing.T, m *team) { m.try("run", "order", "amount=60") },
		"agent step":   func(t *testing.T, m *team) { withModel(t); m.try("run", "delegate") },
		"chat":         func(t *testing.T, m *team) { withModel(t); m.try("chat", "-m", "openai/m", "--allow", "pay", "Pay.") },
		"stdio": func(t *testing.T, m *team) {
			in := `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}` +
				"\n" + `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay","arguments":` + args + "}}\n"
			m.app.Run(t.Context(), []string{"serve"}, strings.NewReader(in), &strings.Builder{}, &strings.Builder{})
		},
		"http": func(_ *testing.T, m *team) {
			server := m.serve()
			server.call(m.member("ana", "--tools", "pay").token, "pay", args)
			server.stop()
		},
		"console": func(_ *testing.T, m *team) {
			server := m.serve()
			page := server.send(server.owner, "/tools/pay", "arg.amount=60")
			if id := regexp.MustCompile(`name="approval" value="(\w+)"`).FindStringSubmatch(page.body); id != nil {
				server.send(server.owner, "/tools/pay", "arg.amount=60&answer=yes&approval="+id[1])
			}
			server.stop()
		},
	}
	for _, kind := range []struct {
		name, rule string
		want       miniclaw.Outcome
	}{
		{"unmatched", `if: args.amount > 60, then: deny`, miniclaw.OK},
		{"deny", `if: args.amount > 50 and args.currency == "EUR", then: deny`, miniclaw.Refused},
		{"ask", `if: args.amount > 50, then: ask, approvers: [mei]`, miniclaw.Waiting},
		{"count", `limit: 0/day`, miniclaw.Refused},
		{"sum", `limit: 59.99/hour, sum: args.amount, then: ask, approvers: [mei]`, miniclaw.Waiting},
		{"failing", `if: args.comment > 1, then: ask`, miniclaw.Refused},
	} {
		for way, call := range ways {
			t.Run(kind.name+"/"+way, func(t *testing.T) {
				m, paid := newTill(t, "rules: [{name: the rule, tools: [pay], "+kind.rule+"}]"+payingWorkflows)
				call(t, m)

				entries := m.log("--tool", "pay")
				want, wantPaid := kind.want, int64(0)
				if want == miniclaw.OK {
					wantPaid = 1
				} else if way == "tool" { // which cannot wait
					want = miniclaw.Refused
				}
				if paid.Load() != wantPaid || len(entries) == 0 || entries[len(entries)-1].Outcome != want {
					t.Fatalf("paid %d times, and the log has %+v", paid.Load(), entries)
				}
				if got := entries[len(entries)-1].Rule; want != miniclaw.OK && got != "the rule" {
					t.Errorf("the log names the rule %q", got)
				}
			})
		}
	}
}

func TestOnlyTheRightPersonAnswers(t *testing.T) {
	m, paid := newTill(t, `rules:
  - {tools: [pay], if: args.amount > 50, then: ask, approvers: [ana, mei]}
  - {tools: [pay], if: args.amount <= 50, then: ask}`+payingWorkflows)
	server := m.serve()
	ana, mei, bo := m.member("ana", "--tools", "pay,order"), m.member("mei", "--read-only"), m.member("bo")
	bearer := func(credential string) browser { return browser{"Authorization", "Bearer " + credential} }

	for _, who := range []struct {
		name               string
		headers            browser
		approves, confirms bool
	}{
		{name: "a stranger"},
		{name: "the asker's token", headers: bearer(ana.token)},
		{name: "the asker's token, signed in", headers: server.signIn(ana.token)},
		{name: "the asker", headers: server.signIn(ana.key), confirms: true},
		{name: "the approver's token", headers: bearer(mei.token)},
		{name: "the approver's token, signed in", headers: server.signIn(mei.token)},
		{name: "the approver's key as a token", headers: bearer(mei.key)},
		{name: "the approver", headers: server.signIn(mei.key), approves: true},
		{name: "another member", headers: server.signIn(bo.key)},
		{name: "the owner's token", headers: bearer(server.owner)},
		{name: "the owner's token, signed in", headers: server.signIn(server.owner)},
		{name: "the owner", headers: cookieOf(server.send("", strings.TrimPrefix(m.run("console"), server.url), "")),
			approves: true, confirms: true},
	} {
		for amount, may := range map[string]bool{"60": who.approves, "40": who.confirms} {
			args := fmt.Sprintf(`{"amount":%s,"comment":%q}`, amount, who.name)
			id := idIn(t, server.call(ana.token, "pay", args).body)
			answered := server.send("", "/answer", "answer=yes&id="+id, who.headers...).status == 303
			before := paid.Load()
			server.call(ana.token, "pay", args)
			server.call(ana.token, "pay", args)
			if ran := paid.Load() - before; answered != may || may != (ran == 1) || ran > 1 {
				t.Errorf("%s, on a call of %s: answered %v, and it ran %d times", who.name, amount, answered, ran)
			}

			run := idIn(t, server.call(ana.token, "order", `{"amount":`+amount+`}`).body)
			before = paid.Load()
			if answered := server.send("", "/runs/"+run, "action=approve", who.headers...).status == 303; answered != may {
				t.Errorf("%s, on a run of %s: answered %v", who.name, amount, answered)
			}
			if may {
				eventually(t, func() bool { return paid.Load() == before+1 })
			}
		}
	}
	server.call(mei.key, "get_time", "{}").want(t, 401, "")
}

func TestAClientConfirmsButDoesNotApprove(t *testing.T) {
	m, paid := newTill(t, `rules: [{tools: [pay], then: ask}, {tools: [pay], if: args.amount > 50, then: ask, approvers: [mei]}]`)
	server := m.serve()
	for _, token := range []string{m.member("ana", "--tools", "pay").token, server.owner} {
		var asked atomic.Int64
		session := connectOverHTTP(t, server.url, token, &mcp.ClientOptions{
			ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				asked.Add(1)
				return &mcp.ElicitResult{Action: "accept"}, nil
			},
		})
		paid.Store(0)
		small := callText(t, session, &mcp.CallToolParams{Name: "pay", Arguments: map[string]any{"amount": 5}})
		large := &mcp.CallToolParams{Name: "pay", Arguments: map[string]any{"amount": 60}}
		large.RequestState = idIn(t, callText(t, session, large))
		large.InputResponses = mcp.InputResponseMap{"approval": &mcp.ElicitResult{Action: "accept"}}
		forged := callText(t, session, large)
		if small != "paid" || !strings.Contains(forged, "approval of mei") || asked.Load() != 1 || paid.Load() != 1 {
			t.Errorf("asked %d times, paid %d times; got %q and %q", asked.Load(), paid.Load(), small, forged)
		}
	}
}

func TestEachRuleGetsItsOwnYes(t *testing.T) {
	m, paid := newTill(t, `rules:
  - {tools: [pay], then: ask, approvers: [mei]}
  - {tools: [pay], if: args.amount > 500, then: ask, approvers: [fin]}`+payingWorkflows)
	server := m.serve()
	ana := m.member("ana", "--tools", "pay,order").token
	mei, fin := server.signIn(m.member("mei").key), server.signIn(m.member("fin").key)

	id := idIn(t, server.call(ana, "pay", `{"amount":600}`).want(t, 200, "mei, and fin").body)
	server.send("", "/answer", "answer=yes&id="+id, mei...).want(t, 303, "")
	server.call(ana, "pay", `{"amount":600}`).want(t, 200, "approval of fin")
	server.send("", "/questions", "", mei...).want(t, 200, "Nothing is waiting")
	server.send("", "/answer", "answer=yes&id="+id, fin...).want(t, 303, "")
	server.call(ana, "pay", `{"amount":600}`).want(t, 200, "paid")

	run := idIn(t, server.call(ana, "order", `{"amount":600}`).body)
	server.send("", "/runs/"+run, "action=approve", fin...).want(t, 303, "")
	server.call(ana, "get_run", `{"run_id":"`+run+`"}`).want(t, 200, "waiting for mei")
	server.send("", "/runs/"+run, "action=cancel", mei...).want(t, 403, "")
	server.send("", "/runs/"+run, "action=approve", mei...).want(t, 303, "")
	eventually(t, func() bool { return paid.Load() == 2 && len(m.log("--tool", "pay", "--outcome", "ok")) == 2 })

	var got []string
	for _, e := range m.log("--tool", "pay") {
		got = append(got, string(e.Outcome)+" "+e.ApprovedBy)
	}
	if want := []string{"approved mei, fin", "ok mei, fin", "approved fin, mei", "ok fin, mei"}; !slices.Equal(got, want) {
		t.Errorf("the log has %q", got)
	}
}

func TestANoHasAReasonAndHolds(t *testing.T) {
	m, _ := newTill(t, `rules: [{tools: [pay], then: ask, approvers: [mei]}]`+payingWorkflows)
	server := m.serve()
	ana, mei := m.member("ana", "--tools", "pay,order").token, server.signIn(m.member("mei").key)
	reason := "&reason=" + url.QueryEscape("已退款 already")

	server.send("", "/answer", "answer=no&id="+idIn(t, server.call(ana, "pay", `{"amount":9}`).body)+reason, mei...)
	for range 3 {
		server.call(ana, "pay", `{"amount":9}`).want(t, 200, "mei said no").want(t, 200, "已退款 already")
	}
	run := idIn(t, server.call(ana, "order", `{"amount":9}`).body)
	server.send("", "/runs/"+run, "action=reject"+reason, mei...).want(t, 303, "")
	server.call(ana, "get_run", `{"run_id":"`+run+`"}`).want(t, 200, "mei said no. 已退款 already")

	if waiting, rejected := m.log("--outcome", "waiting"), m.log("--outcome", "rejected"); len(waiting) != 0 ||
		len(rejected) != 2 || rejected[0].RejectedBy != "mei" || rejected[0].Answers[0].At.IsZero() {
		t.Errorf("waiting: %+v; rejected: %+v", waiting, rejected)
	}
}

func TestALimitIsExactAcrossReplicas(t *testing.T) {
	for then, refusal := range map[string]string{"deny": "there will be room for it at", "ask": "needs the user's approval"} {
		t.Run(then, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, source string) {
				m, paid := newTill(t, fmt.Sprintf(
					"store: %q\nrules: [{tools: [pay], limit: 0.7/day, sum: args.amount, then: %s}]", source, then))
				replicas := []replica{m.serve(), m.serve()}
				ana, bo := m.member("ana", "--tools", "pay").token, m.member("bo", "--tools", "pay").token
				replicas[0].call(ana, "pay", `{"amount":-100}`).want(t, 200, "paid")
				replicas[0].call(ana, "pay", `{"amount":0.71}`).want(t, 200, "never be room")

				var calls sync.WaitGroup
				for i := range 20 {
					calls.Go(func() {
						body := replicas[i%2].call(ana, "pay", fmt.Sprintf(`{"amount":0.1,"comment":"%d"}`, i)).body
						if !strings.Contains(body, `"paid"`) && !strings.Contains(body, refusal) {
							t.Error(body)
						}
					})
				}
				calls.Wait()
				if paid.Load() != 1+7 {
					t.Errorf("paid %d times", paid.Load())
				}
				replicas[1].call(bo, "pay", `{"amount":0.7}`).want(t, 200, "paid")
			})
		})
	}
}

func TestAnApprovedCallPassesItsLimitAndNoOther(t *testing.T) {
	m, _ := newTill(t, `rules:
  - {tools: [pay], limit: 100/day, sum: args.amount, then: ask, approvers: [mei]}
  - {tools: [pay], limit: 200/day, sum: args.amount}`)
	m.run("call", "pay", "amount=90")
	asked, _ := m.try("call", "pay", "amount=100")
	m.run("approve", idIn(t, asked))
	m.run("call", "pay", "amount=100")
	if output, _ := m.try("call", "pay", "amount=11"); !strings.Contains(output, "denied by rule 2 (200/day): owner has used 190") {
		t.Error(output)
	}
}

func TestAWorkflowsGrantsReachOnlyItsSteps(t *testing.T) {
	m, paid := newTill(t, `rules: [{tools: [pay], members: [ana], if: args.amount > 50, then: deny}]
workflows:
  granted: {params: {amount: {type: number}}, grants: [pay], steps: [{tool: pay, args: {amount: "{{params.amount}}"}}]}
  plain: {steps: [{tool: pay, args: {amount: 1}}]}`)
	server := m.serve("--tools", "workflow")
	ana := m.member("ana", "--tools", "workflow,!pay").token
	server.call(ana, "pay", `{"amount":1}`).want(t, 200, "not among the tools")
	server.call(ana, "plain", `{}`).want(t, 200, "not among the tools")
	server.call(ana, "granted", `{"amount":60}`).want(t, 200, "denied by rule 1")
	server.call(ana, "granted", `{"amount":1}`).want(t, 200, "paid")
	if paid.Load() != 1 {
		t.Errorf("paid %d times", paid.Load())
	}
}

func TestExclusionsAloneGiveAMemberNothingMore(t *testing.T) {
	m, _ := newTill(t, "")
	server := m.serve()
	ana := m.member("ana", "--tools", "!delete_*").token
	server.call(ana, "add_note", `{"content":"x"}`).want(t, 200, `"id"`)
	server.call(ana, "delete_note", `{"note_id":1}`).want(t, 200, "not among the tools")
	server.call(ana, "pay", `{"amount":1}`).want(t, 200, "not among the tools")
}

func TestAProgramsHooksSeeEveryCall(t *testing.T) {
	m, paid := newTill(t, "")
	m.app.Hooks = []miniclaw.Hook{{Check: func(_ context.Context, call *miniclaw.Call) error {
		return errors.New("closed to " + call.Caller.Name)
	}}}
	if output, _ := m.try("call", "pay", "amount=1"); !strings.Contains(output, "closed to owner") || paid.Load() != 0 {
		t.Error(output)
	}
}

func TestTheOwnerUndoesAMembersChangeToAFile(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		dir := t.TempDir()
		m := newTeam(t, fmt.Sprintf("store: %q\nfiles: {write_roots: [%q]}", source, dir))
		for range 3 { // so that the owner's ids run ahead of the member's
			m.run("call", "add_note", "content=mine")
		}
		server := m.serve()
		ana := m.member("ana", "--tools", "file,note").token
		path := filepath.Join(dir, "plan.md")
		args, _ := json.Marshal(map[string]string{"path": path, "content": strings.Repeat("long ", 100)})
		server.call(ana, "write_file", string(args))
		server.call(ana, "add_note", `{"content":"hers"}`)

		written, noted := m.log("--tool", "write_file")[0], m.log("--member", "ana", "--tool", "add_note")[0]
		if !strings.HasPrefix(written.Summary, `{"path":`) || written.Change <= 3 {
			t.Errorf("got %+v", written)
		}
		if output, status := m.try("undo", fmt.Sprint(noted.Change)); status == 0 {
			t.Errorf("the owner undid a member's note: %s", output)
		}
		m.run("undo", fmt.Sprint(written.Change))
		if _, err := os.Stat(path); !os.IsNotExist(err) || !m.log("--tool", "write_file")[0].Undone {
			t.Errorf("the file is still there, or the log says so: %v", err)
		}
		server.send(ana, "/undo", fmt.Sprint("change=", written.Change)).want(t, 409, "already undone")
	})
}

func TestAMembersRunIsAnnouncedWhateverTheirRights(t *testing.T) {
	for _, key := range []string{"notify", "reminders"} {
		t.Run(key, func(t *testing.T) {
			told := make(chan string, 9)
			tell := miniclaw.NewTool("tell", "", func(_ context.Context, args struct {
				Content string `json:"content"`
			}) (string, error) {
				told <- args.Content
				return "", nil
			})
			m := newTeam(t, key+`: {tool: tell}
workflows: {leave: {steps: [{approve: "A day off?", approvers: [mei]}]}}`, tell)
			server := m.serve()
			run := idIn(t, server.call(m.member("ana", "--tools", "leave").token, "leave", "{}").body)
			if text := <-told; !strings.Contains(text, run) {
				t.Error(text)
			}
			server.send("", "/runs/"+run, "action=approve", server.signIn(m.member("mei").key)...).want(t, 303, "")
			server.stop()
			if len(told) > 0 || len(m.log("--outcome", "approved")) != 1 {
				t.Errorf("it was announced %d more times, and the log has %+v", len(told), m.log())
			}
		})
	}
}
