package todo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/internal/zone"
)

const longestContent = 5000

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
	location, _ := zone.Load(t.Zone)
	return cmp.Or(location, time.UTC)
}

// edit sets the given fields. Deadlines are read at now, in the caller's zone.
func (t *todo) edit(f fields, now time.Time) (err error) {
	if f.Content != nil {
		switch t.Content = strings.TrimSpace(*f.Content); {
		case t.Content == "":
			return errors.New("content is empty; say what is to be done")
		case utf8.RuneCountInString(t.Content) > longestContent:
			return fmt.Errorf("content is over %d characters; keep long text in a note", longestContent)
		}
	}
	if f.Priority != nil {
		if t.Priority = *f.Priority; !slices.Contains(priorities, t.Priority) {
			return fmt.Errorf("priority %q is not one of %s", t.Priority, strings.Join(priorities, ", "))
		}
	}
	if f.Deadline != nil {
		if t.Deadline, err = parseWall(*f.Deadline, now, t.location()); err != nil {
			return fmt.Errorf("deadline: %w", err)
		}
	}
	if f.RemindAt != nil {
		if t.RemindAt, err = parseWall(*f.RemindAt, now, t.location()); err != nil {
			return fmt.Errorf("remind_at: %w", err)
		}
		if len(t.RemindAt) == len(time.DateOnly) {
			t.RemindAt += " 09:00"
		}
	}
	if f.Repeat != nil {
		return t.startSeries(*f.Repeat, now)
	}
	if t.Repeat != "" && t.Deadline == "" {
		return errors.New("a repeating todo needs a deadline; to drop both, also set repeat to none")
	}
	return nil
}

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
}

func (t *todo) view(now time.Time) view {
	v := view{ID: t.ID, Content: t.Content, Priority: t.Priority, Status: "pending", Deadline: string(t.Deadline), Repeat: t.Repeat, RemindAt: string(t.RemindAt)}
	if t.Deadline != "" {
		v.Weekday = t.Deadline.day().Weekday().String()
		if !now.Before(t.Deadline.end(t.location())) {
			v.Status = "overdue"
		}
	}
	if t.Deadline+t.RemindAt != "" && t.Zone != zone.Name(now.Location()) {
		v.Timezone = t.Zone
	}
	if t.Done {
		v.Status = "done"
	}
	return v
}
