package schema

import (
	"encoding/json"
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// asType returns value as the JSON type with that name, without looking inside
// lists and objects. Its error completes a sentence about the value.
func asType(value any, typeName string) (any, error) {
	switch typeName {
	case "string":
		return asString(value)
	case "integer":
		return asInteger(value)
	case "number":
		return asNumber(value)
	case "boolean":
		return asBoolean(value)
	case "array":
		return asList(value)
	case "object":
		return asObject(value)
	case "null":
		return nil, errors.New("is not null")
	}
	return value, nil
}

func asString(value any) (any, error) {
	switch value.(type) {
	case string, bool, json.Number:
		return exactjson.Text(value), nil
	}
	return nil, errors.New("is not a string")
}

// scalarText returns a string or a number as trimmed text, and "" for any other value.
func scalarText(value any) string {
	switch v := value.(type) {
	case string:
		return strings.TrimSpace(v)
	case json.Number:
		return v.String()
	}
	return ""
}

func asInteger(value any) (any, error) {
	n := parseNumber(scalarText(value))
	if n == nil || !n.IsInt() {
		return nil, errors.New("is not a whole number")
	}
	return json.Number(n.Num().String()), nil
}

func asNumber(value any) (any, error) {
	text := scalarText(value)
	if parseNumber(text) == nil {
		return nil, errors.New("is not a number")
	}
	return json.Number(text), nil
}

// parseNumber reads a JSON number exactly, or returns nil. It refuses sizes
// that would take long to expand, such as 1e999999.
func parseNumber(text string) *big.Rat {
	const maxDigits, maxExponentBytes = 1000, len("e+308")
	exponent := strings.IndexAny(text, "eE")
	if len(text) > maxDigits || exponent >= 0 && len(text)-exponent > maxExponentBytes || !json.Valid([]byte(text)) {
		return nil
	}
	n, _ := new(big.Rat).SetString(text)
	return n
}

func asBoolean(value any) (any, error) {
	if _, ok := value.(bool); ok {
		return value, nil
	}
	b, err := strconv.ParseBool(scalarText(value))
	if err != nil {
		return nil, errors.New("is not true or false")
	}
	return b, nil
}

// asList takes any single value for a list of one, unless it is the text of a list.
func asList(value any) (any, error) {
	switch v := value.(type) {
	case []any:
		return v, nil
	case nil:
		return nil, errors.New("is not a list")
	case string:
		return parseList(v)
	}
	return []any{value}, nil
}

var (
	// startsQuotedList matches the start of ['a', …] or ("a", …).
	startsQuotedList = lazyRegexp(`^[\[(]\s*['"‘“]`)
	// bareList matches [a, b], which is what PowerShell leaves of ["a", "b"].
	bareList = lazyRegexp(`^\[[^\[\]{}'",]+(?:,[^\[\]{}'",]+)+\]$`)
	// quotedSet matches {'a', 'b'}, as Python prints a set and PostgreSQL an array.
	quotedSet = lazyRegexp(`^\{\s*(?:'[^']*'|"[^"]*")(?:\s*,\s*(?:'[^']*'|"[^"]*"))*\s*\}$`)
)

func parseList(text string) ([]any, error) {
	trimmed := strings.TrimSpace(text)
	quoted := startsQuotedList().MatchString(trimmed)
	if inner, isTuple := strings.CutSuffix(trimmed, ")"); quoted && isTuple && trimmed[0] == '(' {
		trimmed = "[" + inner[1:] + "]"
	}
	if quotedSet().MatchString(trimmed) {
		trimmed = "[" + trimmed[1:len(trimmed)-1] + "]"
	}
	var list []any
	switch {
	case strings.HasPrefix(trimmed, "[") && unmarshalLiteral(trimmed, &list):
		return list, nil
	case quoted && trimmed[0] == '[' && strings.Contains(trimmed, ","):
		return nil, errors.New(`looks like a list, but cannot be read as one; write it as ["a", "b"]`)
	case bareList().MatchString(trimmed):
		for item := range strings.SplitSeq(trimmed[1:len(trimmed)-1], ",") {
			list = append(list, strings.TrimSpace(item))
		}
		return list, nil
	}
	return []any{text}, nil
}

func asObject(value any) (any, error) {
	object, _ := value.(map[string]any)
	if text, isText := value.(string); isText && !unmarshalLiteral(text, &object) || object == nil {
		return nil, errors.New("is not a JSON object")
	}
	return object, nil
}

// literalToken matches the parts of a Python or JavaScript literal that JSON
// spells differently, and JSON's own strings, so that those are passed over.
var literalToken = lazyRegexp(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|“[^”]*”|‘[^’]*’|\b(?:True|False|None)\b|,\s*[\]}]`)

// unmarshalLiteral decodes JSON, or a list or an object as Python prints it.
func unmarshalLiteral(text string, into any) (ok bool) {
	if !json.Valid([]byte(text)) {
		text = literalToken().ReplaceAllStringFunc(text, tokenAsJSON)
	}
	return exactjson.Unmarshal([]byte(text), into) == nil
}

func tokenAsJSON(token string) string {
	switch token {
	case "True", "False":
		return strings.ToLower(token)
	case "None":
		return "null"
	}
	switch token[0] {
	case '"':
		return token
	case ',': // a comma after the last item
		return token[len(token)-1:]
	case '\'':
		requote := strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `\"`, `"`, `\"`)
		return `"` + requote.Replace(token[1:len(token)-1]) + `"`
	}
	quoted, _ := exactjson.Marshal(token[len("“") : len(token)-len("”")]) // a string always encodes
	return string(quoted)
}

// lazyRegexp compiles a pattern on first use, which keeps start-up short.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
