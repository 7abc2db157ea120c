package guard

import (
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// checkDatabase applies the database pack.
func (j *judge) checkDatabase() {
	var wipes bool
	switch j.Name {
	case "psql", "pgcli", "mysql", "mariadb", "mycli", "mysqlsh", "sqlite", "sqlite3", "litecli", "duckdb",
		"sqlcmd", "sqlplus", "usql", "clickhouse", "clickhouse-client", "cockroach", "cqlsh", "snowsql", "bq", "turso":
		o := shell.ParseOptions(j.Args, "-c -e -q -Q -cmd --command --execute --query")
		// A statement that starts with a comment looks like a flag, so the arguments count whole too.
		given := o.Values("-c -e -q -Q --command --execute --query")
		for _, sql := range slices.Concat(j.Args, given, []string{j.Stdin}) {
			if shell.In(j.Name, "mysql mariadb mycli mysqlsh") { // where a backslash escapes
				sql = strings.NewReplacer(`\\`, "", `\'`, "", `\"`, "").Replace(sql)
			}
			wipes = wipes || wipesSQL(sql)
		}
	case "redis-cli", "valkey-cli", "keydb-cli":
		o := shell.LeadingOptions(j.Args, "-h -p -s -a -u -n -r -i -d -t --user --pass --cacert --cert --key --sni")
		commands := o.Operand(0)
		if commands == "" {
			commands = j.Stdin
		}
		for line := range strings.Lines(strings.ToLower(commands)) {
			words := strings.Fields(line)
			wipes = wipes || len(words) > 0 && shell.In(words[0], "flushall flushdb")
		}
	case "mongo", "mongosh":
		code := withoutStrings(strings.Join(shell.ParseOptions(j.Args, "--eval").Values("--eval"), ";") + ";" + j.Stdin)
		wipes = strings.Contains(code, ".dropDatabase(") || strings.Contains(code, ".drop(")
	case "dropdb":
		wipes = len(shell.ParseOptions(j.Args, "").Operands) > 0
	case "mysqladmin", "mariadb-admin":
		wipes = slices.Contains(j.Args, "drop")
	}
	if wipes {
		j.deny(databaseWipe)
	}
}

// wipesSQL reports whether any statement in sql begins with DROP or TRUNCATE.
func wipesSQL(sql string) bool {
	for statement := range strings.SplitSeq(withoutStrings(sql), ";") {
		words := strings.Fields(statement)
		if len(words) > 1 && shell.In(strings.ToLower(words[0]), "drop truncate") {
			return true
		}
	}
	return false
}

// withoutStrings blanks out strings and comments, and ends each of the
// client's own commands (\c shop, .headers on, GO) with a semicolon.
func withoutStrings(sql string) string {
	var out strings.Builder
	lineStart := true
	skip := func(opener int, closer, replacement string) {
		_, sql, _ = strings.Cut(sql[opener:], closer)
		out.WriteString(replacement)
		lineStart = closer == "\n"
	}
	for sql != "" {
		switch c := sql[0]; {
		case c == '\'' || c == '"' || c == '`':
			skip(1, sql[:1], " x ")
		case strings.HasPrefix(sql, "$$"):
			skip(2, "$$", " x ")
		case strings.HasPrefix(sql, "/*"):
			skip(2, "*/", " ")
		case strings.HasPrefix(sql, "--"), lineStart && c == '#':
			skip(1, "\n", " ")
		case lineStart && (c == '\\' || c == '.' || strings.HasPrefix(sql, "GO\n")):
			skip(1, "\n", ";")
		default:
			out.WriteByte(c)
			sql = sql[1:]
			lineStart = c == '\n' || lineStart && (c == ' ' || c == '\t')
		}
	}
	return out.String()
}
