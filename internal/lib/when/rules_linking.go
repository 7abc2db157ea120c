package when

// linkingRules read the small words between the parts of a date. Most only say what may come next.
func linkingRules() []rule {
	mark := func(kind fragmentKind) action {
		return func(r *reading, _ []string) { r.current = kind }
	}
	by := func(r *reading, _ []string) {
		r.by = true
		r.byFollowsWeekday = r.byFollowsWeekday || r.namesOnlyWeekday()
		r.current = byFragment
	}
	// These words leave the next fragment to be read as if they were not there.
	transparent := func(r *reading, _ []string) { r.current = r.previous }
	const about = `about|around|approximately|approx|roughly|exactly|~|примерно|около|ровно|где-то|大约|大概`

	return []rule{
		on(`at|@|в|во`, mark(atFragment)),
		on(`in`, mark(inFragment)),
		on(`on|the`, mark(onFragment)),
		on(`of`, mark(otherFragment), not(after(spanFragment))),
		on(`due|during|на|在|于|截止到?|截至|最晚|最迟|为止|含|включительно`, mark(otherFragment)),
		on(`for`, mark(otherFragment), not(followedBySpan())), // "for an hour" says how long, not when
		on(`的`, transparent),
		on(`and|и|零|又`, transparent, after(spanFragment)),
		on(`[之以]?内`, mark(otherFragment), given(func(r *reading) bool { return r.namesDay() })), // 本周内

		on(`(?:or )?(?:before|earlier than|prior to)|or (?:earlier|sooner)|at the latest`, by),
		on(`by|until|till|til|not? later than|до|к|ко|не позже|не позднее|или раньше`, by),
		on(`[或及][之以]?前`, by),

		on(about, transparent, either(after(inFragment, spanFragment), followedBySpan())),
		on(about, mark(atFragment)),
		on(`左右|前后|sharp|-?ish|or so`, transparent, after(clockFragment, spanFragment)),

		// A dash between a date and its time. Between two dates or two times it would be a range.
		on(`-`, mark(atFragment),
			given(func(r *reading) bool { return r.namesDay() && !r.clock.set }),
			followedBy(`\d\d?(?::\d\d|_[ap]\.?m)`)),
	}
}
