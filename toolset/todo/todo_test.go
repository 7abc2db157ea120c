package todo_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/zone"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset/todo"
)

func tools(s *store.Store) []miniclaw.Tool { return todo.Tools(s, todo.Options{}) }

func in(t *testing.T, name string) miniclaw.Caller {
	location, err := zone.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return miniclaw.Caller{Zone: location}
}

// at runs test on each database, with the clock stopped at a wall time in a zone.
func at(t *testing.T, zoneName, wall string, test func(*testing.T, storetest.Gate)) {
	storetest.Each(t, func(t *testing.T, source string) {
		synctest.Test(t, func(t *testing.T) {
			caller := in(t, zoneName)
			now, err := time.ParseInLocation("2006-01-02 15:04", wall, caller.Zone)
			if err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Until(now))
			test(t, storetest.Open(t, source, tools).As(caller))
		})
	})
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

type listing struct {
	Todos []struct {
		ID      int
		Content string
	}
	NextOffset int `json:"next_offset"`
}

func listed(t *testing.T, gate storetest.Gate, status string) (contents string) {
	for _, todo := range miniclawtest.Decode[listing](t, gate.Gate, "list_todos",
		fmt.Sprintf(`{"status":%q}`, status)).Todos {
		contents += todo.Content
	}
	return contents
}

func TestOrderAndFilters(t *testing.T) {
	at(t, "Asia/Shanghai", "2025-03-21 00:30", func(t *testing.T, gate storetest.Gate) {
		for _, args := range []string{
			`{"content":"f","priority":"low","deadline":"2025-03-22"}`,
			`{"content":"e","deadline":"","remind_at":"None"}`,
			`{"content":"d","deadline":"今天"}`,
			`{"content":"c","deadline":"2025-03-21 09:00"}`,
			`{"content":"b","deadline":"2025-03-20"}`, // overdue, though UTC is still on the 20th
			`{"content":"a","priority":"high","deadline":"2025-01-01"}`,
		} {
			gate.OK(t, "add_todo", args)
		}
		gate.OK(t, "complete_todo", `{"todo_id":6}`)
		for status, want := range map[string]string{"": "bcdef", "overdue": "b", "done": "a", "all": "abcdef"} {
			if got := listed(t, gate, status); got != want {
				t.Errorf("%q: got %s, want %s", status, got, want)
			}
		}
		contains(t, gate.OK(t, "list_todos", `{"keyword":"Ｅ"}`),
			`{"todos":[{"id":2,"content":"e","priority":"medium","status":"pending"}]}`)
		contains(t, gate.Fails(t, "list_todos", `{"status":"donee"}`), "pending, done, overdue, all")
		contains(t, gate.As(in(t, "UTC")).OK(t, "list_todos", `{"status":"overdue"}`),
			`"deadline":"2025-03-20","weekday":"Thursday","timezone":"Asia/Shanghai"`)
		if got := listed(t, gate.As(miniclaw.Caller{Owner: "other"}), "all"); got != "" {
			t.Errorf("another owner sees %s", got)
		}
	})
}

func TestAddChangeDelete(t *testing.T) {
	at(t, "Asia/Shanghai", "2025-03-12 10:00", func(t *testing.T, gate storetest.Gate) {
		contains(t, gate.OK(t, "add_todo", `{"content":"报告","deadline":"下周五之前"}`),
			`{"id":1,"content":"报告","priority":"medium","status":"pending","deadline":"2025-03-21","weekday":"Friday"}`)
		contains(t, gate.Fails(t, "add_todo", `{"content":"x","deadline":"2025-02-30"}`), "deadline: ")
		contains(t, gate.Fails(t, "add_todo", `{"content":"x","deadline":"03/04/2030"}`), "deadline: ")
		contains(t, gate.Fails(t, "add_todo", `{"content":" "}`), "empty")
		contains(t, gate.Fails(t, "add_todo", `{"content":"a\u0000b"}`), "NUL")
		contains(t, gate.Fails(t, "delete_todo", `{"todo_id":999}`), "999")
		contains(t, gate.Fails(t, "update_todo", `{"todo_id":1}`), "nothing to change")
		contains(t, gate.As(in(t, "UTC")).OK(t, "update_todo", `{"todo_id":1,"deadline":"2025-04-01 01:00"}`),
			`"2025-04-01 09:00"`)
		contains(t, gate.OK(t, "update_todo", `{"todo_id":1,"deadline":"","priority":"low"}`),
			`"content":"报告","priority":"low","status":"pending"}`)
		gate.OK(t, "delete_todo", `{"todo_id":1}`)
		contains(t, gate.OK(t, "add_todo", `{"content":"ids are never reused"}`), `"id":2,`)
	})
}

func TestRepeats(t *testing.T) {
	at(t, "Europe/Berlin", "2025-01-04 12:00", func(t *testing.T, gate storetest.Gate) {
		for i, c := range []struct{ repeat, deadline, movedTo, next, then string }{
			{"weekly", "2025-03-28 09:00", "", "2025-04-04 09:00", "2025-04-11 09:00"},
			{"daily", "2025-03-29 02:30", "", "2025-03-30 02:30", "2025-03-31 02:30"},
			{"monthly", "2025-01-31", "", "2025-02-28", "2025-03-31"},
			{"yearly", "2028-02-29", "", "2029-02-28", "2030-02-28"},
			{"weekdays", "2025-03-13", "", "2025-03-14", "2025-03-17"},
			{"weekdays", "", "", "2025-01-07", "2025-01-08"},
			{"weekly", "2025-03-10", "2025-03-11", "2025-03-17", "2025-03-24"},
			{"weekly", "2025-03-10", "2025-03-09", "2025-03-17", "2025-03-24"},
			{"weekly", "2025-03-10 09:00", "2025-03-19", "2025-03-24 09:00", "2025-03-31 09:00"},
		} {
			id := 3*i + 1
			gate.OK(t, "add_todo", fmt.Sprintf(`{"content":"x","repeat":%q,"deadline":%q}`, c.repeat, c.deadline))
			if c.movedTo != "" {
				gate.OK(t, "update_todo", fmt.Sprintf(`{"todo_id":%d,"deadline":%q}`, id, c.movedTo))
			}
			for n, want := range []string{c.next, c.then} {
				args := fmt.Sprintf(`{"todo_id":%d}`, id+n)
				got := miniclawtest.Decode[struct{ Next struct{ Deadline string } }](t, gate.Gate, "complete_todo",
					args).Next.Deadline
				if got != want {
					t.Errorf("%+v: got %s, want %s", c, got, want)
				}
				contains(t, gate.OK(t, "complete_todo", args), "already done")
			}
		}
		contains(t, gate.Undo(t, 0).Text, "completed todo 26")
		contains(t, gate.Fails(t, "complete_todo", `{"todo_id":27}`), "no todo 27")
	})
}

func TestPagesCoverEveryTodoOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		gate := storetest.Open(t, source, tools)
		for range 60 {
			gate.OK(t, "add_todo", `{"content":"`+strings.Repeat("字", 400)+`"}`)
		}
		seen, pages := 0, 0
		for offset := 0; offset > 0 || pages == 0; pages++ {
			page := miniclawtest.Decode[listing](t, gate.Gate, "list_todos", fmt.Sprintf(`{"offset":%d}`, offset))
			for _, todo := range page.Todos {
				seen++
				if todo.ID != seen {
					t.Fatalf("todo %d came in place %d", todo.ID, seen)
				}
			}
			offset = page.NextOffset
		}
		if seen != 60 || pages != 3 {
			t.Errorf("%d todos in %d pages", seen, pages)
		}
	})
}

func TestReminders(t *testing.T) {
	at(t, "Europe/Berlin", "2025-03-27 12:00", func(t *testing.T, gate storetest.Gate) {
		fire := func(after time.Duration) (texts string) {
			time.Sleep(after)
			due, err := todo.DueReminders(t.Context(), gate.Store)
			for _, reminder := range due {
				texts += reminder.Text
				err = reminder.MarkDelivered(t.Context(), gate.Store)
			}
			if err != nil {
				t.Fatal(err)
			}
			return texts
		}
		gate.OK(t, "add_todo", `{"content":"pills","deadline":"2025-03-29","repeat":"weekly","remind_at":"明天"}`)
		gate.OK(t, "add_todo", `{"content":"done in time","remind_at":"in 1 hour"}`)
		gate.OK(t, "complete_todo", `{"todo_id":2}`)
		if got := fire(20*time.Hour + 59*time.Minute); got != "" {
			t.Errorf("early: %s", got)
		}
		contains(t, fire(time.Minute), "Reminder: pills (todo 1, due 2025-03-29)")
		gate.OK(t, "update_todo", `{"todo_id":1,"priority":"high"}`)
		gate.Undo(t, 0)
		if got := fire(time.Minute); got != "" {
			t.Errorf("again: %s", got)
		}
		contains(t, gate.OK(t, "complete_todo", `{"todo_id":1}`), `"remind_at":"2025-04-04 09:00"`)
	})
}
