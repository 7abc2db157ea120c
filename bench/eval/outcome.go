package main

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode"
)

// An event is a line of `chat --json`.
type event struct {
	Type, Tool, Outcome, Text string
	Args                      json.RawMessage
	Usage                     struct{ Input int }
}

// A record is a line of `export`.
type record struct {
	Type, Content, Priority, Deadline, Repeat, Completed string
	Tags                                                 []string
}

// An outcome is all that a request left behind.
type outcome struct {
	finished     bool
	answer, post string
	results      []event
	records      []record
	today        time.Time
	firstInput   int // tokens
}

func (o outcome) tools() (names []string) {
	for _, result := range o.results {
		if result.Outcome != "ok" {
			result.Tool += "✗"
		}
		names = append(names, result.Tool)
	}
	return names
}

// used reports whether each of the tools ran with success.
func (o outcome) used(tools ...string) bool {
	return !slices.ContainsFunc(tools, func(tool string) bool { return !slices.Contains(o.tools(), tool) })
}

// says reports whether the answer holds all the words, however it groups digits.
func (o outcome) says(words ...string) bool {
	return holds(strings.NewReplacer(",", "", " ", "", "\u00a0", "").Replace(o.answer), words...)
}

func holds(text string, words ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool {
		return !strings.Contains(strings.ToLower(text), strings.ToLower(word))
	})
}

// grew reports whether the store has that many more records than at the start.
func (o outcome) grew(by int) bool { return len(o.records) == len(startingCalls())+by }

// find returns the record of that kind that holds the word, or the zero one.
func (o outcome) find(kind, word string) record {
	for _, r := range o.records {
		if r.Type == kind && holds(r.Content, word) {
			return r
		}
	}
	return record{}
}

func (o outcome) has(kind, word string) bool { return o.find(kind, word).Type != "" }

// due reports whether the todo with that word is due that many days from today.
func (o outcome) due(word string, days int) bool {
	return strings.HasPrefix(o.find("todo", word).Deadline, o.today.AddDate(0, 0, days).Format(time.DateOnly))
}

// nextWeek counts the days to a day of next week, which begins on Monday.
func (o outcome) nextWeek(day time.Weekday) int {
	return 7 + (int(day)+6)%7 - (int(o.today.Weekday())+6)%7
}

// script stands in for a text's language. An English answer may quote a few
// words of another script, and the others quote much that is Latin.
func script(text string) string {
	count := func(table *unicode.RangeTable) (n int) {
		for _, r := range text {
			if unicode.Is(table, r) {
				n++
			}
		}
		return n
	}
	han := 3 * count(unicode.Han)
	cyrillic := count(unicode.Cyrillic)
	latin := count(unicode.Latin)
	switch {
	case 2*max(han, cyrillic) <= latin:
		return "Latin"
	case han > cyrillic:
		return "Han"
	}
	return "Cyrillic"
}
