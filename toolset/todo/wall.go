package todo

import (
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/internal/when"
)

const minuteLayout = "2006-01-02 15:04"

// A wall is a date, with or without a time, as a calendar on the wall shows it:
// "2030-03-04" or "2030-03-04 09:00". It stays the same across clock changes.
// The empty wall is no date.
type wall string

// parseWall reads what a user typed at now. A time is converted to location,
// whereas a day is the same day everywhere.
func parseWall(text string, now time.Time, location *time.Location) (wall, error) {
	if isNoDate(text) {
		return "", nil
	}
	moment, err := when.Parse(text, now)
	switch {
	case err != nil:
		return "", err
	case moment.HasClock:
		return wall(moment.Time.In(location).Format(minuteLayout)), nil
	}
	return wall(moment.Time.Format(time.DateOnly)), nil
}

// valid reports whether w has one of the two forms.
func (w wall) valid() bool {
	_, err := time.Parse(minuteLayout[:min(max(len(w), len(time.DateOnly)), len(minuteLayout))], string(w))
	return err == nil && (len(w) == len(time.DateOnly) || len(w) == len(minuteLayout))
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

// isNoDate also takes none, which models carry over from repeat.
func isNoDate(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || strings.EqualFold(text, "none")
}
