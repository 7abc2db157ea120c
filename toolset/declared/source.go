package declared

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

const (
	maxConnections = 8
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
	// run stops a read whose table is full, but lets a write run to its end.
	run(ctx context.Context, q *query, args arguments) (*table, error)
	// prepare has the database check a statement without running it.
	prepare(ctx context.Context, q *query) error
	ping(ctx context.Context) error
	close()
}

// errReadOnly is what a database's refusal to write is wrapped in.
var errReadOnly = errors.New("the database refused to write, since the tool only reads; " +
	"`effect: irreversible` would allow it")

// errUnescapedPassword stops a driver from taking part of a password for the
// host or the database, which it would look up and quote in its errors.
var errUnescapedPassword = errors.New("write a @ / ? # or % in the password as %40 %2F %3F %23 or %25, " +
	"or give the password as ${NAME}")

// A source is a database with its name in the config.
type source struct {
	name     string
	kind     sourceKind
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
	address, err := options.Vars.Expand(setting)
	if err != nil {
		return err
	}
	address = strings.TrimPrefix(address, "jdbc:")

	scheme, rest, _ := strings.Cut(address, ":")
	rest = strings.TrimPrefix(rest, "//")
	place, _, _ := strings.Cut(rest, "?")
	authority, name, _ := strings.Cut(place, "/")

	switch scheme {
	case "sqlite":
		path, err := options.File.Abs(rest)
		if err != nil {
			return err
		}
		s.kind = sqliteKind
		s.database = newSQLite(path)
	case "postgres", "postgresql":
		if strings.Count(authority, "@") > 1 || strings.Contains(name, "@") {
			return errUnescapedPassword
		}
		s.kind = postgresKind
		s.database = &postgres{address: address}
	case "mysql", "mariadb":
		if strings.Contains(name, "@") {
			return errUnescapedPassword
		}
		server, err := newMySQL(address, options.File)
		if err != nil {
			return err
		}
		s.kind = mysqlKind
		s.database = server
	default:
		return errors.New("use sqlite:FILE, postgres://USER:PASSWORD@HOST/DATABASE " +
			"or mysql://USER:PASSWORD@HOST/DATABASE")
	}
	return nil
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
