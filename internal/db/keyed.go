package db

import (
	"context"
	"encoding/json"
	"time"

	"github.com/miniclaw/miniclaw"
)

// Read runs do on the rows of whoever called the running tool.
func Read[T any](ctx context.Context, d *DB, do func(*Tx) (T, error)) (out T, err error) {
	err = d.View(ctx, func(tx *Tx) error {
		tx.Owner = miniclaw.CallerFrom(ctx).Owner
		out, err = do(tx)
		return err
	})
	return out, err
}

// Write runs do on the rows of whoever called the running tool, after any other
// write to them. When it returns nil, the change is on disk.
//
// If the call carries a key, the result is kept with the change, and a repeat
// returns it without running do. A handler therefore calls Write once.
func Write[T any](ctx context.Context, d *DB, do func(*Tx) (T, error)) (out T, err error) {
	err = d.UpdateAs(ctx, miniclaw.CallerFrom(ctx).Owner, func(tx *Tx) error {
		if call := miniclaw.CallFrom(ctx); call != nil && call.Key != "" {
			out, err = doOnce(tx, call.Key, do)
		} else {
			out, err = do(tx)
		}
		return err
	})
	return out, err
}

func doOnce[T any](tx *Tx, key string, do func(*Tx) (T, error)) (out T, err error) {
	var result []byte
	found, err := tx.Get(`SELECT result FROM keyed_results WHERE owner = $1 AND key = $2`, tx.Owner, key).Into(&result)
	if err != nil {
		return out, err
	}
	if found {
		err = json.Unmarshal(result, &out)
		return out, err
	}

	if out, err = do(tx); err != nil {
		return out, err
	}
	if result, err = json.Marshal(out); err != nil {
		return out, err
	}
	_, err = tx.Exec(`INSERT INTO keyed_results VALUES ($1, $2, $3, $4)`,
		tx.Owner, key, string(result), time.Now().UnixMicro())
	return out, err
}
