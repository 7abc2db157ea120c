// Package results makes a tool's result of what a database, a server or a program gave,
// and says so when it is only a part. Begin with [FromText] and [AsPart].
package results

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

const (
	// Room is a model's share of characters, less space for the notice of a cut.
	Room = miniclaw.MaxResult - 300

	// MaxHeadBytes is how much of a longer text is kept for a model. It is at
	// least twice what fits, so a secret at the place of the cut is masked whole.
	MaxHeadBytes = 2 * utf8.UTFMax * miniclaw.MaxResult
)

// MaxWholeBytes is a size past which no text fits a result that is wanted whole.
func MaxWholeBytes(ctx context.Context) int { return utf8.UTFMax * miniclaw.ResultLimit(ctx) }

// TooLarge is the error for a result that is wanted whole and does not fit.
func TooLarge(ctx context.Context, what string) error {
	return fmt.Errorf("%s has over %d characters, which is the most that can be passed on; ask for less",
		what, miniclaw.ResultLimit(ctx))
}

// MayHaveWritten warns of a connection that was lost while a write was under way.
func MayHaveWritten(err error) error {
	return fmt.Errorf("%w; the change may have happened, so check before repeating it", err)
}

// AppendJSON is for a value that always encodes.
func AppendJSON(data []byte, value any) []byte {
	buffer := bytes.NewBuffer(data)
	_ = exactjson.NewEncoder(buffer).Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// FromJSON returns valid JSON as a result, inside {"result": …} unless it is an object.
func FromJSON(data []byte) miniclaw.Result {
	var compact bytes.Buffer
	_ = json.Compact(&compact, data) // it is valid

	if compact.Bytes()[0] != '{' {
		return miniclaw.Result{Structured: wrapJSON(compact.Bytes())}
	}
	return miniclaw.Result{Structured: compact.Bytes()}
}

func wrapJSON(data []byte) []byte { return slices.Concat([]byte(`{"result":`), data, []byte("}")) }

// FromText returns what a program or a server gave: as JSON if it is an
// object or a list, and otherwise as text.
func FromText(text string) miniclaw.Result {
	trimmed := strings.TrimSpace(text)
	if strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[") {
		if data := []byte(trimmed); json.Valid(data) {
			return FromJSON(data)
		}
	}
	return miniclaw.Result{Text: text}
}

// AsPart marks a result as a part of the whole answer. The notice follows text,
// and is the key "truncated" of an object.
func AsPart(result miniclaw.Result, notice string) miniclaw.Result {
	result.Partial = true
	if result.Structured == nil {
		result.Text += "\n[" + notice + "]"
		return result
	}

	object := result.Structured
	var keys map[string]Skipped
	_ = json.Unmarshal(object, &keys) // it is an object
	if _, taken := keys["truncated"]; taken || len(keys) == 0 {
		object = wrapJSON(object) // which has a key to follow, and none to clash with
	}

	members := object[:len(object)-len("}")]
	result.Structured = slices.Concat(members, []byte(`,"truncated":`), AppendJSON(nil, notice), []byte("}"))
	return result
}

// Skipped takes the place of a JSON value that need not be decoded.
type Skipped struct{}

// UnmarshalJSON does nothing.
func (*Skipped) UnmarshalJSON([]byte) error { return nil }

// Clip returns text, or its first maxChars characters and an ellipsis.
func Clip(text string, maxChars int) string {
	chars := 0
	for i := range text {
		if chars == maxChars {
			return text[:i] + "…"
		}
		chars++
	}
	return text
}
