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
	"github.com/miniclaw/miniclaw/internal/records"
	"github.com/miniclaw/miniclaw/toolset/internal/page"
)

const (
	maxContent = 1_000_000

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
	isSeparator := func(r rune) bool { return strings.ContainsRune(",，、\n", r) }
	var tags []string
	seen := map[string]bool{"": true}
	for tag := range strings.FieldsFuncSeq(strings.Join(given, ","), isSeparator) {
		tag = strings.TrimSpace(tag)
		folded := foldTag(tag)
		if !seen[folded] {
			seen[folded] = true
			tags = append(tags, tag)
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

	isTooLong := func(tag string) bool { return utf8.RuneCountInString(tag) > records.MaxTagLength }
	switch {
	case strings.TrimSpace(n.Content) == "":
		return errors.New("content is empty; give the text to keep")
	case utf8.RuneCountInString(n.Content) > maxContent:
		return fmt.Errorf("content is over %d characters; split it into several notes", maxContent)
	case len(n.Tags) > records.MaxTags || slices.ContainsFunc(n.Tags, isTooLong):
		return fmt.Errorf("a note has at most %d tags, of at most %d characters each", records.MaxTags, records.MaxTagLength)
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

// preview shows the text around the folded word or, without one, its start. A
// program gets all of it, since it would take an excerpt for the note.
func (n *note) preview(ctx context.Context, word string) preview {
	text := miniclaw.SecretsFrom(ctx).MaskResult(n.Content)
	if !miniclaw.WantsWhole(ctx) && utf8.RuneCountInString(text) > excerptLength {
		start := locate(text, word)
		for range excerptLead {
			_, size := utf8.DecodeLastRuneInString(text[:start])
			start -= size
		}
		shown, rest := cut(text[start:], excerptLength)
		text = shown
		if start > 0 {
			text = "…" + text
		}
		if rest != "" {
			text += "…"
		}
	}
	return preview{ID: n.ID, Created: localTime(ctx, n.Created), Tags: n.Tags, Excerpt: text}
}

// A fullText is a note's text or, of a long one, a part.
type fullText struct {
	ID      int64    `json:"id"`
	Created string   `json:"created"`
	Updated string   `json:"updated,omitempty"`
	Tags    []string `json:"tags,omitempty"`
	Content string   `json:"content"`
	Version string   `json:"version"`
	page.Next
}

// textFrom returns as much of the note, after offset characters, as a result can hold.
func (n *note) textFrom(ctx context.Context, offset int) (fullText, error) {
	out := fullText{ID: n.ID, Created: localTime(ctx, n.Created), Updated: localTime(ctx, n.Updated), Tags: n.Tags}
	out.Version = records.Version(n)
	skipped, text := cut(miniclaw.SecretsFrom(ctx).MaskResult(n.Content), offset)
	if text == "" {
		return out, fmt.Errorf("note %d has only %d characters", n.ID, utf8.RuneCountInString(skipped))
	}

	length := partLength
	if miniclaw.WantsWhole(ctx) {
		length = len(text)
	}
	// Escapes can make a part six times as long, and the gate's cut would lose its end.
	for ; ; length /= 2 {
		part, rest := cut(text, length)
		out.Content = part
		if rest != "" {
			out.NextOffset = offset + length
		}
		encoded, err := json.Marshal(out)
		if err != nil || utf8.RuneCount(encoded) <= miniclaw.ResultLimit(ctx) {
			return out, err
		}
	}
}

// locate returns about where in text the folded word begins: at most a few
// characters early, and 0 if it is not there.
func locate(text, word string) int {
	if word == "" {
		return 0
	}
	// Folding changes lengths, so the text is folded again, piece by piece, up to the word.
	left := strings.Index(fold.String(text), word)
	start := 0
	for left > 0 && start < len(text) {
		piece, _ := cut(text[start:], 8)
		left -= len(fold.String(piece))
		if left >= 0 {
			start += len(piece)
		}
	}
	return start
}

// cut splits text after that many characters.
func cut(text string, characters int) (head, rest string) {
	for i := range text {
		if characters <= 0 {
			return text[:i], text[i:]
		}
		characters--
	}
	return text, ""
}

func localTime(ctx context.Context, t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(miniclaw.CallerFrom(ctx).Location()).Format(time.RFC3339)
}
