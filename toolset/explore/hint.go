package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/miniclaw/miniclaw/internal/lib/suggest"
)

// These match each database's words for a name that is wrong. MySQL words a
// wrong name like a forbidden one, if the login cannot tell them apart.
var (
	unknownColumn = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`no such column: ("[^"]+"|\S+)|column (.+) does not exist|` +
			`(?:Unknown|for) column '([^']+)'`)
	})
	unknownTable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`no such table: (.+)|relation (.+) does not exist|Table '(.+)' doesn't|for table (\S+)`)
	})
	forbidden = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`is hidden|denied`) })
)

// hint returns what to add to the error of a query: the nearest name, and the columns that may be read.
func (c *catalog) hint(message, query, schemaTool string) string {
	const maxTables, maxColumns = 5, 100
	all := c.readable()
	used := usedRelations(all, query)
	column := wrongName(unknownColumn(), message)
	table := wrongName(unknownTable(), message)
	isKnownTable := slices.ContainsFunc(all, func(r *relation) bool { return r.name == table })

	switch {
	case column == "" && table != "" && !isKnownTable:
		return didYouMean(table, labels(all)) + "\n" + schemaTool + " lists the tables that can be read."
	case column == "" && !forbidden().MatchString(message):
		return ""
	}

	var names []string
	var permitted strings.Builder
	for _, r := range used[:min(len(used), maxTables)] {
		own := columnLabels(r.readable())
		names = append(names, own...)
		fmt.Fprintf(&permitted, "\nThe columns of %s that can be read: %s.", r.label, listSome(own, maxColumns))
	}
	return didYouMean(column, names) + permitted.String()
}

func didYouMean(wrong string, labels []string) string {
	names := make([]string, len(labels))
	for i, label := range labels {
		names[i] = bareName(label)
	}
	near := suggest.Nearest(wrong, names)
	if near == "" {
		return ""
	}
	return "; did you mean " + labels[slices.Index(names, near)] + "?"
}

// wrongName returns the name that an error quotes, or "".
func wrongName(wording *regexp.Regexp, message string) string {
	match := wording.FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	return bareName(strings.Join(match[1:], ""))
}

// bareName drops a name's quotes, and whatever qualifies it.
func bareName(name string) string {
	return strings.Trim(name[strings.LastIndexByte(name, '.')+1:], "\"'`")
}

// usedRelations returns the relations whose names stand in query.
func usedRelations(relations []*relation, query string) []*relation {
	spaced := func(text string) string {
		isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
		return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), isSeparator), " ") + " "
	}
	words := spaced(query)
	return slices.DeleteFunc(slices.Clone(relations), func(r *relation) bool {
		return !strings.Contains(words, spaced(r.name))
	})
}

func columnLabels(columns []*column) (names []string) {
	for _, c := range columns {
		names = append(names, c.label)
	}
	return names
}
