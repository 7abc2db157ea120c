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
	if rows := compactRows(fields); rows != nil {
		text.WriteString(Table(rows, width))
		fields = fields[2:]
	}
	for _, f := range fields {
		if rows := rowsOf(f.value); rows != nil {
			if len(fields) > 1 && text.Len() > 0 {
				text.WriteString(Line(f.key) + ":\n")
			}
			text.WriteString(Table(rows, width))
			continue
		}

		value := Clean(scalar(f.value))
		isObject := len(fieldsOf(f.value)) > 0
		if isObject {
			value = strings.TrimSuffix(Object(f.value, max(width-2, 0)), "\n")
		}
		if isObject || strings.Contains(value, "\n") {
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

// fieldsOf returns an object's fields in order, or nil if data is not an object.
func fieldsOf(data json.RawMessage) []field {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}

	var fields []field
	for decoder.More() {
		token, _ := decoder.Token() // an error shows again in Decode
		key, _ := token.(string)
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil
		}
		fields = append(fields, field{key, value})
	}
	return fields
}

// compactRows returns a header and rows, or nil unless fields begin with "columns" and a list for each of "rows".
func compactRows(fields []field) [][]string {
	if len(fields) < 2 || fields[0].key != "columns" || fields[1].key != "rows" {
		return nil
	}
	var header []string
	var lists [][]json.RawMessage
	if json.Unmarshal(fields[0].value, &header) != nil || json.Unmarshal(fields[1].value, &lists) != nil {
		return nil
	}

	rows := [][]string{header}
	for _, list := range lists {
		if len(list) != len(header) {
			return nil
		}
		row := make([]string, len(list))
		for i, value := range list {
			row[i] = scalar(value)
		}
		rows = append(rows, row)
	}
	return rows
}

// rowsOf returns a header and rows, or nil unless data is a list of objects.
func rowsOf(data json.RawMessage) [][]string {
	var items []json.RawMessage
	if err := json.Unmarshal(data, &items); err != nil || len(items) == 0 {
		return nil
	}
	objects := make([][]field, len(items))
	for i, item := range items {
		objects[i] = fieldsOf(item)
		if objects[i] == nil {
			return nil
		}
	}

	keys := allKeys(objects)
	header := make([]string, len(keys))
	for i, key := range keys {
		header[i] = strings.ToUpper(key)
	}

	rows := [][]string{header}
	for _, object := range objects {
		row := make([]string, len(keys))
		for _, f := range object {
			row[slices.Index(keys, f.key)] = scalar(f.value)
		}
		rows = append(rows, row)
	}
	return rows
}

// allKeys returns the keys of objects. One that earlier objects left out goes where a later one has it.
func allKeys(objects [][]field) []string {
	var keys []string
	for _, object := range objects {
		previous := -1
		for _, f := range object {
			if !slices.Contains(keys, f.key) {
				keys = slices.Insert(keys, previous+1, f.key)
			}
			previous = slices.Index(keys, f.key)
		}
	}
	return keys
}

// scalar returns a string without quotes, a list of strings with commas, and anything else as JSON.
func scalar(data json.RawMessage) string {
	if string(data) == "[]" {
		return "none"
	}
	switch data[0] {
	case '"':
		var text string
		if err := json.Unmarshal(data, &text); err == nil {
			return text
		}
	case '[':
		var list []string
		if err := json.Unmarshal(data, &list); err == nil {
			return strings.Join(list, ", ")
		}
	}
	return string(data)
}
