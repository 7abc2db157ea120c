package when

import (
	"slices"
	"strings"
	"time"
)

const (
	ordinalEnding = `(?:st|nd|rd|th|-?[ое]?го|-?о?е|-?о?му|-[йяю])`
	hanWeek       = `(?:周|星期|礼拜)`
	hanStep       = `(下+|上+|这|本|今)1?个?` // next, last or this

	nextWords = `next|following|след\.?|следующ[а-я]{2,3}|будущ[а-я]{2,3}`
	lastWords = `last|previous|(?:this )?past|прошл[а-я]{2,3}`
	thisWords = `this|current|эт[а-я]{1,3}|текущ[а-я]{2,3}`
)

var monthNames = vocabulary{
	1:  `jan|january|янв|январ[ьяею]`,
	2:  `feb|february|февр?|феврал[ьяею]`,
	3:  `mar|march|мар|март[аеу]?`,
	4:  `apr|april|апр|апрел[ьяею]`,
	5:  `may|ма[йяею]`,
	6:  `june?|июн[ьяею]?`,
	7:  `july?|июл[ьяею]?`,
	8:  `aug|august|авг|август[аеу]?`,
	9:  `sept?|september|сент?|сентябр[ьяею]`,
	10: `oct|october|окт|октябр[ьяею]`,
	11: `nov|november|нояб?|ноябр[ьяею]`,
	12: `dec|december|дек|декабр[ьяею]`,
}

var weekdayNames = vocabulary{
	time.Sunday:    hanWeek + `_[日天7]|sun|sunday|вс|воскресень[еяю]|weekend|выходны[ехм]`,
	time.Monday:    hanWeek + `_[一1]|mon|monday|пн|понедельник[ау]?`,
	time.Tuesday:   hanWeek + `_[二2]|tues?|tuesday|вт|вторник[ау]?`,
	time.Wednesday: hanWeek + `_[三3]|weds?|wednesday|ср|сред[ауые]`,
	time.Thursday:  hanWeek + `_[四4]|thu|thurs?|thursday|чт|четверг[ау]?`,
	time.Friday:    hanWeek + `_[五5]|fri|friday|пт|пятниц[ауые]`,
	time.Saturday:  hanWeek + `_[六6]|sat|saturday|сб|суббот[ауые]`,
}

// nearDays begin two days before today.
var nearDays = vocabulary{
	`day before yesterday|позавчера`,
	`yesterday|[昨寻琴][天日]|вчера`,
	`today|今[天日儿]|本日|сегодня|сегодняшнего дня`,
	`tomorrow|tomorow|tmrw?|tmw|明[天日儿]|听日|завтра|завтрашнего дня`,
	`day after tomorrow|послезавтра`,
	`после-?послезавтра`,
}

// dayRules read the fragments that name one day.
func dayRules() []rule {
	return slices.Concat(numericDateRules(), monthRules(), nearDayRules(), nthDayRules(), weekdayRules())
}

func numericDateRules() []rule {
	setDate := func(r *reading, year, month, day string) {
		r.setDate(calendarDate{month: atoi(month), day: atoi(day)})
		r.setYear(atoi(year))
	}
	yearFirst := func(r *reading, m []string) { setDate(r, m[1], m[2], m[3]) }
	setYear := func(r *reading, m []string) { r.setYear(atoi(m[1])) }

	return []rule{
		on(`(\d{4})[-/.](\d\d?)[-/.](\d\d?)`, yearFirst),
		on(`(\d{4})(\d\d)(\d\d)`, yearFirst),
		on(`(\d\d?)\.(\d\d?)\.(\d{4})(?:_(?:г|года?))?`, func(r *reading, m []string) {
			setDate(r, m[3], m[2], m[1])
		}),
		on(`(\d\d?)[-/](\d\d?)[-/](\d{4})`, func(r *reading, m []string) {
			r.setYear(atoi(m[3]))
			r.setEitherOrder(atoi(m[1]), atoi(m[2]))
		}),
		on(`(\d\d?)([-/.])(\d\d?)[-/.](\d\d?)`, readShortYearDate),
		on(`(\d\d?)([-/.])(\d\d?)`, readNumberPair),
		on(`(\d{4})_(?:年|г|года?|году)`, setYear),
		on(`(\d{4})`, setYear, not(after(atFragment))),
		on(`(\d\d?)(?:_[日号]|`+ordinalEnding+`|`+ordinalEnding+`? числ[аоу])`, func(r *reading, m []string) {
			r.setDay(atoi(m[1]))
		}),
	}
}

// readShortYearDate reads a date such as 23/08/39, in each order that people write one in.
func readShortYearDate(r *reading, m []string) {
	first, separator, second, third := m[1], m[2], m[3], m[4]
	var orders []calendarDate
	add := func(year, month, day string) {
		if parsed, err := time.Parse("06", year); err == nil {
			orders = append(orders, calendarDate{parsed.Year(), atoi(month), atoi(day)})
		}
	}
	add(third, second, first)
	add(first, second, third)
	if separator != "." {
		add(third, first, second)
	}
	if orders == nil {
		r.fail("%s is ambiguous; write the year in four digits, as in 2030-03-04", m[0])
	}
	r.setOrders(orders...)
}

// readNumberPair reads a day and a month, such as 3/21 or 21.03, or a time such as "at 9.30".
func readNumberPair(r *reading, m []string) {
	a := atoi(m[1])
	separator := m[2]
	b := atoi(m[3])
	var isTime bool
	switch {
	case len(m[3]) < 2 || separator == "/":
	case separator == "-": // "at 9-11" is a range
		isTime = r.previous == atFragment && (b == 0 || b > 24)
	default:
		isNoDate := b == 0 || min(a, b) > 12
		isTime = isNoDate || r.previous == atFragment || r.day.set || r.previous == byFragment && b > 12
	}
	if isTime {
		r.setClock(m[1], b, 0)
		return
	}
	r.setEitherOrder(a, b)
}

// setEitherOrder takes a day and a month whose order is not known.
func (r *reading) setEitherOrder(a, b int) {
	if a == b || min(a, b) == 0 || max(a, b) > 12 {
		r.setDate(calendarDate{month: min(a, b), day: max(a, b)})
		return
	}
	r.setOrders(calendarDate{month: a, day: b}, calendarDate{month: b, day: a})
}

func (r *reading) setOrders(orders ...calendarDate) {
	if r.orders != nil {
		r.fail("it names more than one day")
	}
	r.orders = orders
}

func monthRules() []rule {
	month := monthNames.group()
	setDate := func(r *reading, year, month, day string) {
		r.setDate(calendarDate{atoi(year), monthNames.index(month), atoi(day)})
	}
	return []rule{
		on(month, func(r *reading, m []string) { r.setMonth(monthNames.index(m[1])) }),
		on(month+`[-/.]?_(\d\d?)`+ordinalEnding+`?(?:[-/](\d{4}))?`, func(r *reading, m []string) {
			setDate(r, m[3], m[1], m[2])
		}),
		on(`(\d\d?)(?: of |\._|[ /-])?`+month+`(?:[-/](\d{4}))?`, func(r *reading, m []string) {
			setDate(r, m[3], m[2], m[1])
		}),
		on(`(\d{4})[-/.]`+month+`[-/.](\d\d?)`, func(r *reading, m []string) {
			setDate(r, m[1], m[2], m[3])
		}),
		on(`(\d\d?)_月份?`, func(r *reading, m []string) { r.setMonth(atoi(m[1])) }),
		on(`(\d\d?)_月_(\d\d?)(?:_[日号])?`, func(r *reading, m []string) {
			r.setDate(calendarDate{month: atoi(m[1]), day: atoi(m[2])})
		}),
		on(`([上中])旬`, func(r *reading, m []string) { // the first or second ten days of a month
			r.setDay(map[string]int{"上": 10, "中": 20}[m[1]])
		}),
	}
}

func nearDayRules() []rule {
	partOf := func(daysAhead int, part dayPart) action {
		return func(r *reading, _ []string) {
			r.setDaysAhead(daysAhead)
			r.setPart(part)
		}
	}
	return []rule{
		on(nearDays.group(), func(r *reading, m []string) { r.setDaysAhead(nearDays.index(m[1]) - 2) }),
		on(`(大*)后[天日]`, func(r *reading, m []string) { r.setDaysAhead(2 + strings.Count(m[1], "大")) }),
		on(`(大*)前[天日]`, func(r *reading, m []string) { r.setDaysAhead(-2 - strings.Count(m[1], "大")) }),
		on(`last night|昨[晚夜]上?`, partOf(-1, night)),
		on(`tonight|tonite|今[晚夜]上?`, partOf(0, night)),
		on(`[明听][晚夜]上?`, partOf(1, night)),
		on(`昨[早晨]上?`, partOf(-1, morning)),
		on(`今[早晨朝]上?`, partOf(0, morning)),
		on(`明[早晨]上?|听朝早?`, partOf(1, morning)),
		on(`(?:this|этим|этой) `+dayParts.group(), func(r *reading, m []string) {
			r.setDaysAhead(0)
			r.setPart(dayPart(dayParts.index(m[1])))
		}),
		on(`eod|eob|cob|(?:end|close) of (?:the )?(?:(?:business |work(?:ing)?_)?day|business)|`+
			`(?:кон(?:ец|ц[аеу])|в течени[еи]) (?:рабочего )?дня|下班`, func(r *reading, _ []string) { r.endOfDay = true }),
	}
}

func weekdayRules() []rule {
	weekday := weekdayNames.group()
	read := func(r *reading, name string) time.Weekday {
		r.setWeekday(time.Weekday(weekdayNames.index(name)))
		return r.weekday.value
	}
	inWeek := func(offset int) action {
		return func(r *reading, m []string) {
			read(r, m[1])
			r.setPeriod(week, offset)
		}
	}
	// daysUntil never gives 0: said on a Friday, "the coming friday" is a week away.
	daysUntil := func(from, to time.Weekday) int { return (int(to-from)+6)%7 + 1 }

	return []rule{
		on(`(?:(?:`+thisWords+`|ближайш[а-я]{2,3}) )?`+weekday, func(r *reading, m []string) { read(r, m[1]) }),
		on(`(?:`+nextWords+`) `+weekday, inWeek(1)),
		on(weekday+` after next`, inWeek(2)),
		on(hanStep+weekday, func(r *reading, m []string) {
			read(r, m[2])
			r.setPeriod(week, hanOffset(m[1]))
		}),
		on(`(?:`+lastWords+`) `+weekday, func(r *reading, m []string) {
			weekday := read(r, m[1])
			r.setDaysAhead(-daysUntil(weekday, r.now.Weekday()))
		}),
		on(`(?:this )?(?:up)?coming `+weekday, func(r *reading, m []string) {
			weekday := read(r, m[1])
			r.setDaysAhead(daysUntil(r.now.Weekday(), weekday))
		}),
		on(`([1-9]) `+weekday+`s? from now`, func(r *reading, m []string) {
			weekday := read(r, m[2])
			r.setDaysAhead(daysUntil(r.now.Weekday(), weekday) + 7*(atoi(m[1])-1))
		}),
	}
}

// nthDayRules read the first part of "second tuesday of february" or "last business day of the month".
func nthDayRules() []rule {
	const (
		nth      = `(?:(\d\d?)` + ordinalEnding + ` |第_(\d\d?)_个?)`
		last     = `(?:final |последн[а-я]{2,3} |最后1个?)`
		workdays = `(?:business|working|work)_day|weekday|рабоч[а-я]{2,3} (?:день|дня|дню)|工作日`
		days     = `day|день|дня|дню|天`
	)
	weekday := weekdayNames.group()
	inPeriod := followedByPeriod() // or else "last friday" is in the past

	// read takes the number from the first two groups, and the weekday, if any, from the third.
	read := func(onlyWorkdays bool) action {
		return func(r *reading, m []string) {
			n := lastOne
			if digits := m[1] + m[2]; digits != "" {
				n = atoi(digits)
			}
			r.setNth(nthDay{n, onlyWorkdays})
			if len(m) > 3 {
				r.setWeekday(time.Weekday(weekdayNames.index(m[3])))
			}
		}
	}
	return []rule{
		// No month has six Fridays, so "the 26th friday" is a date.
		on(`(?:([1-5])`+ordinalEnding+` |第_([1-5])_个|`+last+`)`+weekday, read(false)),
		on(`(?:`+nth+`|`+last+`)(?:`+workdays+`)`, read(true)),
		on(`(?:`+nth+`|`+last+`)(?:`+days+`)`, read(false)),
		on(`last ()()`+weekday, read(false), inPeriod),
		on(`last ()()(?:`+workdays+`)`, read(true), inPeriod),
		on(`last ()()day`, read(false), inPeriod),
	}
}

// hanOffset counts the steps in 下下, "the one after next", or 上, "last".
func hanOffset(steps string) int { return strings.Count(steps, "下") - strings.Count(steps, "上") }
