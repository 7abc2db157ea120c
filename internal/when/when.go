// Package when reads deadlines as people type them in Chinese, English and Russian.
//
// A text is a row of fragments in any order, such as a month, a weekday and a
// time of day. Every fragment must be understood, and they must agree.
//
// Where speech is loose, these conventions hold:
//
//   - Weeks start on Monday, and "next friday" is the Friday of next week.
//   - A date, weekday or time that leaves the rest open is the next such one, today included.
//   - A week, weekend, month or year stands for its last day.
//   - Midnight is the end of the day named.
//   - Morning, afternoon and evening alone are 09:00, 15:00 and 20:00.
package when

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	maxBytes = 256
	examples = "try 2030-03-04, 2030-03-04 15:00, tomorrow 5pm, in 3 days, 下周五 or до пятницы"
)

// Moment is a day, with or without a time.
type Moment struct {
	// Time is in the user's zone. Without a clock it is the start of the day.
	Time     time.Time
	HasClock bool
}

// Parse reads text as a date, with or without a time. The location of now is
// the user's zone. An impossible, unreadable or ambiguous text is an error
// that says why.
func Parse(text string, now time.Time) (Moment, error) {
	if len(text) > maxBytes {
		return Moment{}, fmt.Errorf("%d bytes are too long for a date; %s", len(text), examples)
	}
	r := reading{now: now}
	err := r.scan(normalize(text))
	var m Moment
	if err == nil {
		m, err = r.resolve()
	}
	if err != nil {
		return Moment{}, fmt.Errorf("cannot read %q as a date: %w", text, err)
	}
	return m, nil
}

// scan feeds r the fragments of text, taking the longest match at each step.
func (r *reading) scan(text string) error {
	for r.err == nil {
		text = strings.TrimLeft(text, " ,、。.!()[]")
		if text == "" {
			return nil
		}
		var best rule
		var groups []string
		for _, candidate := range rules() {
			m := candidate.pattern.FindStringSubmatch(text)
			if m != nil && !splitsWord(text, len(m[0])) && (groups == nil || len(m[0]) > len(groups[0])) {
				best, groups = candidate, m
			}
		}
		if groups == nil {
			return fmt.Errorf("%q is not understood; %s", text, examples)
		}
		r.previous, r.current = r.current, otherFragment
		best.apply(r, groups)
		text = text[len(groups[0]):]
	}
	return r.err
}

// splitsWord reports whether offset i lies inside a word or a number.
func splitsWord(text string, i int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(text[i:])
	return isLetter(before) && isLetter(after) || unicode.IsDigit(before) && unicode.IsDigit(after)
}

func isLetter(r rune) bool { return unicode.In(r, unicode.Latin, unicode.Cyrillic) }

// A fragmentKind marks the fragments that change the meaning of the next one.
type fragmentKind int

const (
	otherFragment fragmentKind = iota
	atFragment                 // "at": a number after it is an hour
	spanFragment               // "3天": 前 after it means "ago"
)

type unit int

const (
	second unit = iota + 1
	minute
	hour
	day
	week
	month
	quarter
	year
)

type edge int

const (
	start edge = iota
	middle
	end
)

// A field is a fact that a text may state once.
type field[T comparable] struct {
	value T
	set   bool
}

// A period is a week, month, quarter or year, counted from the current one.
type period struct {
	unit   unit
	offset int
}

// A span is a distance from now. Months and days follow the calendar.
type span struct {
	months, days int
	elapsed      time.Duration
}

// A reading gathers what the fragments of one text say.
type reading struct {
	now               time.Time
	err               error
	previous, current fragmentKind

	year, month, day field[int]
	weekday          field[time.Weekday]
	period           field[period]
	edge             field[edge]
	edgeOf           unit // what the edge belongs to when no period is named
	span             field[span]
	direction        field[int] // of the span: 1 or -1
	before           bool       // the text says "before" or "by"
	clock            field[clock]
	part             field[dayPart]
	zone             field[int] // seconds east of UTC
}

func (r *reading) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// state records a fact. Saying it again is harmless; contradicting it is an error.
func state[T comparable](r *reading, f *field[T], value T, what string) {
	if f.set && f.value != value {
		r.fail("it names more than one %s", what)
	}
	*f = field[T]{value, true}
}

var errNoDate = errors.New("it names no day or time; " + examples)
