package todo

import (
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/when"
)

const (
	minuteLayout        = "2006-01-02 15:04"
	defaultReminderTime = "09:00" // for a reminder that names only a day
)

// A wall is a date, with or without a time, as a calendar on the wall shows it:
// "2030-03-04" or "2030-03-04 09:00". It stays the same across clock changes.
// The empty wall is no date.
type wall string

// parseDeadline reads what a user typed at now, for a todo whose zone is location.
func parseDeadline(text string, now time.Time, location *time.Location) (wall, error) {
	if isNoDate(text) {
		return "", nil
	}
	moment, err := when.Parse(text, now)
	if err != nil {
		return "", err
	}
	return wallOf(moment, location), nil
}

// parseReminder is like parseDeadline, but text may count from the deadline, and
// the result always has a time of day.
func parseReminder(text string, deadline wall, now time.Time, location *time.Location) (wall, error) {
	if isNoDate(text) {
		return "", nil
	}
	moment, err := when.ParseReminder(text, now, deadline.moment(location, now.Location()))
	if err != nil {
		return "", err
	}
	if !moment.HasClock {
		return wallOf(moment, location) + " " + defaultReminderTime, nil
	}
	return wallOf(moment, location), nil
}

// moment is the reverse of wallOf, for a user whose zone is viewer.
func (w wall) moment(location, viewer *time.Location) when.Moment {
	switch {
	case w == "":
		return when.Moment{}
	case w.hasTime():
		return when.Moment{Time: w.end(location).In(viewer), HasClock: true}
	}
	return when.Moment{Time: w.day()}
}

// wallOf converts a time to location, whereas a day is the same day everywhere.
func wallOf(moment when.Moment, location *time.Location) wall {
	if moment.HasClock {
		return wall(moment.Time.In(location).Format(minuteLayout))
	}
	return wall(moment.Time.Format(time.DateOnly))
}

func (w wall) hasTime() bool { return len(w) > len(time.DateOnly) }

// valid reports whether w has one of the two forms.
func (w wall) valid() bool {
	layout := time.DateOnly
	if w.hasTime() {
		layout = minuteLayout
	}
	_, err := time.Parse(layout, string(w))
	return err == nil && len(w) == len(layout)
}

// movedWith returns where the reminder w goes when its deadline moves.
func (w wall) movedWith(from, to wall) wall {
	shifted := func(from, to time.Time) time.Time { // in seconds, since a Duration holds only 292 years
		return time.Unix(w.end(time.UTC).Unix()+to.Unix()-from.Unix(), 0).UTC()
	}
	oldEnd := from.end(time.UTC)
	newEnd := to.end(time.UTC)
	exact := shifted(oldEnd.Round(time.Minute), newEnd.Round(time.Minute))
	if from.hasTime() && to.hasTime() {
		return wall(exact.Format(minuteLayout))
	}

	// Beside a deadline that is a whole day, the reminder keeps its time of day,
	// unless that would make it too late.
	byDays := shifted(from.day(), to.day())
	if w.end(time.UTC).Before(oldEnd) && !byDays.Before(newEnd) {
		return wall(exact.Format(minuteLayout))
	}
	return wall(byDays.Format(minuteLayout))
}

// day returns the date at midnight UTC, where every day is equally long.
func (w wall) day() time.Time {
	date, _, _ := strings.Cut(string(w), " ")
	day, _ := time.Parse(time.DateOnly, date) // valid since it was stored
	return day
}

// on returns the same time of day on another day.
func (w wall) on(day time.Time) wall {
	return wall(day.Format(time.DateOnly)) + w[len(time.DateOnly):]
}

// end returns the instant at which w has passed: its time, or the end of its day.
func (w wall) end(location *time.Location) time.Time {
	if t, err := time.ParseInLocation(minuteLayout, string(w), location); err == nil {
		return t
	}
	year, month, day := w.day().Date()
	return time.Date(year, month, day, 23, 59, 59, 999_999_000, location)
}

// isNoDate reports whether text removes a date. That includes "none", which models carry over from repeat.
func isNoDate(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || strings.EqualFold(text, "none")
}
