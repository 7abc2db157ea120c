package miniclaw

import (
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
// against the tool's schema.
func shrink(data json.RawMessage) (json.RawMessage, error) {
	return exactjson.Rewrite(data, func(value any) any {
		object, _ := fit(value, keptOfCut).(map[string]any)
		if object == nil || sizeOf(object) > keptOfCut {
			object = map[string]any{}
		}
		object["truncated"] = cutNotice(utf8.RuneCount(data))
		return object
	})
}

// fit drops the ends of lists and strings until value takes at most room characters.
func fit(value any, room int) any {
	switch v := value.(type) {
	case string:
		return fitString(v, room)
	case []any:
		return fitList(v, room)
	case map[string]any:
		fitObject(v, room)
	}
	return value
}

func fitString(text string, room int) string {
	const overhead = len(`"…"`)
	text = clip(text, room)
	// Escapes make a string longer as JSON, so one cut in proportion may not do.
	for size := sizeOf(text); size > max(room, overhead); size = sizeOf(text) {
		text = clip(text, utf8.RuneCountInString(text)*max(room-overhead, 0)/size)
	}
	return text
}

func fitList(list []any, room int) []any {
	room -= len("[]")
	for i, item := range list {
		size := sizeOf(item) + len(",")
		if size > room && i == 0 {
			return []any{fit(item, room)}
		}
		if size > room {
			return list[:i]
		}
		room -= size
	}
	return list
}

// fitObject keeps small fields whole, and lets the large ones share what is left.
func fitObject(object map[string]any, room int) {
	sizes := make(map[string]int, len(object))
	for key, field := range object {
		sizes[key] = sizeOf(field)
		room -= sizeOf(key) + len(":,") + 1
	}
	keys := slices.Sorted(maps.Keys(object))
	slices.SortStableFunc(keys, func(a, b string) int { return sizes[a] - sizes[b] })
	for i, key := range keys {
		if share := room / (len(keys) - i); sizes[key] > share {
			object[key] = fit(object[key], share)
		}
		room -= sizeOf(object[key])
	}
}

// sizeOf returns how many characters a decoded value takes as JSON.
func sizeOf(value any) int {
	data, _ := exactjson.Marshal(value) // it was decoded from JSON
	return utf8.RuneCount(data)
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
