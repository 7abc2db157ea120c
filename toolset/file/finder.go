package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxStepsAtOnce is the most work, in bytes times instructions, that an expression
// may do without looking at the deadline. It takes some tens of milliseconds.
const maxStepsAtOnce = 2_000_000

// A finder returns the offset of the first match in some lines. It returns -1 if
// there is none, or if ctx ends first.
type finder func(ctx context.Context, lines []byte) int

func (args searchArgs) finder() (finder, error) {
	if strings.ContainsAny(args.Query, "\r\n") {
		return nil, errors.New("query must be one line; search for the most telling one")
	}
	query := norm.NFC.String(args.Query)
	hasAccents := norm.NFD.String(query) != query || query != args.Query
	ignoreCase := args.IgnoreCase && (args.Regex || strings.ToLower(query) != strings.ToUpper(query))
	if !args.Regex && !ignoreCase && !hasAccents {
		literal := newLiteral(query)
		return func(_ context.Context, lines []byte) int { return literal.index(lines) }, nil
	}

	source := query
	if !args.Regex {
		source = regexp.QuoteMeta(query)
	}
	if ignoreCase {
		source = "(?i)" + source
	}
	e, err := compileExpression(source)
	if err != nil {
		return nil, fmt.Errorf("%w; fix query, or leave regex out to find it as it is", err)
	}
	e.composes = hasAccents
	if query != args.Query { // composing may have replaced a character, such as the ohm sign
		e.required = newLiteral("")
	}
	if ignoreCase && !args.Regex {
		e.lowerText = []byte(strings.ToLower(query))
	}
	return e.index, nil
}

// An expression is a regular expression that is matched against one line at a time.
type expression struct {
	re           *regexp.Regexp
	instructions int
	composes     bool // lines are matched in Unicode's composed form, so that é finds both of its spellings

	// These rule out most lines far faster than re can.
	required  literal // what a matching line holds, in either form
	lowerText []byte  // what it holds in lower case; nil if that is not known
}

func compileExpression(source string) (*expression, error) {
	re, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	prefix, _ := re.LiteralPrefix()
	return &expression{re: re, instructions: len(program.Inst), required: newLiteral(longestUnaccented(prefix))}, nil
}

// longestUnaccented returns the longest run of characters in text that have only one spelling.
func longestUnaccented(text string) string {
	isAccented := func(r rune) bool {
		return !norm.NFD.IsNormalString(string(r)) || unicode.IsMark(r)
	}
	longest := ""
	for run := range strings.FieldsFuncSeq(text, isAccented) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	return longest
}

func (e *expression) index(ctx context.Context, lines []byte) int {
	for start := 0; start < len(lines) && ctx.Err() == nil; {
		i := e.required.index(lines[start:])
		if i < 0 {
			break
		}
		from, to := lineAround(lines, start+i)
		if at := e.indexInLine(ctx, bytes.TrimSuffix(lines[from:to], cr)); at >= 0 {
			return from + at
		}
		start = to + 1
	}
	return -1
}

func (e *expression) indexInLine(ctx context.Context, line []byte) int {
	text := line
	if e.composes {
		text = norm.NFC.Bytes(line)
	}
	if e.lowerText != nil && !bytes.Contains(bytes.ToLower(text), e.lowerText) {
		return -1
	}

	var match []int
	if int64(len(text))*int64(e.instructions) <= maxStepsAtOnce {
		match = e.re.FindIndex(text)
	} else {
		match = e.re.FindReaderIndex(&interruptibleReader{ctx, bytes.NewReader(text)})
	}
	if match == nil || ctx.Err() != nil {
		return -1
	}
	if len(text) != len(line) {
		return offsetBeforeComposing(line, match[0])
	}
	return match[0]
}

// offsetBeforeComposing returns the offset in line of what lies at an offset in its composed form.
func offsetBeforeComposing(line []byte, offset int) int {
	var characters norm.Iter
	characters.Init(norm.NFC, line)
	for offset > 0 && !characters.Done() {
		offset -= len(characters.Next())
	}
	return characters.Pos()
}

// An interruptibleReader ends when its context does, which is the only way to stop package regexp.
type interruptibleReader struct {
	ctx  context.Context
	text *bytes.Reader
}

func (r *interruptibleReader) ReadRune() (rune, int, error) {
	if r.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	return r.text.ReadRune()
}

// A literal is looked for from its rarest byte on, because bytes.Index is
// fastest when the first byte is rare.
type literal struct {
	text   []byte
	rarest int
}

func newLiteral(text string) literal {
	l := literal{text: []byte(text)}
	for i := range max(len(text)-2, 0) {
		if rarity(text[i]) > rarity(text[l.rarest]) {
			l.rarest = i
		}
	}
	return l
}

// rarity ranks a byte by how seldom it occurs in source code and prose.
func rarity(b byte) int {
	const commonFirst = " etrnisaocldpu\tmf_hg.,()b=v;y\"xw-/k0:1{}"
	if i := strings.IndexByte(commonFirst, b); i >= 0 {
		return i
	}
	if b >= 0xc0 { // starts many characters of one script
		return 0
	}
	return len(commonFirst)
}

func (l literal) index(lines []byte) int {
	for start := 0; start+len(l.text) <= len(lines); start++ {
		i := bytes.Index(lines[start+l.rarest:], l.text[l.rarest:])
		if i < 0 {
			break
		}
		start += i
		if bytes.HasPrefix(lines[start:], l.text) {
			return start
		}
	}
	return -1
}

// lineAround returns the bounds of the line that holds an offset, without its LF.
func lineAround(text []byte, at int) (from, to int) {
	from = bytes.LastIndexByte(text[:at], '\n') + 1
	if i := bytes.IndexByte(text[at:], '\n'); i >= 0 {
		return from, at + i
	}
	return from, len(text)
}
