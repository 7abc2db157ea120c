package guard

import (
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// checkSQL reports each statement in sql that wipes a table, or changes rows without choosing them.
func (j *judge) checkSQL(sql string) {
	for statement := range strings.SplitSeq(withoutStrings(sql), ";") {
		tokens := sqlTokens(statement)
		if len(tokens) > 0 && tokens[0] == "with" {
			for _, part := range partsOfWith(tokens) {
				j.checkStatement(part)
			}
		}
		j.checkStatement(tokens)
	}
}

func (j *judge) checkStatement(tokens []string) {
	if len(tokens) < 2 {
		return
	}
	switch tokens[0] {
	case "drop", "truncate":
		j.report(databaseWipe)
	case "update", "delete":
		if shell.AnyIn(tokens, "set from") && !choosesRows(tokens) {
			j.report(databaseAllRows)
		}
	}
}

// sqlTokens splits a statement that has no strings into words and single symbols, in lower case.
func sqlTokens(statement string) []string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(statement) {
		if strings.ContainsRune("(),=<>!", r) {
			spaced.WriteString(" " + string(r) + " ")
		} else {
			spaced.WriteRune(r)
		}
	}
	return strings.Fields(spaced.String())
}

// splitAt cuts tokens at each of the keywords that stands outside brackets.
func splitAt(tokens []string, keywords string) (parts [][]string) {
	start, depth := 0, 0
	for i, token := range tokens {
		switch {
		case token == "(":
			depth++
		case token == ")":
			depth--
		case depth == 0 && i > 0 && shell.In(token, keywords):
			parts = append(parts, tokens[start:i])
			start = i
		}
	}
	return append(parts, tokens[start:])
}

// partsOfWith returns the statements in: WITH a AS (STATEMENT), … STATEMENT
func partsOfWith(tokens []string) [][]string {
	clause := splitAt(tokens, "select insert update delete merge")[0]
	parts := [][]string{tokens[len(clause):]}
	for _, table := range splitAt(clause, "as")[1:] {
		parts = append(parts, table[slices.Index(table, "(")+1:])
	}
	return parts
}

// choosesRows reports whether a statement has a WHERE, each alternative of which names a value.
func choosesRows(tokens []string) bool {
	for _, clause := range splitAt(tokens, "where order limit returning") {
		if clause[0] == "where" {
			alternatives := splitAt(clause, "or")
			return !slices.ContainsFunc(alternatives, func(condition []string) bool { return !namesValue(condition) })
		}
	}
	return false
}

// namesValue reports whether a condition holds something to a value, as id = 7
// does, and 1 = 1, id = id and id IS NOT NULL do not.
func namesValue(condition []string) bool {
	const keywords = "where or and not is like in select ( ) , = < > !"
	for _, term := range splitAt(condition, "and") {
		hasColumn := slices.ContainsFunc(term, func(token string) bool {
			return !isSQLValue(token) && !shell.In(token, keywords)
		})
		if hasColumn && slices.ContainsFunc(term, isSQLValue) || slices.ContainsFunc(term, isUnknown) {
			return true
		}
	}
	return false
}

// isSQLValue reports whether a token is a literal, a parameter or the present time.
func isSQLValue(token string) bool {
	return strings.ContainsAny(token[:1], "0123456789'-?$:%@") ||
		shell.In(token, "true false now current_date current_timestamp")
}

func isUnknown(word string) bool { return !shell.Known(word) }

// withoutStrings empties strings, renames quoted names and drops comments. It ends
// each of the client's own commands (\c shop, .headers on, GO) with a semicolon.
func withoutStrings(sql string) string {
	var out strings.Builder
	lineStart := true
	skip := func(opener int, closer, replacement string) {
		_, sql, _ = strings.Cut(sql[opener:], closer)
		out.WriteString(replacement)
		lineStart = closer == "\n"
	}
	for sql != "" {
		c := sql[0]
		switch {
		case strings.HasPrefix(sql, "'%'"): // with LIKE, it chooses nothing
			skip(1, "'", " x ")
		case c == '\'', c == '"' && endsWithAny(strings.TrimSpace(out.String()), "= < >") && !isQualified(sql):
			skip(1, sql[:1], " '' ")
		case c == '"' || c == '`':
			skip(1, sql[:1], " x ")
		case strings.HasPrefix(sql, "$$"):
			skip(2, "$$", " '' ")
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

// isQualified reports whether sql begins with a quoted name and a dot, as "users"."id" does.
func isQualified(sql string) bool {
	_, rest, _ := strings.Cut(sql[1:], `"`)
	return strings.HasPrefix(rest, ".")
}
