package guard

import (
	"strings"
	"unicode"
)

// The lists in this file, like those of [shell.In], are words separated by spaces.

func startsWithAny(text, list string) bool { return testsAny(strings.HasPrefix, text, list) }

func endsWithAny(text, list string) bool { return testsAny(strings.HasSuffix, text, list) }

func containsAny(text, list string) bool { return testsAny(strings.Contains, text, list) }

func testsAny(test func(text, word string) bool, text, list string) bool {
	for word := range strings.FieldsSeq(list) {
		if test(text, word) {
			return true
		}
	}
	return false
}

// wordsOf returns the words of a name such as read_file or readFile, in lower case.
func wordsOf(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}
