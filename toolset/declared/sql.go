package declared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/suggest"
	"github.com/miniclaw/miniclaw/internal/template"
)

// SQL is one statement on a source.
type SQL struct {
	Source  string `yaml:"source" description:"A name from sources; may be left out if there is one"`
	Query   string `yaml:"query" description:"One statement; each {{name}} is a bound value"`
	MaxRows int    `yaml:"max_rows" description:"The most rows in a result; 200 if left out"`
}

const defaultRows = 200

// A query is a tool's statement, cut at its values.
type query struct {
	source   *source
	slots    []slot
	end      string // the text after the last slot
	writes   bool
	maxRows  int
	mustFind bool
}

// A slot is the place of one value in a statement.
type slot struct {
	before     string // the text since the last slot
	name       string
	kind, item string // the JSON types of the parameter and of its items
	in         string // "IN" or "NOT IN" if the slot stands for all of `IN (…)`
	nullTest   bool   // IS follows
}

func (s *Set) newQuery(t *Tool, c *compiler) (action, error) {
	if t.Effect = cmp.Or(t.Effect, miniclaw.Read); t.Effect == miniclaw.Write {
		return nil, config.At(errors.New("miniclaw cannot undo a statement; use irreversible to let it write"), "effect")
	}
	q := &query{source: s.sources[t.SQL.Source], writes: t.Effect != miniclaw.Read, maxRows: cmp.Or(t.SQL.MaxRows, defaultRows), mustFind: t.NotFound != ""}
	if q.source == nil {
		names := slices.Sorted(maps.Keys(s.sources))
		if t.SQL.Source != "" || len(names) != 1 {
			return nil, config.At(fmt.Errorf("%q is not in sources%s", t.SQL.Source, suggest.Hint(t.SQL.Source, names)), "sql", "source")
		}
		q.source = s.sources[names[0]]
	}
	if q.maxRows < 0 {
		return nil, config.At(errors.New("give a number above 0"), "sql", "max_rows")
	}
	statement, err := c.compile(t.SQL.Query)
	if err == nil && q.source.kind != "" { // else its variable is unset, and its syntax unknown
		err = checkStatement(statement, q.source.kind)
	}
	if err != nil {
		return nil, config.At(err, "sql", "query")
	}
	for _, segment := range statement {
		if !segment.IsValue {
			q.end = segment.Text
			continue
		}
		param := c.params.Properties[segment.Text]
		next := slot{before: q.end, name: segment.Text, kind: param.Type}
		if param.Items != nil {
			next.item = param.Items.Type
		}
		q.slots, q.end = append(q.slots, next), ""
	}
	for i := range q.slots {
		after := &q.end
		if i+1 < len(q.slots) {
			after = &q.slots[i+1].before
		}
		if err := q.slots[i].checkPlace(*after, q.source.kind, c); err != nil {
			return nil, config.At(err, "sql", "query")
		}
		q.slots[i].readContext(after)
	}
	return q, nil
}

var (
	startsSortKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(ORDER|GROUP)\s+BY\s+([^\s(),]+(\s+(ASC|DESC))?\s*,\s*)*$`)
	})
	endsSortKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^\s*($|[,;)]|(ASC|DESC|NULLS|LIMIT|OFFSET|FETCH|HAVING|ORDER)\b)`)
	})
)

// checkPlace refuses a value that the database would take without complaint, and then misread.
func (s *slot) checkPlace(after string, kind sourceKind, c *compiler) error {
	_, isLimit := cutLastWord(s.before, "LIMIT")
	_, isOffset := cutLastWord(s.before, "OFFSET")
	switch {
	case (isLimit || isOffset) && c.optional(s.name) && (kind == sqliteKind || kind == mysqlKind):
		return fmt.Errorf("%s needs a number there, so {{%s}} cannot be optional; give it a default", kind, s.name)
	case startsSortKey().MatchString(s.before) && endsSortKey().MatchString(after):
		return fmt.Errorf("{{%s}} is bound as a value, so it cannot name a column; write CASE WHEN {{%[1]s}} = 'total' THEN total END for each choice", s.name)
	}
	return nil
}

// readContext takes `IN (` and `)` from around a list, for each database to
// spell in a way that also holds for an empty one.
func (s *slot) readContext(after *string) {
	rest := strings.TrimLeft(*after, space)
	s.nullTest = len(rest) > 2 && strings.EqualFold(rest[:2], "IS") && strings.Contains(space, rest[2:3])
	before, opened := strings.CutSuffix(strings.TrimRight(s.before, space), "(")
	before, isIn := cutLastWord(before, "IN")
	if s.kind != "array" || !isIn || opened && !strings.HasPrefix(rest, ")") {
		return
	}
	if s.before, s.in = before, "IN"; opened {
		*after = rest[1:]
	}
	if before, negated := cutLastWord(before, "NOT"); negated {
		s.before, s.in = before, "NOT IN"
	}
}

const space = " \t\r\n"

func cutLastWord(text, word string) (before string, found bool) {
	text = strings.TrimRight(text, space)
	start := strings.LastIndexAny(text, space+`)"`+"`") + 1
	return text[:start], strings.EqualFold(text[start:], word)
}

// checkStatement finds the slips that would give a wrong answer in silence. It
// has no say in what may write: the database decides that.
func checkStatement(statement template.Template, kind sourceKind) error {
	closer := "" // of the string, name or comment that is open
	empty, ended := true, false
	for _, segment := range statement {
		if segment.IsValue {
			if closer != "" {
				return fmt.Errorf("{{%s}} stands inside quotes or a comment; it is bound as a value, so write = {{%[1]s}} or LIKE CONCAT('%%', {{%[1]s}}, '%%')", segment.Text)
			}
			continue
		}
		escapes := false
		for i, text := 0, segment.Text; i < len(text); i++ {
			switch rest := text[i:]; {
			case closer != "" && strings.HasPrefix(rest, closer):
				i, closer, escapes = i+len(closer)-1, "", false
			case closer != "":
				if escapes && rest[0] == '\\' {
					i++
				}
			case strings.HasPrefix(rest, "--"), rest[0] == '#' && kind == mysqlKind:
				closer = "\n"
			case strings.HasPrefix(rest, "/*"):
				i, closer = i+1, "*/"
			case rest[0] == ';':
				ended = true
			case strings.Contains(space, rest[:1]):
			case ended:
				return errors.New("a query is one statement; nothing may follow the ;")
			case strings.Contains("'\"`", rest[:1]):
				closer = rest[:1]
				escapes = kind == mysqlKind || kind == postgresKind && strings.HasSuffix(strings.ToUpper(text[max(i-2, 0):i]), " E")
			case rest[0] == '$' && kind == postgresKind:
				if end := strings.IndexByte(rest[1:], '$'); end == 0 || end > 0 && config.ValidName(rest[1:end+1]) {
					i, closer = i+end+1, rest[:end+2]
				}
			default:
				empty = false
			}
		}
	}
	if empty {
		return errors.New("give the SQL statement")
	}
	return nil
}

// A binder returns the SQL for a slot, and adds its values to bound.
type binder func(s slot, value any, bound *[]any) string

func (q *query) bind(args arguments, bind binder) (statement string, bound []any) {
	var text strings.Builder
	for _, s := range q.slots {
		text.WriteString(s.before)
		text.WriteString(bind(s, args[s.name], &bound))
	}
	text.WriteString(q.end)
	return text.String(), bound
}

func (q *query) run(ctx context.Context, args arguments) (miniclaw.Result, error) {
	result, err := q.source.run(ctx, q, args)
	if err != nil {
		return miniclaw.Result{}, err
	}
	if q.mustFind && result.rows == 0 && result.affected == 0 {
		return miniclaw.Result{}, errNotFound
	}
	return result.finish(), nil
}

func (q *query) check(ctx context.Context) error {
	if q.source.ping(ctx) != nil {
		return nil //nolint:nilerr // CheckSource reports it, once for all its tools
	}
	return q.source.database.prepare(ctx, q)
}
