package cli_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clipperhouse/displaywidth"

	"github.com/miniclaw/miniclaw/internal/modeltest"
)

// conversations returns the ids and first words, newest first.
func (u *chatUser) conversations() (ids, titles []string) {
	u.Helper()
	var listed []struct{ ID, Title string }
	if err := json.Unmarshal([]byte(u.run(0, "chat", "--list", "--json")), &listed); err != nil {
		u.Fatal(err)
	}
	for _, c := range listed {
		ids, titles = append(ids, c.ID), append(titles, c.Title)
	}
	return ids, titles
}

func (u *chatUser) lacks(text string, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			u.Errorf("%q in:\n%s", part, text)
		}
	}
}

func TestChatListsShowsResumesAndDeletes(t *testing.T) {
	u := newChatUser(t, "openai", "", modeltest.Use("get_time", "{}"), modelTurn{Text: "**one**"},
		modelTurn{Text: "two"}, modelTurn{Text: "three"})
	u.equal([]string{u.run(0, "chat", "--list", "--json")}, "[]\n")
	long := strings.Repeat("很长的问题", 15)
	u.run(0, "chat", long)
	u.stdin = "a diff"
	u.run(0, "chat", "sum\nup")
	u.stdin = ""

	ids, titles := u.conversations()
	u.equal(titles, "sum up [input]", long)
	for line := range strings.Lines(u.run(0, "chat", "--list")) {
		if displaywidth.String(line) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
	u.holds(u.stdout, ids[1][:8], "很长的问题")

	u.run(0, "chat", "--resume", ids[1][:8], "more")
	u.equal(u.model.Last().Prompts, long, "more")
	u.equal([]string{u.run(0, "chat", "--show", ids[1])}, "> "+long+"\n→ get_time {}\n**one**\n\n> more\nthree\n")
	u.holds(u.run(0, "chat", "--show", ids[0], "--json"), "a diff")

	for _, flag := range []string{"--resume", "--show", "--delete"} {
		u.run(1, "chat", flag, "%%%%")
		u.holds(u.stderr, "no conversation")
	}
	u.run(1, "chat", "--delete", ids[0][:1])
	u.run(2, "chat", "--resume", "", "hi")
	u.run(2, "chat", "--delete", "")
	u.run(2, "chat", "--list", "hi")
	u.run(0, "chat", "--delete", ids[1][:8])
	left, _ := u.conversations()
	u.equal(left, ids[0])
}

func TestChatKeepsItsSettingsAndNeverWidensThem(t *testing.T) {
	ok := modelTurn{Text: "ok"}
	note := modeltest.Use("add_note", `{"content":"x"}`)
	u := newChatUser(t, "anthropic", "", ok, note, ok, ok, note, ok, ok)
	u.run(0, "chat", "--tools", "todo", "--system", "Be kind.", "one")
	u.run(0, "chat", "--continue", "two")
	u.equal([]string{u.model.Last().System}, "Be kind.")
	u.holds(u.model.Last().Body, `"name":"add_todo"`)
	u.lacks(u.model.Last().Body, `"name":"calculator"`)

	u.run(2, "chat", "--continue", "--tools", "note", "wider")
	u.holds(u.stderr, "start a new one")
	u.run(0, "chat", "--continue", "--tools", "*", "three")
	u.lacks(u.model.Last().Body, `"name":"calculator"`)

	u.run(0, "chat", "--continue", "--no-tools", "four")
	u.run(0, "chat", "--continue", "five")
	u.lacks(u.model.Last().Body, `"tools"`, "tool_use", "tool_result")
	u.equal([]string{u.run(0, "export")}, "")
}

func TestChatGoesOnWithItsOwnFolders(t *testing.T) {
	read, ok := modeltest.Use("read_file", `{"path":"f.txt"}`), modelTurn{Text: "ok"}
	u := newChatUser(t, "openai", "", slices.Repeat([]modelTurn{read, ok}, 8)...)
	u.write("a/f.txt", "apples")
	u.write("b/f.txt", "beans")
	for _, step := range []struct{ dir, flags, want string }{
		{"b", "--root ../a", "apples"},
		{"b", "--continue", "apples"},
		{"a", "--continue --root ../b", "beans"},
		{"a", "--continue", "beans"},
		{"a", "", "apples"},
		{"b", "--continue", "apples"},
		{".", "", "no folder is open"}, // the home folder is no root
		{"b", "--continue", "no folder is open"},
	} {
		command := u.command(strings.Fields("chat read " + step.flags)...)
		command.Dir = filepath.Join(u.home, step.dir)
		if output, err := command.CombinedOutput(); err != nil || strings.Contains(string(output), "miniclaw:") {
			t.Fatalf("%v: %v\n%s", step, err, output)
		}
		results := u.model.Last().Results
		u.holds(results[len(results)-1], step.want)
	}
}

func TestChatRefusesToolsThatAServerLacks(t *testing.T) {
	path, _ := exec.LookPath("miniclaw")
	config := fmt.Sprintf("servers:\n  other: {command: %q, args: [serve], env: {MINICLAW_HOME: %q}}", path, t.TempDir())
	u := newChatUser(t, "openai", config, modelTurn{Text: "ok"})
	for _, name := range []string{"mcp__nothing__x", "mcp__other__x", "mcp__other__x*"} {
		u.run(2, "chat", "--tools", "todo,"+name, "hi")
		u.holds(u.stderr, "matches no tool")
	}
	u.run(0, "chat", "--tools", "mcp__other__calculator", "hi")
	u.holds(u.model.Last().Body, "mcp__other__calculator")
}
