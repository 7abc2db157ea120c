package db

import (
	"errors"
	"fmt"
)

// ErrUnreachable matches the errors of a PostgreSQL that is down or restarting.
var ErrUnreachable = errors.New("the store cannot be reached")

// A databaseError is one of the database itself, with the store's name.
type databaseError struct {
	error
	unreachable bool
}

func (e databaseError) Unwrap() error        { return e.error }
func (e databaseError) Is(target error) bool { return e.unreachable && target == ErrUnreachable }

// IsOutage reports whether an error of the driver, such as one met through
// [DB.EnginePools], is of the kind that [ErrUnreachable] matches.
func (d *DB) IsOutage(err error) bool {
	return d.Postgres() && (isRefused(err) || isDisconnected(err))
}

// describe names the store, once, in an error of the database itself.
func (d *DB) describe(err error) error {
	if _, named := errors.AsType[databaseError](err); err == nil || named {
		return err
	}
	if d.Postgres() { // its URL may hold a password
		return databaseError{fmt.Errorf("PostgreSQL store: %w", err), d.IsOutage(err)}
	}
	if cure := sqliteCure(err); cure != "" {
		err = fmt.Errorf("%s (%w)", cure, err)
	}
	return databaseError{error: fmt.Errorf("store %s: %w", d.source, err)}
}
