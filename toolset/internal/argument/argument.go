// Package argument reads the value of a call's argument, as exact JSON decodes it, for
// the places that take only text or only lists.
package argument

import "github.com/miniclaw/miniclaw/internal/lib/exactjson"

// Items returns value if it is a list, and otherwise a list of it alone.
func Items(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// Text returns a string as it is, nothing for nil, and anything else as JSON.
func Text(value any) string {
	if value == nil {
		return ""
	}
	return exactjson.Text(value)
}
