package when

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A rule reads one fragment at the start of a normalized text.
type rule struct {
	pattern *regexp.Regexp
	apply   func(r *reading, m []string)
}

// on makes a rule. In its pattern, _ is an optional space.
func on(pattern string, apply func(r *reading, m []string)) rule {
	re := regexp.MustCompile(`^(?:` + strings.ReplaceAll(pattern, "_", " ?") + `)`)
	re.Longest()
	return rule{re, apply}
}

// Among matches of one length, the earlier rule wins.
var rules = sync.OnceValue(func() []rule {
	return slices.Concat(dateRules(), weekdayRules(), periodRules(), clockRules(), spanRules(), []rule{
		on(`at|@|в|во`, func(r *reading, _ []string) { r.current = atFragment }),
		on(`before|by|until|till|no later than|до|к|ко|не позже|не позднее`, func(r *reading, _ []string) { r.before = true }),
		on(`[之以]?前`, func(r *reading, _ []string) {
			if r.previous == spanFragment {
				state(r, &r.direction, -1, "direction")
			}
			r.before = true
		}),
		on(`on|in|the|of|due|and|на|и|的|在|于|截止到?|截至|最晚|最迟|为止`, func(*reading, []string) {}),
	})
})

const (
	ordinal = `(?:st|nd|rd|th|-?о?го|-?о?е|-?о?му)`
	hanWeek = `(?:周|星期|礼拜)`
	hanStep = `(下+|上+|这|本)个?`
)

func dateRules() []rule {
	ymd := func(r *reading, m []string) { r.setDate(atoi(m[1]), atoi(m[2]), atoi(m[3])) }
	list := []rule{
		on(`(\d{4})[-/.](\d\d?)[-/.](\d\d?)`, ymd),
		on(`(\d{4})(\d\d)(\d\d)`, ymd),
		on(`(\d\d?)\.(\d\d?)\.(\d{4})(?:_(?:г|года?))?`, func(r *reading, m []string) { r.setDate(atoi(m[3]), atoi(m[2]), atoi(m[1])) }),
		on(`(\d\d?)[-/](\d\d?)[-/](\d{4})`, func(r *reading, m []string) {
			r.setYear(atoi(m[3]))
			r.setEitherOrder(atoi(m[1]), atoi(m[2]))
		}),
		on(`\d\d?[-/.]\d\d?[-/.]\d\d?`, func(r *reading, m []string) {
			r.fail("%s is ambiguous; write the year in four digits, as in 2030-03-04", m[0])
		}),
		on(`(\d\d?)([-/.])(\d\d?)`, func(r *reading, m []string) {
			if r.previous == atFragment && m[2] == "." && len(m[3]) == 2 {
				r.setClock(m[1], atoi(m[3]), 0)
				return
			}
			r.setEitherOrder(atoi(m[1]), atoi(m[3]))
		}),
		on(`(\d{4})(?:_(?:年|г|года?|году))?`, func(r *reading, m []string) { r.setYear(atoi(m[1])) }),
		on(`(\d\d?)_月份?`, func(r *reading, m []string) { r.setMonth(atoi(m[1])) }),
		on(`(\d\d?)_月_(\d\d?)(?:_[日号])?`, func(r *reading, m []string) { r.setMonth(atoi(m[1])); r.setDay(atoi(m[2])) }),
		on(`(\d\d?)(?:_[日号]|`+ordinal+`|`+ordinal+`? числ[аоу])`, func(r *reading, m []string) { r.setDay(atoi(m[1])) }),
		on(`(大*)([后前])[天日]`, func(r *reading, m []string) {
			days := 2 + strings.Count(m[1], "大")
			if m[2] == "前" {
				days = -days
			}
			r.setDaysAhead(days)
		}),
		on(`([今明昨])(晚|夜|早|晨)上?`, func(r *reading, m []string) {
			r.setDaysAhead(slices.Index([]string{"昨", "今", "明"}, m[1]) - 1)
			if m[2] == "早" || m[2] == "晨" {
				r.setPart(morning)
			} else {
				r.setPart(evening)
			}
		}),
		on(`tonight`, func(r *reading, _ []string) { r.setDaysAhead(0); r.setPart(evening) }),
		// The end of a day adds nothing to a deadline, which lasts all day.
		on(`eod|end of (?:the )?day|кон(?:ец|ц[аеу]) дня`, func(r *reading, _ []string) { r.setPart(allDay) }),
	}
	for i, names := range []string{
		`day before yesterday|позавчера`,
		`yesterday|昨[天日]|вчера`,
		`today|今[天日]|сегодня|сегодняшнего дня`,
		`tomorrow|tmrw?|明[天日]|明儿|завтра|завтрашнего дня`,
		`day after tomorrow|послезавтра`,
		`после-?послезавтра`,
	} {
		list = append(list, on(names, func(r *reading, _ []string) { r.setDaysAhead(i - 2) }))
	}
	for i, names := range []string{
		`jan|january|янв|январ[ьяею]`, `feb|february|февр?|феврал[ьяею]`, `mar|march|мар|март[аеу]?`,
		`apr|april|апр|апрел[ьяею]`, `may|ма[йяею]`, `june?|июн[ьяею]?`,
		`july?|июл[ьяею]?`, `aug|august|авг|август[аеу]?`, `sept?|september|сент?|сентябр[ьяею]`,
		`oct|october|окт|октябр[ьяею]`, `nov|november|нояб?|ноябр[ьяею]`, `dec|december|дек|декабр[ьяею]`,
	} {
		names = `(?:` + names + `)`
		withDay := func(r *reading, m []string) { r.setMonth(i + 1); r.setDay(atoi(m[1])) }
		list = append(list,
			on(names, func(r *reading, _ []string) { r.setMonth(i + 1) }),
			on(names+`\.?_(\d\d?)`+ordinal+`?`, withDay),
			on(`(\d\d?)(?: of |[ -])?`+names+`-?`, withDay))
	}
	return list
}

func weekdayRules() []rule {
	const (
		next = `next|следующ[а-я]{2,3}|будущ[а-я]{2,3}`
		last = `last|прошл[а-я]{2,3}`
		this = `this|(?:this )?(?:up)?coming|эт[а-я]{1,3}|ближайш[а-я]{2,3}`
	)
	var list []rule
	for i, names := range []struct{ han, words string }{
		{`[日天7]`, `sun|sunday|вс|воскресень[еяю]|weekend|выходны[ехм]`},
		{`[一1]`, `mon|monday|пн|понедельник[ау]?`},
		{`[二2]`, `tues?|tuesday|вт|вторник[ау]?`},
		{`[三3]`, `wed|wednesday|ср|сред[ауые]`},
		{`[四4]`, `thu|thurs?|thursday|чт|четверг[ау]?`},
		{`[五5]`, `fri|friday|пт|пятниц[ауые]`},
		{`[六6]`, `sat|saturday|сб|суббот[ауые]`},
	} {
		weekday := time.Weekday(i)
		list = append(list,
			on(`(?:`+hanStep+`)?`+hanWeek+names.han, func(r *reading, m []string) {
				state(r, &r.weekday, weekday, "weekday")
				if m[1] != "" {
					r.setPeriod(week, hanOffset(m[1]))
				}
			}),
			on(`(?:(`+next+`) |(`+last+`) |(?:`+this+`) )?(?:`+names.words+`)`, func(r *reading, m []string) {
				state(r, &r.weekday, weekday, "weekday")
				switch {
				case m[1] != "":
					r.setPeriod(week, 1)
				case m[2] != "":
					r.setDaysAhead(-1 - (int(r.now.Weekday()-weekday)+6)%7)
				}
			}))
	}
	return list
}

func periodRules() []rule {
	var list []rule
	for _, p := range []struct {
		unit       unit
		han, words string
	}{
		{week, hanWeek, `week|недел[яиюе]`},
		{month, `月`, `month|месяц[аеу]?`},
		{quarter, `季度`, `quarter|квартал[аеу]?`},
		{year, `年`, `year|год[аеу]?`},
	} {
		at := func(offset int) func(*reading, []string) {
			return func(r *reading, _ []string) { r.setPeriod(p.unit, offset) }
		}
		words := `(?:` + p.words + `)`
		list = append(list,
			on(hanStep+p.han, func(r *reading, m []string) { r.setPeriod(p.unit, hanOffset(m[1])) }),
			on(`(?:this|current|эт[а-я]{1,3}|текущ[а-я]{2,3}) `+words, at(0)),
			on(`(?:next|следующ[а-я]{2,3}|будущ[а-я]{2,3}) `+words, at(1)),
			on(words+` after next`, at(2)),
			on(`(?:last|прошл[а-я]{2,3}) `+words, at(-1)),
			on(words, func(r *reading, _ []string) { r.edgeOf = p.unit }),
			on(p.han+`([初中底末])`, func(r *reading, m []string) { r.edgeOf = p.unit; r.setEdge(hanEdge(m[1])) }))
	}
	return append(list,
		on(`([去今明后])年`, func(r *reading, m []string) {
			r.setPeriod(year, slices.Index([]string{"去", "今", "明", "后"}, m[1])-1)
		}),
		on(`[初中底末]`, func(r *reading, m []string) { r.setEdge(hanEdge(m[0])) }),
		on(`(?:start|beginning|1th day) of|начал[оаеу]`, func(r *reading, _ []string) { r.setEdge(start) }),
		on(`mid-?|middle of|середин[аыеу]`, func(r *reading, _ []string) { r.setEdge(middle) }),
		on(`end|last day of|кон(?:ец|ц[аеу])|最后1天`, func(r *reading, _ []string) { r.setEdge(end) }),
		on(`eo([wmqy])`, func(r *reading, m []string) {
			r.edgeOf = week + unit(strings.Index("wmqy", m[1]))
			r.setEdge(end)
		}))
}

func spanRules() []rule {
	const count = `(\d{1,6}(?:[.,]5)?)`
	forward := func(r *reading, _ []string) { state(r, &r.direction, 1, "direction") }
	list := []rule{
		on(`within|after|later|from (?:now|today)|через|спустя|в течение|[之以]?后|过|再过`, forward),
		on(`[之以]?内`, func(r *reading, m []string) {
			if r.previous == spanFragment { // otherwise as in 本周内
				forward(r, m)
			}
		}),
		on(`ago|назад`, func(r *reading, _ []string) { state(r, &r.direction, -1, "direction") }),
		on(`now|right now|现在|сейчас`, func(r *reading, _ []string) { r.addSpan(0, second); r.setPart(thisMinute) }),
		on(`полчаса|получаса`, func(r *reading, _ []string) { r.addSpan(0.5, hour) }),
		on(`полгода`, func(r *reading, _ []string) { r.addSpan(0.5, year) }),
		on(`(?:a )?fortnight`, func(r *reading, _ []string) { r.addSpan(2, week) }),
		// Without the ending, 3日 and 3月 are dates.
		on(count+`_(日|月|分)_[之以]?[后内]`, func(r *reading, m []string) {
			r.addSpan(atof(m[1]), map[string]unit{"日": day, "月": month, "分": minute}[m[2]])
			forward(r, m)
		}),
	}
	for _, u := range []struct {
		unit                  unit
		han, english, russian string
	}{
		{second, `秒钟?`, `secs?|seconds`, `сек|секунд[уы]?`},
		{minute, `分钟`, `mins?|minutes?`, `мин|минут[уы]?`},
		{hour, `个?半?个?(?:小时|钟头)`, `h|hrs?|hours?`, `ч|час|часа|часов`},
		{day, `天`, `d|days?`, `день|дня|дней|сутки|суток`},
		{week, `个?` + hanWeek, `w|wks?|weeks?`, `недел[юиь]`},
		{month, `个半?月`, `mo|months?`, `месяц|месяца|месяцев`},
		{year, `年半?`, `y|yrs?|years?`, `год|года|лет`},
	} {
		english, russian := `(?:`+u.english+`)`, `(?:`+u.russian+`)`
		fixed := func(n float64) func(*reading, []string) {
			return func(r *reading, _ []string) { r.addSpan(n, u.unit) }
		}
		list = append(list,
			on(count+`_`+u.han, func(r *reading, m []string) {
				r.addSpan(atof(m[1])+float64(strings.Count(m[0], "半"))/2, u.unit)
			}),
			on(`\+?`+count+`_`+english, func(r *reading, m []string) { r.addSpan(atof(m[1]), u.unit) }),
			on(`an? `+english, fixed(1)),
			on(`a couple (?:of )?`+english, fixed(2)),
			on(`半`+u.han+`|half an? `+english, fixed(0.5)),
			on(`an? `+english+` and a half|полтор[аы] `+russian, fixed(1.5)),
			// Russian needs the preposition: "3 дня" alone is also three in the afternoon.
			on(`(?:через|спустя|в течение) (?:`+count+`_)?`+russian, func(r *reading, m []string) {
				r.addSpan(atof(m[1]), u.unit)
				forward(r, m)
			}),
			on(`(?:`+count+`_)?`+russian+` назад`, func(r *reading, m []string) {
				r.addSpan(atof(m[1]), u.unit)
				state(r, &r.direction, -1, "direction")
			}),
			on(count+`_`+russian, func(r *reading, m []string) {
				if u.unit == day && !r.span.set && (r.previous == atFragment || r.before) {
					r.setClock(m[1], 0, 0)
					r.setPart(afternoon)
					return
				}
				r.addSpan(atof(m[1]), u.unit)
			}))
	}
	return list
}

func hanOffset(step string) int { return strings.Count(step, "下") - strings.Count(step, "上") }

func hanEdge(s string) edge {
	switch s {
	case "初":
		return start
	case "中":
		return middle
	}
	return end
}

// atoi converts digits that a pattern has matched; a group left out is 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// atof converts a count that a pattern has matched; a group left out is 1.
func atof(count string) float64 {
	if count == "" {
		return 1
	}
	n, _ := strconv.ParseFloat(strings.Replace(count, ",", ".", 1), 64)
	return n
}

func (r *reading) setYear(n int)     { state(r, &r.year, n, "year") }
func (r *reading) setMonth(n int)    { state(r, &r.month, n, "month") }
func (r *reading) setDay(n int)      { state(r, &r.day, n, "day") }
func (r *reading) setEdge(e edge)    { state(r, &r.edge, e, "day") }
func (r *reading) setPart(p dayPart) { state(r, &r.part, p, "time of day") }

func (r *reading) setPeriod(u unit, offset int) {
	state(r, &r.period, period{u, offset}, "week, month or year")
}

func (r *reading) setDate(y, m, d int) { r.setDay(d); r.setMonth(m); r.setYear(y) }

func (r *reading) setDaysAhead(n int) {
	y, m, d := r.today().AddDate(0, 0, n).Date()
	r.setDate(y, int(m), d)
}

// setEitherOrder takes a day and a month whose order only their values can tell.
func (r *reading) setEitherOrder(a, b int) {
	if a != b && min(a, b) >= 1 && max(a, b) <= 12 {
		r.fail("it is ambiguous: %s %d or %s %d; name the month or write year-month-day", time.Month(a), b, time.Month(b), a)
	}
	r.setMonth(min(a, b))
	r.setDay(max(a, b))
}

func (r *reading) addSpan(n float64, u unit) {
	s := &r.span.value
	r.span.set, r.current = true, spanFragment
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
	case week:
		s.days += int(math.Ceil(n * 7))
	case month:
		s.months += int(whole)
		s.days += int(fraction * 30)
	default:
		s.months += int(n * 12)
	}
	if s.elapsed < 0 {
		r.fail("it is too far away")
	}
}
