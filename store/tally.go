package store

import (
	"context"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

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
		SELECT (at - $2) / $3, SUM(count), SUM(CASE WHEN outcome IN ('ok', 'started', 'waiting', 'approved') THEN 0 ELSE count END)
		FROM audit WHERE $1 IN ('', owner) AND at >= $2 GROUP BY 1`, owner, first.UnixMicro(), period.Microseconds())
	for _, c := range counts {
		if c.period < periods { // another replica's clock may be ahead
			tallies[c.period].Calls, tallies[c.period].Failed = c.calls, c.failed
		}
	}
	return tallies, err
}
