package oneliner

import "strings"

type kind int

const (
	end kind = iota
	name
	text    // a string literal
	command // `…` in PHP, Ruby and Perl
	symbol
)

type token struct {
	kind  kind
	value string
	fills bool // a string that variables are filled into
}

// A lexer yields tokens one at a time. It never fails: code that it misreads
// merely yields no actions.
type lexer struct {
	language Language
	code     string // not yet read
	token    token
}

// is reports whether the token is one of the symbols.
func (l *lexer) is(symbols string) bool {
	return l.token.kind == symbol && strings.Contains(symbols, l.token.value)
}

// emit makes the next n bytes of code into a token with that kind and value.
func (l *lexer) emit(kind kind, value string, n int) {
	l.token = token{kind: kind, value: value}
	l.code = l.code[n:]
}

// advance reads the next token.
func (l *lexer) advance() {
	l.skipBlanks()
	afterValue := l.token.kind == text || l.is(")]") ||
		l.token.kind == name && !oneOf(l.token.value, "if", "unless", "split", "return")
	switch {
	case l.code == "":
		l.token = token{}
	case strings.ContainsAny(l.code[:1], "'\"`"):
		l.quoted("")
	case l.code[0] == '/' && l.language != Python && !afterValue: // a regular expression
		l.code = l.code[1:]
		l.until("/")
		l.token = token{kind: name, value: "/"}
	case l.language == Ruby && (strings.HasPrefix(l.code, "%x(") || strings.HasPrefix(l.code, "%x{")):
		l.code = l.code[2:]
		l.token = token{kind: command, value: l.inBrackets(), fills: true}
	case isNameByte(l.code[0]):
		l.word()
	case strings.HasPrefix(l.code, "::"), strings.HasPrefix(l.code, "->"):
		l.emit(symbol, ".", 2)
	case l.code[0] == '.' && (l.language == Perl || l.language == PHP):
		l.emit(symbol, "+", 1) // their way to join strings
	default:
		l.emit(symbol, l.code[:1], 1)
	}
}

func (l *lexer) skipBlanks() {
	for {
		l.code = strings.TrimLeft(l.code, " \t\r")
		switch {
		case l.language == Node && strings.HasPrefix(l.code, "/*"):
			_, l.code, _ = strings.Cut(l.code, "*/")
		case l.language == Node && strings.HasPrefix(l.code, "//"),
			l.language != Node && strings.HasPrefix(l.code, "#"):
			line, _, _ := strings.Cut(l.code, "\n")
			l.code = l.code[len(line):]
		default:
			return
		}
	}
}

func isNameByte(c byte) bool {
	return c == '_' || c == '$' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= 0x80
}

// word reads a name, or a string or substitution that begins with letters.
func (l *lexer) word() {
	n := 0
	for n < len(l.code) && isNameByte(l.code[n]) {
		n++
	}
	word := l.code[:n]
	l.emit(name, word, n)

	next := l.code[:min(1, len(l.code))]
	switch {
	case l.language == Python && oneOf(next, "'", `"`) && len(word) <= 2 && strings.Trim(word, "rbfRBF") == "":
		l.quoted(word)
	case l.language == Perl && oneOf(word, "s", "tr") && oneOf(next, "/", "|", "#"):
		l.code = l.code[1:]
		l.until(next)
		l.until(next)
	case l.language == Perl && oneOf(word, "q", "qq", "qx") && oneOf(next, "(", "{"):
		l.token = token{kind: text, value: l.inBrackets()}
		if word == "qx" {
			l.token.kind = command
		}
	}
}

// quoted reads a string. Prefix holds the letters before a Python string.
func (l *lexer) quoted(prefix string) {
	quote := l.code[:1]
	if triple := strings.Repeat(quote, 3); l.language == Python && strings.HasPrefix(l.code, triple) {
		quote = triple
	}
	l.code = l.code[len(quote):]
	l.token = token{kind: text, value: l.until(quote)}
	switch l.language {
	case Python:
		l.token.fills = strings.ContainsAny(prefix, "fF")
	case Node:
		l.token.fills = quote == "`"
	case Awk:
	default:
		l.token.fills = quote != "'"
		if quote == "`" {
			l.token.kind = command
		}
	}
}

// inBrackets reads (text) or {text}.
func (l *lexer) inBrackets() string {
	closer := ")"
	if l.code[0] == '{' {
		closer = "}"
	}
	l.code = l.code[1:]
	return l.until(closer)
}

// until reads past an unescaped closer, and returns the text before it.
func (l *lexer) until(closer string) string {
	var out strings.Builder
	for l.code != "" && !strings.HasPrefix(l.code, closer) {
		c, size := l.code[0], 1
		if c == '\\' && len(l.code) > 1 {
			switch next := l.code[1]; next {
			case 'n':
				c, size = '\n', 2
			case '\\', closer[0]:
				c, size = next, 2
			}
		}
		out.WriteByte(c)
		l.code = l.code[size:]
	}
	l.code = strings.TrimPrefix(l.code, closer)
	return out.String()
}
