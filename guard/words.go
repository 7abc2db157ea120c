package guard

import "strings"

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
