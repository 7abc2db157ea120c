package cli_test

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
)

// signInAsOwner follows the link that the server printed.
func (r replica) signInAsOwner() browser { return cookieOf(r.send("", r.link, "").want(r.t, 303, "")) }

// submit posts a form, and returns the page that it leads to.
func (r replica) submit(person browser, path, form string) reply {
	r.t.Helper()
	next, _, _ := strings.Cut(r.send("", path, form, person...).want(r.t, 303, "").header.Get("Location"), "#")
	return r.send("", next, "", person...).want(r.t, 200, "")
}

// find returns the text of the first group of each match in a page.
func (got reply) find(pattern string) (texts []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(got.body, -1) {
		texts = append(texts, html.UnescapeString(match[1]))
	}
	return texts
}

func TestTheResultOfAnApprovedReadReachesWhoAsked(t *testing.T) {
	report := miniclaw.NewTool("report", "Report.", func(context.Context, struct{}) (string, error) {
		return strings.Repeat("row ", 500) + "the last row", nil
	})
	report.Effect = miniclaw.Read
	m := newTeam(t, "rules: [{tools: [report], then: ask, approvers: [mei]}]", report)
	anaKey := m.member("ana", "--tools", "report").key
	m.member("mei")
	r := m.serve()
	ana, owner := r.signIn(anaKey), r.signInAsOwner()
	approve := func() reply {
		ids := r.send("", "/questions", "", owner...).find(`name="id" value="(\w+)"`)
		return r.submit(owner, "/answer", "answer=yes&id="+ids[0])
	}

	waits := r.submit(ana, "/tools/report", "once=1")
	approve()
	r.submit(ana, "/tools/report", "once=2").want(t, 200, "the last row")
	waits.want(t, 200, "Make it again")

	r.submit(owner, "/tools/report", "once=3")
	approve().want(t, 200, "the last row")
}

func TestPreviousPageSkipsNothingWhenPagesEndEarly(t *testing.T) {
	m := newTeam(t, "")
	r := m.serve()
	for i := range 30 {
		r.call(r.owner, "add_todo", fmt.Sprintf(`{"content":"%d %s"}`, i, strings.Repeat("long ", 990)))
	}
	walk := func(page reply, direction string) (last reply, ids []string) {
		for {
			ids = append(ids, page.find(`name="arg.todo_id" value="(\d+)"`)...)
			links := page.find(`href="([^"]+)" rel="` + direction + `"`)
			if len(links) == 0 {
				return page, slices.Sorted(slices.Values(ids))
			}
			page = r.send(r.owner, links[0], "").want(t, 200, "")
		}
	}
	last, forward := walk(r.send(r.owner, "/todos", ""), "next")
	_, back := walk(last, "prev")
	if len(forward) != 30 || !slices.Equal(forward, back) {
		t.Errorf("Next showed %v, and Previous %v", forward, back)
	}
}

func TestAPageFarPastTheEndIsEmpty(t *testing.T) {
	r := newTeam(t, "").serve()
	for _, path := range []string{"/", "/questions", "/runs", "/todos", "/notes"} {
		r.send(r.owner, path+"?offset=9223372036854775807", "").want(t, 200, "")
	}
}

func TestAFormsSecretIsNeitherShownNorStored(t *testing.T) {
	const secret = "s3cr3t-0f-the-sh0p-1234"
	t.Setenv("SHOP_TOKEN", secret)
	m := newTeam(t, `tools: {ping: {description: Ping., command: [go, version], env: {SHOP_TOKEN: "${SHOP_TOKEN}"}}}`)
	r := m.serve()
	page := r.submit(r.signInAsOwner(), "/tools/search_notes", "arg.keyword="+secret).want(t, 200, "The same call")
	if strings.Contains(page.body, secret) {
		t.Error("the page shows the secret")
	}
	files, _ := filepath.Glob(filepath.Join(m.home, "*.db*"))
	for _, file := range files {
		if stored, _ := os.ReadFile(file); strings.Contains(string(stored), secret) {
			t.Errorf("%s holds the secret", file)
		}
	}
}

func TestAQuestionSpellsOutInvisibleText(t *testing.T) {
	m, _ := newTill(t, "ask: [pay]")
	r := m.serve()
	r.call(r.owner, "pay", "{\"amount\":1,\"comment\":\"fine\U000E0041\u200b 👩\u200d💻\"}")
	r.send(r.owner, "/questions", "").want(t, 200, `fine\U000e0041\u200b`+" 👩\u200d💻")
}

func TestAConflictSaysThatATodoWasCompleted(t *testing.T) {
	m := newTeam(t, "")
	m.run("call", "add_todo", "content=rent", "deadline=2030-01-31", "repeat=monthly")
	r := m.serve()
	version := r.send(r.owner, "/todos?edit=1", "").find(`name="arg.version" value="(\w+)"`)[0]
	m.run("call", "complete_todo", "todo_id=1")
	r.send(r.owner, "/todos", "tool=update_todo&arg.todo_id=1&arg.content=more&arg.version="+version).
		want(t, 409, "It has been completed")
}

func TestSayingNoLeadsBackInPlainWords(t *testing.T) {
	m := newTeam(t, "ask: [add_todo]")
	r := m.serve()
	owner := r.signInAsOwner()
	answer := func(path, form, answer string) reply {
		id := r.send("", path, form, owner...).find(`name="approval" value="(\w+)"`)[0]
		return r.submit(owner, path, form+"&approval="+id+"&answer="+answer)
	}
	answer("/tools/add_todo", "arg.content=one", "no").want(t, 200, "You said no")
	change := answer("/tools/add_todo", "arg.content=two", "yes").find(`name="change" value="(\d+)"`)[0]
	answer("/undo", "back=/todos&change="+change, "no").want(t, 200, "You said no").want(t, 200, "<h1>Todos")
}

func TestApprovingARunSaysWhoElseHasTo(t *testing.T) {
	m, _ := newTill(t, payingWorkflows+`
rules:
  - {tools: [pay], then: ask, approvers: [mei]}
  - {tools: [pay], then: ask, approvers: [lin]}`)
	key := m.member("mei").key
	m.member("lin")
	m.try("run", "order", "amount=5")
	r := m.serve()
	mei := r.signIn(key)
	run := r.send("", "/questions", "", mei...).find(`action="(/runs/[^"]+)"`)[0]
	r.submit(mei, run, "action=approve").want(t, 200, "It still waits for lin.")
}

func TestAnApprovedEditIsReadInItsTodosZone(t *testing.T) {
	m := newTeam(t, "rules: [{tools: [update_todo], then: ask, approvers: [mei]}]")
	m.member("mei")
	file := filepath.Join(m.home, "tokyo.jsonl")
	const sushi = `{"type":"todo","id":1,"content":"Sushi","deadline":"2030-05-06 15:00","timezone":"Asia/Tokyo"}`
	if err := os.WriteFile(file, []byte(sushi), 0o600); err != nil {
		t.Fatal(err)
	}
	m.run("import", file)
	r := m.serve()
	owner := r.signInAsOwner()

	version := r.send("", "/todos?edit=1", "", owner...).find(`name="arg.version" value="(\w+)"`)[0]
	r.submit(owner, "/todos", "tool=update_todo&arg.todo_id=1&arg.deadline=2030-05-06+16:00&zone=Asia/Tokyo&arg.version="+version)
	id := r.send("", "/questions", "", owner...).find(`name="id" value="(\w+)"`)[0]
	r.submit(owner, "/answer", "answer=yes&id="+id)
	if got := m.run("call", "list_todos"); !strings.Contains(got, "16:00") || !strings.Contains(got, "Asia/Tokyo") {
		t.Error(got)
	}
}

func TestALateYesToARunIsNotCalledAnApproval(t *testing.T) {
	m := newTeam(t, "workflows: {w: {steps: [{approve: Go on?, timeout: 1ms}, {tool: add_note, args: {content: x}}]}}")
	output, _ := m.try("run", "w")
	id := regexp.MustCompile(`run-\w+`).FindString(output)
	if output, status := m.try("approve", id); status == 0 || !strings.Contains(output, "does not count") {
		t.Errorf("status %d: %s", status, output)
	}
}
