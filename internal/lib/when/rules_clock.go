package when

import (
	"slices"
	"strings"
	"time"
)

// A clock is a time of day as it was written, before am or pm is applied.
type clock struct {
	hour   int
	past   time.Duration // since the hour; negative in "quarter to five"
	padded bool          // written 03:00, which only a 24-hour clock does
	iso    bool          // written for machines, so "-05:00" after it is an offset and not a range
}

type meridiem int

const (
	am meridiem = iota
	pm
)

// A dayPart is a stretch of the day. [partHours] says which hours each has.
type dayPart int

const (
	smallHours dayPart = iota
	morning
	noon
	daytime
	afternoon
	evening
	night
	lateNight
	russianNight // "в 2 ночи" is early on the day named, whereas 晚上2点 is after it
	midnight
)

var dayParts = vocabulary{
	smallHours:   `凌晨`,
	morning:      `morning|上午|上昼|朝早|早上|早晨|清晨|1大?早|早|утр[оау]|утром`,
	noon:         `noon|midday|lunch(?:_time)?|中午|正午|полдень|полудн[яю]|обед[ау]?`,
	daytime:      `дня|днем`,
	afternoon:    `afternoon|after lunch|下午|午后|下昼|晏昼|после (?:обеда|полудня)`,
	evening:      `evening|傍晚|黄昏|вечер[ау]?|вечером`,
	night:        `night|晚上|晚间|夜晚|晚`,
	lateNight:    `夜里|夜间|深夜`,
	russianNight: `ночи|ночью`,
	midnight:     `midnight|午夜|半夜|полночь|полуночи`,
}

const meridiemWords = `([ap])\.?_m`

// clockRules read times of day and time zones.
func clockRules() []rule {
	return slices.Concat(digitalClockRules(), spokenClockRules(), dayPartRules(), zoneRules())
}

func digitalClockRules() []rule {
	hourAndMinutes := func(r *reading, m []string) { r.setClock(m[1], atoi(m[2]), 0) }
	endsRange := given(func(r *reading) bool { return r.clock.set && r.previous == byFragment })

	return []rule{
		on(`(t)?(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?`, func(r *reading, m []string) {
			r.setClock(m[2], atoi(m[3]), atoi(m[4]))
			r.clock.value.iso = m[1] != "" || m[4] != ""
		}),
		on(`t(\d\d)(\d\d)(\d\d)?`, func(r *reading, m []string) {
			r.setClock(m[1], atoi(m[2]), atoi(m[3]))
			r.clock.value.iso = true
		}),
		// Without the word after them these would be dates, and "5-10 pm" is a range.
		on(`(\d\d?)(?:\.(\d\d)|-(00|1[3-9]|[2-5]\d))_(?:`+meridiemWords+`|(утра|дня|вечера|ночи))`,
			func(r *reading, m []string) {
				r.setClock(m[1], atoi(m[2]+m[3]), 0)
				if m[4] != "" {
					r.setMeridiem(m[4])
				} else {
					r.setPart(dayPart(dayParts.index(m[5])))
				}
			}),
		on(`(\d\d?) (\d\d)`, hourAndMinutes, followedBy(meridiemWords),
			either(after(atFragment, byFragment), not(given((*reading).namesOnlyWeekday)))),
		on(`(\d\d?)([0-5]\d)`, hourAndMinutes, followedBy(meridiemWords)),
		on(`(\d\d?)[hч](\d\d)?`, hourAndMinutes, after(atFragment)),
		on(`(\d\d?)()`, hourAndMinutes, either(after(atFragment), followedBy(meridiemWords+`|[ap]\.?$`))),
		on(`(\d\d?)`, func(r *reading, m []string) { r.setDay(atoi(m[1])) }, either(after(onFragment), followedBy(`of`))),
		// After "in" a unit is missing, after 初 it is a lunar date, and "8am until 6" is a range.
		on(`(\d\d?)(,)?`, func(r *reading, m []string) {
			state(r, &r.number, atoi(m[1]), "day or hour")
			if m[2] == "" {
				r.current = numberFragment
			}
		}, not(after(inFragment, edgeFragment, clockFragment)), not(endsRange)),
	}
}

func spokenClockRules() []rule {
	// to reads "ten to five".
	to := func(r *reading, hour string, minutes int) {
		r.setClock(hour, minutes, 0)
		r.clock.value.past *= -1
	}
	// minutesIn reads a number of minutes, or a word for a half or a quarter.
	minutesIn := func(words string) int {
		switch {
		case strings.Contains(words, "half") || words == "半":
			return 30
		case strings.Contains(words, "quarter") || strings.HasPrefix(words, "четверт") || words == "1刻":
			return 15
		case words == "3刻":
			return 45
		}
		return atoi(words)
	}
	const russianMinutes = `(?: мин(?:ут[уы]?)?)`

	return []rule{
		on(`(\d\d?)_o'?_clock`, func(r *reading, m []string) { r.setClock(m[1], 0, 0) }),
		on(`(half|(?:a )?quarter|\d\d?)(?: min(?:ute)?s?)? past (\d\d?)`, func(r *reading, m []string) {
			r.setClock(m[2], minutesIn(m[1]), 0)
		}),
		// Without "minutes", "9 to 5" is a range.
		on(`(?:((?:a )?quarter)|(\d\d?) min(?:ute)?s?) to (\d\d?)`, func(r *reading, m []string) {
			to(r, m[3], minutesIn(m[1]+m[2]))
		}),

		// One digit needs its 分: in Cantonese, 3点3 is a quarter past.
		on(`(\d\d?)_[点时](?:钟|整|正|_(半|[13]刻|\d\d)钟?)?`, func(r *reading, m []string) {
			r.setClock(m[1], minutesIn(m[2]), 0)
		}),
		on(`(\d\d?)_[点时]过?_(\d\d?)_分(?:(\d\d?)秒)?`, func(r *reading, m []string) {
			r.setClock(m[1], atoi(m[2]), atoi(m[3]))
		}),
		on(`(\d\d?)点差(1刻|\d\d?)分?`, func(r *reading, m []string) { to(r, m[1], minutesIn(m[2])) }),
		on(`差(1刻|\d\d?分)(\d\d?)点`, func(r *reading, m []string) {
			to(r, m[2], minutesIn(strings.TrimSuffix(m[1], "分")))
		}),

		on(`(\d\d?)_(?:ч|час|часа|часов|часам)(?: (\d\d?)`+russianMinutes+`)?`, func(r *reading, m []string) {
			r.setClock(m[1], atoi(m[2]), 0)
		}, not(after(inFragment, sideFragment, spanFragment))),
		on(`часу?|часа`, func(r *reading, _ []string) { r.setClock("1", 0, 0) }),
		on(`(\d\d?) дня`, func(r *reading, m []string) {
			r.setClock(m[1], 0, 0)
			r.setPart(daytime)
		}, after(atFragment, byFragment)),
		on(`(?:пол[ -]|половин[аеуы] )(\d\d?)th`, func(r *reading, m []string) { to(r, m[1], 30) }),
		on(`без (четверти|\d\d?)`+russianMinutes+`? (\d\d?)`, func(r *reading, m []string) {
			to(r, m[2], minutesIn(m[1]))
		}),
		// "без двадцати восемь" has been joined into one number.
		on(`без 2([1-9])`, func(r *reading, m []string) { to(r, m[1], 20) }),
	}
}

func dayPartRules() []rule {
	setMeridiem := func(r *reading, m []string) { r.setMeridiem(m[1]) }
	return []rule{
		on(meridiemWords, setMeridiem),
		on(`([ap])`, setMeridiem, after(clockFragment)),
		on(dayParts.group(), func(r *reading, m []string) { r.setPart(dayPart(dayParts.index(m[1]))) }),
		on(`early|late|рано|поздно|ранним|поздним`, func(r *reading, _ []string) { r.needsHour = true },
			followedBy(`(?:in the |at |this )?`+dayParts.group()+`|tonight`)),
		on(`(?:right )?now|现在|(?:прямо )?сейчас`, func(r *reading, _ []string) { r.isNow = true }),
	}
}

func zoneRules() []rule {
	at := func(hours int) action {
		return func(r *reading, _ []string) { r.setZone(hours * 3600) }
	}
	offset := func(r *reading, m []string) {
		name, sign := m[1], m[2]
		seconds := atoi(m[3])*3600 + atoi(m[4])*60
		isRange := name == "" && sign == "-" && !r.clock.value.iso
		if seconds > 14*3600 || isRange {
			r.fail("%q is no UTC offset here; give one time, as in 15:00 or 15:00 UTC-5", m[0])
		}
		if sign == "-" {
			seconds = -seconds
		}
		r.setZone(seconds)
	}
	const signed = `([+-])(\d\d?)(?::?([0-5]\d))?`

	return []rule{
		on(`z|utc|gmt`, at(0)),
		on(`北京时间`, at(8)),
		on(`msk|мск|по мск|по москве|по московскому времени`, at(3)),
		on(`(utc|gmt)_`+signed, offset),
		on(`()`+signed, offset, given(func(r *reading) bool { return r.clock.set }), not(followedBy(anyUnit()))),
	}
}

func (r *reading) setClock(hours string, minutes, seconds int) {
	c := clock{
		hour:   atoi(hours),
		past:   time.Duration(minutes)*time.Minute + time.Duration(seconds)*time.Second,
		padded: hours[0] == '0',
	}
	if c.hour > 24 || c.hour == 24 && c.past > 0 || minutes > 59 || seconds > 59 {
		r.fail("there is no time %s:%02d:%02d; a day runs from 00:00 to 24:00", hours, minutes, seconds)
	}
	if r.previous == numberFragment && !r.weekday.set {
		r.fail("the number before the time could be a day or an hour; %s", examples)
	}
	state(r, &r.clock, c, "time")
	r.current = clockFragment
}

// setMeridiem takes the first letter of am or pm.
func (r *reading) setMeridiem(letter string) {
	half := am
	if letter == "p" {
		half = pm
	}
	state(r, &r.meridiem, half, "time of day")
	r.current = clockFragment
}

// setPart lets a narrower word refine a wider one, as in "tonight at midnight".
func (r *reading) setPart(part dayPart) {
	if r.part.set && min(part, r.part.value) >= evening {
		r.part.value = max(part, r.part.value)
		return
	}
	state(r, &r.part, part, "time of day")
}

func (r *reading) namesOnlyWeekday() bool { return r.weekday.set && !r.namesCalendar() }
