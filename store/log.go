package store

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
)

// An Entry is one call in the audit log.
type Entry struct {
	Time    time.Time        `json:"time"`
	Owner   string           `json:"owner,omitempty"`
	Member  string           `json:"member,omitempty"` // the owner's name
	Via     string           `json:"via"`
	Tool    string           `json:"tool"`
	Outcome miniclaw.Outcome `json:"outcome"`
	Took    time.Duration    `json:"took_ns"`
	Args    string           `json:"args"`
	Change  int64            `json:"change,omitempty"` // the id to undo it by
	Undone  bool             `json:"undone,omitempty"`
}

// A LogQuery chooses entries. An empty field matches all.
type LogQuery struct {
	Owner   string // "", the machine's owner, sees everyone's
	Tool    string
	Outcome miniclaw.Outcome
	Limit   int
}

// Log returns the newest entries that match, newest first.
func (s *Store) Log(ctx context.Context, q LogQuery) ([]Entry, error) {
	if err := s.flushAudit(bookkeepingTimeout); err != nil {
		return nil, err
	}
	// A row holds one call at least, so no more rows than entries are needed.
	rows, err := db.Select(ctx, s.db, scanEntries, `
		SELECT a.owner, COALESCE(m.name, a.owner), a.via, a.tool, a.outcome,
			COALESCE(j.id, 0), COALESCE(j.undone, FALSE), a.calls
		FROM audit a
		LEFT JOIN journal j ON j.owner = a.owner AND j.id = a.change
		LEFT JOIN members m ON m.owner = a.owner
		WHERE $1 IN ('', a.owner) AND $2 IN ('', a.tool) AND $3 IN ('', a.outcome)
		ORDER BY a.at DESC LIMIT $4`, q.Owner, q.Tool, string(q.Outcome), q.Limit)
	if err != nil {
		return nil, err
	}
	entries := []Entry{}
	for _, row := range rows {
		entries = append(entries, row...)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return b.Time.Compare(a.Time) })
	return entries[:min(len(entries), q.Limit)], nil
}

func scanEntries(row db.Row) ([]Entry, error) {
	var e Entry
	var encoded []byte
	if err := row.Scan(&e.Owner, &e.Member, &e.Via, &e.Tool, &e.Outcome, &e.Change, &e.Undone, &encoded); err != nil {
		return nil, err
	}
	var calls []auditedCall
	if err := json.Unmarshal(encoded, &calls); err != nil {
		return nil, err
	}
	entries := make([]Entry, len(calls))
	for i, call := range calls {
		e.Time = time.UnixMicro(call.At)
		e.Took = time.Duration(call.Took) * time.Microsecond
		e.Args = call.Args
		entries[i] = e
	}
	return entries, nil
}

// A Tally counts the calls of one period.
type Tally struct {
	From          time.Time
	Calls, Failed int64
}

// Tallies counts owner's calls in each of the last periods, the running one
// last. The machine's owner, "", counts everyone's.
func (s *Store) Tallies(ctx context.Context, owner string, period time.Duration, periods int) ([]Tally, error) {
	first := time.Now().Truncate(period).Add(-time.Duration(periods-1) * period)
	tallies := make([]Tally, periods)
	for i := range tallies {
		tallies[i].From = first.Add(time.Duration(i) * period)
	}
	type count struct {
		period        int
		calls, failed int64
	}
	scan := func(row db.Row) (count, error) {
		var c count
		err := row.Scan(&c.period, &c.calls, &c.failed)
		return c, err
	}
	counts, err := db.Select(ctx, s.db, scan, `
		SELECT (at - $2) / $3, SUM(count), SUM(CASE WHEN outcome IN ('ok', 'started', 'waiting') THEN 0 ELSE count END)
		FROM audit WHERE $1 IN ('', owner) AND at >= $2 GROUP BY 1`, owner, first.UnixMicro(), period.Microseconds())
	for _, c := range counts {
		if c.period < periods { // another replica's clock may be ahead
			tallies[c.period].Calls, tallies[c.period].Failed = c.calls, c.failed
		}
	}
	return tallies, err
}
