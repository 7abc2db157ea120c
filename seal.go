package miniclaw

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

const (
	// maxWholeResult takes the place of MaxResult for a caller that sets [Request.Whole].
	maxWholeResult = 16_000_000
	// keptOfCut leaves room for the notice in a result that is cut.
	keptOfCut = MaxResult - 200
	// maxImageBytes is for all images of a result. In base64 it is the 5 MB that model providers take.
	maxImageBytes = 3_750_000
)

// sealed returns r as it may leave the gate: masked first, so that no cut
// leaves half a secret, and then capped.
func (r Result) sealed(secrets *Secrets, whole bool) Result {
	if r.Outcome != OK {
		r.Text = secrets.Mask(r.Text)
		return r.capText().capImages()
	}
	r.Text = secrets.MaskResult(r.Text)
	var err error
	r.Structured, err = secrets.maskJSON(r.Structured)
	if err == nil && !whole && utf8.RuneCount(r.Structured) > MaxResult {
		r.Structured, err = shrink(r.Structured)
		r.Partial = true
	}
	if err != nil {
		return *failure(Failed, "the tool's structured result is not JSON: %w", err)
	}
	if r.Text == "" {
		r.Text = string(r.Structured)
	}
	if !whole {
		return r.capText().capImages()
	}
	if size := max(utf8.RuneCountInString(r.Text), utf8.RuneCount(r.Structured)); size > maxWholeResult {
		return *failure(Failed, "the tool ran, but its result has %d characters and the limit is %d", size, maxWholeResult)
	}
	return r.capImages()
}

func (r Result) capText() Result {
	if total := utf8.RuneCountInString(r.Text); total > MaxResult {
		r.Text = clip(r.Text, keptOfCut) + "\n[" + cutNotice(total) + "]"
		r.Partial = true
	}
	return r
}

// capImages leaves out the images that do not fit, since half an image is none.
func (r Result) capImages() Result {
	var kept []Image
	room := maxImageBytes
	for _, image := range r.Images {
		if len(image.Data) <= room {
			kept = append(kept, image)
			room -= len(image.Data)
		}
	}
	if dropped := len(r.Images) - len(kept); dropped > 0 {
		notice := fmt.Sprintf("[cut: %d of %d images are left out, since a result holds at most %.2f MB of them; "+
			"ask for fewer or smaller ones]", dropped, len(r.Images), maxImageBytes/1e6)
		r.Text = strings.TrimPrefix(r.Text+"\n"+notice, "\n")
		r.Images, r.Partial = kept, true
	}
	return r
}

func cutNotice(total int) string {
	return fmt.Sprintf("cut: the whole result has %d characters, and only about the first %d fit; "+
		"ask for less, or for the next part", total, keptOfCut)
}

// shrink cuts an object to the cap but keeps its shape, since clients check it
// against the tool's schema. It decodes only what it keeps.
func shrink(data json.RawMessage) (json.RawMessage, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return nil, err
	}
	var object map[string]json.RawMessage
	fitted := fit(compact.Bytes(), keptOfCut, 0)
	if sizeOf(fitted) > keptOfCut || json.Unmarshal(fitted, &object) != nil || object == nil {
		object = map[string]json.RawMessage{}
	}
	object["truncated"] = encode(cutNotice(sizeOf(data)))
	return exactjson.Marshal(object)
}

// fit drops the ends of lists and strings until value, which is valid JSON, takes at most room characters.
func fit(value json.RawMessage, room, depth int) json.RawMessage {
	const maxDepth = 10 // each level copies what it holds
	switch {
	case sizeOf(value) <= room:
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
	text = clip(text, room)
	// Escapes make a string longer as JSON, so one cut in proportion may not do.
	for size := sizeOf(encode(text)); size > max(room, overhead); size = sizeOf(encode(text)) {
		text = clip(text, utf8.RuneCountInString(text)*max(room-overhead, 0)/size)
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
		size := sizeOf(item) + len(",")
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
		room -= sizeOf(object[key])
	}
	return encode(object)
}

func sizeOf(data json.RawMessage) int { return utf8.RuneCount(data) }

// encode is for strings, and for lists and maps of valid JSON, which always encode.
func encode(value any) json.RawMessage {
	data, _ := exactjson.Marshal(value)
	return data
}

// clip returns text, or its first maxLength characters and an ellipsis.
func clip(text string, maxLength int) string {
	count := 0
	for i := range text {
		if count >= maxLength {
			return text[:i] + "…"
		}
		count++
	}
	return text
}
