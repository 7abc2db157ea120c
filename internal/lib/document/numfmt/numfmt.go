// Package numfmt shows a spreadsheet's values by their number formats, such as 0.0% or yyyy-mm-dd.
//
// Padding and colours are dropped. Separators and the names of months are English, whatever the format's locale.
package numfmt

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxCodeBytes is above the 255 characters that Excel allows.
const maxCodeBytes = 1024

// A Format is a parsed format code. The zero Format is General.
type Format struct {
	numbers []section // for positive, negative and zero values, unless they have conditions
	text    section
}

// A section is one of the parts of a code between semicolons.
type section struct {
	tokens   []token
	operator string // of a condition such as [>=100]
	operand  float64
}

type token struct {
	kind kind
	text string
}

type kind int

const (
	literal  kind = iota
	digit         // 0, # or ?
	point         // the decimal point
	comma         // groups thousands, or divides by them
	percent       // %
	exponent      // E+ or E-
	slash         // of a fraction or a date
	general       // the number as it would be without a format
	cellText      // @
	datePart      // a run of one letter, in lower case
	elapsed       // [h], [mm] or [ss]
	halfDay       // AM/PM
)

// Parse reads a format code. What it does not understand is shown as it stands.
func Parse(code string) Format {
	if code == "" || len(code) > maxCodeBytes {
		return Format{}
	}
	code = strings.ToValidUTF8(code, "")
	sections := []section{{}}
	for code != "" {
		if code[0] == ';' {
			sections = append(sections, section{})
			code = code[1:]
			continue
		}
		code = sections[len(sections)-1].read(code)
	}
	last := sections[len(sections)-1]
	if len(sections) > 3 || last.has(cellText) {
		return Format{numbers: sections[:len(sections)-1], text: last}
	}
	return Format{numbers: sections}
}

var symbols = map[byte]kind{
	'0': digit, '#': digit, '?': digit, '.': point, ',': comma, '%': percent, '/': slash, '@': cellText,
}

var words = []token{
	{general, "general"}, {general, "g/通用格式"}, {halfDay, "am/pm"}, {halfDay, "a/p"}, {halfDay, "上午/下午"},
	{exponent, "e+"}, {exponent, "e-"},
}

// read takes one token from the start of code, and returns the rest.
func (s *section) read(code string) string {
	lower := strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, code)
	for _, word := range words {
		if strings.HasPrefix(lower, word.text) && len(code) >= len(word.text) {
			s.add(word.kind, code[:len(word.text)])
			return code[len(word.text):]
		}
	}

	_, size := utf8.DecodeRuneInString(code)
	_, nextSize := utf8.DecodeRuneInString(code[size:])
	switch c := lower[0]; {
	case c == '"':
		quoted, rest, _ := strings.Cut(code[1:], `"`)
		s.add(literal, quoted)
		return rest
	case c == '[':
		inner, rest, _ := strings.Cut(code[1:], "]")
		s.readBrackets(inner)
		return rest
	case c == '\\':
		s.add(literal, code[1:1+nextSize])
		size += nextSize
	case c == '_': // a space as wide as the next character
		s.add(literal, " ")
		size += nextSize
	case c == '*': // the next character fills the cell
		size += nextSize
	case strings.IndexByte("ymdhseg", c) >= 0 || strings.HasPrefix(lower, "aaa"):
		size = len(lower) - len(strings.TrimLeft(lower, lower[:1]))
		s.add(datePart, lower[:size])
	default:
		s.add(symbols[c], code[:size])
	}
	return code[size:]
}

func (s *section) readBrackets(inner string) {
	operand := strings.TrimLeft(inner, "<>=")
	switch {
	case strings.HasPrefix(inner, "$"): // a currency and a locale
		currency, _, _ := strings.Cut(inner[1:], "-")
		s.add(literal, currency)
	case operand != inner:
		s.operator = inner[:len(inner)-len(operand)]
		s.operand, _ = strconv.ParseFloat(strings.TrimSpace(operand), 64)
	case inner != "" && strings.Trim(inner, "hmsHMS") == "":
		s.add(elapsed, strings.ToLower(inner))
	}
}

func (s *section) add(k kind, text string) { s.tokens = append(s.tokens, token{k, text}) }

func (s section) has(k kind) bool { return index(s.tokens, k) >= 0 }

func index(tokens []token, k kind) int {
	return slices.IndexFunc(tokens, func(t token) bool { return t.kind == k })
}

// Text returns a cell's text as f shows it.
func (f Format) Text(text string) string {
	at := index(f.text.tokens, cellText)
	if at < 0 {
		return text
	}
	return literals(f.text.tokens[:at]) + text + literals(f.text.tokens[at+1:])
}

// Number returns a value as f shows it. Dates count from 1904 in some workbooks, and otherwise from 1900.
// A value that the format would hide, or could not show, is given as General.
func (f Format) Number(value float64, from1904 bool) string {
	s, signed := f.sectionFor(value)
	if len(s.tokens) == 0 || math.IsInf(value, 0) || math.IsNaN(value) {
		return generalNumber(value)
	}
	if s.has(datePart) && !s.has(general) || s.has(elapsed) {
		return s.date(value, from1904)
	}
	text := strings.Join(strings.Fields(s.number(math.Abs(value))), " ")
	isRoundedAway := s.has(digit) && !strings.ContainsAny(text, "123456789")
	if signed && value < 0 && !isRoundedAway {
		return "-" + text
	}
	return text
}

// sectionFor returns the section that shows a value, and whether a minus sign must be added to it.
func (f Format) sectionFor(value float64) (s section, signed bool) {
	for i, s := range f.numbers {
		isLast := i == len(f.numbers)-1
		switch {
		case s.operator != "":
			if s.matches(value) {
				return s, s.operator[0] != '<' || s.operand > 0 || s.operator == "<>"
			}
		case i == 0 && (isLast || value > 0 || value == 0 && len(f.numbers) == 2):
			return s, true
		case i == 1 && (isLast || value < 0):
			return s, isLast && f.numbers[0].operator != "" && f.numbers[0].matches(-math.SmallestNonzeroFloat64)
		case i == 2:
			return s, true
		}
	}
	return section{}, true
}

func (s section) matches(value float64) bool {
	return strings.Contains(s.operator, "<") && value < s.operand ||
		strings.Contains(s.operator, ">") && value > s.operand ||
		strings.Contains(s.operator, "=") && value == s.operand
}

func literals(tokens []token) string {
	var text strings.Builder
	for _, t := range tokens {
		text.WriteString(t.text)
	}
	return text.String()
}

// Builtin returns the code of a format that workbooks name only by number. Where the code depends on the
// reader's country, dates are in the order year, month, day.
func Builtin(id int) string {
	switch id {
	case 27, 36, 50, 52, 57:
		return `yyyy"年"m"月"`
	case 28, 29, 51, 53, 54, 58:
		return `m"月"d"日"`
	case 14, 30, 71, 72, 81:
		return "yyyy-mm-dd"
	}
	return builtin[id]
}

var builtin = map[int]string{
	1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00",
	5: "$#,##0;($#,##0)", 6: "$#,##0;($#,##0)", 7: "$#,##0.00;($#,##0.00)", 8: "$#,##0.00;($#,##0.00)",
	9: "0%", 10: "0.00%", 11: "0.00E+00", 12: "# ?/?", 13: "# ??/??",
	15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss",
	22: "yyyy-mm-dd h:mm", 31: `yyyy"年"m"月"d"日"`, 32: `h"时"mm"分"`, 33: `h"时"mm"分"ss"秒"`,
	34: `上午/下午h"时"mm"分"`, 35: `上午/下午h"时"mm"分"ss"秒"`, 55: `上午/下午h"时"mm"分"`, 56: `上午/下午h"时"mm"分"ss"秒"`,
	37: "#,##0;(#,##0)", 38: "#,##0;(#,##0)", 39: "#,##0.00;(#,##0.00)", 40: "#,##0.00;(#,##0.00)",
	41: "#,##0;(#,##0);-", 42: "$#,##0;$(#,##0);$-", 43: "#,##0.00;(#,##0.00);-", 44: "$#,##0.00;$(#,##0.00);$-",
	45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0", 49: "@",
}
