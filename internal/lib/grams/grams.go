// Package grams lets a database's index find any part of a text, in any script.
//
// Word tokenizers cannot find a part of a word, or anything in Chinese. So a text
// is indexed by its grams: every run of one, two and, in alphabets, three
// characters. The index proposes the texts that have a query's grams, and its user
// checks each of them. Begin with [NewSet]. Stored indexes hold these hashes, so
// changing them takes a migration.
package grams

import (
	"hash/crc32"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Gram is a hash of a few characters.
type Gram = int32

const (
	// firstIdeograph divides alphabets, whose pairs are too common to narrow a
	// search, from scripts with thousands of characters.
	firstIdeograph = 0x2e80
	// maxQueryGrams is where more would cost an index more than they rule out.
	maxQueryGrams = 24
)

// A Set collects the grams of a text or of a query.
type Set struct {
	seed  uint32
	grams []Gram
}

// NewSet returns an empty set. Sets of different owners share no gram, but by chance.
func NewSet(owner string) *Set { return &Set{seed: crc32.ChecksumIEEE([]byte(owner + "\x00"))} }

// AddWhole adds text as one gram, whatever its length.
func (s *Set) AddWhole(text []byte) {
	s.grams = append(s.grams, Gram(crc32.Update(s.seed, crc32.IEEETable, text)&math.MaxInt32))
}

// AddText adds every gram of each word of a folded text.
func (s *Set) AddText(folded string) {
	lengths := make([]int, 0, 3)
	for field := range strings.FieldsSeq(folded) {
		for word := []byte(field); len(word) > 0; word = word[lengths[0]:] {
			lengths = gramLengths(lengths[:0], word)
			for _, length := range lengths {
				s.AddWhole(word[:length])
			}
		}
	}
}

// AddQuery adds only those grams of the folded words that no longer one holds, since they imply the rest.
func (s *Set) AddQuery(words []string) {
	for _, field := range words {
		word := []byte(field)
		covered := 0
		for start := 0; start < len(word); {
			lengths := gramLengths(nil, word[start:])
			end := start + lengths[len(lengths)-1]
			if end > covered {
				s.AddWhole(word[start:end])
				covered = end
			}
			start += lengths[0]
		}
	}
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

// All returns each gram once, for an index to store.
func (s *Set) All() []Gram {
	slices.Sort(s.grams)
	s.grams = slices.Compact(s.grams)
	return s.grams
}

// Enough returns as many grams as are worth looking up.
func (s *Set) Enough() []Gram {
	all := s.All()
	return all[:min(len(all), maxQueryGrams)]
}

// Tokens spells grams as words for SQLite's index, where a list means "all of".
func Tokens(grams []Gram) string {
	text := make([]byte, 0, len(grams)*7)
	for _, g := range grams {
		text = append(strconv.AppendInt(text, int64(g), 36), ' ')
	}
	return string(text)
}
