package pdf

import (
	"bytes"
	"encoding/hex"
	"strconv"
)

const (
	maxNesting = 100
	maxItems   = 2_000_000 // in one object, at all depths
)

type kind uint8

const (
	null kind = iota
	number
	text // a string
	name
	keyword // also true, false and the operators of a page
	array
	dictionary
	stream
	reference
	end // of the data
)

// A value is an object of a PDF file. A value of the wrong kind reads as zero, so that callers need not check.
type value struct {
	kind    kind
	id, gen int32   // of a reference, or of the object that is a stream
	number  float64 // also where in the file a stream's data begins
	bytes   []byte
	items   []value // for a dictionary or a stream, keys and values in turn
}

func (v value) int() int { return int(max(min(v.number, 1<<31-1), -1<<31)) }

// is reports whether v is a name or keyword with that spelling.
func (v value) is(word string) bool { return v.kind != text && string(v.bytes) == word }

// entry returns the value of a key as it is written, which may be a reference.
func (v value) entry(key string) value {
	if v.kind == array {
		return value{}
	}
	for i := 0; i+1 < len(v.items); i += 2 {
		if string(v.items[i].bytes) == key {
			return v.items[i+1]
		}
	}
	return value{}
}

// A lexer reads values from bytes. It takes anything, and each call moves it forward.
type lexer struct {
	data  []byte
	at    int
	items int // in the current object

	// With scratch, each outermost array or dictionary overwrites the items of the one before it.
	scratch []value
}

const (
	regular = iota
	space
	delimiter
)

var classes = [256]uint8{
	0: space, '\t': space, '\n': space, '\f': space, '\r': space, ' ': space,
	'(': delimiter, ')': delimiter, '<': delimiter, '>': delimiter, '[': delimiter, ']': delimiter,
	'{': delimiter, '}': delimiter, '/': delimiter, '%': delimiter,
}

func (l *lexer) done() bool { return l.at >= len(l.data) }

func (l *lexer) next() value {
	l.items = 0
	return l.read(0)
}

func (l *lexer) read(depth int) value {
	l.skipSpace()
	if l.done() {
		return value{kind: end}
	}
	c := l.data[l.at]
	if classes[c] == regular {
		word := l.word()
		if n, ok := parseNumber(word); ok {
			return value{kind: number, number: n}
		}
		if string(word) == "null" {
			return value{}
		}
		return value{kind: keyword, bytes: word}
	}

	l.at++
	switch {
	case c == '/':
		return value{kind: name, bytes: unescapeName(l.word())}
	case c == '(':
		return value{kind: text, bytes: l.literalString()}
	case c == '[':
		return l.container(array, "]", depth)
	case c == '<' && l.skip('<'):
		return l.container(dictionary, ">", depth)
	case c == '<':
		digits, _, _ := bytes.Cut(l.data[l.at:], []byte(">"))
		l.at = min(l.at+len(digits)+1, len(l.data))
		return value{kind: text, bytes: decodeHex(digits)}
	case c == '>':
		l.skip('>')
	}
	return value{kind: keyword, bytes: l.data[l.at-1 : l.at]}
}

// skip passes over c if it comes next.
func (l *lexer) skip(c byte) bool {
	if l.done() || l.data[l.at] != c {
		return false
	}
	l.at++
	return true
}

func (l *lexer) skipSpace() {
	inComment := false
	for ; !l.done(); l.at++ {
		switch c := l.data[l.at]; {
		case c == '%':
			inComment = true
		case c == '\r' || c == '\n':
			inComment = false
		case classes[c] != space && !inComment:
			return
		}
	}
}

func (l *lexer) word() []byte {
	start := l.at
	for !l.done() && classes[l.data[l.at]] == regular {
		l.at++
	}
	return l.data[start:l.at]
}

func (l *lexer) container(k kind, closer string, depth int) value {
	if depth >= maxNesting {
		giveUp("it is nested deeper than the limit of %d", maxNesting)
	}
	items := l.scratch
	if depth > 0 || items == nil {
		items = make([]value, 0, 8)
	}
	for {
		item := l.read(depth + 1)
		if item.kind == end || item.kind == keyword && (item.is(closer) || item.is("endobj")) {
			return value{kind: k, items: items}
		}
		l.items++
		if l.items > maxItems {
			giveUp("an object has more than the limit of %d items", maxItems)
		}
		if n := len(items); item.kind == keyword && item.is("R") && n >= 2 {
			item = value{kind: reference, id: int32(items[n-2].int())}
			items = items[:n-2]
		}
		items = append(items, item)
	}
}

// parseNumber is several times faster than package strconv, and most of a page is numbers.
func parseNumber(word []byte) (n float64, ok bool) {
	sign, divisor := 1.0, 0.0
	for i, c := range word {
		switch {
		case '0' <= c && c <= '9':
			n = n*10 + float64(c-'0')
			divisor *= 10
			ok = true
		case c == '.' && divisor == 0:
			divisor = 1
		case c == '-' && !ok:
			sign = -1
		case c == '+' && i == 0:
		default:
			return 0, false
		}
	}
	return sign * n / max(divisor, 1), ok
}

func unescapeName(word []byte) []byte {
	if bytes.IndexByte(word, '#') < 0 {
		return word
	}
	var plain []byte
	for i := 0; i < len(word); i++ {
		if word[i] == '#' && i+2 < len(word) {
			plain = append(plain, decodeHex(word[i+1:i+3])...)
			i += 2
		} else {
			plain = append(plain, word[i])
		}
	}
	return plain
}

// decodeHex passes over spaces, and takes a missing last digit as 0.
func decodeHex(digits []byte) []byte {
	data, err := hex.AppendDecode(nil, digits)
	if err == nil {
		return data
	}
	digits = append(bytes.Join(bytes.Fields(digits), nil), '0')
	data, _ = hex.AppendDecode(nil, digits) // what comes before an error is kept
	return data
}

// literalString reads up to the parenthesis that closes one that has been read.
func (l *lexer) literalString() []byte {
	start := l.at
	hasEscapes := false
	for depth := 1; !l.done(); l.at++ {
		switch l.data[l.at] {
		case '\\':
			hasEscapes = true
			l.at++
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			break
		}
	}
	raw := l.data[start:min(l.at, len(l.data))]
	l.at = min(l.at+1, len(l.data))
	if hasEscapes {
		return unescapeString(raw)
	}
	return raw
}

func unescapeString(raw []byte) []byte {
	plain := make([]byte, 0, len(raw))
	for {
		before, after, _ := bytes.Cut(raw, []byte(`\`))
		plain = append(plain, before...)
		if len(after) == 0 {
			return plain
		}
		head := after[:min(len(after), 3)]
		octal := len(head) - len(bytes.TrimLeft(head, "01234567"))
		letter := bytes.IndexByte([]byte("nrtbf"), after[0])
		raw = after[max(octal, 1):]
		switch {
		case octal > 0:
			code, _ := strconv.ParseUint(string(after[:octal]), 8, 16)
			plain = append(plain, byte(code))
		case letter >= 0:
			plain = append(plain, "\n\r\t\b\f"[letter])
		case after[0] == '\r':
			raw = bytes.TrimPrefix(raw, []byte("\n"))
		case after[0] != '\n':
			plain = append(plain, after[0])
		}
	}
}

// bigEndian returns the number that some bytes stand for.
func bigEndian(data []byte) uint64 {
	var n uint64
	for _, b := range data {
		n = n<<8 | uint64(b)
	}
	return n
}
