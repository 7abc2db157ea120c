package workflow

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

var cronShorthands = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

// parseCron reads a schedule as crontab does.
func parseCron(text string) (*cron.SpecSchedule, error) {
	fields := strings.Fields(strings.ToLower(text))
	if len(fields) == 1 && cronShorthands[fields[0]] != "" {
		fields = strings.Fields(cronShorthands[fields[0]])
	}
	if len(fields) != 5 || strings.HasPrefix(fields[0], "@") {
		return nil, errors.New(`give five fields: minute, hour, day, month and weekday, as in "0 9 * * 1-5"; ` +
			`or one of @hourly, @daily, @weekly, @monthly and @yearly`)
	}
	if strings.ContainsAny(fields[2], "lw") || strings.ContainsAny(fields[4], "l#") {
		return nil, fmt.Errorf("%q: L, W and # are not supported, so a schedule cannot name the last day of a month, "+
			"its nearest weekday or its second Monday; name days by number, as in 28-31, "+
			"and check the date in a step", text)
	}

	weekdays, err := listWeekdays(fields[4])
	if err != nil {
		return nil, fmt.Errorf("%q: %w", text, err)
	}
	fields[4] = weekdays
	parsed, err := cron.ParseStandard("TZ=UTC " + strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf("%q: %w", text, err)
	}
	if parsed.Next(time.Now()).IsZero() {
		return nil, fmt.Errorf("%q names a day that never comes", text)
	}
	return parsed.(*cron.SpecSchedule), nil
}

// listWeekdays spells out the ranges in a weekday field. The parser does not know
// that Sunday is also 7, nor that a range may pass the end of the week.
func listWeekdays(field string) (string, error) {
	var days []string
	for part := range strings.SplitSeq(field, ",") {
		if strings.HasPrefix(part, "*") || part == "?" {
			days = append(days, part)
			continue
		}
		first, last, step, err := parseWeekdayRange(part)
		if err != nil {
			return "", err
		}
		for day := first; day <= last; day += step {
			days = append(days, strconv.Itoa(day%7))
		}
	}
	return strings.Join(days, ","), nil
}

// parseWeekdayRange reads 5, mon-sun or 1-7/2. Last may lie in the next week.
func parseWeekdayRange(part string) (first, last, step int, err error) {
	span, stepText, hasStep := strings.Cut(part, "/")
	from, to, isRange := strings.Cut(span, "-")
	first = weekdayNumber(from)
	last = weekdayNumber(to)
	step = 1
	if hasStep {
		step, _ = strconv.Atoi(stepText) // 0 if it is no number
	}
	switch {
	case !isRange && hasStep:
		last = max(first, int(time.Saturday))
	case !isRange:
		last = first
	}
	if first < 0 || last < 0 || step < 1 {
		return 0, 0, 0, fmt.Errorf("%q is no weekday or range of them; use 0 to 7, or sun to sat", part)
	}
	if last < first {
		last += 7
	}
	return first, last, min(step, 8), nil
}

// weekdayNumber returns 0 to 7, or -1.
func weekdayNumber(text string) int {
	if n, err := strconv.Atoi(text); err == nil && 0 <= n && n <= 7 {
		return n
	}
	names := strings.Fields("sunday monday tuesday wednesday thursday friday saturday")
	return slices.IndexFunc(names, func(name string) bool { return len(text) >= 3 && strings.HasPrefix(name, text) })
}
