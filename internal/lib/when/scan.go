package when

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A rule reads one fragment at the start of a normalized text.
type rule struct {
	pattern    *regexp.Regexp
	conditions []condition
	apply      action
}

// An action records what a fragment says. It is given the groups of the rule's pattern.
type action func(r *reading, m []string)

// A condition looks at what has been read so far, and at the text after the fragment.
type condition func(r *reading, rest string) bool

// A fragmentKind marks the fragments that change the meaning of the next one.
type fragmentKind int

const (
	otherFragment  fragmentKind = iota
	atFragment                  // "at": a number after it is an hour
	onFragment                  // "on the": a number after it is a day
	byFragment                  // "by"
	inFragment                  // "in", "через": a length of time may follow
	sideFragment                // 前 or 后 after a day: a length of time may follow, and counts from that day
	spanFragment                // "3天": 前 after it means "ago"
	numberFragment              // a lone number
	clockFragment               // a time of day
	edgeFragment                // "end of", 初
)

// Among matches of one length, the earlier rule wins.
var rules = sync.OnceValue(func() []rule {
	return slices.Concat(
		reminderRules(), russianSpanRules(), dayRules(), clockRules(), spanRules(), periodRules(), linkingRules())
})

// on makes a rule that applies where pattern matches and all the conditions hold.
func on(pattern string, apply action, conditions ...condition) rule {
	return rule{compile(pattern), conditions, apply}
}

// compile makes a pattern match at the start of a text. In it, _ is an optional space.
func compile(pattern string) *regexp.Regexp {
	re := regexp.MustCompile(`^(?:` + strings.ReplaceAll(pattern, "_", " ?") + `)`)
	re.Longest()
	return re
}

// after holds if the fragment before is of one of the kinds.
func after(kinds ...fragmentKind) condition {
	return func(r *reading, _ string) bool { return slices.Contains(kinds, r.previous) }
}

// followedBy holds if the next words match pattern.
func followedBy(pattern string) condition {
	compiled := sync.OnceValue(func() *regexp.Regexp { return compile(pattern) })
	return func(_ *reading, rest string) bool {
		return matchWords(compiled(), strings.TrimLeft(rest, " ")) != nil
	}
}

// given holds if test is true of what has been read so far.
func given(test func(*reading) bool) condition {
	return func(r *reading, _ string) bool { return test(r) }
}

func not(c condition) condition {
	return func(r *reading, rest string) bool { return !c(r, rest) }
}

func either(a, b condition) condition {
	return func(r *reading, rest string) bool { return a(r, rest) || b(r, rest) }
}

// scan feeds r the fragments of text, taking the longest match at each step.
func (r *reading) scan(text string) {
	for r.err == nil {
		text = strings.TrimLeft(text, " ,、。.!()[]")
		if text == "" {
			return
		}
		r.previous = r.current
		r.current = otherFragment

		apply, groups := r.longestMatch(text)
		if groups == nil {
			r.fail("%q is not understood; %s", text, examples)
			return
		}
		apply(r, groups)
		text = text[len(groups[0]):]
	}
}

func (r *reading) longestMatch(text string) (apply action, groups []string) {
	for _, candidate := range rules() {
		m := matchWords(candidate.pattern, text)
		if m == nil || groups != nil && len(m[0]) <= len(groups[0]) {
			continue
		}
		fails := func(holds condition) bool { return !holds(r, text[len(m[0]):]) }
		if !slices.ContainsFunc(candidate.conditions, fails) {
			apply, groups = candidate.apply, m
		}
	}
	return apply, groups
}

// matchWords returns the groups of a match, unless it ends inside a word or a number.
func matchWords(pattern *regexp.Regexp, text string) []string {
	m := pattern.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	last, _ := utf8.DecodeLastRuneInString(m[0])
	next, _ := utf8.DecodeRuneInString(text[len(m[0]):])
	if isLetter(last) && isLetter(next) || unicode.IsDigit(last) && unicode.IsDigit(next) {
		return nil
	}
	return m
}

// isLetter leaves out Chinese, which has no spaces between words.
func isLetter(r rune) bool { return unicode.In(r, unicode.Latin, unicode.Cyrillic) }

// A vocabulary has a pattern for the names of each of some numbered things, such as months.
type vocabulary []string

// group returns a pattern that captures any of the names.
func (v vocabulary) group() string {
	named := slices.DeleteFunc(slices.Clone(v), func(names string) bool { return names == "" })
	return "(" + strings.Join(named, "|") + ")"
}

// index returns the number of the thing that has a name.
func (v vocabulary) index(name string) int {
	return slices.IndexFunc(v, func(names string) bool { return compile(names).FindString(name) == name })
}

// atoi converts digits that a pattern has matched; a group left out is 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
