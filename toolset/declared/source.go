package declared

import (
	"context"
	"errors"
	"fmt"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
)

// A database connects on first use, and again after an outage.
type database interface {
	// run stops a read whose table is full, but lets a write run to its end.
	run(ctx context.Context, q *query, args arguments) (*sqldb.Table, error)
	// prepare has the database check a statement without running it.
	prepare(ctx context.Context, q *query) error
	ping(ctx context.Context) error
	close()
}

// errReadOnly is what a database's refusal to write is wrapped in.
var errReadOnly = errors.New("the database refused to write, since the tool only reads; " +
	"`effect: irreversible` would allow it")

// A source is a database with its name in the config.
type source struct {
	name     string
	kind     sqldb.Kind
	database database
	unusable error // its variable is unset or wrong
}

func newSource(name, setting string, options Options) (*source, error) {
	s := &source{name: name}
	err := s.setAddress(setting, options)
	if err != nil && config.References(setting) != nil { // a variable fails only the calls that need it
		s.unusable = options.File.Locate(yamlfile.At(err, "sources", name))
		return s, nil
	}
	return s, err
}

// setAddress chooses the kind of database, and connects to nothing.
func (s *source) setAddress(setting string, options Options) error {
	text, err := options.Vars.Expand(setting)
	if err != nil {
		return err
	}
	address, err := sqldb.ParseAddress(text, options.File)
	if err != nil {
		return err
	}

	switch address.Kind {
	case sqldb.SQLite:
		s.database = newSQLite(address.Location)
	case sqldb.Postgres:
		s.database = &postgres{pool: sqldb.NewPostgresPool(address.Location, nil)}
	case sqldb.MySQL:
		pool, err := sqldb.NewMySQLPool(address.Location, options.File, nil)
		if err != nil {
			return err
		}
		s.database = mysqlServer{pool}
	}
	s.kind = address.Kind
	return nil
}

func (s *source) run(ctx context.Context, q *query, args arguments) (*sqldb.Table, error) {
	if s.unusable != nil {
		return nil, s.unusable
	}

	result, err := s.database.run(ctx, q, args)
	if err != nil {
		return nil, fmt.Errorf("source %s: %w", s.name, err)
	}
	return result, nil
}

func (s *source) ping(ctx context.Context) error {
	if s.unusable != nil {
		return s.unusable
	}
	return s.database.ping(ctx)
}

func (s *source) close() {
	if s.database != nil {
		s.database.close()
	}
}
