// Package fold makes text comparable for searches. [String] is for the words of todos
// and notes, and [Appearance] for the names of files.
package fold

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// String returns text as searches compare it: without case, width or accents.
// The notes' index is built from it, so changing it takes a migration.
func String(text string) string {
	var folded strings.Builder
	folded.Grow(len(text))
	var previous rune
	for _, r := range norm.NFKD.String(text) {
		r = unicode.ToLower(r)
		switch {
		case r < utf8.RuneSelf:
			folded.WriteByte(byte(r))
		case r == '\u0306' && previous == 'и': // й is a letter of its own, unlike ё
			folded.WriteRune(r)
		case '\u0300' <= r && r <= '\u036f', unicode.Is(unicode.Variation_Selector, r): // accents are dropped
		case plainLetters(r) != "":
			folded.WriteString(plainLetters(r))
		default:
			folded.WriteRune(r)
		}
		previous = r
	}
	return norm.NFC.String(folded.String()) // Hangul and kana go back to whole syllables
}

// Appearance returns one spelling for all the texts that look the same. It makes é one
// character, where macOS often stores two, and turns every kind of space into the plain one.
func Appearance(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, norm.NFC.String(text))
}

// plainLetters covers the letters that Unicode does not take apart.
func plainLetters(r rune) string {
	switch r {
	case 'ß':
		return "ss"
	case 'æ':
		return "ae"
	case 'œ':
		return "oe"
	case 'ø':
		return "o"
	case 'ł':
		return "l"
	case 'đ':
		return "d"
	case 'ı':
		return "i"
	case 'ς':
		return "σ"
	}
	return ""
}

// Words returns the folded words of a search.
func Words(keyword string) []string { return strings.Fields(String(keyword)) }

// HasAll reports whether each of the folded words is somewhere in text.
func HasAll(text string, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text = String(text)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}
