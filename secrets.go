package miniclaw

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/secretname"
)

// Masked stands where a secret was.
const Masked = "[secret hidden]"

// A secret that is shorter than these may be an ordinary word, so it is masked
// only where it stands as a password.
const (
	minLengthInErrors  = 4  // a placeholder key such as "x" would garble every message
	minLengthInResults = 12 // a password such as "postgres" would garble data
)

// minMixedLength is the length from which a secret of both letters and digits is taken for no ordinary word.
const minMixedLength = 6

// Secrets is a set of values that must not reach a model or a log. It is safe
// for concurrent use. The zero value is an empty set, and a nil one masks nothing.
type Secrets struct {
	mu        sync.RWMutex
	spellings []spelling
}

// A spelling is one way in which a secret, or a line of one, can appear in text.
type spelling struct {
	text   string
	length int                   // of the value before any escaping
	isLine bool                  // it is one line of a secret that has several
	inURL  func() *regexp.Regexp // nil if no URL would escape any of it
}

// Add puts values in the set, each also as a URL and as JSON would spell it.
// Each line of a value that has several is a secret too, and so is a labelled credential inside a value.
func (s *Secrets) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		s.add(value, false)
		for _, inner := range secretname.Within(value) {
			s.add(inner, false)
		}
		// A key that lies in a JSON file has its line breaks written as \n.
		lines := strings.Split(strings.ReplaceAll(value, `\n`, "\n"), "\n")
		if len(lines) == 1 {
			continue
		}
		for _, line := range lines {
			line = strings.TrimSpace(line)
			isArmor := strings.HasPrefix(line, "-----") && strings.HasSuffix(line, "-----") // all keys have the same
			if len(line) >= minLengthInErrors && !isArmor {
				s.add(line, true)
			}
		}
	}
}

func (s *Secrets) add(value string, isLine bool) {
	if value == "" || slices.ContainsFunc(s.spellings, func(known spelling) bool { return known.text == value }) {
		return
	}
	plain := spelling{text: value, length: len(value), isLine: isLine}
	if url.QueryEscape(value) != value && utf8.ValidString(value) {
		plain.inURL = sync.OnceValue(func() *regexp.Regexp { return anyEscaping(value) })
	}
	s.spellings = append(s.spellings, plain)

	quoted, _ := exactjson.Marshal(value) // a string always encodes
	inJSON := string(quoted[1 : len(quoted)-1])
	inASCII := escapeNonASCII(inJSON)                     // as Python writes JSON
	withSlashes := strings.ReplaceAll(inASCII, "/", `\/`) // as PHP does
	for _, text := range slices.Compact([]string{value, inJSON, inASCII, withSlashes})[1:] {
		s.spellings = append(s.spellings, spelling{text: text, length: len(value), isLine: isLine})
	}
}

func escapeNonASCII(text string) string {
	var escaped []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			escaped = append(escaped, byte(unit))
		} else {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return string(escaped)
}

// anyEscaping matches value with any of its characters percent-encoded, since
// no two programs agree on which of them to encode.
func anyEscaping(value string) *regexp.Regexp {
	var pattern strings.Builder
	for _, r := range value {
		forms := regexp.QuoteMeta(string(r))
		if escaped := url.QueryEscape(string(r)); r == ' ' {
			forms += `|\+|%20`
		} else if escaped != string(r) {
			forms = "(?i:" + escaped + ")|" + forms
		}
		pattern.WriteString("(?:" + forms + ")")
	}
	return regexp.MustCompile(pattern.String())
}

// Mask hides the secrets in an error or a line of a log. One of under 4 bytes
// is hidden only where it stands as a password, as in a URL or after PASSWORD=.
func (s *Secrets) Mask(text string) string { return s.mask(text, minLengthInErrors) }

// MaskResult hides the secrets as the gate does in results, where one of under
// 12 bytes has to stand as a password, or to mix letters and digits. A tool that
// cuts its own output calls it before cutting.
func (s *Secrets) MaskResult(text string) string { return s.mask(text, minLengthInResults) }

// A span is the bytes of a text from start up to end.
type span struct{ start, end int }

func (s *Secrets) mask(text string, minLength int) string {
	if s == nil {
		return text
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	var found []span
	for _, secret := range s.spellings {
		for _, place := range secret.places(text) {
			if secret.length >= minLength || secret.standsOut(text[:place.start], text[place.end:]) {
				found = append(found, place)
			}
		}
	}
	if found == nil {
		return text
	}

	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	var masked strings.Builder
	done := 0
	for _, place := range found {
		if place.start >= done { // one mask covers secrets that overlap
			masked.WriteString(text[done:place.start])
			masked.WriteString(Masked)
		}
		done = max(done, place.end)
	}
	masked.WriteString(text[done:])
	return masked.String()
}

// places returns where the spelling occurs in text.
func (s spelling) places(text string) (places []span) {
	if s.inURL != nil && strings.ContainsAny(text, "%+") {
		for _, match := range s.inURL().FindAllStringIndex(text, -1) {
			places = append(places, span{match[0], match[1]})
		}
		return places
	}
	for from := 0; ; {
		i := strings.Index(text[from:], s.text)
		if i < 0 {
			return places
		}
		places = append(places, span{from + i, from + i + len(s.text)})
		from += i + len(s.text)
	}
}

// standsOut reports whether a short secret between two texts is more than a word that looks like it.
func (s spelling) standsOut(before, after string) bool {
	if after != "" && strings.Contains(wordBytes, after[:1]) {
		return false
	}
	if s.isLine && (after == "" || after[0] == '\n' || after[0] == '\r') && startsLine(before) {
		return true
	}
	return s.isMixed() && startsWord(before) || secretname.StandsAsPassword(before, after)
}

const wordBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// escapeAtEnd matches an escape that ends in a letter or digit: \n, %20, or a terminal's change of colour.
var escapeAtEnd = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\\[nrt]|\\u[[:xdigit:]]{4}|%[[:xdigit:]]{2}|\x1b\[[\d;]*[mK])$`)
})

// startsWord reports whether what follows before is at the start of a word.
func startsWord(before string) bool {
	if before == "" || !strings.Contains(wordBytes, before[len(before)-1:]) {
		return true
	}
	const maxEscapeLength = 32
	return escapeAtEnd().MatchString(before[max(0, len(before)-maxEscapeLength):])
}

// isMixed reports whether the secret is a mix of letters and digits, as "hunter2" is.
func (s spelling) isMixed() bool {
	hasLetter := strings.ContainsFunc(s.text, unicode.IsLetter)
	hasDigit := strings.ContainsFunc(s.text, unicode.IsDigit)
	return hasLetter && hasDigit && s.length >= minMixedLength
}

// startsLine reports whether what follows before is at the start of a line, or
// follows only the line's number, as in the output of grep -n or cat -n.
func startsLine(before string) bool {
	before = strings.TrimRight(before, " ")
	if before == "" || strings.HasSuffix(before, "\n") {
		return true
	}
	number := strings.TrimRight(before, ":-\t")
	return number != before && strings.TrimRight(number, "0123456789") != number
}

// maskJSON is MaskResult for JSON, which stays valid and otherwise as it was.
func (s *Secrets) maskJSON(data json.RawMessage) (json.RawMessage, error) {
	if !s.mayOccurIn(data) {
		return data, nil
	}
	return exactjson.ReplaceScalars(data, func(key string, value any) (string, bool) {
		text := exactjson.Text(value)
		masked := s.MaskResult(text)
		if len(text) < minLengthInResults && strings.HasSuffix(s.MaskResult(key+"="+text), "="+Masked) {
			masked = Masked // its key says that it is a password
		}
		return masked, masked != text
	})
}

// mayOccurIn spares most results the cost of decoding them.
func (s *Secrets) mayOccurIn(data json.RawMessage) bool {
	if s == nil || data == nil {
		return false
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.spellings) == 0 {
		return false
	}
	// Without these escapes, JSON can spell a secret only as Add does.
	if bytes.Contains(data, []byte(`\u`)) || bytes.Contains(data, []byte(`\/`)) {
		return true
	}
	text := string(data)
	return slices.ContainsFunc(s.spellings, func(secret spelling) bool { return secret.places(text) != nil })
}
