package cli_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/modeltest"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

var freeze = flag.String("freeze", "", "keep stores of today's format in testdata/released, under this name")

const releasedConfig = "store: %q\nname: released\n"

// century is added to stored times, so that they never pass their retention.
const century = 100 * 365 * 24 * time.Hour

// A folder of testdata/released is written once, and never changed.
func TestFreeze(t *testing.T) {
	if *freeze == "" {
		t.Skip("run with -freeze NAME when a release changes the stored format")
	}
	dir := filepath.Join("testdata", "released", *freeze)
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	storetest.Each(t, func(t *testing.T, source string) {
		o := newOffice(t, fmt.Sprintf(releasedConfig, source)+`workflows:
  post:
    params: {order: {type: integer, default: 9007199254740993}}
    steps:
      - {tool: add_note, args: {content: "item {{item}}"}, for_each: [1, 2], parallel: 2}
      - {id: draft, agent: Word an update}
      - {sleep: 1ms}
      - {approve: "Send {{steps.draft.text}}?"}
      - {tool: send_message, args: {content: "{{steps.draft.text}} {{params.order}}"}}`)
		o.withModel(modeltest.Turn{Reasoning: "a thought", Text: "an old answer"}, modeltest.Use("get_time", "{}"),
			modeltest.Turn{Text: "the draft"})
		o.says("monthly", "call", "add_todo", "content=Оплатить аренду", "deadline=2130-01-31 09:00", "repeat=monthly",
			"remind_at=2130-01-30 18:00")
		o.says("报告", "call", "add_note", "content=周五提交项目报告", "tags=工作,go")
		o.says("deleted", "call", "delete_note", "note_id="+o.says(`\d+`, "call", "add_note", "content=thrown away"))
		o.says("an old answer", "chat", "an old question")
		o.says("is waiting", "run", "post")
		token, _ := o.command("token", "create", "mei", "--timezone", "Asia/Shanghai").Output()
		team := freezeTeam(t, source)

		storetest.Exec(t, source, fmt.Sprintf("UPDATE audit SET at = at + %d; UPDATE journal SET at = at + %[1]d",
			century.Microseconds()))

		files := map[string][]byte{"token": token, "team.json": team, "export.jsonl": []byte(o.says("(?s).*", "export"))}
		if db.IsPostgres(source) {
			dump, err := exec.Command("pg_dump", "--inserts", "--no-owner", "--no-privileges", source).Output()
			if err != nil {
				t.Fatal(err)
			}
			files["sql"] = regexp.MustCompile(`(?m)^(--.*|\\.*|)\n`).ReplaceAll(dump, nil)
		} else {
			storetest.Exec(t, source, "PRAGMA journal_mode = DELETE; PRAGMA page_size = 512; VACUUM") // to keep it small
			files["db"] = []byte(text(t, source))
		}
		for extension, data := range files {
			if err := os.WriteFile(filepath.Join(dir, filepath.Base(t.Name())+"."+extension), data, 0o666); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestReleasedStoresOpenWhole(t *testing.T) {
	formats, err := os.ReadDir(filepath.Join("testdata", "released"))
	if err != nil {
		t.Fatal(err)
	}
	for _, format := range formats {
		storetest.Each(t, func(t *testing.T, source string) {
			kept := func(name string) string { return text(t, filepath.Join("testdata", "released", format.Name(), name)) }
			o := newOffice(t, fmt.Sprintf(releasedConfig, source))
			database := "postgres"
			if db.IsPostgres(source) {
				storetest.Exec(t, source, kept("postgres.sql"))
			} else {
				database = "sqlite"
				source = filepath.Join(o.home, "miniclaw.db")
				o.write("miniclaw.yaml", fmt.Sprintf(releasedConfig, source))
				o.write("miniclaw.db", kept("sqlite.db"))
			}
			if got := o.says("(?s).*", "export"); got != kept(database+".export.jsonl") {
				t.Errorf("the export is now\n%s", got)
			}
			o.says("周五提交项目报告", "call", "search_notes", "keyword=报", "tag=工作")
			o.says("2130-02-28 09:00", "call", "complete_todo", "todo_id=1")
			o.says("took back", "undo", strings.Fields(o.says(`delete_note +ok +\d+`, "log"))[2])
			o.says("thrown away", "call", "get_note", "note_id=2")

			model := o.withModel(modeltest.Turn{Text: "a new answer"})
			o.says("an old question", "chat", "--list")
			o.says("a new answer", "chat", "--continue", "a new question")
			asked := model.Last()
			if !slices.Equal(asked.Prompts, []string{"an old question", "a new question"}) ||
				!slices.Contains(asked.Thought, "a thought") {
				t.Errorf("the model was sent %s", asked.Body)
			}

			o.says("is done", "approve", o.runs(workflow.Waiting)[0].ID)
			export := o.says("(?s).*", "export")
			if o.sent("the draft 9007199254740993") != 1 || strings.Count(export, "item ") != 2 {
				t.Errorf("sent %q, and stored %s", o.messages, export)
			}

			server := newTeam(t, fmt.Sprintf(releasedConfig, source)).serve()
			server.call(strings.TrimSpace(kept(database+".token")), "get_time", "{}").want(t, 200, "Asia/Shanghai")
			server.stop()

			if format.Name() != "1" {
				checkReleasedTeam(t, source, kept(database+".team.json"))
			}
		})
	}
}
