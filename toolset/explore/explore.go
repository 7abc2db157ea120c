// Package explore lets a model read a SQLite, PostgreSQL or MySQL database with
// SQL of its own, through the tools <source>_schema and <source>_query.
//
// Begin with [New], or with [Open] for one database. The database itself judges each
// query: SQLite by its authorizer (sqlite.go), and a server by the rights of a login that
// can read only what is not hidden (server.go). catalog.go decides what is hidden.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/internal/defaults"
	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
)

// A Source is one entry of the config's sources.
type Source struct {
	URL     string        `yaml:"url,shorthand" description:"sqlite:FILE, postgres://… or mysql://…"`
	Explore *bool         `yaml:"explore" description:"true adds the tools <source>_schema and <source>_query"`
	Hide    []string      `yaml:"hide" description:"What exploring cannot read: table.column, *.column or a bare name"`
	Trust   []string      `yaml:"trust" description:"Views and functions that you know to reveal nothing hidden"`
	MaxRows int           `yaml:"max_rows" description:"The most rows in a query's result; if left out, 200 for a model"`
	Timeout time.Duration `yaml:"timeout" description:"The deadline of a query; 30s if left out"`
}

// Options say what the entries are read against. Any of them may be left out.
type Options struct {
	File    *yamlfile.File    // where relative paths start; the working directory if nil
	Vars    *config.Vars      // for ${NAME}; the environment if nil
	Secrets *miniclaw.Secrets // is given the environment's credentials, if Vars is nil
	Program string            // whose commands errors name; "miniclaw" if empty
}

func (o Options) withDefaults() Options {
	o.Program = cmp.Or(o.Program, "miniclaw")
	o.File = defaults.File(o.File)
	o.Vars = defaults.Vars(o.Vars, o.Secrets)
	return o
}

// New returns the tools of the sources that set Explore, and connects to nothing.
// An error is marked with the keys that lead to it.
func New(sources map[string]Source, options Options) (toolset.Set, error) {
	var set toolset.Set
	var databases []*Database
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		source := sources[name]
		if err := source.check(); err != nil {
			return toolset.Set{}, yamlfile.At(err, "sources", name)
		}
		if source.Explore == nil || !*source.Explore {
			continue
		}

		database, err := Open(name, source, options)
		if err != nil {
			return toolset.Set{}, yamlfile.At(err, "sources", name)
		}
		databases = append(databases, database)
		set.All = append(set.All, database.Tools()...)
		set.Checks = append(set.Checks, toolset.Check{Name: "explore " + name, Run: database.Check})
	}

	set.Guard = func(context.Context, *miniclaw.Call) error { return nil } // the database refuses every change
	set.Close = func() error {
		for _, database := range databases {
			database.Close()
		}
		return nil
	}
	return set, nil
}

func (s Source) check() error {
	hasSettings := s.Hide != nil || s.Trust != nil || s.MaxRows != 0 || s.Timeout != 0
	switch {
	case s.Explore == nil && hasSettings:
		return errors.New("hide, trust, max_rows and timeout apply only to exploring; add `explore: true`")
	case s.MaxRows < 0:
		return yamlfile.At(errors.New("give a number above 0"), "max_rows")
	}

	for i, pattern := range s.Hide {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			err := fmt.Errorf(`%q is no pattern such as customer.email or "*.phone"`, pattern)
			return yamlfile.At(err, "hide", strconv.Itoa(i))
		}
	}
	return nil
}

type schemaArgs struct {
	Tables []string `json:"tables,omitempty" description:"Names, globs or words to search for; all tables if left out"`
}

type queryArgs struct {
	SQL string `json:"sql" minLength:"1" maxLength:"100000" description:"One SELECT"`
}

// Tools returns <source>_schema and <source>_query.
func (d *Database) Tools() []miniclaw.Tool {
	about := fmt.Sprintf("Tables, columns and keys of the database %s. Read this before writing a query.", d.name)
	schema := miniclaw.NewTool(d.name+"_schema", about, d.schema)

	about = fmt.Sprintf("Run a read-only query on the database %s. See %[1]s_schema first.", d.name)
	if d.kind != "" {
		about = strings.Replace(about, "query", string(d.kind)+" query", 1)
	}
	query := miniclaw.NewTool(d.name+"_query", about, d.query)
	query.Cooperative = d.kind != sqldb.MySQL // which is first sent a KILL
	query.GrantedByName = true                // it sees past the row filters of declared tools

	tools := []miniclaw.Tool{schema, query}
	for i := range tools {
		tools[i].Category = d.name
		tools[i].Effect = miniclaw.Read
		tools[i].Timeout = d.source.Timeout
	}
	return tools
}
