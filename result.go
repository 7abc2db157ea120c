package miniclaw

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"
)

// An Outcome says how a call ended.
type Outcome string

// The outcomes. After the last three, the handler has not run.
const (
	OK          Outcome = "ok"
	Failed      Outcome = "failed"      // the handler returned an error or panicked
	Interrupted Outcome = "interrupted" // by its deadline or its caller; a change may have happened
	Invalid     Outcome = "invalid"     // no such tool, or wrong arguments
	Refused     Outcome = "refused"     // by the caller's rights, a hook or a person
	Waiting     Outcome = "waiting"     // for a person to answer Result.Approval
)

// MaxResult is the most characters in a result. The gate cuts a longer one.
const MaxResult = 40_000

// maxWholeResult takes the place of MaxResult for a caller that sets [Request.Whole].
const maxWholeResult = 16_000_000

// A Result is what a call gives back, failures included. Text and Structured
// carry the same facts, because a client shows its model only one of them.
type Result struct {
	Text       string          // Structured as text, if the handler left it empty
	Structured json.RawMessage // a JSON object; nil for bulk text and for failures
	Images     []Image
	Partial    bool // the result was cut, or is one page of more

	// The gate sets these.
	Outcome  Outcome
	Approval *Approval // what to ask a person, if Outcome is Waiting
	cause    error
}

// An Image is a picture in a result.
type Image struct {
	MIMEType string
	Data     []byte
}

// Err returns nil if the call succeeded, and otherwise its text as an error. That
// wraps the handler's or the hook's own error, whose secrets are not masked.
func (r Result) Err() error {
	if r.Outcome == OK {
		return nil
	}
	return callError{r.Text, r.cause}
}

type callError struct {
	text  string
	cause error
}

func (e callError) Error() string { return e.text }
func (e callError) Unwrap() error { return e.cause }

func failure(outcome Outcome, format string, args ...any) Result {
	err := fmt.Errorf(format, args...)
	return Result{Outcome: outcome, Text: err.Error(), cause: err}
}

// sealed returns r as it may leave the gate: masked first, so that no cut
// leaves half a secret, and then capped.
func (r Result) sealed(secrets *Secrets, whole bool) Result {
	if r.Outcome != OK {
		r.Text = secrets.Mask(r.Text)
		return r.cutText()
	}
	r.Text = secrets.MaskResult(r.Text)
	var err error
	r.Structured, err = secrets.maskJSON(r.Structured)
	if err == nil && !whole && utf8.RuneCount(r.Structured) > MaxResult {
		r.Structured, err = shrunk(r.Structured)
		r.Partial = true
	}
	if err != nil {
		return failure(Failed, "the tool's structured result is not JSON: %w", err)
	}
	if r.Text == "" {
		r.Text = string(r.Structured)
	}
	if !whole {
		return r.cutText()
	}
	if size := max(utf8.RuneCountInString(r.Text), utf8.RuneCount(r.Structured)); size > maxWholeResult {
		return failure(Failed, "the tool ran, but its result has %d characters and the limit is %d", size, maxWholeResult)
	}
	return r
}

func (r Result) cutText() Result {
	if total := utf8.RuneCountInString(r.Text); total > MaxResult {
		r.Text = clip(r.Text, keptOfCut) + "\n[" + cutNotice(total) + "]"
		r.Partial = true
	}
	return r
}

// keptOfCut leaves room for the notice in a result that is cut.
const keptOfCut = MaxResult - 200

func cutNotice(total int) string {
	return fmt.Sprintf("cut: the whole result has %d characters, and only about the first %d fit; ask for less, or for the next part", total, keptOfCut)
}

// shrunk cuts an object to the cap but keeps its shape, since clients check it
// against the tool's schema.
func shrunk(data json.RawMessage) (json.RawMessage, error) {
	return rewriteJSON(data, func(value any) any {
		object, _ := fit(value, keptOfCut).(map[string]any)
		if object == nil || sizeOf(object) > keptOfCut {
			object = map[string]any{}
		}
		object["truncated"] = cutNotice(utf8.RuneCount(data))
		return object
	})
}

// fit drops the ends of lists and strings until value has room characters.
func fit(value any, room int) any {
	switch v := value.(type) {
	case string:
		for size := sizeOf(v); size > max(room, len(`"…"`)); size = sizeOf(v) {
			v = clip(v, utf8.RuneCountInString(v)*max(room-4, 0)/size)
		}
		return v
	case []any:
		room -= len("[]")
		for i, item := range v {
			size := sizeOf(item) + len(",")
			if size > room && i == 0 {
				return []any{fit(item, room)}
			}
			if room -= size; room < 0 {
				return v[:i]
			}
		}
	case map[string]any:
		// Small fields stay whole, and the large ones share what is left.
		sizes := make(map[string]int, len(v))
		for key, field := range v {
			sizes[key] = sizeOf(field)
			room -= sizeOf(key) + len(":,") + 1
		}
		keys := slices.Sorted(maps.Keys(v))
		slices.SortStableFunc(keys, func(a, b string) int { return sizes[a] - sizes[b] })
		for i, key := range keys {
			if share := room / (len(keys) - i); sizes[key] > share {
				v[key] = fit(v[key], share)
			}
			room -= sizeOf(v[key])
		}
	}
	return value
}

func sizeOf(value any) int {
	data, _ := encodeJSON(value) // it was decoded from JSON
	return utf8.RuneCount(data)
}

// clip returns text, or its first most characters and an ellipsis.
func clip(text string, most int) string {
	for i := range text {
		if most--; most < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
