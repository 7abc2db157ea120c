package explore

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/internal/results"
	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
)

// An engine explores one kind of database.
type engine interface {
	// catalog returns what may be read, or why exploring is refused. Unless fresh is set, it may be a minute old.
	catalog(ctx context.Context, fresh bool) (*catalog, error)
	// query runs text into result, unless exploring is refused.
	query(ctx context.Context, text string, result *sqldb.Table) error
	close()
}

// A Database is one source that is explored. It connects on first use, and again after an outage.
type Database struct {
	name    string
	source  Source
	options Options

	kind     sqldb.Kind
	engine   engine
	unusable error // its variable is unset or wrong

	running sync.RWMutex // each running call holds it for reading
}

// Open checks one entry, whatever its Explore says, and connects to nothing.
func Open(name string, source Source, options Options) (*Database, error) {
	if err := source.check(); err != nil {
		return nil, err
	}
	d := &Database{name: name, source: source, options: options.withDefaults()}
	if err := toolset.CheckSourceName(name); err != nil {
		return nil, err
	}

	err := d.chooseEngine()
	if err != nil && config.References(source.URL) == nil {
		return nil, err
	}
	d.unusable = d.options.File.Locate(yamlfile.At(err, "sources", name)) // a variable fails only the calls that need it
	return d, nil
}

func (d *Database) chooseEngine() error {
	text, err := d.options.Vars.Expand(d.source.URL)
	if err != nil {
		return err
	}
	address, err := sqldb.ParseAddress(text, d.options.File)
	if err != nil {
		return err
	}

	d.kind = address.Kind
	if d.kind == sqldb.SQLite {
		d.engine = &sqlite{source: d.source, pool: sqldb.NewSQLitePool(address.Location, false)}
	} else {
		d.engine = newServer(d, address)
	}
	return nil
}

// Close waits for cancelled calls to end their queries, and then drops the connections.
func (d *Database) Close() {
	d.running.Lock()
	defer d.running.Unlock()
	if d.engine != nil {
		d.engine.close()
	}
}

// Check connects, and says in a few words what can be explored. If the cure for
// its error is [Database.ApplyGrants], the error matches [ErrNeedsLogin].
func (d *Database) Check(ctx context.Context) (summary string, err error) {
	if d.unusable != nil {
		return "", d.unusable
	}
	c, err := d.engine.catalog(ctx, true)
	if err != nil {
		return "", err
	}
	return c.summary(), nil
}

func (d *Database) query(ctx context.Context, args queryArgs) (miniclaw.Result, error) {
	if d.unusable != nil {
		return miniclaw.Result{}, d.unusable
	}
	d.running.RLock()
	defer d.running.RUnlock()

	table := sqldb.NewTable(ctx, d.source.MaxRows)
	table.Compact = true
	traced, end := sqldb.StartSpan(ctx, d.kind)
	err := d.engine.query(traced, args.SQL, table)
	end(tracing.Failure(err))
	if err != nil {
		return miniclaw.Result{}, d.withHint(ctx, err, args.SQL)
	}
	if table.Overflows() {
		return miniclaw.Result{}, results.TooLarge(ctx, "the result")
	}
	return table.Result(), nil
}

// A queryError is the database's objection to a query, as against a failure to reach the database.
type queryError struct{ error }

func (e queryError) Unwrap() error { return e.error }

func (d *Database) withHint(ctx context.Context, err error, text string) error {
	if _, isAboutQuery := errors.AsType[queryError](err); !isAboutQuery {
		return err
	}
	c, catalogErr := d.engine.catalog(ctx, false)
	if catalogErr != nil {
		return err
	}
	return fmt.Errorf("%w%s", err, c.hint(err.Error(), text, d.name+"_schema"))
}
