package explore

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/fold"
	"github.com/miniclaw/miniclaw/internal/lib/rank"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/toolset/internal/results"
	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
)

const (
	maxSchemaBytes = 16_000 // of tables' lines, for a model
	maxIndexBytes  = 8_000  // of bare names
	maxComment     = 200    // characters

	// minEstimate is where the database's own estimate of rows is taken. Below it they are often stale.
	minEstimate      = 10_000
	maxCountTime     = 300 * time.Millisecond
	maxAllCountsTime = 2 * time.Second
)

// schema answers <source>_schema: a line for each wanted table, or an index if all are wanted and do not fit.
func (d *Database) schema(ctx context.Context, args schemaArgs) (miniclaw.Result, error) {
	if d.unusable != nil {
		return miniclaw.Result{}, d.unusable
	}
	d.running.RLock()
	defer d.running.RUnlock()

	c, err := d.engine.catalog(ctx, true)
	if err != nil {
		return miniclaw.Result{}, err
	}
	wanted := args.Tables
	relations := c.readable()
	header := c.product + "; ? marks what may be null\n"
	if len(wanted) > 0 {
		var notes string
		relations, notes = find(relations, wanted)
		header += notes
	}

	shown := relations
	if !miniclaw.WantsWhole(ctx) {
		shown = firstThatFit(relations)
	}
	switch {
	case len(relations) == 0 && len(wanted) == 0:
		return miniclaw.Result{Text: c.product + " has no table that can be read here."}, nil
	case len(shown) == len(relations):
		return miniclaw.Result{Text: header + d.lines(ctx, shown)}, nil
	case len(wanted) == 0:
		notice := fmt.Sprintf("cut: %s has %d tables, so this is an index; for their columns, "+
			"give `tables` names, globs or words to search for", c.product, len(relations))
		return results.AsPart(miniclaw.Result{Text: index(relations)}, notice), nil
	}
	rest := relations[len(shown):]
	notice := fmt.Sprintf("cut: %d more match; ask for them by name: %s", len(rest), listSome(labels(rest), 100))
	return results.AsPart(miniclaw.Result{Text: header + d.lines(ctx, shown)}, notice), nil
}

// firstThatFit returns at least one relation, if there is one.
func firstThatFit(relations []*relation) []*relation {
	size := 0
	for i, r := range relations {
		size += len(r.line(" 1000 rows"))
		if size > maxSchemaBytes && i > 0 {
			return relations[:i]
		}
	}
	return relations
}

// find returns the relations that each term names or, if it names none, those in
// which it occurs. Notes has a line for each term that finds nothing.
func find(relations []*relation, terms []string) (found []*relation, notes string) {
	var named, searched []*relation
	for _, term := range terms {
		matching := slices.DeleteFunc(slices.Clone(relations), func(r *relation) bool {
			return !r.matches(term) && r.label != term
		})
		if len(matching) > 0 {
			named = append(named, matching...)
			continue
		}

		matching = search(relations, term)
		searched = append(searched, matching...)
		if len(matching) == 0 {
			notes += fmt.Sprintf("No table matches %q%s\n", term, suggest.Hint(term, labels(relations)))
		}
	}

	seen := map[*relation]bool{}
	for _, r := range slices.Concat(named, searched) {
		if !seen[r] {
			found = append(found, r)
		}
		seen[r] = true
	}
	return found, notes
}

// search returns the relations that hold the words of term, the best first. If
// none holds them all, it returns the few that come nearest.
func search(relations []*relation, term string) []*relation {
	const maxNear = 10
	words := fold.Words(term)
	documents := make([]rank.Document, len(relations))
	var exact []*relation
	for i, r := range relations {
		var text strings.Builder
		text.WriteString(r.comment)
		for _, col := range r.readable() {
			text.WriteString(" " + col.name + " " + col.comment)
		}
		documents[i].AddName(r.name, 3)
		documents[i].Add(text.String(), 1)
		if fold.HasAll(r.name+" "+text.String(), words) {
			exact = append(exact, r)
		}
	}

	var ranked []*relation
	places := map[*relation]int{} // the higher the better
	for place, i := range rank.Best(term, documents) {
		ranked = append(ranked, relations[i])
		places[relations[i]] = len(relations) - place
	}
	if exact == nil {
		return ranked[:min(len(ranked), maxNear)]
	}
	slices.SortStableFunc(exact, func(a, b *relation) int { return cmp.Compare(places[b], places[a]) })
	return exact
}

func labels(relations []*relation) (names []string) {
	for _, r := range relations {
		names = append(names, r.label)
	}
	return names
}

// index names the relations. If they are too many, those that begin alike become one glob.
func index(relations []*relation) string {
	names := labels(relations)
	if text := strings.Join(names, ", "); len(text) <= maxIndexBytes {
		return text
	}

	groups := map[string][]string{}
	for _, name := range names {
		start := name
		if end := strings.IndexAny(name, "._0123456789"); end > 0 {
			start = name[:end]
		}
		groups[start] = append(groups[start], name)
	}
	var entries []string
	for _, start := range slices.Sorted(maps.Keys(groups)) {
		if group := groups[start]; len(group) > 2 {
			entries = append(entries, fmt.Sprintf("%s* (%d, such as %s)", start, len(group), group[0]))
		} else {
			entries = append(entries, group...)
		}
	}
	fitting := len(entries) * maxIndexBytes / len(strings.Join(entries, ", "))
	return listSome(entries, fitting)
}

func (d *Database) lines(ctx context.Context, relations []*relation) string {
	countsTime := maxAllCountsTime
	if deadline, ok := ctx.Deadline(); ok {
		countsTime = min(countsTime, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, countsTime)
	defer cancel()

	lines := make([]string, len(relations))
	for i, r := range relations {
		lines[i] = r.line(d.rowCount(ctx, r))
	}
	return strings.Join(lines, "\n")
}

// rowCount words the size of a table. It is empty for a view, and if nothing is known in time.
func (d *Database) rowCount(ctx context.Context, r *relation) string {
	estimate := ""
	if r.rows > 0 && !r.rowSecurity {
		estimate = fmt.Sprintf(" ~%d rows", r.rows)
	}
	if r.kind != "" || r.rows >= minEstimate && estimate != "" || ctx.Err() != nil {
		return estimate
	}

	ctx, cancel := context.WithTimeout(ctx, maxCountTime)
	defer cancel()
	table := sqldb.NewTable(ctx, 1)
	table.Compact = true
	if err := d.engine.query(ctx, "SELECT count(*) FROM "+r.label, table); err != nil {
		return estimate
	}

	var counted struct{ Rows [1][1]int64 }
	_ = json.Unmarshal(table.Result().Structured, &counted) // that is the shape of a count
	return fmt.Sprintf(" %d rows", counted.Rows[0][0])
}

// line describes a relation, as in: Album(AlbumId integer pk, ArtistId integer? -> Artist.ArtistId) 347 rows
func (r *relation) line(rowCount string) string {
	var parts []string
	for _, col := range r.readable() {
		parts = append(parts, col.describe())
	}
	parts = append(parts, r.foreignKeys...)

	line := strings.TrimSpace(r.kind+" "+r.label) + "(" + strings.Join(parts, ", ") + ")" + rowCount
	if r.rowSecurity {
		line += ", under row security"
	}
	if r.comment != "" {
		line += " -- " + shortComment(r.comment)
	}
	return line
}

func (c *column) describe() string {
	text := strings.TrimSpace(c.label + " " + c.dataType)
	if c.nullable && !c.isKey {
		text += "?"
	}
	if c.isKey {
		text += " pk"
	}
	if c.target != "" {
		text += " -> " + c.target
	}
	if c.comment != "" {
		text += " /* " + shortComment(c.comment) + " */"
	}
	return text
}

func shortComment(text string) string {
	return results.Clip(strings.Join(strings.Fields(text), " "), maxComment)
}
