package cli_test

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/internal/modeltest"
)

var longText = strings.Repeat("**many** words ", 50) + "end"

func TestChatStreamsToAPipe(t *testing.T) {
	u := newChatUser(t, "openai", "", modelTurn{Text: longText, Stall: true})
	command := u.command("chat", "go")
	stdout, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = command.Process.Kill(), command.Wait() }()

	got := make([]byte, len(longText)-len("end")) // while the stream is still open
	if _, err := io.ReadFull(stdout, got); err != nil || string(got)+"end" != longText {
		t.Errorf("%q: %v", got, err)
	}
}

func TestChatNeverPrintsAnAnswerTwice(t *testing.T) {
	broken, whole := modelTurn{Text: longText, Drop: true}, modelTurn{Text: longText}
	short := modelTurn{Text: "short", Drop: true}
	u := newChatUser(t, "anthropic", "", broken, short, whole, broken, whole, broken, whole)
	u.equal([]string{u.run(1, "chat", "go")}, longText+"\n")
	u.holds(u.stderr, "broke off", "not whole")
	u.equal([]string{u.run(0, "chat", "--continue", "again")}, longText+"\n")
	u.holds(u.model.Last().Body, "(This answer broke off.)")
	u.equal([]string{u.run(0, "chat", "--no-stream", "go")}, longText+"\n")

	file, err := os.Create(filepath.Join(u.home, "answer"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	command := u.command("chat", "go")
	command.Stdout = file
	err = command.Run()
	if saved, _ := os.ReadFile(file.Name()); err != nil || string(saved) != longText+"\n" {
		t.Errorf("%q: %v", saved, err)
	}
}

func TestChatFailsIfAPipeGotMoreThanTheAnswer(t *testing.T) {
	call := modeltest.Use("get_time", "{}")
	call.Text = longText + "\n"
	answer := modelTurn{Text: "\nnoon\n\n"}
	u := newChatUser(t, "openai", "", call, answer, call, answer)
	u.equal([]string{u.run(1, "chat", "go")}, longText+"\n\nnoon\n")
	u.holds(u.stderr, "the work is done", "--no-stream")
	u.equal([]string{u.run(0, "chat", "--no-stream", "go")}, "noon\n")
}

func TestChatKeepsACutAnswer(t *testing.T) {
	cut := modelTurn{Text: "half an", Cut: true}
	u := newChatUser(t, "openai-responses", "", cut, cut)
	u.equal([]string{u.run(1, "chat", "go")}, "half an\n")
	u.holds(u.stderr, "token limit", "not whole")
	u.run(1, "chat", "--continue", "--json", "more")
	u.holds(u.stdout, `{"type":"error"`, `"partial":"half an"`, `"conversation":"`)
	u.holds(u.model.Last().Body, "half an")
}

func TestChatMasksASecretThatComesInPieces(t *testing.T) {
	const key = "sk-0123456789abcdef"
	u := newChatUser(t, "openai", "api_key: "+key, modelTurn{Text: "it is " + key + ", yes"})
	u.equal([]string{u.run(0, "chat", "--no-tools", "go")}, "it is [secret hidden], yes\n")
}

func TestChatMasksSecretsInJSON(t *testing.T) {
	const key = "sk-0123456789abcdef"
	call := modeltest.Use("search_notes", `{"keyword":"`+key+`"}`)
	call.Reasoning = "is it " + key
	says := modelTurn{Text: "it is " + key + ", yes"}
	u := newChatUser(t, "deepseek", "api_key: "+key, call, says, modelTurn{Text: key, Cut: true})
	events := u.run(0, "chat", "--json", "go")
	u.holds(events, `"args":{"keyword":"[secret hidden]"}`, `{"type":"answer","text":"it is [secret hidden], yes"`)

	pieces := map[string]string{}
	for line := range strings.Lines(events) {
		var event struct{ Type, Text string }
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(err)
		}
		pieces[event.Type] += event.Text
	}
	u.equal([]string{pieces["reasoning"], pieces["text"]}, "is it [secret hidden]", "it is [secret hidden], yes")

	u.lacks(u.run(1, "chat", "--continue", "--json", "more"), "sk-0")
	ids, _ := u.conversations()
	u.lacks(u.run(0, "chat", "--show", ids[0], "--json"), "sk-0")
	u.lacks(u.run(0, "chat", "--show", ids[0]), "sk-0")
}

func TestChatSuggestsNoTools(t *testing.T) {
	for message, status := range map[string]int{
		"registry.ollama.ai/library/gemma3:4b does not support tools": http.StatusBadRequest,
		`\"auto\" tool choice requires --enable-auto-tool-choice`:     http.StatusBadRequest,
		"deepseek-reasoner does not support Function Calling":         http.StatusBadRequest,
		"No endpoints found that support tool use.":                   http.StatusNotFound,
		"tools param requires --jinja flag":                           http.StatusInternalServerError,
	} {
		u := newChatUser(t, "openai", "", modelTurn{Status: status, Text: `{"error":{"message":"` + message + `"}}`})
		u.run(1, "chat", "hi")
		u.holds(u.stderr, "--no-tools")
	}
}
