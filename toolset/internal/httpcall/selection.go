package httpcall

import (
	"encoding/json"
	"slices"
	"strings"
)

// A Selection is a tree of the fields of a JSON reply to keep. A nil one keeps everything.
type Selection map[string]Selection

// NewSelection reads paths such as "status" and "items.sku".
func NewSelection(paths []string) Selection {
	if len(paths) == 0 || slices.Contains(paths, "") { // the path has ended at this field
		return nil
	}

	below := map[string][]string{}
	for _, path := range paths {
		key, rest, _ := strings.Cut(path, ".")
		key = strings.TrimSuffix(key, "[]")
		below[key] = append(below[key], rest)
	}

	s := Selection{}
	for key, rests := range below {
		s[key] = NewSelection(rests)
	}
	return s
}

// pick looks through lists, and reports whether it found a field or an empty list.
func (s Selection) pick(data json.RawMessage) (picked any, found bool) {
	if s == nil || string(data) == "null" {
		return data, true
	}

	var list []json.RawMessage
	if err := json.Unmarshal(data, &list); err == nil {
		return s.pickFromList(list)
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal(data, &object); err == nil {
		return s.pickFromObject(object)
	}
	return nil, false
}

func (s Selection) pickFromList(list []json.RawMessage) (picked []any, found bool) {
	picked = make([]any, len(list))
	for i, item := range list {
		value, has := s.pick(item)
		picked[i] = value
		found = found || has
	}
	return picked, found || len(list) == 0
}

func (s Selection) pickFromObject(object map[string]json.RawMessage) (picked map[string]any, found bool) {
	picked = map[string]any{}
	for key, below := range s {
		if field, ok := object[key]; ok {
			value, has := below.pick(field)
			picked[key] = value
			found = found || has
		}
	}
	return picked, found
}
