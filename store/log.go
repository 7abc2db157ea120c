package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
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
	if !r.Oldest {
		slices.Reverse(ranges)
	}

	// Where the other filters leave few rows, one query takes ever more ranges, with the gaps between them.
	for atOnce := 1; len(ranges) > 0 && !r.isFull(); {
		group := ranges[:min(atOnce, len(ranges))]
		ranges = ranges[len(group):]
		a, b := group[0], group[len(group)-1]
		read, err := r.readRange(tx, rowRange{min(a.first, b.first), max(a.last, b.last)})
		if err != nil {
			return err
		}
		if read < rowsPerBlock/2 {
			atOnce *= 2
		}
	}
	return nil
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

// readRange asks for a few rows at a time, since PostgreSQL sends all of a result that we stop reading.
// It returns how many it has read.
func (r *logReader) readRange(tx *db.Tx, rows rowRange) (total int, err error) {
	const maxRowsAtOnce = 4096
	query := selectEntries + ` WHERE ` + strings.Join(r.conditions, " AND ") + ` ORDER BY a.id`
	if !r.Oldest {
		query += ` DESC`
	}

	for size := 64; ; size = min(2*size, maxRowsAtOnce) {
		read := 0
		args := append([]any{rows.first, rows.last}, r.args...)
		for entries, err := range db.Query(tx, scanEntries, fmt.Sprint(query, ` LIMIT `, size), args...) {
			if err != nil {
				return total, err
			}
			if id := entries[0].ID / idsPerRow; r.Oldest {
				rows.first = id + 1
			} else {
				rows.last = id - 1
				slices.Reverse(entries)
			}
			r.keepMatching(entries)
			if r.isFull() {
				return total, nil
			}
			read++
			total++
		}
		if read < size {
			return total, nil
		}
	}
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
