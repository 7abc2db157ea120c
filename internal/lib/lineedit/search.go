package lineedit

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	ctrlG  = "\x07"
	ctrlR  = "\x12"
	escape = "\x1b"
)

// A search goes back through the history while its query is typed.
type search struct {
	query  string
	start  int // the entry that was being edited
	failed bool
}

func (s *search) String() string {
	if s.failed {
		return "no earlier message has: " + s.query
	}
	return "search: " + s.query
}

// pressInSearch reports whether it has dealt with a key. Any key that it
// does not know ends the search, and then edits what was found.
func (l *line) pressInSearch(key string) bool {
	query := l.search.query
	switch {
	case key == ctrlR:
		l.searchFor(query, l.entry-1)
	case key == "\x7f" || key == "\x08": // Backspace
		l.searchFor(query[:len(query)-lastCharacter(query)], l.search.start)
	case key == ctrlG || key == escape:
		l.recall(l.search.start)
		l.search = nil
	case !strings.ContainsFunc(key, unicode.IsControl):
		l.insert(key)
	default:
		l.search = nil
		return key == "\t"
	}
	return true
}

// searchFor brings back the newest entry, up to from, that has query in any letter case.
func (l *line) searchFor(query string, from int) {
	l.search.query = query
	l.search.failed = true
	pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(query))
	if err != nil {
		return // a paste that is not UTF-8 is in no entry
	}
	for entry := min(from, l.search.start-1); entry >= 0; entry-- {
		if match := pattern.FindStringIndex(l.entries[entry]); match != nil {
			l.recall(entry)
			l.move(match[0] - len(l.before))
			l.search.failed = false
			return
		}
	}
}
