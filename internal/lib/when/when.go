// Package when reads deadlines and reminders as people type them in Chinese, English and Russian.
//
// A text is a row of fragments in any order, such as a month, a weekday and a time of
// day. Every fragment must be understood, and they must agree. Begin at [Parse], which
// takes three steps: normalize.go evens out the spelling, scan.go matches the fragments
// against the rules in rules_*.go, and resolve*.go turns what they said into a date.
//
// Where speech is loose, these conventions hold:
//
//   - Weeks start on Monday, and "next friday" is the Friday of next week.
//   - A date, weekday or time that leaves the rest open is the next such one, today included.
//   - A week, weekend, month or year stands for its last day.
//   - Midnight is the end of the day named, and the end of a working day is that whole day.
//   - Morning, afternoon and evening alone are 09:00, 15:00 and 20:00.
//   - Business days are Monday to Friday.
package when

import (
	"fmt"
	"time"
)

const (
	maxBytes = 256
	examples = "try YYYY-MM-DD, YYYY-MM-DD HH:MM, tomorrow 5pm, in 3 days, 下周五 or до пятницы"
)

// Moment is a day, with or without a time.
type Moment struct {
	// Time is in the user's zone. Without a clock it is the start of the day.
	Time     time.Time
	HasClock bool
}

// Parse reads text as a date, with or without a time. The location of now is
// the user's zone. An impossible, unreadable or ambiguous text is an error
// that says why.
func Parse(text string, now time.Time) (Moment, error) {
	return parse(text, &reading{now: now})
}

// ParseReminder is like [Parse], but text may also count from a deadline, as in
// "1 hour before". Such a text is an error if deadline is the zero Moment.
func ParseReminder(text string, now time.Time, deadline Moment) (Moment, error) {
	return parse(text, &reading{now: now, isReminder: true, deadline: deadline})
}

func parse(text string, r *reading) (Moment, error) {
	if len(text) > maxBytes {
		return Moment{}, fmt.Errorf("%d bytes are too long for a date; %s", len(text), examples)
	}
	r.scan(normalize(text))
	moment, err := r.resolve()
	if err != nil {
		return Moment{}, fmt.Errorf("cannot read %q as a date: %w", text, err)
	}
	return moment, nil
}

// String returns the moment as "2030-03-04" or "2030-03-04 15:00".
func (m Moment) String() string {
	if m.HasClock {
		return m.Time.Format("2006-01-02 15:04")
	}
	return m.Time.Format(time.DateOnly)
}
