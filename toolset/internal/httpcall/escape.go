package httpcall

import (
	"net/url"
	"slices"
	"strings"
)

// ChangesRoute reports whether a value would lead elsewhere as a segment of a path.
// It looks inside the segment, since some servers decode %2F before they resolve dots.
func ChangesRoute(segment string) bool {
	parts := strings.FieldsFunc(segment, func(c rune) bool { return c == '/' || c == '\\' })
	return segment == "" || segment == "." || slices.Contains(parts, "..")
}

// Escape escapes a value for a path or a query. It writes a space as %20, which every server reads as one.
func Escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// EscapeTyped escapes what a URL may not hold, and keeps the escapes that it has.
// Given one such byte, net/url would spell the whole path anew, and turn a
// value's %2F back into a slash.
func EscapeTyped(text string) string {
	var escaped strings.Builder
	for i := range len(text) {
		c := text[i : i+1]
		_, err := url.PathUnescape(text[i:min(i+len("%2F"), len(text))])
		startsEscape := c == "%" && err == nil

		if startsEscape || strings.Contains("!$&'()*+,/:;=?@[]", c) {
			escaped.WriteString(c)
		} else {
			escaped.WriteString(Escape(c))
		}
	}
	return escaped.String()
}
