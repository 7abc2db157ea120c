package explore

import (
	"context"
	"slices"
	"strings"
)

const postgresRelations = `
	SELECT c.oid, n.nspname::text, c.relname::text, c.oid::regclass::text, c.relkind::text,
		coalesce(d.description, ''), c.reltuples::int8, c.relispartition, row_security_active(c.oid),
		ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid)
	FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		LEFT JOIN pg_description d ON d.classoid = 'pg_class'::regclass AND d.objoid = c.oid AND d.objsubid = 0
	WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND ` + isUserSchema + `
	ORDER BY n.nspname, c.relname`

type postgresRelation struct {
	OID                                uint32
	Schema, Name, Label, Kind, Comment string
	Rows                               int64
	IsPartition, RowSecurity           bool
	Parents                            []uint32
}

var postgresKinds = map[string]string{"v": "view", "m": "materialized view", "f": "foreign table"}

const postgresColumns = withRoles + `
	SELECT a.attrelid, a.attname::text, quote_ident(a.attname), format_type(a.atttypid, a.atttypmod),
		coalesce(d.description, ''), NOT a.attnotnull AND c.relkind NOT IN ('v', 'm'), a.attgenerated <> '',
		EXISTS (SELECT FROM roles r WHERE has_column_privilege(r.oid, a.attrelid, a.attnum, 'SELECT')),
		CASE WHEN t.typtype = 'e' THEN
			ARRAY(SELECT quote_literal(enumlabel) FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) END,
		coalesce((SELECT typrelid FROM pg_type WHERE oid = t.typelem), t.typrelid)
	FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid JOIN pg_namespace n ON n.oid = c.relnamespace
		JOIN pg_type t ON t.oid = a.atttypid
		LEFT JOIN pg_description d ON d.classoid = 'pg_class'::regclass AND d.objoid = c.oid AND d.objsubid = a.attnum
	WHERE a.attnum > 0 AND NOT a.attisdropped AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND ` + isUserSchema + `
	ORDER BY a.attrelid, a.attnum`

type postgresColumn struct {
	Relation                     uint32
	Name, Label, Type, Comment   string
	Nullable, Generated, Granted bool
	Choices                      []string
	RowOf                        uint32 // the relation whose rows it holds, one or an array of them, or 0
}

// shortTypes are the names by which people know the types.
var shortTypes = []string{
	"character varying", "varchar", "character", "char",
	" without time zone", "", "timestamp with time zone", "timestamptz",
}

const postgresKeys = `
	SELECT conrelid, contype = 'p', confrelid::regclass::text,
		ARRAY(SELECT attname::text FROM unnest(conkey) WITH ORDINALITY k(num, place)
			JOIN pg_attribute ON attrelid = conrelid AND attnum = num ORDER BY place),
		ARRAY(SELECT quote_ident(attname) FROM unnest(confkey) WITH ORDINALITY k(num, place)
			JOIN pg_attribute ON attrelid = confrelid AND attnum = num ORDER BY place)
	FROM pg_constraint WHERE contype IN ('p', 'f') AND conparentid = 0 ORDER BY conname`

type postgresKey struct {
	Relation         uint32
	IsPrimary        bool
	Table            string
	Columns, Targets []string
}

// postgresViewUses has a row for each relation that a view uses. PostgreSQL records the columns, but not the
// use of a whole row, as in to_json(c), which only the view's parsed form shows.
const postgresViewUses = `
	SELECT w.ev_class, d.refobjid, array_remove(array_agg(a.attname::text), NULL),
		bool_or(w.ev_action::text ~ ':varattno 0 ')
	FROM pg_rewrite w
		JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid AND d.refclassid = 'pg_class'::regclass
		LEFT JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
	WHERE w.ev_type = '1' AND d.refobjid <> w.ev_class AND w.ev_class >= 16384
	GROUP BY 1, 2`

type postgresViewUse struct {
	View, Relation uint32
	Columns        []string
	UsesWholeRow   bool
}

// postgresOpaque finds the materialized views that a function or the statistics filled, with their owner's rights.
const postgresOpaque = `
	WITH RECURSIVE calling(oid) AS (
		SELECT ev_class FROM pg_rewrite w WHERE w.ev_class >= 16384 AND w.ev_type = '1' AND (
			pg_get_ruledef(w.oid) ~ '_to_xml|ts_stat|ts_rewrite|pg_stat' OR EXISTS (SELECT FROM pg_depend d
				WHERE d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid AND d.refclassid = 'pg_proc'::regclass))
		UNION
		SELECT w.ev_class FROM calling c
			JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = c.oid
				AND d.classid = 'pg_rewrite'::regclass
			JOIN pg_rewrite w ON w.oid = d.objid)
	SELECT oid FROM calling JOIN pg_class USING (oid) WHERE relkind = 'm'`

// postgresIndex holds relations by their object ids.
type postgresIndex map[uint32]*relation

func (p postgres) readCatalog(ctx context.Context) (*catalog, error) {
	login, err := p.selectTexts(ctx, "SELECT session_user::text")
	if err != nil {
		return nil, err
	}
	rows, err := selectAll[postgresRelation](ctx, p, postgresRelations)
	if err != nil {
		return nil, err
	}

	c := &catalog{product: "PostgreSQL", login: login[0]}
	byID := postgresIndex{}
	for _, row := range rows {
		r := &relation{
			schema: row.Schema, name: row.Name, label: row.Label, kind: postgresKinds[row.Kind], comment: row.Comment,
			rows: row.Rows, isPart: row.IsPartition, rowSecurity: row.RowSecurity, isOpaque: row.Kind == "f",
		}
		byID[row.OID] = r
		c.relations = append(c.relations, r)
	}
	for _, row := range rows {
		for _, id := range row.Parents {
			if child, parent := byID[row.OID], byID[id]; parent != nil {
				child.family = append(child.family, parent)
				parent.family = append(parent.family, child)
			}
		}
	}

	for _, read := range []func(context.Context, postgresIndex) error{p.readColumns, p.readKeys, p.readViews} {
		if err := read(ctx, byID); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (p postgres) readColumns(ctx context.Context, byID postgresIndex) error {
	const maxChoices = 20
	rows, err := selectAll[postgresColumn](ctx, p, postgresColumns)
	shorten := strings.NewReplacer(shortTypes...)
	for _, row := range rows {
		r := byID[row.Relation]
		if r == nil { // it has just been made
			continue
		}

		dataType := shorten.Replace(row.Type)
		if row.Choices != nil {
			dataType = "enum(" + listSome(row.Choices, maxChoices) + ")"
		}
		r.columns = append(r.columns, &column{
			name: row.Name, label: row.Label, dataType: dataType, comment: row.Comment,
			nullable: row.Nullable, generated: row.Generated, granted: row.Granted, rowOf: byID[row.RowOf],
		})
	}
	return err
}

func (p postgres) readKeys(ctx context.Context, byID postgresIndex) error {
	keys, err := selectAll[postgresKey](ctx, p, postgresKeys)
	for _, key := range keys {
		switch r := byID[key.Relation]; {
		case r == nil:
		case key.IsPrimary:
			for _, col := range r.columns {
				col.isKey = slices.Contains(key.Columns, col.name)
			}
		default:
			r.addForeignKey(key.Columns, key.Table, key.Targets)
		}
	}
	return err
}

func (p postgres) readViews(ctx context.Context, byID postgresIndex) error {
	rows, err := selectAll[postgresViewUse](ctx, p, postgresViewUses)
	if err != nil {
		return err
	}
	uses := map[[2]*relation]postgresViewUse{}
	for _, row := range rows {
		view := byID[row.View]
		if view == nil {
			continue
		}
		uses[[2]*relation{view, byID[row.Relation]}] = row
		view.reveals = func(other *relation) bool {
			use, isUsed := uses[[2]*relation{view, other}]
			usesHidden := slices.ContainsFunc(other.columns, func(col *column) bool {
				return col.hidden && slices.Contains(use.Columns, col.name)
			})
			return isUsed && (other.hidden || use.UsesWholeRow || usesHidden)
		}
	}

	opaque, err := selectAll[struct{ OID uint32 }](ctx, p, postgresOpaque)
	for _, row := range opaque {
		if r := byID[row.OID]; r != nil {
			r.isOpaque = true
		}
	}
	return err
}
