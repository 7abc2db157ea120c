package when

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

var (
	errNoDate     = errors.New("it names no day or time; " + examples)
	errNoDeadline = errors.New("it counts from the deadline, and there is none; give a deadline too, or name the day")
	errMixed      = errors.New("its parts do not make one date; " + examples)
)

// resolve returns the one moment that agrees with all that the text says.
func (r *reading) resolve() (Moment, error) {
	if r.err != nil {
		return Moment{}, r.err
	}
	if r.orders != nil {
		return r.resolveOrders()
	}
	if err := r.placeNumber(); err != nil {
		return Moment{}, err
	}
	if err := r.checkDirection(); err != nil {
		return Moment{}, err
	}
	if r.countsFromDeadline() {
		return r.resolveFromDeadline()
	}

	day, err := r.resolveDay()
	if err != nil {
		return Moment{}, err
	}
	if r.anchored || !r.weekday.set {
		day = r.shift(day)
	}
	return r.resolveTime(day)
}

// resolveOrders tries each order of a date such as 3/4. The rest of the text, such as a weekday, may leave only one.
func (r *reading) resolveOrders() (Moment, error) {
	var moments []Moment
	var names []string
	var firstErr error
	for _, order := range r.orders {
		trial := *r
		trial.orders = nil
		trial.setDate(order)
		moment, err := trial.resolve()
		if firstErr == nil {
			firstErr = err
		}
		if err == nil && !slices.Contains(moments, moment) {
			moments = append(moments, moment)
			names = append(names, order.String())
		}
	}

	switch len(moments) {
	case 0:
		return Moment{}, firstErr
	case 1:
		return moments[0], nil
	}
	choices := strings.Join(names, " or ")
	return Moment{}, fmt.Errorf("it is ambiguous: %s; name the month or write year-month-day", choices)
}

func (d calendarDate) String() string {
	if d.year == 0 {
		return fmt.Sprintf("%s %d", time.Month(d.month), d.day)
	}
	return fmt.Sprintf("%s %d, %d", time.Month(d.month), d.day, d.year)
}

// placeNumber decides whether a lone number is a day or an hour.
func (r *reading) placeNumber() error {
	n := r.number.value
	switch {
	case !r.number.set:
	case r.clock.set, n > 24 && r.weekday.set: // "15 at 8:00", "friday 31"
		r.setDay(n)
	case r.namesTime(): // "8 in the evening"
		r.previous = otherFragment
		r.setClock(fmt.Sprint(n), 0, 0)
	default:
		return fmt.Errorf("%d alone could be a day or an hour; %s", n, examples)
	}
	return r.err
}

// checkDirection makes sure that every "before" and "after" has a length of time and something to count it from.
func (r *reading) checkDirection() error {
	switch {
	case r.direction.set && !r.span.set:
		return errors.New(`words such as "after" and "ago" need a length of time, as in 3天后; or name the day itself`)
	case r.byFollowsWeekday && r.namesCalendar():
		return errMixed
	case r.atDeadline.set && r.by && !r.span.set && !r.namesTime():
		return errors.New(`it does not say how long before the deadline, as in "1 hour before"`)
	case r.lacksAnchor() && !r.isReminder && (r.direction.value == backward || r.namesTime()):
		return errors.New(`it does not say which day it counts from, as in "3 days before March 20"`)
	}
	return nil
}

// lacksAnchor reports whether the span counts from something that the text does not name.
// Hours may count from a time of day, but days need a day.
func (r *reading) lacksAnchor() bool {
	if !r.anchored || r.namesDay() || r.isNow || r.endOfDay {
		return false
	}
	return r.span.value.changesDay() || !r.namesTime()
}

func (r *reading) countsFromDeadline() bool {
	if r.atDeadline.set {
		// In 截止周五, "due Friday", the word only introduces the day.
		return r.span.set || !r.namesDay()
	}
	return r.isReminder && r.lacksAnchor()
}

// resolveFromDeadline reads a reminder such as "1 hour before" or "the day before at 9".
func (r *reading) resolveFromDeadline() (Moment, error) {
	if r.deadline.Time.IsZero() {
		return Moment{}, errNoDeadline
	}
	if r.namesDay() || r.isNow || r.span.set && !r.anchored {
		return Moment{}, errMixed
	}

	deadline := r.deadline.Time
	day := r.shift(date(deadline.Year(), int(deadline.Month()), deadline.Day()))
	wantsDayOnly := r.atDeadline.set && r.atDeadline.value == sameDay
	if r.namesTime() || r.endOfDay || !r.deadline.HasClock || wantsDayOnly {
		return r.resolveTime(day)
	}
	atSameTime, _ := wallTime(day.Add(sinceMidnight(deadline)), deadline.Location())
	if err := checkYear(day); err != nil {
		return Moment{}, err
	}
	return Moment{atSameTime.Add(r.elapsed()), true}, nil
}

func (r *reading) sign() int {
	if r.direction.value == backward {
		return -1
	}
	return 1
}

// elapsed returns the hours, minutes and seconds of the span, with their sign.
func (r *reading) elapsed() time.Duration { return r.span.value.elapsed * time.Duration(r.sign()) }

func checkYear(day time.Time) error {
	if day.Year() < 1900 || day.Year() > 9998 {
		return fmt.Errorf("year %d is outside 1900 to 9998", day.Year())
	}
	return nil
}
