package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/fold"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
)

// A LogQuery chooses entries. An empty field matches all.
type LogQuery struct {
	Owner   string // whose log it is; "", the machine's owner, sees everyone's
	Member  string // the name of who called
	Tool    string
	Outcome miniclaw.Outcome
	Search  string // words, each of which is some part of the tool, caller, rule or arguments

	Since, Until  time.Time // Until itself is left out
	After, Before int64     // entries' ids, both left out

	Limit  int
	Oldest bool // take the oldest entries, in place of the newest
}

// ErrNoMember matches the error for a query that names a member whom there has never been.
var ErrNoMember = errors.New("no member is named")

// Matches reports whether the query chooses an entry that was found elsewhere, leaving its id aside.
func (q LogQuery) Matches(e Entry) bool {
	fits := func(wanted, value string) bool { return wanted == "" || wanted == value }
	return fits(q.Owner, e.Owner) && fits(q.Member, cmp.Or(e.Member, miniclaw.OwnerName)) && fits(q.Tool, e.Tool) &&
		fits(string(q.Outcome), string(e.Outcome)) && q.hasTime(e.Time) &&
		fold.HasAll(e.searchable(), fold.Words(q.Search))
}

func (q LogQuery) hasTime(t time.Time) bool {
	return !t.Before(q.Since) && (q.Until.IsZero() || t.Before(q.Until))
}

// Log returns the entries that match, by their ids: the highest first or, with
// Oldest, the lowest. Reads are logged a moment late, so times may be a little
// out of order.
func (s *Store) Log(ctx context.Context, q LogQuery) ([]Entry, error) {
	if err := s.flushAudit(bookkeepingTimeout); err != nil {
		return nil, err
	}
	if err := s.markExpired(ctx); err != nil {
		return nil, err
	}
	r := &logReader{LogQuery: q, words: fold.Words(q.Search), found: []Entry{}}
	r.Before = cmp.Or(q.Before, math.MaxInt64)
	err := s.db.View(ctx, r.read)
	return r.found, err
}

// A rowRange is the rows of the log whose ids lie from first to last.
type rowRange struct{ first, last int64 }

// A logReader answers one query.
type logReader struct {
	LogQuery
	words []string // of Search, folded

	conditions []string
	args       []any
	found      []Entry
}

func (r *logReader) isFull() bool { return len(r.found) >= r.Limit }

func (r *logReader) read(tx *db.Tx) error {
	if tx.Postgres() { // the best plan depends on how common the values are, so none may be reused
		if _, err := tx.Exec(`SET LOCAL plan_cache_mode = force_custom_plan`); err != nil {
			return err
		}
	}
	if err := r.setConditions(tx); err != nil {
		return err
	}
	whole, err := r.wholeRange(tx)
	if err != nil {
		return err
	}
	ranges, err := rangesWith(tx, r.words, whole)
	if err != nil {
		return err
	}
	return r.readRanges(tx, ranges)
}

// bind returns the placeholder of a value. $1 and $2 are a range's bounds.
func (r *logReader) bind(value any) string {
	r.args = append(r.args, value)
	return fmt.Sprint("$", len(r.args)+2)
}

// setConditions states only the filters that were given, so that the database can choose an index for them.
func (r *logReader) setConditions(tx *db.Tx) error {
	r.conditions = []string{"a.id BETWEEN $1 AND $2"}
	for _, filter := range [][2]string{{"a.owner", r.Owner}, {"a.tool", r.Tool}, {"a.outcome", string(r.Outcome)}} {
		if column, wanted := filter[0], filter[1]; wanted != "" {
			r.conditions = append(r.conditions, column+" = "+r.bind(wanted))
		}
	}
	if r.Member == "" {
		return nil
	}

	owners, err := ownersNamed(tx, r.Member)
	if err != nil {
		return err
	}
	for i, owner := range owners {
		owners[i] = r.bind(owner)
	}
	r.conditions = append(r.conditions, "a.owner IN ("+strings.Join(owners, ", ")+")")
	return nil
}

// ownersNamed returns everyone who has had that name.
func ownersNamed(tx *db.Tx, name string) ([]string, error) {
	if name == miniclaw.OwnerName {
		return []string{""}, nil
	}
	owners, err := db.All(db.Query(tx, db.ScanValue[string], `SELECT owner FROM members WHERE name = $1`, name))
	if err != nil || len(owners) > 0 {
		return owners, err
	}
	names, err := db.All(db.Query(tx, db.ScanValue[string], `SELECT DISTINCT name FROM members ORDER BY name`))
	if err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%w %q%s", ErrNoMember, name, suggest.Hint(name, append(names, miniclaw.OwnerName)))
}

// wholeRange returns the rows in which the query's entries can lie.
func (r *logReader) wholeRange(tx *db.Tx) (rowRange, error) {
	// A call is logged within this time of its start, so a time well outside the period bounds the ids.
	// A question is no bound, since it may get its row only when it is answered.
	const maxDelay = time.Hour
	var earlier int64
	later := int64(math.MaxInt64)
	if !r.Since.IsZero() {
		const query = `SELECT id FROM audit WHERE at < $1 AND question IS NULL ORDER BY at DESC LIMIT 1`
		if _, err := tx.Get(query, r.Since.Add(-maxDelay).UnixMicro()).Into(&earlier); err != nil {
			return rowRange{}, err
		}
	}
	if !r.Until.IsZero() {
		const query = `SELECT id FROM audit WHERE at > $1 ORDER BY at LIMIT 1`
		if _, err := tx.Get(query, r.Until.Add(maxDelay).UnixMicro()).Into(&later); err != nil {
			return rowRange{}, err
		}
	}
	return rowRange{max(earlier, r.After/idsPerRow), min(later, r.Before/idsPerRow)}, nil
}

// readRanges asks for a few rows at a time, since PostgreSQL sends all of a result that we stop reading.
// Each query begins in a range and may run on past its end, so that one query gets
// through many ranges where the other filters leave few rows.
func (r *logReader) readRanges(tx *db.Tx, ranges []rowRange) error {
	const maxRowsAtOnce = 4096
	size := rowsPerBlock
	for len(ranges) > 0 && !r.isFull() {
		span := rowRange{ranges[0].first, ranges[len(ranges)-1].last}
		lastRead, count, err := r.readRows(tx, span, size)
		if err != nil || count < size {
			return err
		}

		unread := r.unreadParts(ranges, lastRead)
		if len(unread) == len(ranges) { // it is a long range
			size = min(2*size, maxRowsAtOnce)
		} else {
			size = rowsPerBlock
		}
		ranges = unread
	}
	return nil
}

// unreadParts returns what is left of ranges, which are in order, once reading has come to that row.
func (r *logReader) unreadParts(ranges []rowRange, lastRead int64) []rowRange {
	if r.Oldest {
		ranges = ranges[sort.Search(len(ranges), func(i int) bool { return ranges[i].last > lastRead }):]
		if len(ranges) > 0 {
			ranges[0].first = max(ranges[0].first, lastRead+1)
		}
		return ranges
	}

	ranges = ranges[:sort.Search(len(ranges), func(i int) bool { return ranges[i].first >= lastRead })]
	if end := len(ranges) - 1; end >= 0 {
		ranges[end].last = min(ranges[end].last, lastRead-1)
	}
	return ranges
}

// readRows reads at most limit rows of a span, and returns the last one's id and their number.
func (r *logReader) readRows(tx *db.Tx, span rowRange, limit int) (lastRead int64, count int, err error) {
	query := selectEntries + ` WHERE ` + strings.Join(r.conditions, " AND ") + ` ORDER BY a.id`
	if !r.Oldest {
		query += ` DESC`
	}
	args := append([]any{span.first, span.last}, r.args...)

	for entries, err := range db.Query(tx, scanEntries, fmt.Sprint(query, ` LIMIT `, limit), args...) {
		if err != nil {
			return 0, 0, err
		}
		lastRead = entries[0].ID / idsPerRow
		count++
		if !r.Oldest {
			slices.Reverse(entries)
		}
		r.keepMatching(entries)
		if r.isFull() {
			break
		}
	}
	return lastRead, count, nil
}

// keepMatching applies the filters that a row as a whole cannot answer.
func (r *logReader) keepMatching(entries []Entry) {
	for _, e := range entries {
		if r.isFull() || e.ID <= r.After || e.ID >= r.Before || !r.hasTime(e.Time) {
			continue
		}
		if len(r.words) == 0 || fold.HasAll(e.searchable(), r.words) {
			e.Summary = summarize(e.Args)
			r.found = append(r.found, e)
		}
	}
}
