package assistant

import (
	"context"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/lineedit"
)

// typedLines are what Up brings back, oldest first. A line's group is the id of its
// conversation, so that deleting the one deletes the other.
type typedLines struct {
	entries []lineedit.Entry
	unsaved bool // the history file has failed
}

func (t typedLines) texts() (texts []string) {
	for _, entry := range t.entries {
		texts = append(texts, entry.Text)
	}
	return slices.Compact(texts)
}

// loadTyped reads the lines of earlier runs, and erases those that are older than a conversation is kept.
func (s *Session) loadTyped(ctx context.Context) {
	start := db.RetentionStart()
	err := s.options.History.Remove(ctx, func(entry lineedit.Entry) bool { return entry.Time.UnixMicro() < start })
	if err == nil {
		s.typed.entries, err = s.options.History.Load()
	}
	s.noteHistoryError(err)
}

// remember keeps a line that has just been typed.
func (s *Session) remember(ctx context.Context, text string) {
	entry := lineedit.Entry{Text: text, Time: time.Now(), Group: s.typedGroup()}
	s.typed.entries = append(s.typed.entries, entry)
	if s.typed.unsaved {
		return
	}
	entry.Text = s.options.Secrets.MaskResult(text)
	s.noteHistoryError(s.options.History.Add(ctx, entry))
}

// typedGroup returns the id that the conversation has, or will get when it is first saved.
func (s *Session) typedGroup() string {
	if s.stored.id != "" {
		return s.stored.id
	}
	return s.firstID
}

func (s *Session) noteHistoryError(err error) {
	if err != nil {
		s.typed.unsaved = true
		s.notef("What you type is not kept for later runs: %v", err)
	}
}

// isOf returns a test for the lines of the conversation with that id.
func isOf(id string) func(lineedit.Entry) bool {
	return func(entry lineedit.Entry) bool { return entry.Group == id }
}
