package note

import (
	"hash/crc32"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/fold"
)

// Word tokenizers cannot find a part of a word, or anything in Chinese. So each
// note is indexed by its grams: every run of one, two and, in alphabets, three
// characters. The index proposes the notes that have a query's grams, newest
// first, and each is then checked, so both databases give the same answer.

// A gram is a hash of the owner and the characters.
type gram = int32

// firstIdeograph divides alphabets, whose pairs are too common to narrow a
// search, from scripts with thousands of characters.
const firstIdeograph = 0x2e80

type gramSet struct {
	owner uint32
	grams []gram
}

func newGramSet(owner string) *gramSet {
	return &gramSet{owner: crc32.ChecksumIEEE([]byte(owner + "\x00"))}
}

func (s *gramSet) add(text []byte) {
	s.grams = append(s.grams, gram(crc32.Update(s.owner, crc32.IEEETable, text)&math.MaxInt32))
}

// gramLengths appends to lengths the size in bytes of each gram that text begins with, the shortest first.
func gramLengths(lengths []int, text []byte) []int {
	end := 0
	hasIdeograph := false
	for characters := 1; characters <= 3 && end < len(text); characters++ {
		r, size := utf8.DecodeRune(text[end:])
		hasIdeograph = hasIdeograph || r >= firstIdeograph
		if characters == 3 && hasIdeograph {
			break
		}
		end += size
		lengths = append(lengths, end)
	}
	return lengths
}

// addNoteWord adds every gram of word.
func (s *gramSet) addNoteWord(word []byte) {
	lengths := make([]int, 0, 3)
	for len(word) > 0 {
		lengths = gramLengths(lengths[:0], word)
		for _, length := range lengths {
			s.add(word[:length])
		}
		word = word[lengths[0]:]
	}
}

// addQueryWord adds only the grams that no longer one holds, since those imply the rest.
func (s *gramSet) addQueryWord(word []byte) {
	covered := 0
	for start := 0; start < len(word); {
		lengths := gramLengths(nil, word[start:])
		end := start + lengths[len(lengths)-1]
		if end > covered {
			s.add(word[start:end])
			covered = end
		}
		start += lengths[0]
	}
}

// addTag uses a space, which no word holds, to set tags apart.
func (s *gramSet) addTag(folded string) { s.add([]byte(" " + folded)) }

func (s *gramSet) sorted() []gram {
	slices.Sort(s.grams)
	return slices.Compact(s.grams)
}

// searchable returns the text that keywords are looked for in.
func (n *note) searchable() string { return n.Content + " " + strings.Join(n.Tags, " ") }

func (n *note) grams(owner string) []gram {
	set := newGramSet(owner)
	for word := range strings.FieldsSeq(fold.String(n.searchable())) {
		set.addNoteWord([]byte(word))
	}
	for _, tag := range n.Tags {
		set.addTag(foldTag(tag))
	}
	return set.sorted()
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

func (q query) grams(owner string) []gram {
	const enough = 24 // more would cost the index more than they rule out
	set := newGramSet(owner)
	for _, word := range q.words {
		set.addQueryWord([]byte(word))
	}
	for _, tag := range q.tags {
		set.addTag(tag)
	}
	grams := set.sorted()
	return grams[:min(len(grams), enough)]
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
