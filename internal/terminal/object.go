package terminal

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// Object lays out a JSON object for people: a line for each key, in order, and
// a table for each list of objects. Width is as for [Table].
func Object(data json.RawMessage, width int) string {
	var text strings.Builder
	fields := fieldsOf(data)
	for _, f := range fields {
		if rows := rowsOf(f.value); rows != nil {
			if len(fields) > 1 && text.Len() > 0 {
				text.WriteString(Line(f.key) + ":\n")
			}
			text.WriteString(Table(rows, width))
			continue
		}
		value := Clean(scalar(f.value))
		if len(fieldsOf(f.value)) > 0 {
			value = strings.TrimSuffix(Object(f.value, max(width-2, 0)), "\n")
		}
		if strings.Contains(value, "\n") || len(fieldsOf(f.value)) > 0 {
			text.WriteString(Line(f.key) + ":\n  " + strings.ReplaceAll(value, "\n", "\n  ") + "\n")
		} else {
			text.WriteString(Line(f.key) + ": " + value + "\n")
		}
	}
	return text.String()
}

type field struct {
	key   string
	value json.RawMessage
}

// fieldsOf returns nil unless data is an object.
func fieldsOf(data json.RawMessage) (fields []field) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		key, _ := decoder.Token()
		var f field
		if f.key, _ = key.(string); decoder.Decode(&f.value) != nil {
			return nil
		}
		fields = append(fields, f)
	}
	return fields
}

// rowsOf returns a header and rows, or nil unless data is a list of objects.
func rowsOf(data json.RawMessage) [][]string {
	var items []json.RawMessage
	if json.Unmarshal(data, &items) != nil || len(items) == 0 {
		return nil
	}
	var keys []string
	objects := make([][]field, len(items))
	for i, item := range items {
		if objects[i] = fieldsOf(item); objects[i] == nil {
			return nil
		}
		after := -1 // a key that earlier rows left out goes where this row has it
		for _, f := range objects[i] {
			if !slices.Contains(keys, f.key) {
				keys = slices.Insert(keys, after+1, f.key)
			}
			after = slices.Index(keys, f.key)
		}
	}
	rows := [][]string{nil}
	for _, key := range keys {
		rows[0] = append(rows[0], strings.ToUpper(key))
	}
	for _, object := range objects {
		row := make([]string, len(keys))
		for _, f := range object {
			row[slices.Index(keys, f.key)] = scalar(f.value)
		}
		rows = append(rows, row)
	}
	return rows
}

func scalar(data json.RawMessage) string {
	var text string
	var list []string
	switch {
	case string(data) == "[]":
		return "none"
	case data[0] == '"' && json.Unmarshal(data, &text) == nil:
		return text
	case data[0] == '[' && json.Unmarshal(data, &list) == nil:
		return strings.Join(list, ", ")
	}
	return string(data)
}
