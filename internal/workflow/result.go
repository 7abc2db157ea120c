package workflow

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/miniclaw/miniclaw/internal/formula"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// A stepResult is the results of a step's tasks. They are kept apart, so that a
// long list is never decoded or copied in one piece without need.
type stepResult struct {
	items  []json.RawMessage
	isList bool // the step has for_each; any other has at most one task
}

func (r stepResult) isNull() bool {
	return !r.isList && (len(r.items) == 0 || bytes.Equal(r.items[0], null))
}

// decode returns the result as later steps see it.
func (r stepResult) decode() (any, error) {
	values := make([]any, len(r.items))
	for i, item := range r.items {
		var err error
		if values[i], err = formula.Decode(item); err != nil {
			return nil, err
		}
	}
	switch {
	case r.isList:
		return values, nil
	case len(values) == 0:
		return nil, nil
	}
	return values[0], nil
}

// encode returns the result as it leaves the run.
func (r stepResult) encode() json.RawMessage {
	switch {
	case r.isNull():
		return null
	case !r.isList:
		return quoteLongNumbers(r.items[0])
	}
	size := len("[]")
	for _, item := range r.items {
		size += len(item) + len(",")
	}
	list := append(make([]byte, 0, size), '[')
	for i, item := range r.items {
		if i > 0 {
			list = append(list, ',')
		}
		list = append(list, quoteLongNumbers(item)...)
	}
	return append(list, ']')
}

// quoteLongNumbers makes text of each number that a client would change by
// reading it as a float, such as 9007199254740993 or 19.90.
func quoteLongNumbers(data json.RawMessage) json.RawMessage {
	quoted, err := exactjson.ReplaceScalars(data, func(_ string, value any) (string, bool) {
		number, isNumber := value.(json.Number)
		return number.String(), isNumber && !survivesFloat(number)
	})
	if err != nil { // a step's result is JSON
		return data
	}
	return quoted
}

func survivesFloat(number json.Number) bool {
	f, err := number.Float64()
	if err != nil {
		return false
	}
	asJSON, _ := json.Marshal(f) // it is finite
	return string(asJSON) == number.String() || strconv.FormatFloat(f, 'f', -1, 64) == number.String()
}
