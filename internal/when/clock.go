package when

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// A clock is a time of day as it was written, before am or pm is applied.
type clock struct {
	hour   int
	past   time.Duration // since the hour; negative in "quarter to five"
	padded bool          // written 03:00, which only a 24-hour clock does
	bare   bool          // a lone number, which is an hour only beside a part of the day
	iso    bool          // written for machines, so "-05:00" after it is an offset and not a range
}

type dayPart int

const (
	allDay dayPart = iota
	thisMinute
	am
	pm
	smallHours
	morning
	noon
	afternoon
	evening
	night // Russian: "в 2 ночи" is early on the day named, where 晚上2点 is after it
	midnight
)

func clockRules() []rule {
	list := []rule{
		on(`(t)?(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?`, func(r *reading, m []string) {
			r.setClock(m[2], atoi(m[3]), atoi(m[4]))
			r.clock.value.iso = m[1] != "" || m[4] != ""
		}),
		on(`t(\d\d)(\d\d)(\d\d)?`, func(r *reading, m []string) {
			r.setClock(m[1], atoi(m[2]), atoi(m[3]))
			r.clock.value.iso = true
		}),
		on(`(\d\d?)_[点时](?:钟|整|_(半)|_([13])刻|_(\d\d?)(?:_分)?)?`, func(r *reading, m []string) {
			r.setClock(m[1], strings.Count(m[2], "半")*30+atoi(m[3])*15+atoi(m[4]), 0)
		}),
		on(`(\d\d?)_(?:ч|час|часа|часов|часам)(?: (\d\d?) мин(?:ут[уы]?)?)?`, func(r *reading, m []string) {
			if r.previous == spanFragment {
				r.addSpan(float64(atoi(m[1])*60+atoi(m[2])), minute)
				return
			}
			r.setClock(m[1], atoi(m[2]), 0)
		}),
		on(`час`, func(r *reading, _ []string) { r.setClock("1", 0, 0) }),
		on(`(\d\d?)_o'?clock`, func(r *reading, m []string) { r.setClock(m[1], 0, 0) }),
		on(`(\d\d?)[. ](\d\d)_([ap])\.?m`, func(r *reading, m []string) {
			r.setClock(m[1], atoi(m[2]), 0)
			r.setPart(am + dayPart(strings.Index("ap", m[3])))
		}),
		on(`half past (\d\d?)`, func(r *reading, m []string) { r.setClock(m[1], 30, 0) }),
		on(`(?:a )?quarter (past|to) (\d\d?)`, func(r *reading, m []string) {
			r.setClock(m[2], 15, 0)
			if m[1] == "to" {
				r.clock.value.past *= -1
			}
		}),
		on(`\d\d?`, func(r *reading, m []string) {
			r.setClock(m[0], 0, 0)
			r.clock.value.bare = r.previous != atFragment
		}),
		on(`z|utc|gmt`, func(r *reading, _ []string) { r.setZone(0) }),
		on(`北京时间`, func(r *reading, _ []string) { r.setZone(8 * 3600) }),
		on(`msk|мск|по мск|по москве|по московскому времени`, func(r *reading, _ []string) { r.setZone(3 * 3600) }),
		on(`(utc|gmt)?_([+-])(\d\d?)(?::?([0-5]\d))?`, func(r *reading, m []string) {
			offset := atoi(m[3])*3600 + atoi(m[4])*60
			if offset > 14*3600 || m[1] == "" && m[2] == "-" && !r.clock.value.iso {
				r.fail("%q is no UTC offset here; give one time, as in 15:00 or 15:00 UTC-5", m[0])
			}
			if m[2] == "-" {
				offset = -offset
			}
			r.setZone(offset)
		}),
	}
	for part, names := range []string{
		am:         `a\.?m`,
		pm:         `p\.?m`,
		smallHours: `凌晨`,
		morning:    `morning|上午|早上|早晨|清晨|早|утр[оау]|утром`,
		noon:       `noon|midday|中午|正午|полдень|полудн[яю]|обед[ау]?`,
		afternoon:  `afternoon|下午|午后|дня|днем|после обеда`,
		evening:    `evening|night|晚上|傍晚|晚间|夜里|夜间|深夜|晚|вечер[ау]?|вечером`,
		night:      `ночи|ночью`,
		midnight:   `midnight|午夜|半夜|полночь|полуночи`,
	} {
		if names != "" {
			list = append(list, on(`(this )?(?:`+names+`)`, func(r *reading, m []string) {
				r.setPart(dayPart(part))
				if m[1] != "" {
					r.setDaysAhead(0)
				}
			}))
		}
	}
	return list
}

func (r *reading) setZone(offset int) { state(r, &r.zone, offset, "time zone") }

func (r *reading) setClock(hours string, minutes, seconds int) {
	c := clock{
		hour:   atoi(hours),
		past:   time.Duration(minutes)*time.Minute + time.Duration(seconds)*time.Second,
		padded: hours[0] == '0',
	}
	if len(hours) > 2 || c.hour > 24 || c.hour == 24 && c.past > 0 || minutes > 59 || seconds > 59 {
		r.fail("there is no time %s:%02d:%02d; a day runs from 00:00 to 24:00", hours, minutes, seconds)
	}
	state(r, &r.clock, c, "time")
}

// timeOfDay gives the wall-clock time from the start of the day named, which
// is 24 hours or more in the night that follows it.
func (r *reading) timeOfDay() (time.Duration, error) {
	c, part := r.clock.value, r.part.value
	if !r.clock.set {
		return typicalTime(part)
	}
	h := c.hour
	switch {
	case part == allDay && c.bare:
		return 0, fmt.Errorf("%d alone could be a day or an hour; %s", h, examples)
	case part == allDay && h <= 6 && !c.padded && !c.iso:
		return 0, ambiguousHour(c)
	case part == allDay:
	case (part == am || part == smallHours) && h <= 12:
		h %= 12
	case part == morning && h <= 12, part == noon && 11 <= h && h <= 14, part == night && h <= 6:
	case part == noon && 1 <= h && h <= 2:
		h += 12
	case (part == pm || part == afternoon) && 1 <= h && h <= 23:
		h = h%12 + 12
	case part >= evening && (h <= 4 || h%12 == 0):
		h = h%12 + 24
	case part >= evening && (h <= 11 || h >= 16):
		h = h%12 + 12
	default:
		return 0, fmt.Errorf("hour %d does not lie in the part of the day that it names", h)
	}
	return time.Duration(h)*time.Hour + c.past, nil
}

func typicalTime(part dayPart) (time.Duration, error) {
	switch part {
	case morning:
		return 9 * time.Hour, nil
	case noon:
		return 12 * time.Hour, nil
	case afternoon:
		return 15 * time.Hour, nil
	case evening:
		return 20 * time.Hour, nil
	case night:
		return 23 * time.Hour, nil
	case midnight:
		return 24 * time.Hour, nil
	}
	return 0, errors.New("the hour is missing, as in 5pm or 凌晨3点")
}

// lastMinute is the end of a part of the day that lasts a while, or 0.
func lastMinute(part dayPart) time.Duration {
	switch part {
	case morning:
		return 12*time.Hour - time.Minute
	case afternoon:
		return 18*time.Hour - time.Minute
	case evening, night:
		return 24*time.Hour - time.Minute
	}
	return 0
}

func ambiguousHour(c clock) error {
	early := time.Time{}.Add(time.Duration(c.hour)*time.Hour + c.past)
	return fmt.Errorf("the hour is ambiguous; write %s or %s", early.Format("15:04"), early.Add(12*time.Hour).Format("15:04"))
}
