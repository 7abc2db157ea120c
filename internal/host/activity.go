package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/store"
)

// The activity is the store's log together with the denials of the guard's hook,
// which are in a file of their own and which only the machine's owner may see.

// GuardVia is the way in of those denials.
const GuardVia = "guard"

// ErrBadCursor is the error for a cursor that no page has given.
var ErrBadCursor = errors.New("that is not the place of any page of the log")

// A cursor is where a page ended: the id of its oldest entry, and the time of its oldest denial.
type cursor struct{ entry, denial int64 }

// Activity returns the newest entries that match, newest first. Older is "" if
// there are no more, and otherwise gives the next page when it is passed as before.
func (r *Runtime) Activity(
	ctx context.Context, query store.LogQuery, before string,
) (page []store.Entry, older string, err error) {
	var at cursor
	if before != "" {
		if _, err := fmt.Sscanf(before+"\n", "%d-%d\n", &at.entry, &at.denial); err != nil {
			return nil, "", ErrBadCursor
		}
	}
	limit := query.Limit
	query.Before, query.Limit = at.entry, limit+1 // one more tells whether a page follows
	entries, err := r.Store.Log(ctx, query)
	if err != nil {
		return nil, "", err
	}
	denials, err := guardDenials(query, func(t time.Time) bool { return at.denial == 0 || t.UnixMicro() < at.denial })
	if err != nil {
		return nil, "", err
	}
	slices.Reverse(denials)

	page = []store.Entry{}
	for len(page) < limit && len(entries)+len(denials) > 0 {
		if len(denials) == 0 || len(entries) > 0 && entries[0].Time.After(denials[0].Time) {
			at.entry = entries[0].ID
			page, entries = append(page, entries[0]), entries[1:]
		} else {
			at.denial = denials[0].Time.UnixMicro()
			page, denials = append(page, denials[0]), denials[1:]
		}
	}
	if len(entries)+len(denials) > 0 {
		older = fmt.Sprintf("%d-%d", at.entry, at.denial)
	}
	slices.SortStableFunc(page, func(a, b store.Entry) int { return b.Time.Compare(a.Time) })
	return page, older, nil
}

// AllActivity gives emit every entry that matches, oldest first and some at a time.
func (r *Runtime) AllActivity(ctx context.Context, query store.LogQuery, emit func([]store.Entry) error) error {
	const entriesAtOnce = 500
	denials, err := guardDenials(query, func(time.Time) bool { return true })
	if err != nil {
		return err
	}
	query.Oldest, query.Limit = true, entriesAtOnce
	for {
		entries, err := r.Store.Log(ctx, query)
		if err != nil {
			return err
		}
		if len(entries) < entriesAtOnce {
			return emit(inOrder(entries, denials))
		}

		last := entries[len(entries)-1]
		query.After = last.ID
		due, _ := slices.BinarySearchFunc(denials, last, byTime)
		if err := emit(inOrder(entries, denials[:due])); err != nil {
			return err
		}
		denials = denials[due:]
	}
}

// A Watch finds the activity that is new, each time that it is asked.
type Watch struct {
	query      store.LogQuery
	follower   *store.Follower
	lastDenial time.Time
}

// WatchActivity returns a watch of what matches from now on.
func (r *Runtime) WatchActivity(ctx context.Context, query store.LogQuery) (*Watch, error) {
	follower, err := r.Store.Follow(ctx, query)
	return &Watch{query, follower, time.Now()}, err
}

// Skip keeps entries that have been shown already from coming again as they are.
func (w *Watch) Skip(shown []store.Entry) {
	w.follower.Skip(shown)
	for _, e := range shown {
		if e.Via == GuardVia && e.Time.After(w.lastDenial) {
			w.lastDenial = e.Time
		}
	}
}

// Next returns the new entries, oldest first.
func (w *Watch) Next(ctx context.Context) ([]store.Entry, error) {
	entries, err := w.follower.Next(ctx)
	if err != nil {
		return nil, err
	}
	denials, err := guardDenials(w.query, func(t time.Time) bool { return t.After(w.lastDenial) })
	if len(denials) > 0 {
		w.lastDenial = denials[len(denials)-1].Time
	}
	return inOrder(entries, denials), err
}

// Tallies counts owner's calls in each half hour of the last day. The machine's owner, "",
// counts everyone's, and the guard's denials too.
func (r *Runtime) Tallies(ctx context.Context, owner string) ([]store.Tally, error) {
	tallies, err := r.Store.Tallies(ctx, owner)
	if err != nil {
		return nil, err
	}
	denials, err := guardDenials(store.LogQuery{Owner: owner, Since: tallies[0].From}, func(time.Time) bool { return true })
	for _, denial := range denials {
		i := min(int(denial.Time.Sub(tallies[0].From)/store.TallyPeriod), len(tallies)-1)
		tallies[i].Calls++
		tallies[i].Failed++
	}
	return tallies, err
}

func byTime(a, b store.Entry) int { return a.Time.Compare(b.Time) }

func inOrder(entries, denials []store.Entry) []store.Entry {
	return slices.SortedStableFunc(slices.Values(slices.Concat(entries, denials)), byTime)
}

// guardDenials returns those that match, and whose time is wanted, oldest first.
func guardDenials(query store.LogQuery, isWanted func(time.Time) bool) (entries []store.Entry, err error) {
	if query.Owner != "" {
		return nil, nil
	}
	denials, err := guard.ReadLog()
	for _, d := range denials {
		text := d.Rule + " in " + d.Folder
		entry := store.Entry{
			Time: d.Time, Via: GuardVia, Tool: d.Program, Outcome: miniclaw.Refused,
			Rule: d.Rule, Args: text, Summary: text,
		}
		if isWanted(d.Time) && query.Matches(entry) {
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, byTime)
	return entries, err
}
