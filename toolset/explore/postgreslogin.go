package explore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
)

// withRoles names the roles whose rights the login has, or can take by set_config('role', …).
const withRoles = `WITH roles AS MATERIALIZED (SELECT * FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER'))`

// isUserSchema is true of a pg_namespace n that is not PostgreSQL's own.
const isUserSchema = `n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'`

// A login that can write is refused though its transaction only reads: it is some program's
// own, and a query could end that program's sessions or read what they run.
const postgresPowers = withRoles + `
	SELECT 'is a superuser' WHERE EXISTS (SELECT FROM roles WHERE rolsuper)
	UNION ALL SELECT 'may create roles or replicate' WHERE EXISTS (SELECT FROM roles WHERE rolcreaterole OR rolreplication)
	UNION ALL SELECT 'is a member of ' || rolname FROM roles
		WHERE rolname ~ '^pg_' AND rolname NOT IN ('pg_read_all_data', 'pg_database_owner')
	UNION ALL (SELECT 'may change ' || c.oid::regclass FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'p', 'v', 'f') AND ` + isUserSchema + ` AND EXISTS (
			SELECT FROM roles r WHERE has_schema_privilege(r.oid, n.oid, 'USAGE') AND (
				has_table_privilege(r.oid, c.oid, 'DELETE, TRUNCATE')
				OR has_any_column_privilege(r.oid, c.oid, 'INSERT, UPDATE')))
		LIMIT 1)
	UNION ALL (SELECT 'may call ' || p.proname FROM pg_proc p
		WHERE p.pronamespace = 'pg_catalog'::regnamespace AND p.proacl IS NOT NULL
			AND EXISTS (SELECT FROM roles r WHERE has_function_privilege(r.oid, p.oid, 'EXECUTE'))
		LIMIT 1)`

func (p postgres) powers(ctx context.Context) ([]string, error) {
	powers, err := p.selectTexts(ctx, postgresPowers)
	if slices.Contains(powers, "is a superuser") { // which says all
		return powers[:1], err
	}
	return powers, err
}

// outwardExtensions have functions that reach other hosts, or other sessions, and that any login may call.
var outwardExtensions = []string{"dblink", "http", "pg_net", "pg_curl", "pg_background", "aws_s3", "aws_lambda"}

// postgresRiskyFunctions finds those that run with their owner's rights, or can leave the database.
const postgresRiskyFunctions = withRoles + `
	SELECT DISTINCT n.nspname::text, p.proname::text
	FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_language l ON l.oid = p.prolang
	WHERE ` + isUserSchema + ` AND p.prokind <> 'p' AND p.prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
		AND (p.prosecdef OR l.lanispl AND NOT l.lanpltrusted OR EXISTS (
			SELECT FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
			WHERE d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e' AND e.extname = ANY($1)))
		AND EXISTS (SELECT FROM roles r
			WHERE has_function_privilege(r.oid, p.oid, 'EXECUTE') AND has_schema_privilege(r.oid, n.oid, 'USAGE'))
	ORDER BY 1, 2`

func (p postgres) hazards(ctx context.Context, source Source, _ *catalog) ([]string, error) {
	functions, err := selectAll[struct{ Schema, Name string }](ctx, p, postgresRiskyFunctions, outwardExtensions)
	var names []string
	for _, f := range functions {
		if !slices.ContainsFunc(source.Trust, func(pattern string) bool { return matches(pattern, f.Schema, f.Name) }) {
			names = append(names, f.Schema+"."+f.Name)
		}
	}
	if names == nil {
		return nil, err
	}
	return []string{fmt.Sprintf("the login may call %s, which can act with other rights or reach outside; "+
		"run `REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC` for each and grant it to those who need it, "+
		"or add the harmless ones to `trust`", listSome(names, 10), names[0])}, nil
}

// postgresHeld finds the relations on which a role was granted something.
const postgresHeld = `
	SELECT format('%I.%I', n.nspname, c.relname) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE c.oid IN (
		SELECT objid FROM pg_shdepend d JOIN pg_roles r ON r.oid = d.refobjid JOIN pg_database b ON b.oid = d.dbid
		WHERE d.classid = 'pg_class'::regclass AND d.deptype = 'a' AND r.rolname = $1 AND b.datname = current_database())
	ORDER BY 1`

func (p postgres) grants(ctx context.Context, c *catalog, login sqldb.Login) ([]string, error) {
	facts, err := selectAll[struct {
		Database string
		HasLogin bool
	}](ctx, p, `SELECT current_database()::text, EXISTS (SELECT FROM pg_roles WHERE rolname = $1)`, login.User)
	if err != nil {
		return nil, err
	}
	held, err := p.selectTexts(ctx, postgresHeld, login.User)
	if err != nil {
		return nil, err
	}

	verb := "CREATE"
	if facts[0].HasLogin {
		verb = "ALTER"
	}
	password := login.Password
	if password != PasswordPlaceholder { // the server may log the statement, and does if it fails
		password, err = scramVerifier(password)
		if err != nil {
			return nil, err
		}
	}
	statements := []string{
		fmt.Sprintf("%s ROLE %s LOGIN PASSWORD %s", verb, login.User, quote(password, "'")),
		fmt.Sprintf("GRANT CONNECT ON DATABASE %s TO %s", quote(facts[0].Database, `"`), login.User),
	}
	if held != nil {
		statements = append(statements, fmt.Sprintf("REVOKE ALL ON %s FROM %s", strings.Join(held, ", "), login.User))
	}

	lastSchema := ""
	for _, r := range c.relations {
		right := selectRight(r, `"`)
		if right == "" || r.kind == "foreign table" { // which lies outside the database
			continue
		}
		if r.schema != lastSchema {
			statements = append(statements, fmt.Sprintf("GRANT USAGE ON SCHEMA %s TO %s", quote(r.schema, `"`), login.User))
			lastSchema = r.schema
		}
		table := pgx.Identifier{r.schema, r.name}.Sanitize()
		statements = append(statements, fmt.Sprintf("GRANT %s ON %s TO %s", right, table, login.User))
	}
	return statements, nil
}

// run runs all of the statements or none.
func (p postgres) run(ctx context.Context, statements []string) error {
	return p.pool.Use(ctx, func(conn *pgx.Conn) error {
		return pgx.BeginFunc(ctx, conn, func(pgx.Tx) error {
			for _, statement := range statements {
				p.notGranted.Store(nil)
				if err := conn.PgConn().Exec(ctx, statement).Close(); err != nil {
					return err
				}
				// Everyone may connect, and use the schema public, unless an administrator has said otherwise.
				if warning := p.notGranted.Load(); warning != nil && strings.HasPrefix(statement, "GRANT SELECT") {
					return fmt.Errorf("%s, since the login in the URL may not pass that right on", warning.Message)
				}
			}
			return nil
		})
	})
}
