package miniclaw

import (
	"bytes"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Masked stands where a secret was.
const Masked = "[secret hidden]"

const (
	shortestSecret    = 4  // a placeholder key such as "x" would garble every message
	shortestInResults = 12 // a password such as "postgres" would garble data
)

// Secrets is a set of values that must not reach a model or a log. It is safe
// for concurrent use. The zero value is an empty set, and a nil one masks nothing.
type Secrets struct {
	mu        sync.RWMutex
	spellings []spelling // longest first, so that no secret is masked in part
}

type spelling struct {
	text      string
	inResults bool
	inURL     func() *regexp.Regexp // nil if no URL would escape any of it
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

// Add puts values in the set, each also as a URL and as JSON would spell it.
// A value of under four bytes is no secret, and is left out.
func (s *Secrets) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if len(value) < shortestSecret {
			continue
		}
		quoted, _ := encodeJSON(value) // a string always encodes
		for _, text := range []string{value, string(quoted[1 : len(quoted)-1])} {
			next := spelling{text: text, inResults: len(value) >= shortestInResults}
			if text == value && url.QueryEscape(value) != value && utf8.ValidString(value) {
				next.inURL = sync.OnceValue(func() *regexp.Regexp { return anyEscaping(value) })
			}
			if !slices.ContainsFunc(s.spellings, func(known spelling) bool { return known.text == text }) {
				s.spellings = append(s.spellings, next)
			}
		}
	}
	slices.SortStableFunc(s.spellings, func(a, b spelling) int { return len(b.text) - len(a.text) })
}

// Mask hides every secret in text. It is for errors and logs.
func (s *Secrets) Mask(text string) string { return s.mask(text, false) }

// MaskResult hides the secrets of 12 characters and more, as the gate does in
// results. A tool that cuts its own output calls it before cutting.
func (s *Secrets) MaskResult(text string) string { return s.mask(text, true) }

func (s *Secrets) mask(text string, isResult bool) string {
	if s == nil {
		return text
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	var found []string
	for _, secret := range s.spellings {
		switch {
		case isResult && !secret.inResults:
		case secret.inURL != nil && strings.ContainsAny(text, "%+"):
			for _, match := range secret.inURL().FindAllString(text, -1) {
				found = append(found, match, Masked)
			}
		case strings.Contains(text, secret.text):
			found = append(found, secret.text, Masked)
		}
	}
	if found == nil {
		return text
	}
	return strings.NewReplacer(found...).Replace(text)
}

// maskJSON is MaskResult for JSON, which stays valid.
func (s *Secrets) maskJSON(data json.RawMessage) (json.RawMessage, error) {
	if s == nil || data == nil {
		return data, nil
	}
	// Without these escapes, JSON can spell a secret only as Add does.
	escaped := bytes.Contains(data, []byte(`\u`)) || bytes.Contains(data, []byte(`\/`))
	if text := string(data); !escaped && s.MaskResult(text) == text {
		return data, nil
	}
	changed := false
	mask := func(text string) string {
		masked := s.MaskResult(text)
		changed = changed || masked != text
		return masked
	}
	var walk func(any) any
	walk = func(value any) any {
		switch v := value.(type) {
		case string:
			return mask(v)
		case json.Number:
			if masked := mask(v.String()); masked != v.String() {
				return masked
			}
		case []any:
			for i := range v {
				v[i] = walk(v[i])
			}
		case map[string]any:
			object := make(map[string]any, len(v))
			for key, field := range v {
				object[mask(key)] = walk(field)
			}
			return object
		}
		return value
	}
	masked, err := rewriteJSON(data, walk)
	if err == nil && !changed {
		return data, nil
	}
	return masked, err
}
