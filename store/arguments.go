package store

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/miniclaw/miniclaw/internal/lib/clip"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// How many characters of a call's arguments the log keeps.
const (
	maxChangeArgs = 256 << 10 // of a change, a question, or a call that a rule refused
	maxReadArgs   = 500
)

// setArgs keeps masked arguments whole if they fit. Otherwise it shortens the
// longest values, so that a long comment does not hide an amount.
func (c *auditedCall) setArgs(args string, maxLength int) {
	c.Args = args
	if len(args) <= maxLength || exactjson.Size([]byte(args)) <= maxLength {
		return
	}
	c.Cut = true
	fitted, err := exactjson.Fit([]byte(args), maxLength)
	if err != nil { // a mask has taken the place of a number, or the call was invalid
		fitted = []byte(args)
	}
	c.Args = clip.Text(string(fitted), maxLength)
}

// summarize returns arguments as one short line, with the shortest values first.
func summarize(args string) string {
	const maxValue, maxLine = 80, 200
	var object map[string]json.RawMessage
	if json.Unmarshal([]byte(args), &object) != nil {
		return oneLine(clip.Text(args, maxLine))
	}
	keys := slices.SortedFunc(maps.Keys(object), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a, object[a]), rank(b, object[b])), strings.Compare(a, b))
	})

	var members []string
	for _, key := range keys {
		value := string(object[key])
		if short := clip.Text(value, maxValue); short != value {
			value = short + value[len(value)-1:] // its closing quote or bracket
		}
		members = append(members, encode(key)+":"+value)
	}
	return oneLine(clip.Text("{"+strings.Join(members, ",")+"}", maxLine))
}

// rank puts a path first, since it says what was changed, and the rest by their length.
func rank(key string, value json.RawMessage) int {
	const short = 20 // such values keep the order of their keys
	if key == "path" {
		return 0
	}
	return max(len(value), short)
}

func oneLine(text string) string {
	isGap := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	return strings.Join(strings.FieldsFunc(text, isGap), " ")
}

// encode is for plain values, which always encode.
func encode(value any) string {
	encoded, _ := exactjson.Marshal(value)
	return string(encoded)
}
