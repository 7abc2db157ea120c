package exactjson

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/internal/lib/clip"
)

// Fit returns data without spaces, and with the ends of its longest lists and strings
// dropped until it takes about room characters. It keeps the shape, and decodes only
// what it keeps.
func Fit(data []byte, room int) (json.RawMessage, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return nil, err
	}
	return fit(compact.Bytes(), room, 0), nil
}

// fit drops the ends of lists and strings until value, which is valid JSON, takes at most room characters.
func fit(value json.RawMessage, room, depth int) json.RawMessage {
	const maxDepth = 10 // each level copies what it holds
	switch {
	case Size(value) <= room:
		return value
	case value[0] == '"':
		return fitString(value, room)
	case value[0] == '[' && depth < maxDepth:
		return fitList(value, room, depth)
	case value[0] == '[':
		return json.RawMessage("[]")
	case value[0] == '{' && depth < maxDepth:
		return fitObject(value, room, depth)
	case value[0] == '{':
		return json.RawMessage("{}")
	}
	return value
}

func fitString(value json.RawMessage, room int) json.RawMessage {
	const overhead = len(`"…"`)
	var text string
	_ = json.Unmarshal(value, &text) // it is a valid string
	text = clip.Text(text, room)
	// Escapes make a string longer as JSON, so one cut in proportion may not do.
	for size := Size(encode(text)); size > max(room, overhead); size = Size(encode(text)) {
		text = clip.Text(text, utf8.RuneCountInString(text)*max(room-overhead, 0)/size)
	}
	return encode(text)
}

func fitList(list json.RawMessage, room, depth int) json.RawMessage {
	room -= len("[]")
	kept := []json.RawMessage{}
	items := json.NewDecoder(bytes.NewReader(list))
	_, _ = items.Token() // the [ of a valid list
	for items.More() {
		var item json.RawMessage
		_ = items.Decode(&item)
		size := Size(item) + len(",")
		if size > room {
			if len(kept) == 0 {
				kept = append(kept, fit(item, room, depth+1))
			}
			break
		}
		kept = append(kept, item)
		room -= size
	}
	return encode(kept)
}

// fitObject keeps small fields whole, and lets the large ones share what is left.
func fitObject(value json.RawMessage, room, depth int) json.RawMessage {
	var object map[string]json.RawMessage
	_ = json.Unmarshal(value, &object) // it is a valid object
	for key := range object {
		room -= utf8.RuneCountInString(key) + len(`"":,`) + 1
	}
	if room < 0 { // not even its keys fit
		return json.RawMessage("{}")
	}
	keys := slices.Sorted(maps.Keys(object))
	slices.SortStableFunc(keys, func(a, b string) int { return len(object[a]) - len(object[b]) })
	for i, key := range keys {
		object[key] = fit(object[key], room/(len(keys)-i), depth+1)
		room -= Size(object[key])
	}
	return encode(object)
}

// Size returns the length of data in characters.
func Size(data json.RawMessage) int { return utf8.RuneCount(data) }

// encode is for strings, and for lists and maps of valid JSON, which always encode.
func encode(value any) json.RawMessage {
	data, _ := Marshal(value)
	return data
}
