package explore

import (
	"slices"
	"strings"
	"unicode"
)

// reservedWords are those that tables and columns are often named, and that SQLite or MySQL then needs quoted.
var reservedWords = strings.Fields("add all case check column condition default desc from group groups in index " +
	"interval key keys limit lines match on option order primary range rank read references release rows select " +
	"set system table to transaction trigger unique usage values when where")

// quoteIfNeeded returns a name as a query must write it.
func quoteIfNeeded(name, mark string) string {
	isPlain := name != "" && !slices.Contains(reservedWords, strings.ToLower(name))
	for i, r := range name {
		isPlain = isPlain && (unicode.IsLetter(r) || r == '_' || i > 0 && unicode.IsDigit(r))
	}
	if isPlain {
		return name
	}
	return quote(name, mark)
}

func quote(name, mark string) string { return mark + strings.ReplaceAll(name, mark, mark+mark) + mark }
