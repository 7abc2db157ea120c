package declared

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
)

const (
	connections    = 8
	connectTimeout = 5 * time.Second
)

type sourceKind string

const (
	sqliteKind   sourceKind = "SQLite"
	postgresKind sourceKind = "PostgreSQL"
	mysqlKind    sourceKind = "MySQL"
)

// A database connects on first use, and again after an outage.
type database interface {
	run(ctx context.Context, q *query, args arguments) (*table, error)
	// prepare has the database check a statement without running it.
	prepare(ctx context.Context, q *query) error
	ping(ctx context.Context) error
	close()
}

// errReadOnly is what a database's refusal to write is wrapped in.
var errReadOnly = errors.New("the database refused to write, since the tool only reads; `effect: irreversible` would allow it")

// A source is a database with its name in the config.
type source struct {
	name     string
	kind     sourceKind
	database database
	unusable error // its variable is unset or wrong
}

func newSource(name, setting string, options Options) (*source, error) {
	s := &source{name: name}
	address, err := options.Vars.Expand(setting)
	if err == nil {
		s.kind, s.database, err = openDatabase(address, options.File)
	}
	if err != nil && config.References(setting) != nil { // a variable fails only the calls that need it
		s.unusable, err = options.File.Locate(config.At(err, "sources", name)), nil
	}
	return s, err
}

// errUnescapedPassword stops a driver from taking part of a password for the
// host or the database, which it would look up and quote in its errors.
var errUnescapedPassword = errors.New("write a @ / ? # or % in the password as %40 %2F %3F %23 or %25, or give the password as ${NAME}")

func openDatabase(address string, file *config.File) (sourceKind, database, error) {
	scheme, rest, _ := strings.Cut(address, ":")
	place, _, _ := strings.Cut(strings.TrimPrefix(rest, "//"), "?")
	authority, name, _ := strings.Cut(place, "/")
	switch scheme {
	case "sqlite":
		path, err := file.Abs(strings.TrimPrefix(rest, "//"))
		return sqliteKind, &sqliteFile{path: path}, err
	case "postgres", "postgresql":
		if strings.Count(authority, "@") > 1 || strings.Contains(name, "@") {
			return "", nil, errUnescapedPassword
		}
		return postgresKind, &postgres{address: address}, nil
	case "mysql", "mariadb":
		if strings.Contains(name, "@") {
			return "", nil, errUnescapedPassword
		}
		server, err := newMySQL(address)
		return mysqlKind, server, err
	}
	return "", nil, errors.New("use sqlite:FILE, postgres://USER:PASSWORD@HOST/DATABASE or mysql://USER:PASSWORD@HOST/DATABASE")
}

func (s *source) run(ctx context.Context, q *query, args arguments) (*table, error) {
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

// mayHaveWritten warns of a connection that was lost while a write was under way.
func mayHaveWritten(err error) error {
	return fmt.Errorf("%w; the change may have happened, so check before repeating it", err)
}

// resultRoom leaves space for the notice of a cut.
const resultRoom = miniclaw.MaxResult - 300
