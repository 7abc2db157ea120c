package note

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/fold"
	"github.com/miniclaw/miniclaw/internal/lib/page"
)

const (
	longestContent = 1_000_000
	mostTags       = 50
	longestTag     = 100

	excerptLength = 200
	excerptLead   = 40 // characters shown before the match
	partLength    = 16_000
)

// A note is one row. Its JSON is the form in exports and in the undo journal.
type note struct {
	ID      int64     `json:"id,omitempty"`
	UID     string    `json:"uid,omitempty"`
	Content string    `json:"content"`
	Tags    tagList   `json:"tags,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
}

// stamp is t as it comes back from the store.
func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// A tagList is a list in JSON, or one string with commas.
type tagList []string

func (l *tagList) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	if json.Unmarshal(data, (*[]string)(l)) != nil {
		return errors.New(`"tags" must be a list of strings, or one string with commas`)
	}
	return nil
}

// splitTags splits each tag at ASCII and full-width commas, and drops repeats.
func splitTags(given []string) []string {
	var tags []string
	seen := map[string]bool{"": true}
	for tag := range strings.FieldsFuncSeq(strings.Join(given, ","), func(r rune) bool { return strings.ContainsRune(",，、\n", r) }) {
		if tag = strings.TrimSpace(tag); !seen[foldTag(tag)] {
			seen[foldTag(tag)], tags = true, append(tags, tag)
		}
	}
	return tags
}

func foldTag(tag string) string { return strings.TrimPrefix(fold.String(tag), "#") }

func (n *note) edit(f fields) error {
	if f.Content != nil {
		n.Content = *f.Content
	}
	if f.Tags != nil {
		n.Tags = splitTags(*f.Tags)
	}
	switch {
	case strings.TrimSpace(n.Content) == "":
		return errors.New("content is empty; give the text to keep")
	case utf8.RuneCountInString(n.Content) > longestContent:
		return fmt.Errorf("content is over %d characters; split it into several notes", longestContent)
	case len(n.Tags) > mostTags || slices.ContainsFunc(n.Tags, func(tag string) bool { return utf8.RuneCountInString(tag) > longestTag }):
		return fmt.Errorf("a note has at most %d tags, of at most %d characters each", mostTags, longestTag)
	}
	return nil
}

func (n *note) summary(verb string) string { return fmt.Sprintf("%s note %d", verb, n.ID) }

// A preview is a note as a listing shows it.
type preview struct {
	ID      int64    `json:"id"`
	Created string   `json:"created"`
	Tags    []string `json:"tags,omitempty"`
	Excerpt string   `json:"excerpt"`
}

// preview shows the text around the folded word or, without one, its start.
func (n *note) preview(ctx context.Context, word string) preview {
	text := miniclaw.SecretsFrom(ctx).MaskResult(n.Content)
	if utf8.RuneCountInString(text) > excerptLength {
		start := locate(text, word)
		for range excerptLead {
			_, size := utf8.DecodeLastRuneInString(text[:start])
			start -= size
		}
		shown, rest := cut(text[start:], excerptLength)
		if text = shown; start > 0 {
			text = "…" + text
		}
		if rest != "" {
			text += "…"
		}
	}
	return preview{ID: n.ID, Created: localTime(ctx, n.Created), Tags: n.Tags, Excerpt: text}
}

// A whole is a note's text or, of a long one, a part.
type whole struct {
	ID      int64    `json:"id"`
	Created string   `json:"created"`
	Updated string   `json:"updated,omitempty"`
	Tags    []string `json:"tags,omitempty"`
	Content string   `json:"content"`
	page.Next
}

func (n *note) from(ctx context.Context, offset int) (whole, error) {
	w := whole{ID: n.ID, Created: localTime(ctx, n.Created), Updated: localTime(ctx, n.Updated), Tags: n.Tags}
	skipped, text := cut(miniclaw.SecretsFrom(ctx).MaskResult(n.Content), offset)
	if text == "" {
		return w, fmt.Errorf("note %d has only %d characters", n.ID, utf8.RuneCountInString(skipped))
	}
	// Escapes can make a part six times as long, and the gate's cut would lose its end.
	length := partLength
	if miniclaw.WantsWhole(ctx) {
		length = len(text)
	}
	for ; ; length /= 2 {
		var rest string
		if w.Content, rest = cut(text, length); rest != "" {
			w.NextOffset = offset + length
		}
		if encoded, err := json.Marshal(w); err != nil || utf8.RuneCount(encoded) <= miniclaw.ResultLimit(ctx) {
			return w, err
		}
	}
}

// locate returns about where in text the folded word begins: at most a few
// characters early, and 0 if it is not there.
func locate(text, word string) int {
	if word == "" {
		return 0
	}
	start := 0
	for left := strings.Index(fold.String(text), word); left > 0 && start < len(text); {
		piece, _ := cut(text[start:], 8)
		if left -= len(fold.String(piece)); left >= 0 {
			start += len(piece)
		}
	}
	return start
}

// cut splits text after that many characters.
func cut(text string, characters int) (head, rest string) {
	for i := range text {
		if characters--; characters < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

func localTime(ctx context.Context, t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(miniclaw.CallerFrom(ctx).Location()).Format(time.RFC3339)
}
