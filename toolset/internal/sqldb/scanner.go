package sqldb

import (
	"strings"

	"github.com/miniclaw/miniclaw/internal/config"
)

// Space holds the characters that part the words of SQL.
const Space = " \t\r\n"

// A Scanner follows the quotes, comments and semicolons in SQL.
type Scanner struct {
	Kind Kind

	closer  string // what ends the string, name or comment that is open
	escapes bool   // a backslash is an escape in it

	HasCode   bool
	ended     bool // by a semicolon
	tail      int  // bytes from that semicolon to the end of its text
	HasSecond bool // more than comments follows it
}

// Scan reads on in a statement.
func (s *Scanner) Scan(text string) {
	for i := 0; i < len(text) && !s.HasSecond; {
		if s.closer != "" {
			i += s.stepInside(text[i:])
		} else {
			i += s.stepOutside(text[:i], text[i:])
		}
	}
}

// stepInside reads on in a string, name or comment, and returns how many bytes it took.
func (s *Scanner) stepInside(rest string) int {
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
func (s *Scanner) stepOutside(before, rest string) int {
	switch {
	case strings.HasPrefix(rest, "--"), rest[0] == '#' && s.Kind == MySQL:
		s.closer = "\n"
	case strings.HasPrefix(rest, "/*"):
		s.closer = "*/"
		return len("/*")
	case rest[0] == ';':
		s.ended = true
		s.tail = max(s.tail, len(rest))
	case strings.Contains(Space, rest[:1]):
	case s.ended:
		s.HasSecond = true
	case strings.Contains("'\"`", rest[:1]):
		isEscapeString := strings.HasSuffix(before, " E") || strings.HasSuffix(before, " e")
		s.closer = rest[:1]
		s.escapes = s.Kind == MySQL || s.Kind == Postgres && isEscapeString
	case rest[0] == '$' && s.Kind == Postgres:
		tag, _, closed := strings.Cut(rest[1:], "$")
		if closed && (tag == "" || config.ValidName(tag)) {
			s.closer = "$" + tag + "$"
			return len(s.closer)
		}
	default:
		s.HasCode = true
	}
	return 1
}

// withoutSemicolon drops the semicolon that ends a statement, and any comment after it.
func withoutSemicolon(statement string, kind Kind) string {
	scanner := Scanner{Kind: kind}
	scanner.Scan(statement)
	if scanner.HasSecond {
		return statement
	}
	return statement[:len(statement)-scanner.tail]
}

// IsInside reports whether the text so far ends inside a string, a quoted name or a comment.
func (s *Scanner) IsInside() bool { return s.closer != "" }
