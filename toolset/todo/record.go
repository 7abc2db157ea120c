package todo

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/internal/lib/zone"
)

const maxContent = 5000 // characters

var priorities = []string{"high", "medium", "low"}

// A todo is one row. Its JSON is the form in exports and in the undo journal.
type todo struct {
	ID       int64  `json:"id,omitempty"`
	UID      string `json:"uid,omitempty"`
	Content  string `json:"content"`
	Priority string `json:"priority,omitempty"`
	Deadline wall   `json:"deadline,omitempty"`
	RemindAt wall   `json:"remind_at,omitempty"`
	Zone     string `json:"timezone,omitempty"` // where it was made; its wall times are in this zone

	Repeat string `json:"repeat,omitempty"`
	Series wall   `json:"repeat_from,omitempty"` // the first deadline, which the repeats count from
	Slot   wall   `json:"repeat_slot,omitempty"` // the deadline before the user moved it

	Created   time.Time `json:"created,omitzero"`
	Done      bool      `json:"done,omitempty"`
	Completed time.Time `json:"completed,omitzero"`
}

// stamp is t as it comes back from the store.
func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// location falls back to UTC for a zone that this machine's database lacks.
func (t *todo) location() *time.Location {
	location, err := zone.Load(t.Zone)
	if err != nil {
		return time.UTC
	}
	return location
}

// edit sets the given fields. Dates are read at now, in the caller's zone. Unless
// it is given anew, the reminder moves with the deadline.
func (t *todo) edit(f fields, now time.Time) error {
	if f.Content != nil {
		if err := t.setContent(*f.Content); err != nil {
			return err
		}
	}
	if f.Priority != nil {
		if !slices.Contains(priorities, *f.Priority) {
			return fmt.Errorf("priority %q is not one of %s", *f.Priority, strings.Join(priorities, ", "))
		}
		t.Priority = *f.Priority
	}
	if f.Deadline != nil {
		deadline, err := parseDeadline(*f.Deadline, now, t.location())
		if err != nil {
			return fmt.Errorf("deadline: %w", err)
		}
		t.moveDeadline(deadline)
	}
	if f.Repeat != nil {
		if err := t.startSeries(*f.Repeat, now); err != nil {
			return err
		}
	}
	if t.Repeat != "" && t.Deadline == "" {
		return errors.New("a repeating todo needs a deadline; to drop both, also set repeat to none")
	}

	// The reminder comes last, since it may count from the deadline.
	if f.RemindAt != nil {
		remindAt, err := parseReminder(*f.RemindAt, t.Deadline, now, t.location())
		if err != nil {
			return fmt.Errorf("remind_at: %w", err)
		}
		t.RemindAt = remindAt
	}
	return nil
}

func (t *todo) setContent(content string) error {
	content = strings.TrimSpace(content)
	if content == "" {
		return errors.New("content is empty; say what is to be done")
	}
	if utf8.RuneCountInString(content) > maxContent {
		return fmt.Errorf("content is over %d characters; keep long text in a note", maxContent)
	}
	t.Content = content
	return nil
}

// moveDeadline sets the deadline, and keeps the reminder at the same distance from it.
// A reminder stays where it is if a deadline is added or removed.
func (t *todo) moveDeadline(deadline wall) {
	if t.RemindAt.valid() && t.Deadline.valid() && deadline.valid() {
		t.RemindAt = t.RemindAt.movedWith(t.Deadline, deadline)
	}
	t.Deadline = deadline
}

// reopen makes a done todo pending. It stops repeating, since completing it handed
// the series on to the next occurrence, and completing it again must not make a second.
func (t *todo) reopen() {
	t.Done = false
	t.Completed = time.Time{}
	t.Repeat, t.Series, t.Slot = "", "", ""
}

// isDueBy reports whether t has a deadline that is no later than limit, a day or a time in the viewer's zone.
func (t *todo) isDueBy(limit wall, viewer *time.Location) bool {
	switch {
	case t.Deadline == "":
		return false
	case !t.Deadline.hasTime() && !limit.hasTime(): // a day is the same day everywhere
		return t.Deadline <= limit
	}
	return !t.Deadline.end(t.location()).After(limit.end(viewer))
}

// summary describes a change to t for the log, as in "added todo 3".
func (t *todo) summary(verb string) string { return fmt.Sprintf("%s todo %d", verb, t.ID) }

// A view is a todo as a result shows it.
type view struct {
	ID       int64  `json:"id"`
	Content  string `json:"content"`
	Priority string `json:"priority"`
	Status   string `json:"status"`
	Deadline string `json:"deadline,omitempty"`
	Weekday  string `json:"weekday,omitempty"`
	Timezone string `json:"timezone,omitempty"` // of its times, unless it is the caller's
	Repeat   string `json:"repeat,omitempty"`
	RemindAt string `json:"remind_at,omitempty"`
	Version  string `json:"version,omitempty"` // only of a todo that was asked for by its id
}

func (t *todo) view(now time.Time) view {
	v := view{
		ID:       t.ID,
		Content:  t.Content,
		Priority: t.Priority,
		Status:   "pending",
		Deadline: string(t.Deadline),
		Repeat:   t.Repeat,
		RemindAt: string(t.RemindAt),
	}
	if t.Deadline != "" {
		v.Weekday = t.Deadline.day().Weekday().String()
		if !now.Before(t.Deadline.end(t.location())) {
			v.Status = "overdue"
		}
	}
	hasDates := t.Deadline != "" || t.RemindAt != ""
	if hasDates && t.Zone != zone.Name(now.Location()) {
		v.Timezone = t.Zone
	}
	if t.Done {
		v.Status = "done"
	}
	return v
}
