package store

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw"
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
	if err := s.flushAudit(); err != nil {
		return nil, err
	}
	entries := []Entry{}
	err := s.transact(ctx, q.Owner, false, func(tx *Tx) error {
		// A row holds one call at least, so no more rows than entries are needed.
		for batch, err := range Query(tx, scanEntries, `
			SELECT a.owner, COALESCE(m.name, a.owner), a.via, a.tool, a.outcome, COALESCE(j.id, 0), COALESCE(j.undone, FALSE), a.calls
			FROM audit a LEFT JOIN journal j ON j.owner = a.owner AND j.id = a.change LEFT JOIN members m ON m.owner = a.owner
			WHERE $1 IN ('', a.owner) AND $2 IN ('', a.tool) AND $3 IN ('', a.outcome)
			ORDER BY a.at DESC LIMIT $4`, q.Owner, q.Tool, string(q.Outcome), q.Limit) {
			if err != nil {
				return err
			}
			entries = append(entries, batch...)
		}
		return nil
	})
	slices.SortFunc(entries, func(a, b Entry) int { return b.Time.Compare(a.Time) })
	return entries[:min(len(entries), q.Limit)], err
}

func scanEntries(row Row) ([]Entry, error) {
	var shared Entry
	var encoded []byte
	if err := row.Scan(&shared.Owner, &shared.Member, &shared.Via, &shared.Tool, &shared.Outcome, &shared.Change, &shared.Undone, &encoded); err != nil {
		return nil, err
	}
	var calls []auditedCall
	err := json.Unmarshal(encoded, &calls)
	entries := make([]Entry, len(calls))
	for i, call := range calls {
		entries[i] = shared
		entries[i].Time, entries[i].Took, entries[i].Args = time.UnixMicro(call.At), time.Duration(call.Took)*time.Microsecond, call.Args
	}
	return entries, err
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
	add := func(row Row) (bool, error) {
		var i int
		var calls, failed int64
		err := row.Scan(&i, &calls, &failed)
		if err == nil && i < periods { // another replica's clock may be ahead
			tallies[i].Calls, tallies[i].Failed = calls, failed
		}
		return true, err
	}
	return tallies, s.transact(ctx, owner, false, func(tx *Tx) error {
		_, err := All(Query(tx, add, `
			SELECT (at - $2) / $3, SUM(count), SUM(CASE WHEN outcome IN ('ok', 'started', 'waiting') THEN 0 ELSE count END)
			FROM audit WHERE $1 IN ('', owner) AND at >= $2 GROUP BY 1`, owner, first.UnixMicro(), period.Microseconds()))
		return err
	})
}
