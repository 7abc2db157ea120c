package note

import (
	"iter"
	"math"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/grams"
	"github.com/miniclaw/miniclaw/internal/records"
)

type edit = records.Edit[note]

var table = records.Table[note]{Kind: "note", Lister: "search_notes", Find: find, Insert: insert, Delete: remove}

const columns = `id, uid, content, tags, created, updated`

func scan(row db.Row) (note, error) { return scanWith(row) }

// scanWith reads the usual columns, and then any that follow into more.
func scanWith(row db.Row, more ...any) (n note, err error) {
	var tags string
	var created, updated int64
	err = row.Scan(append([]any{&n.ID, &n.UID, &n.Content, &tags, &created, &updated}, more...)...)
	if tags != "" {
		n.Tags = strings.Split(tags, ",")
	}
	n.Created = time.UnixMicro(created).UTC()
	n.Updated = time.UnixMicro(updated).UTC()
	return n, err
}

func find(tx *db.Tx, id int64) (*note, error) {
	return db.First(db.Query(tx, scan, `SELECT `+columns+` FROM notes WHERE owner = $1 AND id = $2`, tx.Owner, id))
}

func insert(tx *db.Tx, n *note) error {
	created := n.Created.UnixMicro()
	indexed := n.grams(tx.Owner)
	row := []any{n.ID, n.UID, n.Content, strings.Join(n.Tags, ","), created, n.Updated.UnixMicro(), tx.Owner}
	if tx.Postgres() {
		row = append(row, indexed)
		_, err := tx.Exec(`INSERT INTO notes (`+columns+`, owner, grams) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, row...)
		return err
	}

	_, err := tx.Exec(`INSERT INTO notes (`+columns+`, owner) VALUES ($1, $2, $3, $4, $5, $6, $7)`, row...)
	if err != nil {
		return err
	}
	_, err = tx.Exec(`INSERT INTO note_grams (rowid, grams) VALUES ($1, $2)`, created, grams.Tokens(indexed))
	return err
}

func remove(tx *db.Tx, n *note) error {
	_, err := tx.Exec(`DELETE FROM notes WHERE owner = $1 AND id = $2`, tx.Owner, n.ID)
	if err == nil && !tx.Postgres() {
		_, err = tx.Exec(`DELETE FROM note_grams WHERE rowid = $1`, n.Created.UnixMicro())
	}
	return err
}

// tidyIndex merges the many parts that a large import leaves in SQLite's index.
func tidyIndex(tx *db.Tx) error {
	if tx.Postgres() {
		return nil
	}
	_, err := tx.Exec(`INSERT INTO note_grams (note_grams) VALUES ('optimize')`)
	return err
}

// freeInstant returns t or, if a note was created at that very microsecond, a
// free one after it. The index tells notes apart by their time.
func freeInstant(tx *db.Tx, t time.Time) (time.Time, error) {
	// An import may hold thousands of notes of one date: go past them all at once.
	const window = 1_000_000
	from := t.UnixMicro()
	query := `SELECT created FROM notes WHERE created >= $1 AND created < $2`
	args := []any{from, from + window}
	if tx.Postgres() {
		query += ` AND owner = $3`
		args = append(args, tx.Owner)
	}

	var last int64
	if taken, err := tx.Get(query+` AND created = $1`, args...).Into(&last); !taken {
		return stamp(t), err
	}
	_, err := tx.Get(query+` ORDER BY created DESC LIMIT 1`, args...).Into(&last)
	if err == nil && last+1 == from+window {
		return freeInstant(tx, time.UnixMicro(last+1))
	}
	return time.UnixMicro(last + 1).UTC(), err
}

// candidates yields the owner's notes that have all the grams, newest first.
func candidates(tx *db.Tx, wanted []grams.Gram) iter.Seq2[note, error] {
	switch {
	case tx.Postgres():
		return postgresCandidates(tx, wanted)
	case len(wanted) == 0:
		return db.Query(tx, scan, `SELECT `+columns+` FROM notes WHERE owner = $1 ORDER BY created DESC`, tx.Owner)
	}
	return db.Query(tx, scan, `
		SELECT `+columns+` FROM note_grams CROSS JOIN notes ON created = note_grams.rowid
		WHERE note_grams MATCH $2 AND owner = $1 ORDER BY note_grams.rowid DESC`, tx.Owner, grams.Tokens(wanted))
}

// postgresCandidates asks in growing batches, since the server would send all
// of a result that we stop reading.
func postgresCandidates(tx *db.Tx, wanted []grams.Gram) iter.Seq2[note, error] {
	return func(yield func(note, error) bool) {
		// The best plan depends on how common the grams are, so none may be reused.
		if _, err := tx.Exec(`SET LOCAL plan_cache_mode = force_custom_plan`); err != nil {
			yield(note{}, err)
			return
		}
		const query = `SELECT ` + columns + ` FROM notes
			WHERE owner = $1 AND ($2::INTEGER[] IS NULL OR grams @> $2) AND created < $3
			ORDER BY created DESC LIMIT $4`
		before := int64(math.MaxInt64)
		for size := 32; ; size *= 4 {
			found := 0
			for n, err := range db.Query(tx, scan, query, tx.Owner, wanted, before, size) {
				if !yield(n, err) || err != nil {
					return
				}
				before = n.Created.UnixMicro()
				found++
			}
			if found < size {
				return
			}
		}
	}
}
