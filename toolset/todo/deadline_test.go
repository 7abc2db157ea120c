package todo_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

type dates struct {
	ID       int
	Deadline string
	RemindAt string `json:"remind_at"`
	Next     *dates
}

func call(t *testing.T, gate storetest.Gate, tool, format string, args ...any) dates {
	t.Helper()
	return miniclawtest.Decode[dates](t, gate.Gate, tool, fmt.Sprintf(format, args...))
}

func TestReminderMovesWithItsDeadline(t *testing.T) {
	at(t, "Europe/Berlin", "2025-01-04 12:00", func(t *testing.T, gate storetest.Gate) {
		for _, c := range []struct{ deadline, remindAt, movedTo, want string }{
			{"2030-03-04 10:00", "2030-03-04 09:00", "2030-03-11 15:30", "2030-03-11 14:30"},
			{"2030-03-04 10:00", "2030-03-04 09:00", "2030-03-02 00:30", "2030-03-01 23:30"},
			{"2030-03-04 10:00", "2030-03-03 10:00", "2030-03-31 10:00", "2030-03-30 10:00"}, // a clock change
			{"2030-03-04", "2030-03-03 18:00", "2030-04-04", "2030-04-03 18:00"},
			{"2030-03-04 10:00", "2030-03-04 09:00", "2030-03-06", "2030-03-06 09:00"},
			{"2030-03-04", "2030-03-04 09:00", "2030-03-06 17:00", "2030-03-06 09:00"},
			{"2030-03-04", "2030-03-04 09:00", "2030-03-06 08:00", "2030-03-05 17:00"},
			{"2030-03-04", "2030-03-04 09:00", "9000-01-01", "9000-01-01 09:00"},
			{"2030-03-04", "2030-03-04 09:00", "", "2030-03-04 09:00"},
			{"", "2030-03-04 09:00", "2030-03-06", "2030-03-04 09:00"},
		} {
			added := call(t, gate, "add_todo", `{"content":"x","deadline":%q,"remind_at":%q}`, c.deadline, c.remindAt)
			moved := call(t, gate, "update_todo", `{"todo_id":%d,"deadline":%q}`, added.ID, c.movedTo)
			if moved.RemindAt != c.want {
				t.Errorf("%+v: got %s", c, moved.RemindAt)
			}
		}
	})
}

func TestLaterRemindersKeepTheirDistance(t *testing.T) {
	at(t, "Europe/Berlin", "2025-01-04 12:00", func(t *testing.T, gate storetest.Gate) {
		for move, want := range map[string]string{
			`"deadline":"2030-03-06 10:00","remind_at":"2030-03-06 09:00"`: "2030-03-11 09:00",
			`"deadline":"2030-03-06 16:00","remind_at":"2030-03-06 15:30"`: "2030-03-11 09:30",
			`"deadline":"2030-03-02 16:00"`:                                "2030-03-11 09:00",
			`"deadline":"2030-03-13"`:                                      "2030-03-18 09:00",
		} {
			added := call(t, gate, "add_todo",
				`{"content":"x","repeat":"weekly","deadline":"2030-03-04 10:00","remind_at":"2030-03-04 09:00"}`)
			call(t, gate, "update_todo", `{"todo_id":%d,%s}`, added.ID, move)
			next := call(t, gate, "complete_todo", `{"todo_id":%d}`, added.ID).Next
			if next.RemindAt != want {
				t.Errorf("%s: the next is %+v, want a reminder at %s", move, next, want)
			}
		}
	})
}

func TestWholeListing(t *testing.T) {
	const count = 1100
	storetest.Each(t, func(t *testing.T, source string) {
		gate := storetest.Open(t, source, tools)
		for range count {
			gate.OK(t, "add_todo", `{"content":"x"}`)
		}
		for args, want := range map[string]int{`{}`: count, `{"limit":1000}`: 1000, `{"keyword":"x"}`: count} {
			request := miniclaw.Request{Tool: "list_todos", Args: json.RawMessage(args), Whole: true}
			result := gate.Registry.Call(t.Context(), request)
			var got listing
			if err := json.Unmarshal([]byte(result.Text), &got); err != nil {
				t.Fatal(err, result.Text)
			}
			if len(got.Todos) != want || result.Partial != (want < count) {
				t.Errorf("%s: %d todos, partial: %v", args, len(got.Todos), result.Partial)
			}
		}
	})
}

func TestReminderCountsFromTheDeadline(t *testing.T) {
	at(t, "Asia/Shanghai", "2025-01-04 12:00", func(t *testing.T, gate storetest.Gate) {
		for _, text := range []string{"1 hour before", "提前一小时", "за час"} {
			added := call(t, gate, "add_todo", `{"content":"x","deadline":"2030-03-04 10:00","remind_at":%q}`, text)
			contains(t, added.RemindAt, "2030-03-04 09:00")
			contains(t, gate.Fails(t, "add_todo", fmt.Sprintf(`{"content":"x","remind_at":%q}`, text)),
				"give a deadline")
		}
		abroad := gate.As(in(t, "America/New_York"))
		contains(t, call(t, abroad, "update_todo", `{"todo_id":1,"remind_at":"1 day before"}`).RemindAt,
			"2030-03-03 10:00")

		moved := call(t, gate, "update_todo", `{"todo_id":1,"deadline":"2030-04-01","remind_at":"2 days before"}`)
		contains(t, moved.RemindAt, "2030-03-30 09:00")
	})
}
