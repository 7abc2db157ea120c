package declared

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/template"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/internal/argument"
	"github.com/miniclaw/miniclaw/toolset/internal/results"
	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
)

// SQL is one statement on a source.
type SQL struct {
	Source  string `yaml:"source" description:"A name from sources; may be left out if there is one"`
	Query   string `yaml:"query" description:"One statement; each {{name}} is a bound value"`
	MaxRows int    `yaml:"max_rows" description:"The most rows in a result; if left out, 200 for a model and all for a workflow"`
}

// A query is the action of a SQL tool. It holds the statement, cut at its values.
type query struct {
	source   *source
	slots    []slot
	end      string // the text after the last slot
	writes   bool
	maxRows  int // 0 if the tool does not say
	mustFind bool
	isQuery  atomic.Bool // MySQL has found it to be a plain query
}

// A slot is the place of one value in a statement.
type slot struct {
	before   string // the text since the last slot
	name     string
	jsonType string // of the parameter
	itemType string // of its items, if it is a list
	in       string // "IN" or "NOT IN" if the slot stands for all of `IN (…)`
	nullTest bool   // IS follows
}

func newQuery(t *Tool, c *compiler, sources map[string]*source) (*query, error) {
	if t.Effect == miniclaw.Write {
		err := errors.New("miniclaw cannot undo a statement; use irreversible to let it write")
		return nil, yamlfile.At(err, "effect")
	}
	source, err := findSource(t.SQL.Source, sources)
	if err != nil {
		return nil, yamlfile.At(err, "sql", "source")
	}
	if t.SQL.MaxRows < 0 {
		return nil, yamlfile.At(errors.New("give a number above 0"), "sql", "max_rows")
	}

	q := &query{source: source, writes: t.effect() != miniclaw.Read, maxRows: t.SQL.MaxRows, mustFind: t.NotFound != ""}
	if err := q.compile(t.SQL.Query, c); err != nil {
		return nil, yamlfile.At(err, "sql", "query")
	}
	return q, nil
}

// findSource returns the named source or, for no name, the only one.
func findSource(name string, sources map[string]*source) (*source, error) {
	if source, ok := sources[name]; ok {
		return source, nil
	}

	names := slices.Sorted(maps.Keys(sources))
	if name == "" && len(names) == 1 {
		return sources[names[0]], nil
	}
	return nil, fmt.Errorf("%q is not in sources%s", name, suggest.Hint(name, names))
}

func (q *query) compile(text string, c *compiler) error {
	statement, err := c.compile(text)
	if err != nil {
		return err
	}
	if q.source.kind != "" { // else its variable is unset, and its syntax unknown
		if err := checkStatement(statement, q.source.kind); err != nil {
			return err
		}
	}

	q.cutAtValues(statement, c)
	for i := range q.slots {
		after := q.textAfter(i)
		if err := q.slots[i].checkPlace(*after, q.source.kind, c); err != nil {
			return err
		}
		q.slots[i].readContext(after)
	}
	return nil
}

func (q *query) cutAtValues(statement template.Template, c *compiler) {
	for _, segment := range statement {
		if !segment.IsValue {
			q.end = segment.Text
			continue
		}

		param := c.params.Properties[segment.Text]
		q.slots = append(q.slots, slot{
			before: q.end, name: segment.Text, jsonType: typeOf(param), itemType: typeOf(itemsOf(param)),
		})
		q.end = ""
	}
}

// textAfter returns the text between a slot and the next.
func (q *query) textAfter(slot int) *string {
	if slot+1 < len(q.slots) {
		return &q.slots[slot+1].before
	}
	return &q.end
}

// readContext notes what stands around the slot. It takes `IN (` and `)` from
// around a list, for each database to spell in a way that holds for an empty one.
func (s *slot) readContext(after *string) {
	rest := strings.TrimLeft(*after, space)
	s.nullTest = len(rest) > 2 && strings.EqualFold(rest[:2], "IS") && strings.Contains(space, rest[2:3])

	before, opened := strings.CutSuffix(strings.TrimRight(s.before, space), "(")
	before, isIn := cutLastWord(before, "IN")
	hasOtherItems := opened && !strings.HasPrefix(rest, ")")
	if s.jsonType != "array" || !isIn || hasOtherItems {
		return
	}

	s.before = before
	s.in = "IN"
	if before, negated := cutLastWord(before, "NOT"); negated {
		s.before = before
		s.in = "NOT IN"
	}
	if opened {
		*after = rest[1:]
	}
}

// spell returns the statement, with the SQL that placeholder gives for each slot.
func (q *query) spell(placeholder func(index int, s slot) string) string {
	var text strings.Builder
	for i, s := range q.slots {
		text.WriteString(s.before)
		text.WriteString(placeholder(i, s))
	}
	text.WriteString(q.end)
	return text.String()
}

// boundValue returns an argument as SQLite and MySQL take it. A number that no
// int64 holds stays text, and a list or an object becomes JSON.
func boundValue(value any) any {
	switch v := value.(type) {
	case nil, bool:
		return v
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n
		}
	}
	return argument.Text(value)
}

func (q *query) run(ctx context.Context, args arguments) (miniclaw.Result, error) {
	ctx, end := sqldb.StartSpan(ctx, q.source.kind)
	rows, err := q.source.run(ctx, q, args)
	end(tracing.Failure(err))
	switch {
	case err != nil:
		return miniclaw.Result{}, err
	case rows.Overflows():
		return miniclaw.Result{}, results.TooLarge(ctx, "the statement ran, but its result")
	case q.mustFind && rows.IsEmpty():
		return miniclaw.Result{}, errNotFound
	}
	return rows.Result(), nil
}

func (q *query) check(ctx context.Context) error {
	if err := q.source.ping(ctx); err != nil {
		return nil //nolint:nilerr // CheckSource reports it, once for all its tools
	}
	return q.source.database.prepare(ctx, q)
}
