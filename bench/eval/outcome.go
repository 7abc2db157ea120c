package main

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"
)

// An event is a line of `chat --json`.
type event struct {
	Type, Tool, Outcome, Text string
	Args                      json.RawMessage
	Usage                     struct{ Input int }
}

// An outcome is all that a request left behind.
type outcome struct {
	finished   bool
	answer     string
	results    []event
	changes    []change
	firstInput int // tokens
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
