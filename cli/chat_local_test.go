package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/internal/modeltest"
)

// choosing is a local model's reply to the question of which calls it needs.
func choosing(calls ...string) modelTurn {
	return modelTurn{Text: `{"calls":[` + strings.Join(calls, ",") + `]}`}
}

// heldToSchema returns "schema" or "free" for each request that the model got.
func (u *chatUser) heldToSchema() (kinds []string) {
	for _, req := range u.model.Requests() {
		kind := "free"
		if strings.Contains(req.Body, `"response_format"`) {
			kind = "schema"
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

func TestALocalModelChoosesItsCallsUnderASchema(t *testing.T) {
	const add = `{"name":"add_todo","arguments":{"content":"milk"}}`
	u := newChatUser(t, "llamacpp", "",
		choosing(add, `{"name":"calculator","arguments":{"expr":"6*7"}}`, add), modelTurn{Text: "Added. 42."},
		choosing(`{"name":"none"}`), modelTurn{Text: "Bye."})

	u.equal([]string{u.run(0, "chat", "add milk, and 6*7?")}, "Added. 42.\n")
	results := u.model.Last().Results
	if len(results) != 2 {
		t.Fatalf("want each call once, got %q", results)
	}
	u.holds(results[0], "milk")
	u.holds(results[1], "42")

	u.equal([]string{u.run(0, "chat", "--continue", "thanks")}, "Bye.\n")
	u.equal(u.heldToSchema(), "schema", "free", "schema", "free")
	u.equal(u.model.Last().Prompts, "add milk, and 6*7?", "thanks")
}

func TestALocalModelMendsACallButDoesNotRepeatIt(t *testing.T) {
	const loose = `{"name":"complete_todo","arguments":{"match":"my passport"}}`
	u := newChatUser(t, "ollama", "", choosing(loose), choosing(loose), modelTurn{Text: "Which one?"})
	u.run(0, "todo", "add", "Renew passport")

	u.equal([]string{u.run(0, "chat", "--tools", "complete_todo", "done with my passport")}, "Which one?\n")
	u.equal(u.heldToSchema(), "schema", "schema", "free")
	requests := u.model.Requests()
	u.lacks(requests[0].Body, `"todo_id":`)
	u.holds(requests[1].Body, `"todo_id":`) // the error has named it
}

func TestALocalModelMendsAnyOfItsCallsAndRepeatsNoneInAnotherSpelling(t *testing.T) {
	const add = `{"name":"add_todo","arguments":{"content":"milk","priority":"low"}}`
	const addAgain = `{"name":"add_todo","arguments":{"priority": "low", "content": "milk"}}`
	u := newChatUser(t, "llamacpp", "",
		choosing(`{"name":"calculator","arguments":{"expr":"6 times 7"}}`, add),
		choosing(`{"name":"calculator","arguments":{"expr":"6*7"}}`, addAgain),
		modelTurn{Text: "42."})

	u.run(0, "chat", "6 times 7, and add milk")
	u.equal(u.heldToSchema(), "schema", "schema", "free")
	if todos := u.run(0, "todo"); strings.Count(todos, "milk") != 1 {
		t.Errorf("want one todo, got:\n%s", todos)
	}
}

func TestALocalModelMayGiveParametersInEitherOrder(t *testing.T) {
	u := newChatUser(t, "llamacpp", "", choosing(`{"name":"none"}`), modelTurn{Text: "Hi."})
	u.run(0, "chat", "--tools", "add_todo", "hi")

	_, format, _ := strings.Cut(u.model.Requests()[0].Body, `"response_format"`)
	names := regexp.MustCompile(`"(deadline|priority)":`).FindAllString(format, -1)
	u.equal(names, `"deadline":`, `"priority":`, `"priority":`, `"deadline":`)
}

func TestALocalModelIsNotHeldToAListThatIsFull(t *testing.T) {
	var calls []string
	for i := range 12 {
		calls = append(calls, fmt.Sprintf(`{"name":"add_todo","arguments":{"content":"job %d"}}`, i))
	}
	u := newChatUser(t, "llamacpp", "", choosing(calls...), modelTurn{Text: "That is a lot."})

	u.run(0, "chat", "add 15 jobs")
	u.equal(u.heldToSchema(), "schema", "free")
	u.lacks(u.run(0, "todo"), "job")
}

func TestALocalServerThatTakesNoSchemaStillAnswers(t *testing.T) {
	for name, first := range map[string]modelTurn{
		"refused":            {Status: http.StatusBadRequest, Text: `{"error":"unknown field response_format"}`},
		"refused with a 500": {Status: http.StatusInternalServerError, Text: `{"error":"invalid JSON schema in format"}`},
		"ignored":            {Text: "Sure!"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newChatUser(t, "ollama", "", first, modeltest.Use("calculator", `{"expr":"1/0"}`), modelTurn{Text: "No."})
			u.equal([]string{u.run(0, "chat", "1/0?")}, "No.\n")
			u.equal(u.heldToSchema(), "schema", "free", "free")
		})
	}
}

func TestThePromptSpeaksOnlyOfTheToolsOnOffer(t *testing.T) {
	promptOf := func(provider string, flags ...string) string {
		u := newChatUser(t, provider, "", modelTurn{Text: "Hi."}, modelTurn{Text: "Hi."})
		u.run(0, append([]string{"chat", "hi"}, flags...)...)
		return u.model.Last().System
	}
	u := &chatUser{T: t}

	hosted := promptOf("deepseek")
	u.holds(hosted, "save a note", "dates")
	u.lacks(hosted, "Examples")

	narrowed := promptOf("llamacpp", "--tools", "read_file")
	u.holds(narrowed, "Examples", "-> read_file")
	u.lacks(narrowed, "note", "todo", "weather")

	u.lacks(promptOf("llamacpp", "--no-tools"), "tool", "call", "Examples")
}

func TestTheDefaultToolListStaysShort(t *testing.T) {
	const budget = 6000 // bytes, beside the name of the folder that the file tools may read
	u := newChatUser(t, "deepseek", "")
	list := strings.ReplaceAll(u.run(0, "tools", "--format", "openai"), u.home, "")
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(list)); err != nil {
		t.Fatal(err)
	}
	if compact.Len() > budget {
		t.Errorf("the default tools take %d bytes, over %d", compact.Len(), budget)
	}
}
