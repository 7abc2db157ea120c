package rank

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/internal/lib/fold"
)

const (
	minStemLength = 3
	// maxStemLength cuts the words of other alphabets, whose endings vary most: заказ, заказы, заказов.
	maxStemLength = 5
)

var (
	stopWords = strings.Fields("a an and are as at be by for from in into is it like of on or that the this to with")
	// endings are those of English words, the longer before the shorter.
	endings = strings.Fields("izations ization ations ation ating ated ates ators ator ate ments ment " +
		"izing ized izes ize ions ion ings ing ies ied ers er ors or ed es e s y")
	unspacedScripts = []*unicode.RangeTable{
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer,
	}
)

// Stems returns the parts of text that other forms of its words are likely to hold, each once.
// A single character is left out, since too many texts hold it.
func Stems(text string) []string {
	isOneCharacter := func(term string) bool { return utf8.RuneCountInString(term) == 1 }
	return slices.DeleteFunc(distinct(terms(text)), isOneCharacter)
}

// terms returns the stems of the words in text. A name such as getUser counts whole and in parts.
func terms(text string) (found []string) {
	for _, word := range words(text) {
		first, _ := utf8.DecodeRuneInString(word)
		if isUnspaced(first) {
			found = append(found, charactersAndPairs(fold.String(word))...)
			continue
		}

		parts := camelCaseParts(word)
		if len(parts) > 1 {
			parts = append(parts, word)
		}
		for _, part := range parts {
			if part = fold.String(part); !slices.Contains(stopWords, part) {
				found = append(found, stem(part))
			}
		}
	}
	return found
}

func isUnspaced(r rune) bool { return r >= utf8.RuneSelf && unicode.In(r, unspacedScripts...) }

// words cuts text at all that is no letter or digit, and where a script without spaces begins or ends.
func words(text string) (found []string) {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) }
	for run := range strings.FieldsFuncSeq(text, isSeparator) {
		found = append(found, cutBetween(run, func(a, b rune) bool { return isUnspaced(a) != isUnspaced(b) })...)
	}
	return found
}

func camelCaseParts(word string) []string {
	return cutBetween(word, func(a, b rune) bool { return unicode.IsLower(a) && unicode.IsUpper(b) })
}

// cutBetween cuts text between each two characters of which isBoundary is true.
func cutBetween(text string, isBoundary func(a, b rune) bool) (parts []string) {
	start := 0
	var previous rune
	for i, r := range text {
		if i > 0 && isBoundary(previous, r) {
			parts = append(parts, text[start:i])
			start = i
		}
		previous = r
	}
	return append(parts, text[start:])
}

// charactersAndPairs stands in for the words of a script that does not mark them.
func charactersAndPairs(text string) (found []string) {
	characters := []rune(text)
	for i, r := range characters {
		found = append(found, string(r))
		if i > 0 {
			found = append(found, string(characters[i-1:i+1]))
		}
	}
	return found
}

// stem gives the forms of a word one spelling, which need not be a word.
func stem(word string) string {
	if letters := []rune(word); len(letters) != len(word) {
		return foreignStem(letters)
	}
	if strings.HasSuffix(word, "ss") || strings.HasSuffix(word, "us") { // address, status
		return word
	}
	for _, ending := range endings {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= minStemLength {
			return rest
		}
	}
	return word
}

func foreignStem(letters []rune) string {
	start := string(letters[:min(len(letters), maxStemLength)])
	if trimmed := strings.TrimRight(start, "аеиоуыэюяйь"); utf8.RuneCountInString(trimmed) >= minStemLength {
		return trimmed
	}
	return start
}
