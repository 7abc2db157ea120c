package calc

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The two signs that have two meanings: a comma parts arguments or digits, and % is a
// percentage or a remainder. Spacing mostly tells which; where it does not, it is an error.

var (
	errComma = errors.New("a comma between digits is ambiguous here; " +
		"write 1000 for 1,000 and 1.5 for 1,5, and put a space after each comma between arguments")
	errPercent = errors.New("this % is ambiguous; " +
		"write 15% * 200 or 15% - 4 for a percentage, and 15 mod 200 for a remainder")
)

// A comma is one that was read as parting two arguments.
type comma struct{ before, after string }

var (
	endsInShortNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[^\d.])\d\d?$`) })
	startsWithGroup   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{3}(?:\D|$)`) })
	startsWithZero    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:0\d| 0\d\d)`) })
	startsWithPercent = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\d.]+%`) })
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (c comma) hasSpace() bool { return strings.HasPrefix(c.after, " ") }

func (c comma) isBetweenDigits() bool {
	return c.before != "" && c.after != "" && isDigit(c.before[len(c.before)-1]) && isDigit(c.after[0])
}

// looksLikeThousands is true of 1,500 and 12,500. It is not of 100,200, which is how lists are written.
func (c comma) looksLikeThousands() bool {
	return endsInShortNumber().MatchString(c.before) && startsWithGroup().MatchString(c.after)
}

// checkCommas fails if one of the commas in a call of f may as well be part of a number.
func checkCommas(f function, commas []comma) error {
	someHaveSpaces := slices.ContainsFunc(commas, comma.hasSpace)

	// Nobody asks for the greatest of one number, so max(5,100) has one meaning.
	takesAList := f.maxArgs > 2
	oneLessWouldDo := len(commas) >= f.minArgs && (!takesAList || len(commas) > 1)

	for _, c := range commas {
		switch {
		case startsWithZero().MatchString(c.after), // max(1,000)
			someHaveSpaces && c.isBetweenDigits(),    // max(1,5, 2)
			oneLessWouldDo && c.looksLikeThousands(): // log(2,500)
			return errComma
		}
	}
	return nil
}

// startsWithPercentSign reports whether text, which follows an operand, starts with a % that means "per cent".
// After an operand in parentheses, as in (a*b)%(c), a percentage is too unlikely to ask about.
func startsWithPercentSign(text string, afterParentheses bool) (bool, error) {
	after, ok := strings.CutPrefix(strings.TrimLeft(text, " "), "%")
	if !ok {
		return false, nil
	}
	spaceBefore := text[0] == ' '
	after, spaceAfter := strings.CutPrefix(after, " ")

	switch {
	case after == "", strings.ContainsAny(after[:1], "*/^),+"), strings.HasPrefix(after, "- "):
		return true, nil
	case spaceBefore: // 15 % 4, 15 % -4
		return false, nil
	case after[0] == '-' && (spaceAfter || startsWithPercent().MatchString(after[1:])): // 15% -4, 15%-4%
		return true, nil
	case isDigit(after[0]) && !spaceAfter, afterParentheses && after[0] == '(': // 15%4
		return false, nil
	}
	return false, errPercent // 15%(200), 15% 200, 15%-4
}
