package when

import (
	"errors"
	"fmt"
	"time"
)

const fullDay = 24 * time.Hour

var errWholeDay = errors.New(
	"hours and minutes cannot be counted from a whole day; give that day a time, or name the time itself")

// partHours describes each part of the day. Hours from 24 on lie in the night after the day named.
var partHours = [...]struct {
	from, to int // the hours that can be said with it, from inclusive and to exclusive
	typical  int // what it means alone; 0 if it needs an hour
	ends     int // when it is too late to say it of today; 0 if it is an instant
}{
	smallHours:   {0, 12, 0, 0},
	morning:      {0, 13, 9, 12},
	noon:         {11, 15, 12, 0},
	daytime:      {10, 20, 15, 18},
	afternoon:    {12, 24, 15, 18},
	evening:      {13, 25, 20, 24},
	night:        {16, 29, 20, 24},
	lateNight:    {18, 30, 20, 24},
	russianNight: {19, 31, 23, 24},
	midnight:     {18, 30, 24, 0},
}

// resolveTime adds to day the time that the text gives, if it gives one.
func (r *reading) resolveTime(day time.Time) (Moment, error) {
	if err := checkYear(day); err != nil {
		return Moment{}, err
	}
	hasElapsed := r.span.value.elapsed != 0
	fromAnchor := r.anchored && !r.isNow && (r.isReminder || !r.lacksAnchor())

	switch {
	case r.namesTime() && (r.isNow || hasElapsed && !fromAnchor):
		return Moment{}, errors.New("it names more than one time")
	case r.namesTime():
		t, err := r.resolveClock(day)
		return Moment{t.Add(r.elapsed()), true}, err
	case r.zone.set:
		return Moment{}, errors.New("a time zone needs a time, as in 15:00 UTC")
	case hasElapsed && (fromAnchor || r.endOfDay):
		return Moment{}, errWholeDay
	case hasElapsed || r.isNow:
		days := int((day.Unix() - r.today().Unix()) / int64(fullDay.Seconds()))
		t := r.now.AddDate(0, 0, days).Add(r.elapsed())
		return Moment{t.Truncate(time.Second), true}, nil
	case !r.namesDay() && !r.span.set && !r.endOfDay && !r.atDeadline.set:
		return Moment{}, errNoDate
	}

	t, _ := wallTime(day, r.now.Location())
	if t.Day() != day.Day() { // the clocks skip this midnight
		t = t.Add(time.Hour)
	}
	return Moment{Time: t}, nil
}

// resolveClock returns the moment on day, or on a later one if the text leaves the day open and the time has passed.
func (r *reading) resolveClock(day time.Time) (time.Time, error) {
	sinceStart, err := r.timeOfDay()
	if err != nil {
		return time.Time{}, err
	}
	wall, err := r.avoidPast(day, sinceStart)
	if err != nil {
		return time.Time{}, err
	}
	t, exists := wallTime(wall, r.clockZone())
	if !exists {
		return time.Time{}, fmt.Errorf("the clocks in %s skip %s", r.clockZone(), wall.Format("2006-01-02 15:04"))
	}
	return t.In(r.now.Location()), nil
}

// clockZone returns the zone of the time that the text gives.
func (r *reading) clockZone() *time.Location {
	if r.zone.set {
		return time.FixedZone("", r.zone.value)
	}
	return r.now.Location()
}

// avoidPast returns what the clocks show sinceStart after the start of day. If that
// has passed and the text can mean something later, it returns that instead.
func (r *reading) avoidPast(day time.Time, sinceStart time.Duration) (time.Time, error) {
	hasPassed := func(wall time.Time) bool {
		t, _ := wallTime(wall, r.clockZone())
		return t.Before(r.now.Truncate(time.Minute))
	}
	dayIsOpen := !r.namesDay() && !r.span.value.changesDay() && !r.atDeadline.set && !r.endOfDay
	wall := day.Add(sinceStart)
	if sinceStart > fullDay && day.Equal(r.today()) && !hasPassed(wall.Add(-fullDay)) {
		return wall.Add(-fullDay), nil // "tonight at 2", said at one
	}
	if !hasPassed(wall) {
		return wall, nil
	}

	if ends := partHours[r.part.value].ends; !r.clock.set && ends != 0 {
		lastMinute := day.Add(time.Duration(ends)*time.Hour - time.Minute)
		if !hasPassed(lastMinute) { // "tonight", said at nine
			return lastMinute, nil
		}
	}
	switch {
	case r.mayBeAfternoon() && !hasPassed(wall.Add(12*time.Hour)):
		return time.Time{}, ambiguousHour(r.clock.value)
	case dayIsOpen:
		for hasPassed(wall) {
			wall = wall.Add(fullDay)
		}
	case r.namesOnlyWeekday() && !r.span.set:
		wall = wall.AddDate(0, 0, 7)
	case r.part.value == russianNight && day.Equal(r.today()) && sinceStart < 12*time.Hour: // "сегодня в 2 ночи"
		wall = wall.Add(fullDay)
	}
	return wall, nil
}

// mayBeAfternoon reports whether the hour could be on a 12-hour clock, with nothing to say which half of the day.
func (r *reading) mayBeAfternoon() bool {
	c := r.clock.value
	return r.clock.set && !r.part.set && !r.meridiem.set && !c.padded && !c.iso && c.hour < 12
}

// timeOfDay gives the wall-clock time from the start of the day named, which
// is 24 hours or more in the night that follows it.
func (r *reading) timeOfDay() (time.Duration, error) {
	if !r.clock.set {
		typical := partHours[r.part.value].typical
		if typical == 0 || r.needsHour || r.meridiem.set {
			return 0, errors.New("the hour is missing, as in 5pm or 凌晨3点")
		}
		return time.Duration(typical) * time.Hour, nil
	}

	c := r.clock.value
	hours := r.possibleHours()
	switch {
	case len(hours) == 0:
		return 0, fmt.Errorf("hour %d does not lie in the part of the day that it names", c.hour)
	case len(hours) > 1, r.mayBeAfternoon() && c.hour <= 6: // from 7 on, the morning is the likely one
		return 0, ambiguousHour(c)
	}
	hour := hours[0]
	if r.part.value == russianNight && (hour > 24 || c.hour == 0) {
		hour -= 24
	}
	return time.Duration(hour)*time.Hour + c.past, nil
}

// possibleHours returns the hours that agree with the clock, its am or pm, and the part of the day.
func (r *reading) possibleHours() []int {
	hour := r.clock.value.hour
	step := 12 // between two hours that are said alike
	if hour == 0 || hour > 12 || r.meridiem.set {
		step = 24
	}
	if r.meridiem.set {
		isAM := r.meridiem.value == am
		if isAM && hour > 12 || !isAM && hour%24 == 0 {
			return nil
		}
		hour %= 12
		if !isAM {
			hour += 12
		}
	}
	if !r.part.set {
		return []int{hour}
	}

	var hours []int
	part := partHours[r.part.value]
	for h := hour % step; h < part.to; h += step {
		if h >= part.from {
			hours = append(hours, h)
		}
	}
	return hours
}

func ambiguousHour(c clock) error {
	early := time.Time{}.Add(time.Duration(c.hour%12)*time.Hour + c.past)
	late := early.Add(12 * time.Hour)
	return fmt.Errorf("the hour is ambiguous; write %s or %s", early.Format("15:04"), late.Format("15:04"))
}

func sinceMidnight(t time.Time) time.Duration {
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute
}

// wallTime is the moment when the clocks in zone show what utc shows.
func wallTime(utc time.Time, zone *time.Location) (t time.Time, exists bool) {
	t = time.Date(utc.Year(), utc.Month(), utc.Day(), utc.Hour(), utc.Minute(), utc.Second(), 0, zone)
	return t, t.Hour() == utc.Hour() && t.Minute() == utc.Minute()
}
