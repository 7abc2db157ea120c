package store

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

const (
	batchDelay  = 250 * time.Millisecond
	maxBatch    = 5000 // the call that fills a batch waits for it to be written
	callsPerRow = 500
)

// An auditQueue holds the calls that changed nothing, until they are logged together.
type auditQueue struct {
	mu      sync.Mutex
	waiting map[auditKey][]auditedCall
	size    int
	writing chan struct{} // closed when the batch that was taken last is written
	pruned  time.Time
}

// AddEntry logs something that is not a call, such as a reminder that could not be delivered.
func (s *Store) AddEntry(e Entry) {
	s.auditLater(auditKey{e.Owner, e.Via, e.Tool, e.Outcome}, auditedCall{At: e.Time.UnixMicro(), Args: e.Args})
}

func (s *Store) auditLater(key auditKey, call auditedCall) {
	q := &s.audit
	q.mu.Lock()
	if q.size == 0 {
		q.waiting = map[auditKey][]auditedCall{}
		time.AfterFunc(batchDelay, s.flushOrWarn)
	}
	q.waiting[key] = append(q.waiting[key], call)
	q.size++
	full := q.size >= maxBatch
	q.mu.Unlock()

	if full {
		s.flushOrWarn()
	}
}

func (s *Store) flushOrWarn() {
	if err := s.flushAudit(bookkeepingTimeout); err != nil {
		slog.Warn(err.Error())
	}
}

// flushAudit returns once all calls that have ended are in the log. It takes no
// caller's context, since the batch is everyone's.
func (s *Store) flushAudit(timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	written := make(chan struct{})
	defer close(written)

	q := &s.audit
	q.mu.Lock()
	waiting, size, earlier := q.waiting, q.size, q.writing
	q.waiting, q.size, q.writing = nil, 0, written
	prunes := size > 0 && time.Since(q.pruned) >= pruneEvery
	if prunes {
		q.pruned = time.Now()
	}
	q.mu.Unlock()

	if earlier != nil {
		select {
		case <-earlier:
		case <-ctx.Done():
			return fmt.Errorf("some reads or refusals are missing from the audit log: %w", ctx.Err())
		}
	}
	if size == 0 {
		return nil
	}
	err := s.db.Update(ctx, func(tx *db.Tx) error {
		if err := insertBatch(tx, waiting); err != nil || !prunes {
			return err
		}
		return s.prune(tx)
	})
	if err != nil {
		return fmt.Errorf("%d reads or refusals are missing from the audit log: %w", size, err)
	}
	return nil
}

func insertBatch(tx *db.Tx, batch map[auditKey][]auditedCall) error {
	byFirstCall := func(a, b auditKey) int { return cmp.Compare(batch[a][0].At, batch[b][0].At) }
	for _, key := range slices.SortedFunc(maps.Keys(batch), byFirstCall) {
		for row := range slices.Chunk(batch[key], callsPerRow) {
			if _, err := insertAudit(tx, key, row, true, 0); err != nil {
				return err
			}
		}
	}
	return nil
}
