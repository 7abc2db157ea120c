package cli_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/internal/modeltest"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

// An office is a home whose commands are processes, and a group that they post to.
// The group never answers a message that holds "hang".
type office struct {
	t    *testing.T
	home string
	env  []string

	mu       sync.Mutex
	messages []string
}

// newOffice replaces GROUP in the config with the group's URL.
func newOffice(t *testing.T, config string) *office {
	o := &office{t: t, home: t.TempDir()}
	group := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		o.mu.Lock()
		o.messages = append(o.messages, string(body))
		o.mu.Unlock()
		if strings.Contains(string(body), "hang") {
			<-r.Context().Done()
		}
		time.Sleep(2 * time.Millisecond) // so that a kill can land inside a send
		fmt.Fprint(w, `{"errcode": 0}`)
	}))
	t.Cleanup(group.Close)
	o.env = []string{"MINICLAW_HOME=" + o.home, "WECOM_WEBHOOK_URL=" + group.URL + "/send?key=0123-4567-89ab"}
	o.write("miniclaw.yaml", "timezone: UTC\n"+strings.ReplaceAll(config, "GROUP", group.URL))
	return o
}

func (o *office) write(name, text string) {
	if err := os.WriteFile(filepath.Join(o.home, name), []byte(text), 0o600); err != nil {
		o.t.Fatal(err)
	}
}

func (o *office) withModel(script ...modeltest.Turn) *modeltest.Server {
	model := modeltest.New(o.t, script...)
	o.env = append(o.env, "OPENAI_API_KEY=dummy-key", "OPENAI_BASE_URL="+model.URL)
	return model
}

func (o *office) command(args ...string) *exec.Cmd {
	command := program(o.home, args...)
	command.Env = append(command.Env, o.env...)
	return command
}

// says runs a command, wants its output to match pattern, and returns the match.
func (o *office) says(pattern string, args ...string) string {
	o.t.Helper()
	output, _ := o.command(args...).CombinedOutput()
	match := regexp.MustCompile(pattern).Find(output)
	if match == nil {
		o.t.Fatalf("%v: want %s in:\n%s", args, pattern, output)
	}
	return string(match)
}

// start runs a command until kill is called or the test ends.
func (o *office) start(args ...string) (kill func()) {
	command := o.command(args...)
	if err := command.Start(); err != nil {
		o.t.Error(err)
		return func() {}
	}
	kill = sync.OnceFunc(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	o.t.Cleanup(kill)
	return kill
}

func (o *office) sent(part string) (count int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, message := range o.messages {
		if strings.Contains(message, part) {
			count++
		}
	}
	return count
}

func (o *office) runs(status workflow.Status) (runs []workflow.Run) {
	output, err := o.command("runs", "--json", "--status", string(status)).Output()
	if err != nil || json.Unmarshal(output, &runs) != nil {
		o.t.Fatalf("runs: %v: %s", err, output)
	}
	return runs
}

func (o *office) awaitRun(status workflow.Status) (run workflow.Run) {
	o.t.Helper()
	eventually(o.t, func() bool { return len(o.runs(status)) > 0 })
	return o.runs(status)[0]
}

func TestASendThatWasCutShortWaitsForAPerson(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, source string) {
		t.Parallel()
		o := newOffice(t, fmt.Sprintf(`store: %q
workflows:
  post:
    steps:
      - {tool: add_note, args: {content: before}}
      - {tool: send_message, args: {content: hang}, retry: 3}
      - {tool: send_message, args: {content: after}}`, source))
		o.write("other.yaml", fmt.Sprintf("timezone: UTC\nstore: %q", source))
		kill := o.start("run", "post")
		eventually(t, func() bool { return o.sent("hang") == 1 })

		// No worker takes a live process's run, nor a dead one's of another config.
		const longerThanATakeover = 5 * time.Second
		stopWorker := o.start("worker")
		time.Sleep(longerThanATakeover)
		stopWorker()
		kill()
		o.start("worker", "--config", "other.yaml")
		time.Sleep(longerThanATakeover)
		o.says("running .*no process has it", "runs")

		stopWorker = o.start("worker")
		run := o.awaitRun(workflow.Waiting)
		o.says("may have happened(?s:.*)--skip", "approve", run.ID)
		if o.sent("hang") != 1 || o.sent("after") != 0 {
			t.Fatalf("sent %q", o.messages)
		}
		o.says("worker", "approve", run.ID, "--repeat")
		eventually(t, func() bool { return o.sent("hang") == 2 })
		stopWorker()
		o.says("may have happened", "runs", "retry", run.ID)
		o.says("is done", "approve", run.ID, "--skip")
		notes := o.says("(?s).*", "export")
		if o.sent("hang") != 2 || o.sent("after") != 1 || strings.Count(notes, "before") != 1 {
			t.Errorf("sent %q, and noted %s", o.messages, notes)
		}
	})
}

func TestAnAgentStepResumesInsideItsConversation(t *testing.T) {
	t.Parallel()
	o := newOffice(t, `workflows:
  post:
    steps:
      - {agent: Tell the group, tools: [note, message], output: {count: {type: integer}}, id: told}
      - {tool: send_message, args: {content: "count {{steps.told.count + 1}}"}}`)
	model := o.withModel(
		modeltest.Use("add_note", `{"content":"noted"}`, "add_todo", `{"content":"not granted"}`, "send_message",
			`{"content":"hang"}`),
		modeltest.Turn{Text: `{"count": "many"}`},
		modeltest.Turn{Text: "```json\n{\"count\": 9007199254740993}\n```"})
	kill := o.start("run", "post")
	eventually(t, func() bool { return o.sent("hang") == 1 })
	kill()
	run := o.awaitRun(workflow.Running)
	o.says("may have happened", "runs", "retry", run.ID)
	o.says("is done", "approve", run.ID, "--skip")

	results := strings.Join(model.Last().Results, "\n")
	if !regexp.MustCompile(`noted.*\n.*not among.*\n.*Do not repeat`).MatchString(results) {
		t.Errorf("the model was told %s", results)
	}
	export := o.says("(?s).*", "export")
	if o.sent("hang") != 1 || o.sent("count 9007199254740994") != 1 || strings.Count(export, "\n") != 1 {
		t.Errorf("sent %q, and stored %s", o.messages, export)
	}
}

func TestDeadlines(t *testing.T) {
	t.Parallel()
	o := newOffice(t, `workflows:
  slow:
    steps: [{tool: send_message, args: {content: hang}, timeout: 900ms, retry: 2}, {tool: get_time}]
  unanswered:
    steps: [{approve: Go?, timeout: 1ms}, {tool: send_message, args: {content: late}}]`)
	o.says("may have (arrived|happened)", "run", "slow")
	o.says("is done", "approve", o.says(`run-\w+`, "runs"), "--skip")
	o.says("nobody answered within 1ms", "approve", o.says(`run-\w+`, "run", "unanswered"))
	if o.sent("hang") != 1 || o.sent("late") > 0 {
		t.Errorf("sent %q", o.messages)
	}
}

func TestTicksAndRemindersComeOnceOnTwoWorkers(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, source string) {
		t.Parallel()
		missed := time.Now().UTC().Add(-time.Hour)
		o := newOffice(t, fmt.Sprintf(`store: %q
reminders: {tool: send_message}
workflows:
  daily:
    schedule: "%d %d * * *"
    steps: [{tool: send_message, args: {content: tick}}, {approve: a private question}]`,
			source, missed.Minute(), missed.Hour()))
		stop := o.start("worker")
		eventually(t, func() bool {
			return !strings.Contains(o.says("(?s).*", "call", "add_todo", "content=future", "remind_at=in 2 days"),
				"no worker")
		})
		time.Sleep(time.Second)
		stop()
		o.says("交报告", "call", "add_todo", "content=交报告", "remind_at=tomorrow 9:00")
		// The laptop slept for a week.
		storetest.Exec(t, source, fmt.Sprintf("UPDATE schedules SET since = %d", missed.AddDate(0, 0, -7).UnixMicro()))
		storetest.Exec(t, source, fmt.Sprintf("UPDATE todos SET remind = %d WHERE content <> 'future'", missed.UnixMicro()))

		for range 2 {
			stopOne, stopTwo := o.start("worker"), o.start("worker")
			eventually(t, func() bool { return len(o.runs(workflow.Done)) == 2 })
			time.Sleep(1500 * time.Millisecond)
			stopOne()
			stopTwo()
		}
		if o.sent("tick") != 1 || o.sent("Reminder: 交报告") != 1 || o.sent("daily is waiting") != 1 || o.sent("") != 3 {
			t.Errorf("sent %q", o.messages)
		}
	})
}

func TestAMembersRun(t *testing.T) {
	m := newTeam(t, `reminders: {tool: send_message}
workflows:
  jot:
    params: {text: {type: string}}
    steps: [{approve: "Keep <b>{{params.text}}?"}, {tool: add_note, args: {content: "{{params.text}}"}}]`)
	server := m.serve()
	aliceHerself, bobHimself := m.member("alice", "--tools", "workflow,note"), m.member("bob", "--tools", "workflow,todo")
	alice, bob := aliceHerself.token, bobHimself.token
	server.call(m.run("token", "create", "carol"), "jot", `{"text":"x"}`).want(t, 200, "not among the tools")
	server.call(bob, "add_todo", `{"content":"x","remind_at":"tomorrow 9:00"}`).want(t, 200,
		"until your token is granted send_message")
	start := func(token, text string) string {
		return regexp.MustCompile(`run-\w+`).FindString(server.call(token, "jot", `{"text":"`+text+`"}`).want(t, 200,
			"waiting").body)
	}
	awaitStatus := func(token, id, status string) {
		t.Helper()
		eventually(t, func() bool {
			return strings.Contains(server.call(token, "get_run", `{"run_id":"`+id+`"}`).body, status)
		})
	}

	id := start(alice, "private")
	server.send(alice, "/runs/"+id, "").want(t, 200, "Keep &lt;b&gt;private?")
	seen := []reply{
		server.call(bob, "get_run", `{"run_id":"`+id+`"}`).want(t, 200, "there is no run"),
		server.send(bob, "/runs", "").want(t, 200, ""),
		server.send(bob, "/runs/"+id, "").want(t, 404, ""),
		server.send("", "/runs/"+id, "action=approve", server.signIn(bobHimself.key)...).want(t, 404, ""),
	}
	if slices.ContainsFunc(seen, func(r reply) bool { return strings.Contains(r.body, "private") }) {
		t.Errorf("bob was shown %v", seen)
	}
	server.send("", "/runs/"+id, "action=approve", server.signIn(aliceHerself.key)...).want(t, 303, "")
	awaitStatus(alice, id, "done")
	server.call(alice, "get_note", `{"note_id":1}`).want(t, 200, "private")
	server.call(server.owner, "get_note", `{"note_id":1}`).want(t, 200, "no note 1")

	// The rights are those of the moment, whoever gives the yes.
	id = start(alice, "too late")
	m.run("token", "revoke", "alice")
	m.run("approve", id)
	awaitStatus(server.owner, id, "revoked")
}
