package db

type counterKey struct{ owner, kind string }

// A counter is a row of the counters table that a transaction has locked.
type counter struct{ saved, last int64 }

// NextID returns an id of that kind that the owner has never had: wanted if it
// is above all earlier ones, and otherwise the next in turn, from 1.
func (tx *Tx) NextID(kind string, wanted int64) (id int64, err error) {
	key := counterKey{tx.Owner, kind}
	// PostgreSQL keeps every version of a row until the commit, and walks them
	// all for each update, so an import counts in memory.
	if c := tx.counters[key]; c != nil {
		c.last = max(wanted, c.last+1)
		return c.last, nil
	}
	_, err = tx.Get(`
		INSERT INTO counters VALUES ($1, $2, $3) ON CONFLICT (owner, kind)
		DO UPDATE SET last = CASE WHEN excluded.last > counters.last THEN excluded.last ELSE counters.last + 1 END
		RETURNING last`, tx.Owner, kind, max(wanted, 1)).Into(&id)
	if tx.counters == nil {
		tx.counters = map[counterKey]*counter{}
	}
	tx.counters[key] = &counter{id, id}
	return id, err
}

func (tx *Tx) saveCounters() error {
	for key, c := range tx.counters {
		if c.last == c.saved {
			continue
		}
		_, err := tx.Exec(`UPDATE counters SET last = $3 WHERE owner = $1 AND kind = $2`, key.owner, key.kind, c.last)
		if err != nil {
			return err
		}
	}
	return nil
}
