package note

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// fold returns text as searches compare it: without case, width or accents.
// The index is built from it, so changing it takes a migration.
func fold(text string) string {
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
		case '\u0300' <= r && r <= '\u036f', unicode.Is(unicode.Variation_Selector, r):
		case plainLetters(r) != "":
			folded.WriteString(plainLetters(r))
		default:
			folded.WriteRune(r)
		}
		previous = r
	}
	return norm.NFC.String(folded.String()) // Hangul and kana go back to whole syllables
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

// locate returns about where in text the folded word begins: at most a few
// characters early, and 0 if it is not there.
func locate(text, word string) int {
	if word == "" {
		return 0
	}
	start := 0
	for left := strings.Index(fold(text), word); left > 0 && start < len(text); {
		piece, _ := cut(text[start:], 8)
		if left -= len(fold(piece)); left >= 0 {
			start += len(piece)
		}
	}
	return start
}
