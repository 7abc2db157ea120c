package store

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

const (
	// TallyPeriod is how long a time one [Tally] counts.
	TallyPeriod   = 30 * time.Minute
	periodsInADay = int(24 * time.Hour / TallyPeriod)
	// settlingTime is how long after its start a call may still be logged, or end.
	settlingTime = 10 * time.Minute
)

// A Tally counts the calls of one period.
type Tally struct {
	From          time.Time
	Calls, Failed int64
}

// settledTallies are those that can no longer change, so that a busy day is counted only once.
type settledTallies struct {
	mu      sync.Mutex
	byOwner map[string][]Tally
}

// Tallies counts owner's calls in each period of the last day, the running one
// last. The machine's owner, "", counts everyone's.
func (s *Store) Tallies(ctx context.Context, owner string) ([]Tally, error) {
	now := time.Now()
	first := now.Truncate(TallyPeriod).Add(TallyPeriod - 24*time.Hour)
	s.settled.mu.Lock()
	defer s.settled.mu.Unlock()
	tallies := slices.DeleteFunc(slices.Clone(s.settled.byOwner[owner]), func(t Tally) bool { return t.From.Before(first) })

	open, err := s.countCalls(ctx, owner, first.Add(time.Duration(len(tallies))*TallyPeriod), periodsInADay-len(tallies))
	if err != nil {
		return nil, err
	}
	tallies = append(tallies, open...)
	isOpen := func(t Tally) bool { return now.Sub(t.From) < TallyPeriod+settlingTime }
	s.settled.byOwner[owner] = slices.DeleteFunc(slices.Clone(tallies), isOpen)
	return tallies, nil
}

// countCalls leaves questions out, since the call that one leads to has its own row.
func (s *Store) countCalls(ctx context.Context, owner string, first time.Time, periods int) ([]Tally, error) {
	tallies := make([]Tally, periods)
	for i := range tallies {
		tallies[i].From = first.Add(time.Duration(i) * TallyPeriod)
	}
	scan := func(row db.Row) (period int, err error) {
		var calls, failed int64
		err = row.Scan(&period, &calls, &failed)
		if period < periods { // another replica's clock may be ahead
			tallies[period].Calls, tallies[period].Failed = calls, failed
		}
		return period, err
	}
	_, err := db.Select(ctx, s.db, scan, `
		SELECT (at - $2) / $3, SUM(count), SUM(CASE WHEN outcome IN ('ok', 'started', 'waiting') THEN 0 ELSE count END)
		FROM audit WHERE $1 IN ('', owner) AND at >= $2 AND question IS NULL GROUP BY 1`,
		owner, first.UnixMicro(), TallyPeriod.Microseconds())
	return tallies, err
}
