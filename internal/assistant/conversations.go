package assistant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/clip"
	"github.com/miniclaw/miniclaw/internal/lib/lineedit"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// An Archive is the stored conversations of one owner. It reaches nobody else's.
type Archive struct {
	DB      *db.DB
	Owner   string
	Secrets *miniclaw.Secrets    // are masked in titles
	History lineedit.HistoryFile // has what was typed in them
}

// A record is the body of a stored conversation. It holds --base-url too, so that
// what was said to a local model is not continued with a remote one by mistake.
type record struct {
	Model   string   `json:"model"`
	BaseURL string   `json:"base_url,omitempty"`
	Actions []action `json:"actions,omitempty"`
	settings
	agent.Conversation
}

// title returns the first words that the user said.
func (r record) title(secrets *miniclaw.Secrets) string {
	const maxLength = 100
	if len(r.Messages) == 0 {
		return ""
	}
	start := clip.Text(summarize(r.Messages[0].Text), 100*maxLength)
	words := strings.Fields(secrets.MaskResult(start))
	return terminal.Clean(clip.Text(strings.Join(words, " "), maxLength))
}

// A version is one saved state of a conversation. The zero value is that of a new one.
type version struct {
	id    string
	saved int64 // also tells a writer whether another has been there since
}

// shortID returns enough of an id to name a conversation by.
func shortID(id string) string {
	const length = 8
	return id[:min(len(id), length)]
}

// A Summary is a conversation in a list.
type Summary struct {
	ID    string    `json:"id"`
	Saved time.Time `json:"saved"`
	Title string    `json:"title"`
}

// List returns the conversations, newest first, with their times in zone.
func (a Archive) List(ctx context.Context, zone *time.Location) ([]Summary, error) {
	scan := func(row db.Row) (Summary, error) {
		var s Summary
		var saved int64
		var untitled []byte
		err := row.Scan(&s.ID, &saved, &s.Title, &untitled)
		s.Saved = time.UnixMicro(saved).In(zone)

		var r record
		if json.Unmarshal(untitled, &r) == nil {
			s.Title = r.title(a.Secrets)
		}
		return s, err
	}
	return db.Select(ctx, a.DB, scan, `
		SELECT id, saved, title, CASE WHEN title = '' THEN body END
		FROM conversations WHERE owner = $1 ORDER BY saved DESC`, a.Owner)
}

// Table lays conversations out in 80 columns, or in the width of a terminal if that is not 0.
func Table(conversations []Summary, width int) string {
	rows := [][]string{{"ID", "LAST USED", "FIRST WORDS"}}
	for _, c := range conversations {
		rows = append(rows, []string{shortID(c.ID), c.Saved.Format("2006-01-02 15:04"), c.Title})
	}
	if width == 0 {
		width = 80
	}
	return terminal.Table(rows, width)
}

// find returns the whole id of the one conversation whose id begins with prefix.
func (a Archive) find(ctx context.Context, prefix string) (string, error) {
	const minLength = 4 // so that a row's number, or a slip, names nothing
	if len(prefix) < minLength {
		return "", fmt.Errorf("give at least %d characters of a conversation's id, which --list and /list show", minLength)
	}
	ids, err := db.Select(ctx, a.DB, db.ScanValue[string],
		`SELECT id FROM conversations WHERE owner = $1 AND substr(id, 1, $2) = $3 LIMIT 2`,
		a.Owner, len(prefix), strings.ToLower(prefix))
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0:
		return "", fmt.Errorf("there is no conversation %q; --list and /list show the ids", prefix)
	case len(ids) > 1:
		return "", fmt.Errorf("more than one conversation's id begins with %q; give more of it", prefix)
	}
	return ids[0], nil
}

// latest returns the id of the conversation that was saved last.
func (a Archive) latest(ctx context.Context) (string, error) {
	ids, err := db.Select(ctx, a.DB, db.ScanValue[string],
		`SELECT id FROM conversations WHERE owner = $1 ORDER BY saved DESC LIMIT 1`, a.Owner)
	if err != nil {
		return "", err
	}
	if len(ids) == 0 {
		return "", errors.New("there is no conversation to continue")
	}
	return ids[0], nil
}

// load returns the conversation whose id begins with prefix.
func (a Archive) load(ctx context.Context, prefix string) (record, version, error) {
	id, err := a.find(ctx, prefix)
	if err != nil {
		return record{}, version{}, err
	}

	loaded := version{id: id}
	var body []byte
	err = a.DB.View(ctx, func(tx *db.Tx) error {
		found, err := tx.Get(`SELECT saved, body FROM conversations WHERE id = $1`, id).Into(&loaded.saved, &body)
		if err == nil && !found {
			return fmt.Errorf("conversation %s has just been deleted", shortID(id))
		}
		return err
	})
	if err != nil {
		return record{}, version{}, err
	}

	var r record
	if err := json.Unmarshal(body, &r); err != nil {
		return record{}, version{}, fmt.Errorf("conversation %s is damaged, so start a new one: %w", shortID(id), err)
	}
	return r, loaded, nil
}

// Delete removes the conversation whose id begins with prefix, with what was typed in it, and returns its whole id.
func (a Archive) Delete(ctx context.Context, prefix string) (string, error) {
	id, err := a.find(ctx, prefix)
	if err != nil {
		return "", err
	}
	if err := a.History.Remove(ctx, isOf(id)); err != nil {
		return "", err
	}
	return id, a.DB.UpdateAs(ctx, a.Owner, func(tx *db.Tx) error {
		_, err := tx.Exec(`DELETE FROM conversations WHERE id = $1`, id)
		return err
	})
}

// save puts r in the place of a previous version, for as long as the log keeps a call.
// If there is none, or another process has changed or deleted it, r gets newID.
func (a Archive) save(ctx context.Context, r record, previous version, newID string) (version, error) {
	body, err := json.Marshal(r)
	if err != nil {
		return previous, err
	}

	title := r.title(a.Secrets)
	next := version{saved: max(time.Now().UnixMicro(), previous.saved+1)}
	err = a.DB.UpdateAs(ctx, a.Owner, func(tx *db.Tx) error {
		next.id = previous.id
		changed, err := tx.Exec(`
			UPDATE conversations SET saved = $1, body = $2, title = CASE WHEN title = '' THEN $3 ELSE title END
			WHERE id = $4 AND owner = $5 AND saved = $6`,
			next.saved, body, title, previous.id, a.Owner, previous.saved)
		if err != nil || changed > 0 {
			return err
		}

		_, err = tx.Exec(`DELETE FROM conversations WHERE owner = $1 AND saved < $2`, a.Owner, db.RetentionStart())
		if err != nil {
			return err
		}
		next.id = newID
		_, err = tx.Exec(`INSERT INTO conversations (id, owner, saved, body, title) VALUES ($1, $2, $3, $4, $5)`,
			next.id, a.Owner, next.saved, body, title)
		return err
	})
	if err != nil {
		return previous, err
	}
	return next, nil
}
