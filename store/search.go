package store

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/fold"
	"github.com/miniclaw/miniclaw/internal/lib/grams"
)

// The log is searched through an index of the grams in each block of its rows.
// Calls do not wait for that index: a worker adds to it, and a search reads all
// rows that it does not cover yet. So the answer is the same with or without it.
const (
	rowsPerBlock    = 32
	blocksPerCommit = 16
)

// rangesWith returns, in order, the parts of whole that may hold all of the folded words.
func rangesWith(tx *db.Tx, words []string, whole rowRange) ([]rowRange, error) {
	if len(words) == 0 {
		return []rowRange{whole}, nil
	}
	// The index only grows, so whatever lies before this row is in the answer below.
	firstUnindexed, err := firstUnindexedRow(tx)
	if err != nil {
		return nil, err
	}
	blocks, err := blocksWith(tx, words)
	if err != nil {
		return nil, err
	}

	var ranges []rowRange
	add := func(first, last int64) {
		first, last = max(first, whole.first), min(last, whole.last)
		switch {
		case first > last:
		case len(ranges) > 0 && ranges[len(ranges)-1].last+1 == first:
			ranges[len(ranges)-1].last = last
		default:
			ranges = append(ranges, rowRange{first, last})
		}
	}
	for _, block := range blocks {
		add(block*rowsPerBlock, min((block+1)*rowsPerBlock, firstUnindexed)-1)
	}
	add(firstUnindexed, whole.last)
	return ranges, nil
}

// blocksWith returns, in order, the indexed blocks that have the grams of all the folded words.
func blocksWith(tx *db.Tx, words []string) ([]int64, error) {
	set := grams.NewSet("")
	set.AddQuery(words)
	query := `SELECT rowid FROM audit_grams WHERE audit_grams MATCH $1`
	if tx.Postgres() {
		query = `SELECT rowid FROM audit_grams WHERE grams @> $1`
		// For common grams it would rather scan, and unpack every block's long list.
		if _, err := tx.Exec(`SET LOCAL enable_seqscan = off`); err != nil {
			return nil, err
		}
	}
	blocks, err := db.All(db.Query(tx, db.ScanValue[int64], query, gramsValue(tx, set.Enough())))
	slices.Sort(blocks)
	return blocks, err
}

func gramsValue(tx *db.Tx, all []grams.Gram) any {
	if tx.Postgres() {
		return all
	}
	return grams.Tokens(all)
}

func firstUnindexedRow(tx *db.Tx) (int64, error) {
	block := int64(-1)
	_, err := tx.Get(`SELECT rowid FROM audit_grams ORDER BY rowid DESC LIMIT 1`).Into(&block)
	return (block + 1) * rowsPerBlock, err
}

// KeepLogIndexed makes searches of a large log fast, until ctx is done.
func (s *Store) KeepLogIndexed(ctx context.Context) {
	// A row with a lower id may be committed after one with a higher, but not this much later.
	const settlingTime = bookkeepingTimeout + 5*time.Second
	for ctx.Err() == nil {
		newest, err := db.Select(ctx, s.db, db.ScanValue[int64], `SELECT COALESCE(MAX(id), 0) FROM audit`)
		select {
		case <-ctx.Done():
			return
		case <-time.After(settlingTime):
		}
		if err == nil {
			err = s.indexLog(ctx, newest[0])
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("the log's index was not brought up to date", "error", err)
		}
	}
}

// indexLog indexes each block that ends before the row with that id.
func (s *Store) indexLog(ctx context.Context, end int64) error {
	for {
		var blocks []indexedBlock
		err := s.db.View(ctx, func(tx *db.Tx) (err error) {
			blocks, err = nextBlocks(tx, end-end%rowsPerBlock)
			return err
		})
		if err != nil || len(blocks) == 0 {
			return err
		}
		if err := s.db.Update(ctx, func(tx *db.Tx) error { return insertBlocks(tx, blocks) }); err != nil {
			return err
		}
	}
}

type indexedBlock struct {
	number int64
	grams  *grams.Set
}

// nextBlocks reads the first few blocks that are not indexed, up to the row with that id.
func nextBlocks(tx *db.Tx, end int64) (blocks []indexedBlock, err error) {
	first, err := firstUnindexedRow(tx)
	if err != nil {
		return nil, err
	}
	found, err := tx.Get(`SELECT id FROM audit WHERE id >= $1 ORDER BY id LIMIT 1`, first).Into(&first)
	if err != nil || !found {
		return nil, err
	}
	end = min(end, (first/rowsPerBlock+blocksPerCommit)*rowsPerBlock)

	const query = selectEntries + ` WHERE a.id >= $1 AND a.id < $2 ORDER BY a.id`
	for entries, err := range db.Query(tx, scanEntries, query, first, end) {
		if err != nil {
			return nil, err
		}
		number := entries[0].ID / idsPerRow / rowsPerBlock
		if len(blocks) == 0 || blocks[len(blocks)-1].number != number {
			blocks = append(blocks, indexedBlock{number, grams.NewSet("")})
		}
		for _, entry := range entries {
			blocks[len(blocks)-1].grams.AddText(fold.String(entry.searchable()))
		}
	}
	return blocks, nil
}

// insertBlocks leaves out those that another worker has added meanwhile.
func insertBlocks(tx *db.Tx, blocks []indexedBlock) error {
	if err := tx.Lock("log index"); err != nil {
		return err
	}
	first, err := firstUnindexedRow(tx)
	if err != nil {
		return err
	}
	for _, block := range blocks {
		if block.number < first/rowsPerBlock {
			continue
		}
		const insert = `INSERT INTO audit_grams (rowid, grams) VALUES ($1, $2)`
		if _, err := tx.Exec(insert, block.number, gramsValue(tx, block.grams.All())); err != nil {
			return err
		}
	}
	return nil
}
