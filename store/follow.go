package store

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw"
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

// Follow returns a follower of the entries that match, from now on.
func (s *Store) Follow(ctx context.Context, query LogQuery) (*Follower, error) {
	newest, err := s.Log(ctx, LogQuery{Limit: 1})
	if err != nil {
		return nil, err
	}
	var start mark
	if len(newest) > 0 {
		start.id = newest[0].ID
	}
	return &Follower{store: s, query: query, seen: map[int64]miniclaw.Outcome{}, marks: []mark{start}}, nil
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

	entries, err := f.readOpen(ctx, from)
	if err != nil {
		return nil, err
	}
	recent, err := f.read(ctx, from, 0)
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

// readOpen returns the entries up to that id that were last seen running or waiting.
func (f *Follower) readOpen(ctx context.Context, last int64) (entries []Entry, err error) {
	for _, id := range slices.Sorted(maps.Keys(f.seen)) {
		if id > last {
			break
		}
		found, err := f.read(ctx, id-1, id+1)
		if err != nil {
			return nil, err
		}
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
