package todo

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/clip"
	"github.com/miniclaw/miniclaw/internal/lib/fold"
	"github.com/miniclaw/miniclaw/internal/lib/rank"
)

const (
	maxCandidates      = 10 // that an error lists
	maxCandidateLength = 80

	// retryWindow is how long after completing a repeating todo the same words are taken for a retry.
	retryWindow = time.Hour
)

// A target names one todo, by its words or by its id.
type target struct {
	Match string `json:"match,omitempty" maxLength:"5000" description:"A key word of the task"`
	ID    int64  `json:"todo_id,omitempty" minimum:"1" description:"In place of match, if known" listed:"false"`
}

// targetParams are the parameters of a [target].
var targetParams = []string{"todo_id", "match"}

// find returns the todo. Words are looked for only among the todos of that status,
// so that a repeated call does not move on to one that was finished long ago.
func (g target) find(tx *db.Tx, status string) (*todo, error) {
	words := fold.Words(g.Match)
	if g.ID != 0 {
		return g.findByID(tx, status)
	}
	if len(words) == 0 {
		return nil, errors.New("say which todo: give match, with words from it, or todo_id")
	}

	found, err := withWords(tx, status, words)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, g.explainNoMatch(tx, status)
	case len(found) > 1:
		return nil, fmt.Errorf("%d todos match %q, so nothing changed; say which one, by its todo_id: %s",
			len(found), g.Match, labels(tx, found))
	}
	if err := g.checkUnchangedSinceAsked(tx); err != nil {
		return nil, err
	}
	return table.Get(tx, found[0].ID)
}

// findByID returns the todo with that id. Words that come with an id must point to the same
// todo, since a model may have made the id up.
func (g target) findByID(tx *db.Tx, status string) (*todo, error) {
	t, err := table.Get(tx, g.ID)
	if err != nil || t.hasWords(fold.Words(g.Match)) {
		return t, err
	}

	isMeant, err := g.isNearest(tx, status, t)
	if err != nil {
		return nil, err
	}
	if !isMeant {
		return nil, fmt.Errorf("todo %s does not match %q; give only match or only todo_id", t.label(tx), g.Match)
	}
	return t, nil
}

// isNearest reports whether t, which lacks some of the words, is the todo that they point to.
// It is not if another has them all, even one that is done.
func (g target) isNearest(tx *db.Tx, status string, t *todo) (bool, error) {
	exact, err := withWords(tx, "all", fold.Words(g.Match))
	if err != nil || len(exact) > 0 {
		return false, err
	}

	all, err := withWords(tx, status, nil)
	if err != nil {
		return false, err
	}
	near := nearest(g.Match, all)
	return len(near) > 0 && near[0].ID == t.ID, nil
}

// explainNoMatch returns an error that lists the todos which may have been meant.
func (g target) explainNoMatch(tx *db.Tx, status string) error {
	problem := fmt.Sprintf("no %s todo matches %q, so nothing changed", status, g.Match)
	others, err := withWords(tx, "all", fold.Words(g.Match))
	if err != nil {
		return err
	}
	if len(others) > 0 {
		return fmt.Errorf("%s; these match, but are not %s: %s", problem, status, labels(tx, others))
	}

	all, err := withWords(tx, status, nil)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		return fmt.Errorf("%s; there are no %s todos", problem, status)
	}
	if near := nearest(g.Match, all); len(near) > 0 {
		return fmt.Errorf("%s; if one of these is meant, call again with its todo_id: %s", problem, labels(tx, near))
	}
	return fmt.Errorf("%s; the %s ones are: %s", problem, status, labels(tx, all))
}

// nearest returns the todos that share a word with match, the likeliest first.
func nearest(match string, todos []todo) []todo {
	documents := make([]rank.Document, len(todos))
	for i, t := range todos {
		documents[i].Add(t.Content, 1)
	}

	var near []todo
	for _, i := range rank.Best(match, documents) {
		near = append(near, todos[i])
	}
	return near
}

// checkUnchangedSinceAsked refuses an approved call whose words may name another todo than when a person was asked.
func (g target) checkUnchangedSinceAsked(tx *db.Tx) error {
	call := miniclaw.CallFrom(tx.Context())
	if call == nil || call.Approval == nil {
		return nil
	}
	words := fold.Words(g.Match)
	changed, err := table.ChangedSince(tx, call.Approval.Asked, func(t *todo) bool { return t.hasWords(words) })
	if err != nil || !changed {
		return err
	}
	return fmt.Errorf("the todos that match %q may have changed since approval was asked for, so nothing was done; "+
		"list them, and call again with todo_id", g.Match)
}

// checkNotJustCompleted refuses words that find t only because completing the occurrence before it has just made it.
func (g target) checkNotJustCompleted(tx *db.Tx, t *todo, now time.Time) error {
	if g.ID != 0 || t.Repeat == "" || now.Sub(t.Created) > retryWindow {
		return nil
	}
	const query = `SELECT id FROM todos WHERE owner = $1 AND done = TRUE AND completed = $2 AND series = $3`
	var previous int64
	found, err := tx.Get(query, tx.Owner, t.Created.UnixMicro(), string(t.Series)).Into(&previous)
	if err != nil || !found {
		return err
	}
	return fmt.Errorf("todo %d was just completed, so nothing changed; if its next occurrence is done too, "+
		"name that by its todo_id: %s", previous, t.label(tx))
}

// withWords returns the todos of a status that have all the folded words. They are [outlines].
func withWords(tx *db.Tx, status string, words []string) ([]todo, error) {
	var found []todo
	for t, err := range outlines(tx, status) {
		if err != nil {
			return nil, err
		}
		if t.hasWords(words) {
			found = append(found, t)
		}
	}
	return found, nil
}

// hasWords is stricter than a search, since what it finds is changed: "cat" must not find "vacation".
func (t *todo) hasWords(words []string) bool {
	content := fold.String(t.Content)
	for _, word := range words {
		if !startsWord(content, word) {
			return false
		}
	}
	return true
}

// startsWord reports whether word is in text at the start of a word, and not as part of a longer number.
func startsWord(text, word string) bool {
	first, size := utf8.DecodeRuneInString(word)
	last, _ := utf8.DecodeLastRuneInString(word)
	for start := 0; ; start += size {
		skipped := strings.Index(text[start:], word)
		if skipped < 0 {
			return false
		}
		start += skipped

		before, _ := utf8.DecodeLastRuneInString(text[:start])
		after, _ := utf8.DecodeRuneInString(text[start+len(word):])
		insideWord := isSpacedScript(before) && isSpacedScript(first)
		insideNumber := unicode.IsDigit(last) && unicode.IsDigit(after)
		if !insideWord && !insideNumber {
			return true
		}
	}
}

// isSpacedScript reports whether r is a digit, or a letter of a script whose words begin after a space.
func isSpacedScript(r rune) bool {
	return unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Digit)
}

// label names t in an error. It masks secrets first, since the gate cannot recognise half of one.
func (t *todo) label(tx *db.Tx) string {
	content := miniclaw.SecretsFrom(tx.Context()).Mask(t.Content)
	label := fmt.Sprintf("%d %q", t.ID, clip.Text(content, maxCandidateLength))
	if t.Deadline != "" {
		label += fmt.Sprintf(" (due %s)", t.Deadline)
	}
	return label
}

func labels(tx *db.Tx, todos []todo) string {
	var shown []string
	for _, t := range todos[:min(len(todos), maxCandidates)] {
		shown = append(shown, t.label(tx))
	}
	if len(todos) > maxCandidates {
		shown = append(shown, fmt.Sprintf("and %d more, which list_todos shows", len(todos)-maxCandidates))
	}
	return strings.Join(shown, ", ")
}
