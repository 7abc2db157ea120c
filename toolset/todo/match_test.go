package todo_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

func addAll(t *testing.T, gate storetest.Gate, contents ...string) {
	for _, content := range contents {
		gate.OK(t, "add_todo", fmt.Sprintf(`{"content":%q}`, content))
	}
}

func TestMatchNamesExactlyOneTodo(t *testing.T) {
	at(t, "UTC", "2025-03-21 10:00", func(t *testing.T, gate storetest.Gate) {
		addAll(t, gate, "buy milk", "Buy milk powder", "plan vacation", "给妈妈打电话", "30 eggs")
		for args, want := range map[string]string{
			`{"match":"buy milk"}`:         `1 "buy milk", 2 "Buy milk powder"`,
			`{"match":"cat"}`:              `no pending todo matches "cat"`,
			`{"match":"3"}`:                `the pending ones are: 1 "buy milk"`,
			`{"match":" "}`:                "say which todo",
			`{"match":"eggs","todo_id":1}`: "does not match",
		} {
			contains(t, gate.Fails(t, "delete_todo", args), want)
		}

		contains(t, gate.OK(t, "complete_todo", `{"match":"电话"}`), `"id":4`)
		contains(t, gate.Fails(t, "delete_todo", `{"match":"电话"}`), "are not pending: 4")
		contains(t, gate.OK(t, "update_todo", `{"match":"电话","reopen":true}`), `"status":"pending"`)
		contains(t, gate.OK(t, "update_todo", `{"match":"VACA","priority":"low"}`), `"id":3`)
		contains(t, gate.OK(t, "delete_todo", `{"match":"powder milk"}`), `"id":2`)
	})
}

func TestLooseWordsNeedTheIDOfTheNearestTodo(t *testing.T) {
	at(t, "UTC", "2025-03-21 10:00", func(t *testing.T, gate storetest.Gate) {
		addAll(t, gate, "call the bank", "call the dentist", "buy milk")
		const loose = `"match":"please call my dentist"`
		refusal := gate.Fails(t, "delete_todo", `{`+loose+`}`)
		contains(t, refusal, `call again with its todo_id: 2 "call the dentist", 1 "call the bank"`)
		contains(t, gate.Fails(t, "delete_todo", `{`+loose+`,"todo_id":1}`), "does not match")
		contains(t, gate.OK(t, "delete_todo", `{`+loose+`,"todo_id":2}`), `"id":2`)
	})
}

func TestTheWordsOfADoneTodoDoNotPassForAnother(t *testing.T) {
	at(t, "UTC", "2025-03-21 10:00", func(t *testing.T, gate storetest.Gate) {
		addAll(t, gate, "buy milk", "buy eggs")
		gate.OK(t, "complete_todo", `{"match":"milk"}`)
		contains(t, gate.Fails(t, "delete_todo", `{"match":"buy milk","todo_id":2}`), "does not match")
	})
}

func TestARepeatingTodoAdvancesOnce(t *testing.T) {
	at(t, "UTC", "2025-03-21 10:00", func(t *testing.T, gate storetest.Gate) {
		gate.OK(t, "add_todo", `{"content":"water","repeat":"daily"}`)
		gate.OK(t, "complete_todo", `{"match":"water"}`)
		contains(t, gate.Fails(t, "complete_todo", `{"match":"water"}`), "todo 1 was just completed")

		gate.OK(t, "update_todo", `{"todo_id":1,"reopen":true}`)
		gate.OK(t, "complete_todo", `{"todo_id":1}`)
		if got := listed(t, gate, "pending"); got != "water" {
			t.Errorf("pending: %q, want one occurrence", got)
		}

		time.Sleep(2 * time.Hour)
		contains(t, gate.OK(t, "complete_todo", `{"match":"water"}`), `"id":2`)
	})
}

func TestAnApprovedMatchKeepsToItsTodo(t *testing.T) {
	at(t, "UTC", "2025-03-21 10:00", func(t *testing.T, gate storetest.Gate) {
		addAll(t, gate, "buy milk", "pay rent", "call Mei")
		approveAfter := func(match string, meanwhile func()) miniclaw.Result {
			time.Sleep(time.Second)
			req := miniclaw.Request{Tool: "delete_todo", Args: json.RawMessage(`{"match":"` + match + `"}`)}
			req.Ask = true
			req.Attended = true
			asked := gate.Registry.Call(t.Context(), req)
			time.Sleep(time.Second)
			meanwhile()
			req.Answer = miniclaw.Answer{ID: asked.Approval.ID, Yes: true}
			return gate.Registry.Call(t.Context(), req)
		}

		swapped := approveAfter("milk", func() {
			gate.OK(t, "complete_todo", `{"todo_id":1}`)
			gate.OK(t, "update_todo", `{"todo_id":2,"content":"pay for milk"}`)
		})
		contains(t, swapped.Text, "changed since approval was asked for")
		unrelated := approveAfter("mei", func() { addAll(t, gate, "sweep") })
		contains(t, unrelated.Text, `"deleted":{"id":3`)
	})
}

func TestDueFilter(t *testing.T) {
	at(t, "Asia/Shanghai", "2025-03-21 00:30", func(t *testing.T, gate storetest.Gate) { // a Friday
		for i, deadline := range []string{"2025-03-20", "today 9am", "today", "sunday 23:30", "monday", ""} {
			gate.OK(t, "add_todo", fmt.Sprintf(`{"content":"%c","deadline":%q}`, 'a'+i, deadline))
		}
		for args, want := range map[string]string{
			`{"due":"today"}`:                   "abc",
			`{"due":"today 10am"}`:              "ab",
			`{"due":"this week"}`:               "abcd",
			`{"due":"下周"}`:                      "abcde",
			`{"due":"本周","offset":2,"limit":1}`: "c",
		} {
			var got string
			for _, todo := range miniclawtest.Decode[listing](t, gate.Gate, "list_todos", args).Todos {
				got += todo.Content
			}
			if got != want {
				t.Errorf("%s: got %q, want %q", args, got, want)
			}
		}
		contains(t, gate.Fails(t, "list_todos", `{"due":"someday"}`), "due: cannot read")
	})
}
