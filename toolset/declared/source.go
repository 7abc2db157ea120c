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
	database database // nil if unset is not
	unset    error
}

func newSource(name, setting string, options Options) (*source, error) {
	s := &source{name: name}
	address, err := options.Vars.Expand(setting)
	if s.unset = options.File.Locate(config.At(err, "sources", name)); s.unset != nil {
		return s, nil //nolint:nilerr // it fails only the calls that need this source
	}
	switch scheme, rest, _ := strings.Cut(address, ":"); scheme {
	case "sqlite":
		path, err := options.File.Abs(strings.TrimPrefix(rest, "//"))
		s.kind, s.database = sqliteKind, &sqliteFile{path: path}
		return s, err
	case "postgres", "postgresql":
		s.kind, s.database = postgresKind, &postgres{address: address}
	case "mysql", "mariadb":
		s.kind = mysqlKind
		s.database, err = newMySQL(address)
	default:
		err = errors.New("use sqlite:FILE, postgres://USER:PASSWORD@HOST/DATABASE or mysql://USER:PASSWORD@HOST/DATABASE")
	}
	return s, err
}

func (s *source) run(ctx context.Context, q *query, args arguments) (*table, error) {
	if s.unset != nil {
		return nil, s.unset
	}
	result, err := s.database.run(ctx, q, args)
	if err != nil {
		return nil, fmt.Errorf("source %s: %w", s.name, err)
	}
	return result, nil
}

func (s *source) ping(ctx context.Context) error {
	if s.unset != nil {
		return s.unset
	}
	return s.database.ping(ctx)
}

func (s *source) close() {
	if s.database != nil {
		s.database.close()
	}
}

// PingPostgres connects to the PostgreSQL database at a URL, and changes nothing.
func PingPostgres(ctx context.Context, address string) error {
	p := &postgres{address: address}
	defer p.close()
	return p.ping(ctx)
}

// mayHaveWritten warns of a connection that was lost while a write was under way.
func mayHaveWritten(err error) error {
	return fmt.Errorf("%w; the change may have happened, so check before repeating it", err)
}

// resultRoom leaves space for the notice of a cut.
const resultRoom = miniclaw.MaxResult - 300
