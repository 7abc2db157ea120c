package todo

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

var repeats = []string{"daily", "weekdays", "weekly", "monthly", "yearly"}

// startSeries makes t repeat from its deadline or, without one, from today.
func (t *todo) startSeries(repeat string, now time.Time) error {
	if repeat == "" || repeat == "none" {
		t.Repeat, t.Series, t.Slot = "", "", ""
		return nil
	}
	if !slices.Contains(repeats, repeat) {
		return fmt.Errorf("repeat %q is not one of none, %s", repeat, strings.Join(repeats, ", "))
	}
	if t.Deadline == "" {
		t.Deadline = wall(now.Format(time.DateOnly))
		today := t.Deadline.day()
		if !fallsOn(repeat, today, today) { // a weekdays series that is made at a weekend
			t.Deadline = t.Deadline.on(nextDay(repeat, today, today))
		}
	}
	t.Repeat, t.Series, t.Slot = repeat, t.Deadline, t.Deadline
	return nil
}

// following returns the occurrence after t. It follows the series and not t's
// own deadline, so moving one occurrence, or a short month, shifts no other.
func (t *todo) following(now time.Time) (*todo, error) {
	after := max(t.Slot, t.Deadline).day()
	slot := t.Series.on(nextDay(t.Repeat, t.Series.day(), after))
	if !slot.valid() {
		return nil, errors.New("the next occurrence would be after the year 9999; set repeat to none first")
	}

	next := *t
	next.UID = db.NewUID()
	next.Created = stamp(now)
	next.Slot = slot
	next.moveDeadline(slot)
	return &next, nil
}

// nextDay returns the first day of the series that comes after the given one.
func nextDay(repeat string, first, after time.Time) time.Time {
	day := after.AddDate(0, 0, 1)
	for !fallsOn(repeat, first, day) {
		day = day.AddDate(0, 0, 1)
	}
	return day
}

// fallsOn reports whether a series that began on first has an occurrence on day.
func fallsOn(repeat string, first, day time.Time) bool {
	lastOfMonth := day.AddDate(0, 0, 1).Day() == 1
	sameDate := day.Day() == first.Day() || lastOfMonth && day.Day() < first.Day()
	switch repeat {
	case "weekdays":
		return day.Weekday() != time.Saturday && day.Weekday() != time.Sunday
	case "weekly":
		return day.Weekday() == first.Weekday()
	case "monthly":
		return sameDate
	case "yearly":
		return sameDate && day.Month() == first.Month()
	}
	return true
}
