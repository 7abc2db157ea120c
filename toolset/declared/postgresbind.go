package declared

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/miniclaw/miniclaw/toolset/internal/argument"
)

// bindPostgres returns q's statement and the values of its parameters. If shares
// is set, the places that repeat an expression have the same parameter.
func bindPostgres(q *query, args arguments, shares bool) (text string, bound []any) {
	numbers := make([]int, len(q.slots)) // of each slot's parameter
	text = q.spell(func(i int, s slot) string {
		value := args[s.name]
		if value == nil && s.in != "" {
			value = []any{}
		}

		if shares {
			numbers[i] = numbers[q.firstTwin(i)]
		}
		if numbers[i] == 0 {
			bound = append(bound, value)
			numbers[i] = len(bound)
		}

		placeholder := "($" + strconv.Itoa(numbers[i]) + postgresCast(s, value) + ")"
		switch s.in {
		case "IN":
			return " = ANY" + placeholder
		case "NOT IN":
			return " <> ALL" + placeholder
		}
		return placeholder
	})
	return text, bound
}

// firstTwin returns the first slot that has the same name as this one, and the
// same neighbour on one side: two copies of an expression always share one.
func (q *query) firstTwin(slot int) int {
	left, right := q.neighbours(slot)
	for i := range slot {
		otherLeft, otherRight := q.neighbours(i)
		if q.slots[i].name == q.slots[slot].name && (left == otherLeft || right != "" && right == otherRight) {
			return i
		}
	}
	return slot
}

var (
	leftNeighbour  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\w*\W*$`) })
	rightNeighbour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\W*(\w*)`) })
)

// neighbours returns the text from a slot to the end of the next word on each side,
// without spaces. Right is empty if that word only joins two conditions.
func (q *query) neighbours(slot int) (left, right string) {
	fold := func(text string) string { return strings.ToUpper(strings.Join(strings.Fields(text), "")) }
	left = fold(leftNeighbour().FindString(q.slots[slot].before))

	match := rightNeighbour().FindStringSubmatch(*q.textAfter(slot))
	if word := fold(match[1]); word == "AND" || word == "OR" {
		return left, ""
	}
	return left, fold(match[0])
}

// postgresCast gives a value the type that it would have as a literal, so that
// a string can be a date or a UUID, and a huge number simply matches no row.
func postgresCast(s slot, value any) string {
	switch {
	case s.jsonType == "integer":
		return integerCast(value)
	case s.jsonType == "number":
		return "::numeric"
	case s.jsonType == "boolean":
		return "::bool"
	case s.itemType == "integer" && s.in != "":
		return "::int8[]"
	case s.nullTest, s.jsonType == "string" && endsInConcat(s.before):
		return "::text"
	}
	return ""
}

func integerCast(value any) string {
	if _, err := strconv.ParseInt(argument.Text(value), 10, 32); err == nil || value == nil {
		return "::int4"
	}
	if _, err := strconv.ParseInt(argument.Text(value), 10, 64); err == nil {
		return "::int8"
	}
	return "::numeric"
}

// endsInConcat reports whether text ends inside CONCAT(, which infers no types.
func endsInConcat(text string) bool {
	open := strings.LastIndexByte(text, '(')
	return open > strings.LastIndexByte(text, ')') && strings.HasSuffix(strings.ToUpper(text[:open]), "CONCAT")
}

// encodePostgres writes each value as text. A list is an array if the server wants
// one for its parameter, and otherwise JSON.
func encodePostgres(ctx context.Context, conn *pgx.Conn, bound []any, oids []uint32) ([][]byte, error) {
	values := make([][]byte, len(bound))
	for i, value := range bound {
		if value == nil {
			continue
		}
		values[i] = []byte(argument.Text(value))

		if list, isList := value.([]any); isList {
			wantsArray, err := isArrayType(ctx, conn, oids[i])
			if err != nil {
				return nil, err
			}
			if wantsArray {
				nests := oids[i] != pgtype.JSONArrayOID && oids[i] != pgtype.JSONBArrayOID
				values[i] = []byte(postgresArray(list, nests))
			}
		}
	}
	return values, nil
}

// isArrayType asks the server about a type that is not built in, such as a domain.
func isArrayType(ctx context.Context, conn *pgx.Conn, oid uint32) (bool, error) {
	if t, known := conn.TypeMap().TypeForOID(oid); known {
		_, isArray := t.Codec.(*pgtype.ArrayCodec)
		return isArray, nil
	}

	var isArray bool
	err := conn.QueryRow(ctx, "SELECT typcategory = 'A' FROM pg_catalog.pg_type WHERE oid = $1", oid).Scan(&isArray)
	return isArray, err
}

// postgresArray writes an array literal. If nests is set, a list inside it is a
// further dimension, and otherwise JSON.
func postgresArray(list []any, nests bool) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	items := make([]string, len(list))
	for i, item := range list {
		inner, isList := item.([]any)
		switch {
		case item == nil:
			items[i] = "NULL"
		case isList && nests:
			items[i] = postgresArray(inner, nests)
		default:
			items[i] = `"` + escape.Replace(argument.Text(item)) + `"`
		}
	}
	return "{" + strings.Join(items, ",") + "}"
}
