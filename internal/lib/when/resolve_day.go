package when

import (
	"errors"
	"fmt"
	"time"
)

// Days are worked out as midnights in UTC, where every day has 24 hours, and
// move into the user's zone last.

func date(y, m, d int) time.Time { return time.Date(y, time.Month(m), d, 0, 0, 0, 0, time.UTC) }

func daysIn(y, m int) int { return date(y, m+1, 0).Day() }

func sinceMonday(d time.Weekday) int { return (int(d) + 6) % 7 }

func isWorkday(day time.Time) bool { return sinceMonday(day.Weekday()) < 5 }

func (r *reading) today() time.Time { return date(r.now.Year(), int(r.now.Month()), r.now.Day()) }

// shift moves a day by the calendar part of the span.
func (r *reading) shift(day time.Time) time.Time {
	s, sign := r.span.value, r.sign()
	y := day.Year()
	m := int(day.Month()) + s.months*sign
	day = date(y, m, min(day.Day(), daysIn(y, m))+s.days*sign)
	for left := s.workdays; left > 0; {
		day = day.AddDate(0, 0, sign)
		if isWorkday(day) {
			left--
		}
	}
	return day
}

// resolveDay returns the day that the text names, or today.
func (r *reading) resolveDay() (time.Time, error) {
	day, err := r.findDay()
	if err != nil {
		return time.Time{}, err
	}
	if r.weekday.set && day.Weekday() != r.weekday.value {
		return time.Time{}, fmt.Errorf("%s is a %s, not a %s", day.Format(time.DateOnly), day.Weekday(), r.weekday.value)
	}
	return day, nil
}

func (r *reading) findDay() (time.Time, error) {
	if r.edge.set && r.edge.value == end && r.openUnit == 0 && (r.day.set || r.weekday.set) && !r.nth.set {
		r.edge.set = false // "the end of tomorrow"
		r.endOfDay = true
	}

	today := r.today()
	unanchoredSpan := r.span.set && !r.anchored
	switch {
	case unanchoredSpan && r.namesCalendar():
		return today, errMixed
	case unanchoredSpan && r.weekday.set:
		return r.weekdayAfterSpan(), nil
	case r.namesOnlyWeekday():
		return today.AddDate(0, 0, (int(r.weekday.value-today.Weekday())+7)%7), nil
	case !r.namesCalendar():
		return today, nil
	case r.month.set && (r.month.value < 1 || r.month.value > 12):
		return today, fmt.Errorf("there is no month %d", r.month.value)
	case r.day.set:
		return r.findDate()
	}
	return r.findInPeriod()
}

// weekdayAfterSpan reads "friday in two weeks" as the Friday of that week.
// After any other span, the weekday is only a check on the day.
func (r *reading) weekdayAfterSpan() time.Time {
	day := r.shift(r.today())
	s := r.span.value
	inWeeks := s == span{days: s.days} && s.days%7 == 0
	if !inWeeks || !r.direction.set {
		return day
	}
	return day.AddDate(0, 0, sinceMonday(r.weekday.value)-sinceMonday(day.Weekday()))
}

// fixMonthAndYear turns "next month" and "next year" into numbers.
func (r *reading) fixMonthAndYear() error {
	p := r.period.value
	switch p.unit {
	case month:
		first := date(r.now.Year(), int(r.now.Month())+p.offset, 1)
		r.setMonth(int(first.Month()))
		r.setYear(first.Year())
	case year:
		r.setYear(r.now.Year() + p.offset)
	}
	return r.err
}

// findDate finds the date when the text gives a day of the month.
func (r *reading) findDate() (time.Time, error) {
	if r.edge.set || r.nth.set || r.quarter.set || r.openUnit != 0 && r.openUnit != month {
		return time.Time{}, errMixed
	}
	if err := r.fixMonthAndYear(); err != nil {
		return time.Time{}, err
	}
	if err := r.checkDate(); err != nil {
		return time.Time{}, err
	}

	found := r.nextDate()
	if r.period.set {
		first, last := r.period.value.bounds(r.today())
		if found.Before(first) || found.After(last) {
			return time.Time{}, errMixed
		}
	}
	return found, nil
}

// checkDate reports a date that no calendar has.
func (r *reading) checkDate() error {
	const leapYear = 2000
	y, m, d := r.year.value, r.month.value, r.day.value
	switch {
	case d < 1 || d > 31:
		return fmt.Errorf("no month has a day %d", d)
	case r.year.set && !r.month.set:
		return errors.New("the month is missing")
	case r.year.set && d > daysIn(y, m):
		return fmt.Errorf("%s %d has only %d days", time.Month(m), y, daysIn(y, m))
	case r.month.set && d > daysIn(leapYear, m):
		return fmt.Errorf("%s has at most %d days", time.Month(m), daysIn(leapYear, m))
	}
	return nil
}

// nextDate fills in a missing month or year so that the date is not in the past.
func (r *reading) nextDate() time.Time {
	if r.year.set {
		return date(r.year.value, r.month.value, r.day.value)
	}
	today := r.today()
	y := today.Year()
	m := int(today.Month())
	d := r.day.value
	months := 1 // between two tries
	if r.month.set {
		m, months = r.month.value, 12
	}
	for d > daysIn(y, m) || date(y, m, d).Before(today) {
		m += months
	}
	return date(y, m, d)
}

// findInPeriod finds a day in the week, month, quarter or year that the text names.
func (r *reading) findInPeriod() (time.Time, error) {
	p, step, err := r.namedPeriod()
	if err != nil {
		return time.Time{}, err
	}
	if err := r.checkPeriod(p); err != nil {
		return time.Time{}, err
	}

	// Even a fifth Monday of February comes round within this many tries.
	const maxTries = 40
	for range maxTries {
		day, found := r.dayIn(p)
		if found && (step == 0 || !day.Before(r.today())) {
			return day, nil
		}
		if step == 0 {
			break
		}
		p.offset += step
	}
	return time.Time{}, errors.New("that week, month or year has no such day")
}

// namedPeriod returns the period that the text names. If it leaves open which one it
// means, as "March" does, p is the earliest and step is the distance to the next.
func (r *reading) namedPeriod() (p period, step int, err error) {
	switch {
	case r.month.set || r.year.set || r.quarter.set:
		return r.calendarPeriod()
	case r.period.set:
		return r.period.value, 0, nil
	case r.openUnit != 0 && (r.edge.set || r.nth.set):
		return period{r.openUnit, 0}, 1, nil
	case r.nth.set && r.weekday.set:
		return period{month, 0}, 1, nil
	}
	return period{}, 0, errNoDate
}

// calendarPeriod is namedPeriod for a text that gives a month, quarter or year by its name or number.
func (r *reading) calendarPeriod() (p period, step int, err error) {
	given := r.period.value.unit
	if r.fixMonthAndYear() != nil || given == week || given == quarter || r.month.set && r.quarter.set {
		return period{}, 0, errMixed
	}

	years := 0
	if r.year.set {
		years = r.year.value - r.now.Year()
	}
	thisMonth := int(r.now.Month())
	switch {
	case r.month.set:
		p = period{month, years*12 + r.month.value - thisMonth}
		step = 12
	case r.quarter.set:
		p = period{quarter, years*4 + r.quarter.value - (thisMonth+2)/3}
		step = 4
	case r.edge.set || r.nth.set:
		p = period{year, years}
	default:
		return period{}, 0, errors.New("the month and day are missing")
	}
	if r.year.set {
		step = 0
	}
	return p, step, nil
}

// checkPeriod reports the words that do not fit the period, or that need more than a period.
func (r *reading) checkPeriod(p period) error {
	weekdayOfWeek := r.weekday.set && p.unit == week
	picksDay := r.edge.set || r.nth.set || weekdayOfWeek
	switch {
	case r.openUnit != 0 && r.openUnit != p.unit, r.edge.set && r.nth.set:
		return errMixed
	case picksDay:
		return nil
	case r.weekday.set:
		return errMixed
	case r.anchored, r.by && p.offset != 0:
		return errors.New("it is ambiguous: the start or the end of that time? Name the day")
	case r.month.set && r.namesTime():
		return errors.New("the day of the month is missing")
	}
	return nil
}

// dayIn returns the day of p that the text picks, which by default is the last.
func (r *reading) dayIn(p period) (day time.Time, found bool) {
	first, last := p.bounds(r.today())
	switch {
	case r.nth.set:
		return r.nthDayIn(first, last)
	case !r.edge.set && r.weekday.set:
		return first.AddDate(0, 0, sinceMonday(r.weekday.value)), true
	case !r.edge.set || r.edge.value == end:
		return last, true
	case r.edge.value == start:
		return first, true
	}

	switch p.unit {
	case week:
		return first.AddDate(0, 0, 2), true // Wednesday
	case month:
		return first.AddDate(0, 0, 14), true
	case quarter:
		return first.AddDate(0, 1, 14), true
	}
	return date(first.Year(), 6, 30), true
}

func (r *reading) nthDayIn(first, last time.Time) (day time.Time, found bool) {
	nth := r.nth.value
	var days []time.Time
	for day := first; !day.After(last); day = day.AddDate(0, 0, 1) {
		isOtherWeekday := r.weekday.set && day.Weekday() != r.weekday.value
		if !isOtherWeekday && (!nth.onlyWorkdays || isWorkday(day)) {
			days = append(days, day)
		}
	}
	if nth.n == lastOne {
		nth.n = len(days)
	}
	if nth.n < 1 || nth.n > len(days) {
		return time.Time{}, false
	}
	return days[nth.n-1], true
}

func (p period) bounds(today time.Time) (first, last time.Time) {
	if p.unit == week {
		first = today.AddDate(0, 0, 7*p.offset-sinceMonday(today.Weekday()))
		return first, first.AddDate(0, 0, 6)
	}
	months := map[unit]int{month: 1, quarter: 3, year: 12}[p.unit]
	periodsThisYear := (int(today.Month()) - 1) / months
	first = date(today.Year(), (periodsThisYear+p.offset)*months+1, 1)
	return first, first.AddDate(0, months, -1)
}
