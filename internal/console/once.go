package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

// A form acts once, however often it is sent. Each showing of a page has a random
// token, which its forms send along. The first post of a form with that token acts,
// and stores its outcome. It, and any repeat on any replica, then redirects to a
// page that shows the outcome, so reloading that page does nothing either.

const (
	tokenField   = "once"
	tokenHeader  = "X-Page-Token" // keeps a page's token while a part of it is refreshed
	outcomeParam = "done"

	outcomeLifetime = time.Hour
	// maxRepeatWait is how long a repeat waits for the first post to end.
	maxRepeatWait = 2 * time.Minute
)

// An outcome is what came of a form.
type outcome struct {
	Next   string // the page that shows it
	Notice string
	IsBad  bool
	Undo   int64  // the change that takes it back, or 0
	Revert string // or the address that does, for a coding agent's files
	Draft  string // the editor whose text is now saved, and needs no draft
	Token  string // of the page that sent it

	Result *shownResult // of a tool's own form
}

// pageToken returns the token for the forms of the page that is being shown.
func (v *visit) pageToken() string {
	return cmp.Or(v.keptToken, v.r.Header.Get(tokenHeader), rand.Text())
}

// once lets page act on a posted form, unless that has been done. If page does not
// call [visit.finish], it has changed nothing, and the form may be sent again.
func (c *console) once(v *visit, page func(*visit) error) error {
	token := cmp.Or(v.r.PostForm.Get(tokenField), rand.Text())
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", v.caller.Owner, token, v.r.URL.Path, v.r.PostForm.Encode()))
	key := fmt.Sprintf("%x", sum[:16])
	ctx := context.WithoutCancel(v.r.Context()) // a second click ends the first request, and not its action

	earlier, err := c.claim(v, key)
	if err != nil {
		return err
	}
	if earlier != nil {
		return v.redirect(withParam(earlier.Next, outcomeParam, key))
	}

	pageErr := page(v)
	if v.finished == nil {
		_, err := c.Store.DB().Exec(ctx, `DELETE FROM form_posts WHERE key = $1`, key)
		if pageErr == nil && err != nil {
			slog.Warn("a form cannot be sent again until its page is reloaded", "error", err)
		}
		return pageErr
	}
	v.finished.Token = token
	v.finished.Notice = c.Options.Secrets.Mask(v.finished.Notice)
	encoded, _ := json.Marshal(v.finished) // plain values always encode
	if _, err := c.Store.DB().Exec(ctx, `UPDATE form_posts SET outcome = $2 WHERE key = $1`, key, string(encoded)); err != nil {
		return fmt.Errorf("that was done, but what came of it cannot be shown; see Activity: %w", err)
	}
	return v.redirect(withParam(v.finished.Next, outcomeParam, key))
}

// claim returns nil if this post is the one to act, and else the outcome of the one that was.
func (c *console) claim(v *visit, key string) (*outcome, error) {
	for start := time.Now(); time.Since(start) < maxRepeatWait; time.Sleep(50 * time.Millisecond) {
		var claimed int64
		err := c.Store.DB().Update(v.r.Context(), func(tx *db.Tx) (err error) {
			if _, err := tx.Exec(`DELETE FROM form_posts WHERE expires < $1`, time.Now().UnixMicro()); err != nil {
				return err
			}
			claimed, err = tx.Exec(`INSERT INTO form_posts VALUES ($1, $2, $3, '') ON CONFLICT DO NOTHING`,
				key, v.caller.Owner, time.Now().Add(outcomeLifetime).UnixMicro())
			return err
		})
		if err != nil || claimed > 0 {
			return nil, err
		}
		if earlier, err := c.loadOutcome(v, key); earlier != nil || err != nil {
			return earlier, err
		}
	}
	return nil, problem{http.StatusConflict, "That form was sent already, and has not ended. Activity shows what came of it."}
}

// loadOutcome returns nil if the visitor has no outcome with that key.
func (c *console) loadOutcome(v *visit, key string) (*outcome, error) {
	found, err := db.Select(v.r.Context(), c.Store.DB(), db.ScanValue[[]byte],
		`SELECT outcome FROM form_posts WHERE key = $1 AND owner = $2 AND outcome <> '' AND expires >= $3`,
		url.QueryEscape(key), v.caller.Owner, time.Now().UnixMicro())
	if err != nil || len(found) == 0 {
		return nil, err
	}
	var o outcome
	err = json.Unmarshal(found[0], &o)
	return &o, err
}

// finish says that a form has acted, and what came of it.
func (v *visit) finish(o outcome) error {
	v.finished = &o
	return nil
}
