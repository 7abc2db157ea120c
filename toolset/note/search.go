package note

import (
	"iter"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/fold"
	"github.com/miniclaw/miniclaw/internal/lib/grams"
)

// addTag uses a space, which no word holds, to set tags apart.
func addTag(set *grams.Set, folded string) { set.AddWhole([]byte(" " + folded)) }

// searchable returns the text that keywords are looked for in.
func (n *note) searchable() string { return n.Content + " " + strings.Join(n.Tags, " ") }

// grams returns what the note is indexed by. The index proposes the notes that have a
// query's grams, newest first, and each is then checked, so both databases give the same answer.
func (n *note) grams(owner string) []grams.Gram {
	set := grams.NewSet(owner)
	set.AddText(fold.String(n.searchable()))
	for _, tag := range n.Tags {
		addTag(set, foldTag(tag))
	}
	return set.All()
}

// A query holds folded words and tags, all of which a note must have.
type query struct{ words, tags []string }

func newQuery(keyword, tag string) query {
	q := query{words: fold.Words(keyword), tags: splitTags([]string{tag})}
	for i, tag := range q.tags {
		q.tags[i] = foldTag(tag)
	}
	return q
}

func (q query) firstWord() string {
	if len(q.words) == 0 {
		return ""
	}
	return q.words[0]
}

func (q query) grams(owner string) []grams.Gram {
	set := grams.NewSet(owner)
	set.AddQuery(q.words)
	for _, tag := range q.tags {
		addTag(set, tag)
	}
	return set.Enough()
}

func (q query) matches(n *note) bool {
	for _, wanted := range q.tags {
		if !slices.ContainsFunc(n.Tags, func(tag string) bool { return foldTag(tag) == wanted }) {
			return false
		}
	}
	return fold.HasAll(n.searchable(), q.words)
}

// find yields the matching notes, newest first.
func (q query) find(tx *db.Tx) iter.Seq2[note, error] {
	return func(yield func(note, error) bool) {
		for n, err := range candidates(tx, q.grams(tx.Owner)) {
			if err == nil && !q.matches(&n) {
				continue
			}
			if !yield(n, err) {
				return
			}
		}
	}
}
