package when

// reminderRules read the words that refer to a reminder's deadline.
func reminderRules() []rule {
	isReminder := given(func(r *reading) bool { return r.isReminder })
	mention := func(p precision) action {
		return func(r *reading, _ []string) { r.atDeadline = field[precision]{p, true} }
	}
	const (
		deadline = `deadline|due (?:date|time)|(?:it is|it's) due|дедлайн[ау]?|срок[ау]?`
		hanDue   = `(?:截止|到期)(?:时间|日期?)?`
		day      = `(?:that|same|due|deadline) day|day (?:itself|of)|(?:截止|到期)?当[天日]|` +
			`(?:тот же|этот же|тот) день|день (?:дедлайна|срока)`
	)
	return []rule{
		on(deadline+`|when due|on time|到时候?|准时|`+hanDue+`时?`, mention(sameTime), isReminder),
		on(`due`, mention(sameTime), isReminder, after(spanFragment, sideFragment)),
		on(day, mention(sameDay), isReminder),
		on(`day`, mention(sameDay), isReminder, after(onFragment), followedBy(`$|at|,`)),
		on(`(?:that|same) `+dayParts.group()+`|`+dayParts.group()+` of`, func(r *reading, m []string) {
			mention(sameDay)(r, m)
			r.setPart(dayPart(dayParts.index(m[1] + m[2])))
		}, isReminder, followedBy(`$|at|,|(?:the )?(?:`+deadline+`)`)),
		on(`remind me|提醒我?|напомни(?:ть)?`, func(*reading, []string) {}, isReminder),
	}
}
