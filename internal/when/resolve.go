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

func (r *reading) today() time.Time { return date(r.now.Year(), int(r.now.Month()), r.now.Day()) }

var errMixed = errors.New("its parts do not make one date; " + examples)

func (r *reading) resolve() (Moment, error) {
	if r.direction.set && !r.span.set {
		return Moment{}, errors.New(`"after" and "ago" need a length of time, as in 3天后; otherwise name the day itself`)
	}
	day, err := r.resolveDay()
	switch {
	case err != nil:
		return Moment{}, err
	case r.weekday.set && day.Weekday() != r.weekday.value:
		return Moment{}, fmt.Errorf("%s is a %s, not a %s", day.Format(time.DateOnly), day.Weekday(), r.weekday.value)
	case day.Year() < 1900 || day.Year() > 9998:
		return Moment{}, fmt.Errorf("year %d is outside 1900 to 9998", day.Year())
	}
	timed := r.clock.set || r.part.value > thisMinute
	switch {
	case r.span.value.elapsed != 0 || r.part.value == thisMinute:
		if timed || r.zone.set {
			return Moment{}, errors.New("it names more than one time")
		}
		from := r.now.AddDate(0, 0, int((day.Unix()-r.today().Unix())/(24*3600)))
		return Moment{from.Add(r.span.value.elapsed * time.Duration(r.sign())).Truncate(time.Second), true}, nil
	case timed:
		t, err := r.resolveClock(day)
		return Moment{t, true}, err
	case r.zone.set:
		return Moment{}, errors.New("a time zone needs a time, as in 15:00 UTC")
	case !r.namesDay() && !r.part.set:
		return Moment{}, errNoDate
	}
	t, _ := wallTime(day, r.now.Location())
	if t.Day() != day.Day() { // the clocks skip this midnight
		t = t.Add(time.Hour)
	}
	return Moment{Time: t}, nil
}

func (r *reading) sign() int {
	if r.direction.set {
		return r.direction.value
	}
	return 1
}

func (r *reading) namesCalendar() bool {
	return r.year.set || r.month.set || r.day.set || r.period.set || r.edge.set || r.edgeOf != 0
}

func (r *reading) namesDay() bool { return r.namesCalendar() || r.weekday.set || r.span.set }

func (r *reading) resolveDay() (time.Time, error) {
	today := r.today()
	switch {
	case r.span.set && r.namesCalendar(), r.day.set && (r.edge.set || r.edgeOf != 0):
		return today, errMixed
	case r.span.set:
		y, m := today.Year(), int(today.Month())+r.span.value.months*r.sign()
		return date(y, m, min(today.Day(), daysIn(y, m))+r.span.value.days*r.sign()), nil
	case !r.namesCalendar() && r.weekday.set:
		return today.AddDate(0, 0, (int(r.weekday.value-today.Weekday())+7)%7), nil
	case !r.namesCalendar():
		return today, nil
	case r.month.set && (r.month.value < 1 || r.month.value > 12):
		return today, fmt.Errorf("there is no month %d", r.month.value)
	case r.day.set && (r.day.value < 1 || r.day.value > 31):
		return today, fmt.Errorf("no month has a day %d", r.day.value)
	case r.day.set:
		return r.resolveDate()
	}
	return r.resolvePeriod()
}

// fixMonthAndYear turns "next month" and "next year" into numbers.
func (r *reading) fixMonthAndYear() {
	switch p := r.period.value; p.unit {
	case month:
		first := date(r.now.Year(), int(r.now.Month())+p.offset, 1)
		r.setMonth(int(first.Month()))
		r.setYear(first.Year())
	case year:
		r.setYear(r.now.Year() + p.offset)
	}
}

// resolveDate finds the date when the text gives a day of the month.
func (r *reading) resolveDate() (time.Time, error) {
	if r.fixMonthAndYear(); r.err != nil {
		return time.Time{}, r.err
	}
	today, d := r.today(), r.day.value
	y, m := today.Year(), int(today.Month())
	switch {
	case r.year.set && !r.month.set:
		return today, errors.New("the month is missing")
	case r.year.set:
		y, m = r.year.value, r.month.value
		if d > daysIn(y, m) {
			return today, fmt.Errorf("%s %d has only %d days", time.Month(m), y, daysIn(y, m))
		}
	case r.month.set:
		m = r.month.value
		if longest := daysIn(2000, m); d > longest {
			return today, fmt.Errorf("%s has at most %d days", time.Month(m), longest)
		}
		for d > daysIn(y, m) || date(y, m, d).Before(today) {
			y++
		}
	default:
		for d > daysIn(y, m) || date(y, m, d).Before(today) {
			m++
		}
	}
	found := date(y, m, d)
	if r.period.set {
		if first, last := r.period.value.bounds(today); found.Before(first) || found.After(last) {
			return today, errMixed
		}
	}
	return found, nil
}

// resolvePeriod finds a day in the week, month, quarter or year that the text names.
func (r *reading) resolvePeriod() (time.Time, error) {
	today, p := r.today(), r.period.value
	open := false // whether the text leaves open which week, month or year it means
	switch {
	case r.month.set || r.year.set:
		if r.fixMonthAndYear(); r.err != nil || p.unit == week || p.unit == quarter {
			return today, errMixed
		}
		if !r.month.set && !r.edge.set {
			return today, errors.New("the month and day are missing")
		}
		years := 0
		if open = !r.year.set; !open {
			years = r.year.value - today.Year()
		}
		p = period{year, years}
		if r.month.set {
			p = period{month, years*12 + r.month.value - int(today.Month())}
		}
	case r.period.set:
	case r.edge.set && r.edgeOf != 0:
		p, open = period{r.edgeOf, 0}, true
	default:
		return today, errNoDate
	}
	switch {
	case r.edgeOf != 0 && r.edgeOf != p.unit, r.weekday.set && p.unit != week && !r.edge.set:
		return today, errMixed
	case r.weekday.set && !r.edge.set:
		monday, _ := p.bounds(today)
		return monday.AddDate(0, 0, sinceMonday(r.weekday.value)), nil
	case r.before && !r.edge.set && p.offset != 0:
		return today, errors.New("it is ambiguous: by the start or by the end of that time? Name the day")
	}
	e := end
	if r.edge.set {
		e = r.edge.value
	}
	if open && p.at(e, today).Before(today) {
		if r.month.set {
			p.offset += 12
		} else {
			p.offset++
		}
	}
	return p.at(e, today), nil
}

func sinceMonday(d time.Weekday) int { return (int(d) + 6) % 7 }

func (p period) bounds(today time.Time) (first, last time.Time) {
	if p.unit == week {
		first = today.AddDate(0, 0, 7*p.offset-sinceMonday(today.Weekday()))
		return first, first.AddDate(0, 0, 6)
	}
	months := [...]int{month: 1, quarter: 3, year: 12}[p.unit]
	first = date(today.Year(), ((int(today.Month())-1)/months+p.offset)*months+1, 1)
	return first, first.AddDate(0, months, -1)
}

func (p period) at(e edge, today time.Time) time.Time {
	first, last := p.bounds(today)
	switch e {
	case start:
		return first
	case middle: // Wednesday, the 15th, the 15th of the second month, the end of June
		return first.AddDate(0, [...]int{quarter: 1, year: 5}[p.unit], [...]int{week: 2, month: 14, quarter: 14, year: 29}[p.unit])
	}
	return last
}

func (r *reading) resolveClock(day time.Time) (time.Time, error) {
	since, err := r.timeOfDay()
	if err != nil {
		return time.Time{}, err
	}
	zone := r.now.Location()
	if r.zone.set {
		zone = time.FixedZone("", r.zone.value)
	}
	passed := func(since time.Duration) bool {
		t, _ := wallTime(day.Add(since), zone)
		return t.Before(r.now.Truncate(time.Minute))
	}
	c, last := r.clock.value, lastMinute(r.part.value)
	switch {
	case !passed(since):
	case !r.clock.set && !passed(last): // "tonight", said at nine
		since = last
	case r.clock.set && !r.part.set && !c.padded && !c.iso && c.hour < 12 && !passed(since+12*time.Hour):
		return time.Time{}, ambiguousHour(c)
	case !r.namesDay():
		for passed(since) {
			day = day.AddDate(0, 0, 1)
		}
	case r.weekday.set && !r.namesCalendar() && !r.span.set:
		day = day.AddDate(0, 0, 7)
	}
	t, exists := wallTime(day.Add(since), zone)
	if !exists {
		return t, fmt.Errorf("the clocks in %s skip %s", zone, day.Add(since).Format("2006-01-02 15:04"))
	}
	return t.In(r.now.Location()), nil
}

// wallTime is the moment when the clocks in zone show what utc shows.
func wallTime(utc time.Time, zone *time.Location) (t time.Time, exists bool) {
	t = time.Date(utc.Year(), utc.Month(), utc.Day(), utc.Hour(), utc.Minute(), utc.Second(), 0, zone)
	return t, t.Hour() == utc.Hour() && t.Minute() == utc.Minute()
}
