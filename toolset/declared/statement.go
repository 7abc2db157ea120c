package declared

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/template"
)

// This file finds the slips in a statement that would give a wrong answer in
// silence. It has no say in what may write: the database decides that.

const space = " \t\r\n"

func checkStatement(statement template.Template, kind sourceKind) error {
	scanner := sqlScanner{kind: kind}
	for _, segment := range statement {
		if !segment.IsValue {
			scanner.scan(segment.Text)
		} else if scanner.closer != "" {
			return fmt.Errorf("{{%s}} stands inside quotes or a comment; it is bound as a value, "+
				"so write = {{%[1]s}} or LIKE CONCAT('%%', {{%[1]s}}, '%%')", segment.Text)
		}
		if scanner.hasSecond {
			return errors.New("a query is one statement; nothing may follow the ;")
		}
	}

	if !scanner.hasCode {
		return errors.New("give the SQL statement")
	}
	return nil
}

// A sqlScanner follows the quotes, comments and semicolons in SQL.
type sqlScanner struct {
	kind sourceKind

	closer  string // what ends the string, name or comment that is open
	escapes bool   // a backslash is an escape in it

	hasCode   bool
	ended     bool // by a semicolon
	tail      int  // bytes from that semicolon to the end of its text
	hasSecond bool // more than comments follows it
}

func (s *sqlScanner) scan(text string) {
	for i := 0; i < len(text) && !s.hasSecond; {
		if s.closer != "" {
			i += s.stepInside(text[i:])
		} else {
			i += s.stepOutside(text[:i], text[i:])
		}
	}
}

// stepInside reads on in a string, name or comment, and returns how many bytes it took.
func (s *sqlScanner) stepInside(rest string) int {
	if strings.HasPrefix(rest, s.closer) {
		length := len(s.closer)
		s.closer, s.escapes = "", false
		return length
	}
	if s.escapes && rest[0] == '\\' {
		return 2
	}
	return 1
}

// stepOutside reads on in plain SQL, and returns how many bytes it took.
func (s *sqlScanner) stepOutside(before, rest string) int {
	switch {
	case strings.HasPrefix(rest, "--"), rest[0] == '#' && s.kind == mysqlKind:
		s.closer = "\n"
	case strings.HasPrefix(rest, "/*"):
		s.closer = "*/"
		return len("/*")
	case rest[0] == ';':
		s.ended = true
		s.tail = max(s.tail, len(rest))
	case strings.Contains(space, rest[:1]):
	case s.ended:
		s.hasSecond = true
	case strings.Contains("'\"`", rest[:1]):
		isEscapeString := strings.HasSuffix(before, " E") || strings.HasSuffix(before, " e")
		s.closer = rest[:1]
		s.escapes = s.kind == mysqlKind || s.kind == postgresKind && isEscapeString
	case rest[0] == '$' && s.kind == postgresKind:
		tag, _, closed := strings.Cut(rest[1:], "$")
		if closed && (tag == "" || config.ValidName(tag)) {
			s.closer = "$" + tag + "$"
			return len(s.closer)
		}
	default:
		s.hasCode = true
	}
	return 1
}

// withoutSemicolon drops the semicolon that ends a statement, and any comment after it.
func withoutSemicolon(statement string, kind sourceKind) string {
	scanner := sqlScanner{kind: kind}
	scanner.scan(statement)
	if scanner.hasSecond {
		return statement
	}
	return statement[:len(statement)-scanner.tail]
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
func (s *slot) checkPlace(after string, kind sourceKind, c *compiler) error {
	_, isLimit := cutLastWord(s.before, "LIMIT")
	_, isOffset := cutLastWord(s.before, "OFFSET")
	needsNumber := (isLimit || isOffset) && (kind == sqliteKind || kind == mysqlKind)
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
