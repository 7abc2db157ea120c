package when

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxWorkdays bounds the work of counting them, which goes day by day.
const maxWorkdays = 10_000

// count is a number of units, which may end in a half.
const count = `(\d{1,6}(?:[.,]5)?)`

var (
	englishUnits = vocabulary{
		second:  `secs?|seconds`,
		minute:  `m|mins?|minutes?`,
		hour:    `h|hrs?|hours?`,
		day:     `d|(?:calendar )?days?`,
		workday: `(?:business|working|work)_days?|weekdays?`,
		week:    `w|wks?|weeks?`,
		month:   `mos?|months?`,
		year:    `y|yrs?|years?`,
	}
	chineseUnits = vocabulary{
		second:  `秒钟?`,
		minute:  `分钟`,
		hour:    `个?半?个?(?:小时|钟头)`,
		day:     `天|个自然日`,
		workday: `个?工作[日天]`,
		week:    `个?` + hanWeek,
		month:   `个半?月`,
		year:    `年半?`,
	}
	russianUnits = vocabulary{
		second:  `сек|секунд[уы]?`,
		minute:  `мин|минут[уы]?`,
		hour:    `ч|час|часа|часов`,
		day:     `(?:календарн[а-я]{2,3} )?(?:день|дня|дней)|сутки|суток`,
		workday: `рабоч[а-я]{2,3} (?:день|дня|дней)`,
		week:    `недел[юиь]`,
		month:   `месяц|месяца|месяцев`,
		year:    `год|года|лет`,
	}
)

// spanRules read lengths of time, and the words that say which way they count and from what.
func spanRules() []rule {
	// Last of all, since "3 часа" and "3 дня" may be times of day.
	plainRussian := on(count+`_`+russianUnits.group(), counted(russianUnits), not(after(atFragment)))
	return slices.Concat(englishSpanRules(), chineseSpanRules(), directionRules(), []rule{plainRussian})
}

// counted is the action for a pattern whose groups are a count and one of the units.
func counted(units vocabulary) action {
	return func(r *reading, m []string) {
		n := 1.0 // if the count is left out
		if m[1] != "" {
			n, _ = strconv.ParseFloat(strings.Replace(m[1], ",", ".", 1), 64) // the pattern has checked it
		}
		if strings.Contains(m[0], "半") || strings.Contains(m[0], "and a half") {
			n += 0.5
		}
		r.addSpan(n, unit(units.index(m[2])))
	}
}

// times is the action for a pattern whose one group is one of the units.
func times(n float64, units vocabulary) action {
	return func(r *reading, m []string) { r.addSpan(n, unit(units.index(m[1]))) }
}

func fixed(n float64, u unit) action {
	return func(r *reading, _ []string) { r.addSpan(n, u) }
}

func englishSpanRules() []rule {
	name := englishUnits.group()
	return []rule{
		on(count+`(?: and a half)?[ -]?`+name+`(?:'s?)?(?: time)?(?: and a half)?`, counted(englishUnits)),
		on(`()an? `+name+`(?:'s time)?(?: and a half)?`, counted(englishUnits)),
		on(`(?:a )?couple (?:of )?`+name, times(2, englishUnits)),
		on(`(?:a )?half(?: an?)?[ -]`+name, times(0.5, englishUnits)),
		on(`(?:a )?quarter (?:of )?an hour`, fixed(15, minute)),
		on(`(?:a )?fortnight`, fixed(2, week)),
		on(`(hour|day|business day|week|month)`, times(1, englishUnits), followedBy(`before|prior|after .+`)),
		on(`next hour`, fixed(1, hour)),
		on(`next (?:(?:business|working|work)_day|weekday)`, fixed(1, workday)),
	}
}

func chineseSpanRules() []rule {
	// Alone, 3日 and 3月 are dates and 3分 is part of a time.
	shortUnits := vocabulary{minute: `分`, day: `日`, month: `月`}
	return []rule{
		on(count+`_`+chineseUnits.group(), counted(chineseUnits)),
		on(count+`_`+shortUnits.group()+`[之以]?[后内]`, func(r *reading, m []string) {
			counted(shortUnits)(r, m)
			r.setDirection(forward)
		}),
		on(count+`_(分)`, counted(shortUnits), after(spanFragment, sideFragment, inFragment)),
		on(`半`+chineseUnits.group(), times(0.5, chineseUnits)),
		on(`([13])刻钟`, func(r *reading, m []string) { r.addSpan(15*float64(atoi(m[1])), minute) }),
		on(`下1?个工作日`, fixed(1, workday)),
	}
}

// russianSpanRules read the lengths of time that the words around them mark as such.
func russianSpanRules() []rule {
	name := russianUnits.group()
	// Without such a word before or after, "3 часа" is three o'clock and "3 дня" three in the afternoon.
	isLength := either(
		after(inFragment, sideFragment, spanFragment),
		followedBy(`назад|спустя|раньше|позже|заранее`))
	return []rule{
		on(`(?:`+count+`_)?`+name, counted(russianUnits), isLength),
		on(`полтор[аы] `+name, times(1.5, russianUnits)),
		on(`полу?часа`, fixed(0.5, hour)),
		on(`полу?года`, fixed(0.5, year)),
		on(`четверть часа`, fixed(15, minute)),
		on(`следующ[а-я]{2,3} рабоч[а-я]{2,3} (?:день|дня|дню)`, fixed(1, workday)),
	}
}

func directionRules() []rule {
	afterSpan := after(spanFragment)
	isForward := given(func(r *reading) bool { return r.direction.value == forward })
	set := func(d direction) action {
		return func(r *reading, _ []string) { r.setDirection(d) }
	}
	within := func(r *reading, _ []string) {
		r.setDirection(forward)
		r.current = inFragment
	}
	// from is for the words that make a span count from something else than now.
	from := func(d direction) action {
		return func(r *reading, _ []string) {
			r.anchor(d)
			r.current = sideFragment
		}
	}
	startsSpan := followedBy(`\d{1,3}|an?|half|couple|about|around|~`)

	return []rule{
		on(`after|from|since|после|от`, from(forward), afterSpan),
		on(`of`, from(forward), afterSpan, isForward), // "within 3 days of friday"
		on(`\+|plus|плюс`, func(r *reading, m []string) {
			within(r, m)
			r.anchored = r.namesDay() || r.clock.set
		}, followedBySpan()),
		on(`before(?:hand)?|prior(?: to)?|ahead(?: of(?: time)?)?|earlier(?: than)?|early|in advance(?: of)?|`+
			`до|перед|раньше|заранее`, from(backward), afterSpan, not(isForward)),
		on(`提前|提早|за`, from(backward), not(given(func(r *reading) bool { return r.span.set }))),

		on(`in|(?:the )?next|(?:less than|under)`, within, startsSpan),
		on(`within|after|через|спустя|в течени[еи]|ближайшие|再?过|未来|接下来`, within),
		on(`later|hence|from now|позже`, set(forward)),
		on(`out|[之以]?[后内]`, set(forward), afterSpan),
		on(`ago|(?:тому )?назад`, set(backward)),
		on(`[之以]?前`, func(r *reading, _ []string) {
			r.setDirection(backward)
			r.anchored = r.anchored || r.isReminder // where "an hour ago" would make no sense
		}, afterSpan),
		on(`(?:从|自)`, func(*reading, []string) {}, followedBy(`.+(?:起|开始)`)),
		on(`起|开始|[之以]?后`, from(forward)),
		on(`[之以]?前`, from(backward), followedBy(`的?(?:`+count+`|半)_(?:`+chineseUnits.group()+`|分|刻钟)`)),
		on(`[之以]?前`, func(r *reading, _ []string) { r.by = true }),

		on(`накануне`, dayBefore),
		on(`前1(?:天?晚上?|夜)`, func(r *reading, m []string) {
			dayBefore(r, m)
			r.setPart(night)
		}),
		on(`(morning|afternoon|evening|night) before`, func(r *reading, m []string) {
			dayBefore(r, m)
			r.setPart(dayPart(dayParts.index(m[1])))
		}, not(given((*reading).namesDay)), not(startsWithHour())),
	}
}

func anyUnit() string {
	return `(?:` + englishUnits.group() + `|` + russianUnits.group() + `|` + chineseUnits.group() + `)`
}

func followedBySpan() condition { return followedBy(`(?:` + count + `|an?|half an?)_` + anyUnit()) }

func dayBefore(r *reading, _ []string) {
	r.addSpan(1, day)
	r.anchor(backward)
	r.current = otherFragment
}

// startsWithHour tells "morning before 10" from "the morning before 10 March".
func startsWithHour() condition {
	number := followedBy(`\d\d?|noon|midday|midnight`)
	date := followedBy(`\d\d?(?:` + ordinalEnding + `|[-/.]\d+|_` + monthNames.group() + `)`)
	return func(r *reading, rest string) bool { return number(r, rest) && !date(r, rest) }
}

func (r *reading) addSpan(n float64, u unit) {
	r.span.set = true
	r.current = spanFragment

	s := &r.span.value
	whole, fraction := math.Modf(n)
	switch u {
	case second:
		s.elapsed += time.Duration(n * float64(time.Second))
	case minute:
		s.elapsed += time.Duration(n * float64(time.Minute))
	case hour:
		s.elapsed += time.Duration(n * float64(time.Hour))
	case day:
		s.days += int(whole)
		s.elapsed += time.Duration(fraction * 24 * float64(time.Hour))
	case workday:
		s.workdays += int(math.Ceil(n))
	case week:
		s.days += int(math.Ceil(n * 7))
	case month:
		s.months += int(whole)
		s.days += int(fraction * 30)
	default:
		s.months += int(n * 12)
	}
	if s.elapsed < 0 || s.workdays > maxWorkdays {
		r.fail("it is too far away")
	}
}
