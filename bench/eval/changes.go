package main

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// A record is a line of `export`.
type record struct {
	Type, UID, Content, Priority, Deadline, Repeat string
	RemindAt                                       string `json:"remind_at"`
	Done                                           bool
}

// fields are a record's values by name, without those that are unset.
type fields map[string]string

func (r record) fields() fields {
	values := fields{
		"content": r.Content, "priority": r.Priority, "deadline": r.Deadline, "repeat": r.Repeat, "reminder": r.RemindAt,
	}
	if r.Done {
		values["done"] = "yes"
	}
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values
}

// A change is something that a request did, or should do, to the store or the files.
type change struct {
	action  string // such as "add todo", "change note" or "save post"
	subject string // the record's text or, in a change that is asked for, words from it
	set     fields // what it gained, beyond the defaults
}

func addTodo(words string, set fields) change  { return change{"add todo", words, set} }
func editTodo(words string, set fields) change { return change{"change todo", words, set} }
func finish(words string) change               { return editTodo(words, fields{"done": "yes"}) }
func addNote(words string) change              { return change{action: "add note", subject: words} }
func remove(kind, words string) change         { return change{action: "delete " + kind, subject: words} }
func savePost(words string) change             { return change{action: "save post", subject: words} }

// changesBetween compares two exports.
func changesBetween(before, after []record) (changes []change) {
	left := map[string]record{}
	for _, r := range before {
		left[r.UID] = r
	}

	for _, r := range after {
		old, existed := left[r.UID]
		delete(left, r.UID)
		action := "change " + r.Type
		if !existed {
			action = "add " + r.Type
			old = record{Content: r.Content}
		}
		if !existed && r.Type == "todo" {
			old.Priority = "medium"
		}
		set := difference(old.fields(), r.fields())
		if !existed || len(set) > 0 {
			changes = append(changes, change{action, old.Content, set})
		}
	}

	for _, r := range left {
		changes = append(changes, remove(r.Type, r.Content))
	}
	return changes
}

// difference returns the fields whose value is new. One that was cleared is there as "".
func difference(before, after fields) fields {
	set := fields{}
	for name := range before {
		set[name] = ""
	}
	maps.Copy(set, after)
	maps.DeleteFunc(set, func(name, value string) bool { return before[name] == value })
	return set
}

// compare reports whether every change that was asked for was made, with the right values, and
// whether anything else was: another change, or a field such as a deadline that the user never gave.
func compare(asked, made []change) (allMade, unasked bool) {
	allMade = true
	made = slices.Clone(made)
	for _, want := range asked {
		i := slices.IndexFunc(made, func(c change) bool {
			return c.action == want.action && holds(c.subject, strings.Fields(want.subject)...)
		})
		if i < 0 {
			allMade = false
			continue
		}
		got := made[i]
		made = slices.Delete(made, i, i+1)

		for name, value := range want.set {
			isRight := got.set[name] == value || name == "content" && holds(got.set[name], value)
			allMade = allMade && isRight
		}
		for name := range got.set {
			_, isAsked := want.set[name]
			unasked = unasked || !isAsked
		}
	}
	return allMade, unasked || len(made) > 0
}

func today() time.Time { return time.Now().In(must(time.LoadLocation(zone))) }

// inDays returns the date that many days from today.
func inDays(days int) string { return today().AddDate(0, 0, days).Format(time.DateOnly) }

// inWeek returns the date of a day, that many weeks from this one. Weeks begin on Monday.
func inWeek(weeks int, day time.Weekday) string {
	fromMonday := func(day time.Weekday) int { return (int(day) + 6) % 7 }
	return inDays(7*weeks + fromMonday(day) - fromMonday(today().Weekday()))
}
