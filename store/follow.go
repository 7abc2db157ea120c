package store

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
)

// A Follower finds what is new in the log, each time that it is asked.
type Follower struct {
	store *Store
	query LogQuery

	seen  map[int64]miniclaw.Outcome // of the entries that are looked at again
	marks []mark                     // oldest first
}

// A mark is the highest id that had been seen at some time.
type mark struct {
	id int64
	at time.Time
}

// overlap is how far back a follower looks again, since PostgreSQL may commit a lower id after a higher one.
const overlap = 3 * time.Second

// Follow returns a follower of the entries that match, and that are added or change their outcome from now on.
func (s *Store) Follow(ctx context.Context, query LogQuery) (*Follower, error) {
	newest, err := s.Log(ctx, LogQuery{Limit: 1})
	if err != nil {
		return nil, err
	}
	var start mark
	if len(newest) > 0 {
		start.id = newest[0].ID
	}

	open, err := s.openEntries(ctx, start.id)
	if err != nil {
		return nil, err
	}
	return &Follower{store: s, query: query, seen: open, marks: []mark{start}}, nil
}

// openEntries returns the outcomes of the rows up to the entry last that are running or
// waiting, each by the id of its first entry.
func (s *Store) openEntries(ctx context.Context, last int64) (map[int64]miniclaw.Outcome, error) {
	scan := func(row db.Row) (e Entry, err error) {
		err = row.Scan(&e.ID, &e.Outcome)
		return e, err
	}
	rows, err := db.Select(ctx, s.db, scan, `SELECT id, outcome FROM audit WHERE outcome IN ($1, $2) AND id <= $3`,
		string(Started), string(miniclaw.Waiting), last/idsPerRow)

	open := map[int64]miniclaw.Outcome{}
	for _, row := range rows {
		open[row.ID*idsPerRow] = row.Outcome
	}
	return open, err
}

// Skip keeps entries that have been shown already from coming again as they are.
func (f *Follower) Skip(shown []Entry) {
	for _, e := range shown {
		if e.ID > f.marks[0].id || isOpen(e.Outcome) {
			f.seen[e.ID] = e.Outcome
		}
	}
}

func isOpen(outcome miniclaw.Outcome) bool { return outcome == Started || outcome == miniclaw.Waiting }

// Next returns the entries that are new, oldest first. One that was running or
// waiting comes again when its outcome changes.
func (f *Follower) Next(ctx context.Context) ([]Entry, error) {
	for len(f.marks) > 1 && time.Since(f.marks[1].at) > overlap {
		f.marks = f.marks[1:]
	}
	from := f.marks[0].id
	maps.DeleteFunc(f.seen, func(id int64, outcome miniclaw.Outcome) bool {
		return id <= from && !isOpen(outcome)
	})

	recent, err := f.read(ctx, from, 0) // first, since it marks the questions that have expired
	if err != nil {
		return nil, err
	}
	entries, err := f.readEnded(ctx, from)
	if err != nil {
		return nil, err
	}
	if len(recent) > 0 {
		f.marks = append(f.marks, mark{recent[len(recent)-1].ID, time.Now()})
	}

	var news []Entry
	for _, e := range append(entries, recent...) {
		if f.seen[e.ID] != e.Outcome && (f.query.Outcome == "" || f.query.Outcome == e.Outcome) {
			news = append(news, e)
		}
		f.seen[e.ID] = e.Outcome
	}
	return news, nil
}

// readEnded returns the entries up to that id that were last seen running or waiting, and are not any more.
func (f *Follower) readEnded(ctx context.Context, last int64) (entries []Entry, err error) {
	open, err := f.store.openEntries(ctx, last)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(f.seen)) {
		if id > last || open[id-id%idsPerRow] == f.seen[id] {
			continue
		}
		found, err := f.read(ctx, id-1, id+1)
		if err != nil {
			return nil, err
		}
		delete(f.seen, id) // for good, if the query does not choose it
		entries = append(entries, found...)
	}
	return entries, nil
}

// read takes every outcome, since one may yet change into the one that is wanted.
func (f *Follower) read(ctx context.Context, after, before int64) ([]Entry, error) {
	query := f.query
	query.After, query.Before = after, before
	query.Outcome, query.Limit, query.Oldest = "", math.MaxInt, true
	return f.store.Log(ctx, query)
}
