package when

import (
	"fmt"
	"strings"
	"time"
)

// ParsePast reads a time that has been, as a filter of a log takes it: how long
// ago, such as 2h or 7d; today or yesterday; a weekday; or a date, with or without
// a time. It returns the start and the end of a day, and any other moment twice.
func ParsePast(text string, now time.Time) (start, end time.Time, err error) {
	text = strings.TrimSpace(text)
	if ago, err := ParseDuration(text); err == nil {
		return now.Add(-ago), now.Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04"} {
		if moment, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return moment, moment, nil
		}
	}

	day, err := time.ParseInLocation(time.DateOnly, text, now.Location())
	if daysAgo, ok := daysAgo(strings.ToLower(text), now.Weekday()); ok {
		day, err = time.Date(now.Year(), now.Month(), now.Day()-daysAgo, 0, 0, 0, 0, now.Location()), nil
	}
	if err != nil {
		return start, end, fmt.Errorf("%q is not a time; "+
			`write 2h, 7d, yesterday, tuesday, 2027-03-01 or "2027-03-01 14:30"`, text)
	}
	return day, day.AddDate(0, 0, 1), nil
}

// daysAgo takes a weekday for the latest such day, today included.
func daysAgo(name string, today time.Weekday) (days int, ok bool) {
	switch name {
	case "today":
		return 0, true
	case "yesterday":
		return 1, true
	}
	for days := range 7 {
		if strings.EqualFold(name, ((today + 7 - time.Weekday(days)) % 7).String()) {
			return days, true
		}
	}
	return 0, false
}
