package markdown

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
	"github.com/yuin/goldmark/v2/ast"
	extension "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
)

// An emphasisParser reads runs of *, _ and ~ as models mean them. Unlike CommonMark, it
// finds the emphasis in **注意：**这里, and none in 2*3*4, __init__ or 3~5 and 7~9.
type emphasisParser struct{}

func (emphasisParser) Trigger() []byte { return []byte("*_~") }

func (emphasisParser) Parse(_ ast.Node, block text.Reader, context parser.Context) ast.Node {
	before := block.PrecedingCharacter()
	line, segment := block.PeekLine()
	rest := bytes.TrimLeft(line, string(line[:1]))
	marker := string(line[:len(line)-len(rest)])
	after := ' '
	if len(rest) > 0 {
		after, _ = utf8.DecodeRune(rest)
	}

	source := text.NewSingleLineValueFromSegment(segment.WithStop(segment.Start+len(marker)), block.Decoder())
	block.Advance(len(marker))
	opens, closes := flanks(before, marker, after)
	if !opens && !closes {
		return ast.NewText(source)
	}
	delimiter := parser.NewDelimiter(opens, closes, len(marker), marker[0], emphasisKind(marker[0]))
	delimiter.Value = source
	context.PushDelimiter(delimiter)
	return delimiter
}

// flanks reports whether a marker between two characters can open emphasis, and close it.
func flanks(before rune, marker string, after rune) (opens, closes bool) {
	opens = parser.IsLeftFlankingDelimiterRun(before, after)
	closes = parser.IsRightFlankingDelimiterRun(before, after)
	switch marker {
	case "_":
		return opens && !isWordCharacter(before), closes && !isWordCharacter(after)
	case "*", "**", "***", "~~":
		if isOperator(before, marker, after) {
			return false, false
		}
		if displaywidth.Rune(before) > 1 || displaywidth.Rune(after) > 1 { // no spaces set such words apart
			return !unicode.IsSpace(after), !unicode.IsSpace(before)
		}
		return opens, closes
	}
	return false, false
}

// isOperator reports whether a marker stands as in a*b or 2**8.
func isOperator(before rune, marker string, after rune) bool {
	isOperand := func(r, bracket rune) bool { return r == bracket || r < utf8.RuneSelf && isWordCharacter(r) }
	if !isOperand(before, ')') || !isOperand(after, '(') {
		return false
	}
	return marker == "*" || strings.ContainsRune(digits, after)
}

func isWordCharacter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// An emphasisKind is the character of a marker. It tells goldmark which markers pair up, and as what.
type emphasisKind byte

func (k emphasisKind) IsDelimiter(b byte) bool { return b == byte(k) }

func (emphasisKind) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (k emphasisKind) OnMatch(length int) ast.Node {
	switch {
	case k == '~':
		return extension.NewStrikethrough()
	case length == 1:
		return ast.NewEmphasis()
	}
	return ast.NewStrong()
}
