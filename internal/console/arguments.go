package console

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// An argument is one of a call's, as a person reads it.
type argument struct{ Name, Value string }

// argumentsOf lays out a JSON object, with the short values first so that no long
// one hides them. Any other text is one argument with no name.
func argumentsOf(args string) (laidOut []argument) {
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(args), &object) != nil {
		return []argument{{Value: visible(args)}}
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		laidOut = append(laidOut, argument{visible(name), visible(textOf(object[name]))})
	}
	const short = 100
	slices.SortStableFunc(laidOut, func(a, b argument) int { return max(len(a.Value), short) - max(len(b.Value), short) })
	return laidOut
}

// textOf returns a string as it is, unless that is empty, and any other value as JSON.
func textOf(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil && strings.TrimSpace(text) != "" {
		return text
	}
	const short = 60
	var indented bytes.Buffer
	if len(value) <= short || json.Indent(&indented, value, "", "  ") != nil {
		return string(value)
	}
	return indented.String()
}

// visible spells out the characters that would hide or reorder what a person is to judge.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		isFormat := unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Join_Control, r) // emoji and Persian need joiners
		if isFormat || unicode.IsControl(r) && !unicode.IsSpace(r) {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
