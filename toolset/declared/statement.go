package declared

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/miniclaw/miniclaw/internal/lib/template"
	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
)

// This file finds the slips in a statement that would give a wrong answer in
// silence. It has no say in what may write: the database decides that.

const space = sqldb.Space

func checkStatement(statement template.Template, kind sqldb.Kind) error {
	scanner := sqldb.Scanner{Kind: kind}
	for _, segment := range statement {
		if !segment.IsValue {
			scanner.Scan(segment.Text)
		} else if scanner.IsInside() {
			return fmt.Errorf("{{%s}} stands inside quotes or a comment; it is bound as a value, "+
				"so write = {{%[1]s}} or LIKE CONCAT('%%', {{%[1]s}}, '%%')", segment.Text)
		}
		if scanner.HasSecond {
			return errors.New("a query is one statement; nothing may follow the ;")
		}
	}

	if !scanner.HasCode {
		return errors.New("give the SQL statement")
	}
	return nil
}

var (
	startsSortKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(ORDER|GROUP)\s+BY\s+([^\s(),]+(\s+(ASC|DESC))?\s*,\s*)*$`)
	})
	endsSortKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^\s*($|[,;)]|(ASC|DESC|NULLS|LIMIT|OFFSET|FETCH|HAVING|ORDER)\b)`)
	})
)

// checkPlace refuses a value that the database would take without complaint, and then misread.
func (s *slot) checkPlace(after string, kind sqldb.Kind, c *compiler) error {
	_, isLimit := cutLastWord(s.before, "LIMIT")
	_, isOffset := cutLastWord(s.before, "OFFSET")
	needsNumber := (isLimit || isOffset) && (kind == sqldb.SQLite || kind == sqldb.MySQL)
	if needsNumber && c.mayBeAbsent(s.name) {
		return fmt.Errorf("%s needs a number there, so {{%s}} cannot be optional; give it a default", kind, s.name)
	}

	_, followsBy := cutLastWord(s.before, "BY")
	mayBeSortKey := followsBy || strings.HasSuffix(strings.TrimRight(s.before, space), ",")
	if mayBeSortKey && startsSortKey().MatchString(s.before) && endsSortKey().MatchString(after) {
		return fmt.Errorf("{{%s}} is bound as a value, so it cannot name a column; "+
			"write CASE WHEN {{%[1]s}} = 'total' THEN total END for each choice", s.name)
	}
	return nil
}

// cutLastWord returns text without its last word, and whether that is word.
func cutLastWord(text, word string) (before string, found bool) {
	text = strings.TrimRight(text, space)
	start := strings.LastIndexAny(text, space+`)"`+"`") + 1
	return text[:start], strings.EqualFold(text[start:], word)
}
