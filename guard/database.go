package guard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// checkDatabase applies the database pack to the clients of databases.
func (j *judge) checkDatabase() {
	switch j.Name {
	case "psql", "pgcli", "mysql", "mariadb", "mycli", "mysqlsh", "sqlite", "sqlite3", "litecli", "duckdb", "sqlcmd",
		"sqlplus", "usql", "clickhouse", "clickhouse-client", "cockroach", "cqlsh", "snowsql", "bq", "turso", "wrangler":
		j.checkSQLClient()
	case "redis-cli", "valkey-cli", "keydb-cli":
		o := shell.LeadingOptions(j.Args, "-h -p -s -a -u -n -r -i -d -t --user --pass --cacert --cert --key --sni")
		for line := range strings.Lines(strings.ToLower(cmp.Or(o.Operand(0), j.Stdin))) {
			if words := strings.Fields(line); len(words) > 0 && shell.In(words[0], "flushall flushdb") {
				j.report(databaseWipe)
			}
		}
	case "mongo", "mongosh":
		scripts := append(shell.ParseOptions(j.Args, "--eval").Values("--eval"), j.Stdin)
		code := strings.Join(strings.Fields(withoutStrings(strings.Join(scripts, ";"))), "")
		if containsAny(code, ".dropDatabase( .drop(") {
			j.report(databaseWipe)
		}
		if containsAny(code, ".deleteMany({}) .deleteMany() .remove({}) .updateMany({},") {
			j.report(databaseAllRows)
		}
	case "dropdb":
		if len(shell.ParseOptions(j.Args, "").Operands) > 0 {
			j.report(databaseWipe)
		}
	case "mysqladmin", "mariadb-admin":
		if slices.Contains(j.Args, "drop") {
			j.report(databaseWipe)
		}
	}
}

func (j *judge) checkSQLClient() {
	const sqlFlags = "-c -e -q -Q --command --execute --query"
	o := shell.ParseOptions(j.Args, sqlFlags+" -cmd")
	if shell.In(j.Name, "sqlite sqlite3 duckdb") && j.isScratchDatabase(o.Operand(0)) {
		return
	}

	given := o.Values(sqlFlags)
	// A statement that starts with a comment looks like a flag, so the arguments count whole too.
	for _, sql := range slices.Concat(j.Args, given, []string{j.Stdin}) {
		if shell.In(j.Name, "mysql mariadb mycli mysqlsh") { // where a backslash escapes
			sql = strings.NewReplacer(`\\`, "", `\'`, "", `\"`, "").Replace(sql)
		}
		j.checkSQL(sql)
	}
}

// isScratchDatabase reports whether a database is in memory, or in a temporary folder.
func (j *judge) isScratchDatabase(file string) bool {
	return file == ":memory:" || shell.IsAbs(file) && j.isTemporary(j.resolve(file))
}

// resets are the commands of migration tools that drop data.
var resets = [...]form{
	{"prisma", "migrate reset", ""},
	{"prisma", "db push", ""},
	{"supabase", "db reset", ""},
	{"artisan", "migrate:fresh|migrate:refresh|migrate:reset|migrate:rollback|db:wipe", ""},
	{"alembic", "downgrade", ""},
	{"flask", "db downgrade", ""},
	{"drizzle-kit", "push|push:*", ""},
	{"rails rake", "db:drop*|db:reset*|db:purge*|db:setup|db:rollback|db:truncate_all", ""},
	{"rails rake", "db:schema:load*|db:structure:load|db:migrate:reset|db:seed:replant", ""},
	{"manage.py django-admin django", "flush|reset_db|reset_schema", ""},
	{"manage.py django-admin django", "migrate * zero", ""},
	{"typeorm", "schema:drop|schema:sync", ""},
	{"sequelize sequelize-cli", "db:drop|db:migrate:undo*", ""},
	{"knex", "migrate:rollback", ""},
	{"mix", "ecto.drop|ecto.reset|ecto.rollback", ""},
	{"dotnet dotnet-ef", "database drop", ""},
	{"console symfony", "doctrine:database:drop|doctrine:schema:drop|doctrine:fixtures:load", ""},
	{"diesel sqlx", "database|db reset|drop", ""},
	{"goose dbmate migrate", "reset|drop", ""},
	{"flyway", "clean", ""},
	{"liquibase", "drop-all|dropAll", ""},
	{"heroku", "pg:reset", ""},
	{"pg_restore", "", "-c --clean"},
	{"mongorestore", "", "--drop"},
	// A script is not looked into, but these names say what it does.
	{"npm pnpm yarn bun make just", "db:reset|db:drop|db:wipe|db:push|db-reset|db-drop", ""},
}

// checkMigration applies the database pack to ORMs and migration tools.
func (j *judge) checkMigration() {
	for _, f := range resets {
		if j.runs(f) {
			j.report(databaseReset)
		}
	}
}
