package when

import "slices"

var periodNames = vocabulary{
	week:    hanWeek + `|week|недел[яиюе]`,
	month:   `月份?|month|месяц[аеу]?`,
	quarter: `季度|quarter|квартал[аеу]?`,
	year:    `年|year|год[аеу]?`,
}

var edgeNames = vocabulary{
	start:  `初|(?:start|beginning) of|начал[оаеу]`,
	middle: `中|mid-?|middle of|середин[аыеу]`,
	end:    `[底末]|end|кон(?:ец|ц[аеу])`,
}

// periodRules read weeks, months, quarters and years, and places in them.
func periodRules() []rule {
	name := periodNames.group()
	unitOf := func(name string) unit { return unit(periodNames.index(name)) }
	at := func(offset int) action {
		return func(r *reading, m []string) { r.setPeriod(unitOf(m[1]), offset) }
	}
	endOf := func(u unit) action {
		return func(r *reading, _ []string) {
			r.setOpenUnit(u)
			r.setEdge(end)
		}
	}

	return []rule{
		on(`(?:`+thisWords+`) `+name, at(0)),
		on(`(?:`+nextWords+`) `+name, at(1)),
		on(name+` after next`, at(2)),
		on(`(?:`+lastWords+`) `+name, at(-1), not(followedByPeriod())),
		on(hanStep+name, func(r *reading, m []string) { r.setPeriod(unitOf(m[2]), hanOffset(m[1])) }),
		on(`([去今明后])年`, func(r *reading, m []string) {
			r.setPeriod(year, slices.Index([]string{"去", "今", "明", "后"}, m[1])-1)
		}),
		on(`q([1-4])|([1-4])`+ordinalEnding+`? (?:quarter|квартал[аеу]?)|第?([1-4])季度`, func(r *reading, m []string) {
			state(r, &r.quarter, atoi(m[1]+m[2]+m[3]), "quarter")
		}),
		on(name, func(r *reading, m []string) { r.setOpenUnit(unitOf(m[1])) }),

		on(edgeNames.group(), func(r *reading, m []string) { r.setEdge(edge(edgeNames.index(m[1]))) }),
		on(`eow`, endOf(week)),
		on(`eom|下旬`, endOf(month)),
		on(`eoq`, endOf(quarter)),
		on(`eoy`, endOf(year)),
	}
}

// followedByPeriod holds before "of March" and "in the month", but not before "in the evening".
func followedByPeriod() condition {
	return followedBy(`(?:of|in) (?:the )?(?:(?:this|next|last) )?` +
		`(?:` + monthNames.group() + `|` + periodNames.group() + `|\d{4}|q[1-4])`)
}

func (r *reading) setOpenUnit(u unit) {
	if r.openUnit != 0 && r.openUnit != u {
		r.fail("it names more than one week, month or year")
	}
	r.openUnit = u
}
