package when

import (
	"fmt"
	"time"
)

// A reading gathers what the fragments of one text say.
type reading struct {
	now        time.Time
	isReminder bool
	deadline   Moment // of the reminder; zero if it has none

	err               error // the first
	previous, current fragmentKind

	// The day.
	year, month, day field[int]
	quarter          field[int]
	weekday          field[time.Weekday]
	period           field[period]    // "next month"
	openUnit         unit             // the "month" of "end of month", which does not say which one
	edge             field[edge]      // "end of"
	nth              field[nthDay]    // "second tuesday"
	orders           []calendarDate   // what a date such as 3/4 could be
	number           field[int]       // a lone number, which may be a day or an hour
	atDeadline       field[precision] // the text mentions the reminder's deadline
	by               bool             // the text says "by" or "before" of its day
	byFollowsWeekday bool             // as in "friday before noon", or "the friday before March 21"

	// The distance from now, or from that day.
	span      field[span]
	direction field[direction]
	anchored  bool // the span counts from a day or time, as in "a week from tomorrow"

	// The time of day.
	clock     field[clock]
	meridiem  field[meridiem]
	part      field[dayPart]
	needsHour bool       // the part is too vague alone, as in "late evening"
	endOfDay  bool       // "eod", which adds nothing to a deadline, since that lasts all day
	isNow     bool       // "now"
	zone      field[int] // seconds east of UTC
}

// A field is a fact that a text may state once.
type field[T comparable] struct {
	value T
	set   bool
}

// state records a fact. Saying it again is harmless; contradicting it is an error.
func state[T comparable](r *reading, f *field[T], value T, what string) {
	if f.set && f.value != value {
		r.fail("it names more than one %s", what)
	}
	*f = field[T]{value, true}
}

func (r *reading) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

type unit int

const (
	second unit = iota + 1
	minute
	hour
	day
	workday
	week
	month
	quarter
	year
)

// A period is a week, month, quarter or year, counted from the current one.
type period struct {
	unit   unit
	offset int
}

// An edge is a place in a period.
type edge int

const (
	start edge = iota
	middle
	end
)

// An nthDay picks a day of a period by counting days, business days or the weekday that the text names.
type nthDay struct {
	n            int // from 1, or lastOne
	onlyWorkdays bool
}

const lastOne = -1

// A calendarDate has a year of 0 if the text gives none.
type calendarDate struct{ year, month, day int }

// A precision says how much of the deadline a reminder takes over.
type precision int

const (
	sameDay precision = iota
	sameTime
)

// A span is a length of time. All but its elapsed part follow the calendar.
type span struct {
	months, days, workdays int
	elapsed                time.Duration
}

func (s span) changesDay() bool { return s.months != 0 || s.days != 0 || s.workdays != 0 }

type direction int

const (
	forward  direction = 1
	backward direction = -1
)

func (r *reading) setYear(n int)             { state(r, &r.year, n, "year") }
func (r *reading) setMonth(n int)            { state(r, &r.month, n, "month") }
func (r *reading) setDay(n int)              { state(r, &r.day, n, "day") }
func (r *reading) setWeekday(d time.Weekday) { state(r, &r.weekday, d, "weekday") }
func (r *reading) setNth(n nthDay)           { state(r, &r.nth, n, "day") }
func (r *reading) setDirection(d direction)  { state(r, &r.direction, d, "direction") }
func (r *reading) setZone(offset int)        { state(r, &r.zone, offset, "time zone") }

func (r *reading) setEdge(e edge) {
	state(r, &r.edge, e, "day")
	r.current = edgeFragment
}

func (r *reading) setPeriod(u unit, offset int) {
	state(r, &r.period, period{u, offset}, "week, month or year")
}

func (r *reading) setDate(d calendarDate) {
	r.setDay(d.day)
	r.setMonth(d.month)
	if d.year != 0 {
		r.setYear(d.year)
	}
}

func (r *reading) setDaysAhead(n int) {
	y, m, d := r.today().AddDate(0, 0, n).Date()
	r.setDate(calendarDate{y, int(m), d})
}

// anchor makes the span count from the day or time that the text names, or from the deadline.
func (r *reading) anchor(d direction) {
	r.setDirection(d)
	r.anchored = true
}

// namesCalendar reports whether the text says more of its day than a weekday or a span.
func (r *reading) namesCalendar() bool {
	return r.year.set || r.month.set || r.day.set || r.quarter.set || r.orders != nil ||
		r.period.set || r.openUnit != 0 || r.edge.set || r.nth.set
}

func (r *reading) namesDay() bool { return r.namesCalendar() || r.weekday.set }

func (r *reading) namesTime() bool { return r.clock.set || r.part.set || r.meridiem.set }
