//go:build unix

package cli_test

import (
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/internal/modeltest"
)

func addTodo(content string) modelTurn {
	return modeltest.Use("add_todo", `{"content":"`+content+`"}`)
}

// undo types /undo, and checks what it answers and which of the test's drinks are then in the store.
func (w *chatWindow) undo(answer, left string) {
	w.Helper()
	screen := w.press("/undo\r", atPrompt)
	w.holds(screen[strings.LastIndex(screen, "> /undo"):], answer)

	export := w.run(0, "export")
	for _, drink := range []string{"milk", "tea", "juice", "water"} {
		if strings.Contains(export, `"`+drink+`"`) != strings.Contains(left, drink) {
			w.Fatalf("want %s in:\n%s", left, export)
		}
	}
}

func TestChatUndoStaysInItsConversation(t *testing.T) {
	done := modelTurn{Text: "done"}
	failing := modeltest.Use("complete_todo", `{"id":99}`, "add_todo", "{}")
	u := newChatUser(t, "openai", "", addTodo("tea"), addTodo("juice"), failing, done, addTodo("tea"), done)
	u.run(0, "call", "add_todo", "content=milk")
	u.run(0, "chat", "add two")
	u.run(0, "call", "add_todo", "content=water")

	w := u.openWindow(200, "--continue")
	w.press("", atPrompt)
	w.undo("took back change 3", "milk tea water")
	w.kill()

	w = u.openWindow(200, "--continue")
	w.press("", atPrompt)
	w.undo("took back change 2", "milk water")
	w.undo("nothing to undo in this conversation", "milk water")
	w.press("once more\r", atPrompt)
	w.press("/new\r", atPrompt)
	w.undo("nothing to undo in this conversation", "milk tea water")
}

func TestChatUndoSkipsWhatWasUndoneElsewhere(t *testing.T) {
	u := newChatUser(t, "openai", "", addTodo("tea"), addTodo("juice"), modelTurn{Text: "done"})
	w := u.openWindow(200)
	w.press("", atPrompt)
	w.press("add two\r", atPrompt)
	u.run(0, "undo")
	w.undo("already undone\ntook back change 1", "")
}

func TestChatUndoStopsAtWhatCannotBeUndone(t *testing.T) {
	const workflow = `workflows:
  shop:
    description: Shop.
    steps: [{tool: add_todo, args: {content: juice}}]
`
	publish := modeltest.Use("publish", `{"text":"water"}`)
	script := []modelTurn{addTodo("tea"), modeltest.Use("shop", "{}"), publish, publish, {Text: "done"}}
	u := newChatUser(t, "openai", publishTool(t)+workflow, script...)
	u.run(0, "call", "add_todo", "content=milk")

	w := u.openWindow(200)
	w.press("", atPrompt)
	w.press("go\r", atQuestion)
	w.press("y\r", atQuestion)
	w.press("n\r", atPrompt) // a call that was refused did nothing
	w.undo("publish, cannot be undone, so nothing was taken back; /undo again goes on to the shop",
		"milk tea juice water")
	w.undo("shop, cannot be undone", "milk tea juice water")
	w.undo("took back change 2", "milk juice water")
}
