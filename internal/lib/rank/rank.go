// Package rank orders short texts, in any script, by how well they answer a search.
//
// Make a [Document] of each text once, and give them to [Best] for each search.
package rank

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// The constants of BM25, at their usual values.
const (
	saturation = 1.2  // how soon a repeated term stops counting
	lengthBias = 0.75 // how much less a term counts in a long document
)

// A Document holds the terms of a text. The zero value is empty.
type Document struct {
	counts map[string]float64
	length float64
	name   []string // the distinct terms of its name
}

// Add adds one field of the text, each of whose terms counts weight times.
func (d *Document) Add(text string, weight float64) {
	if d.counts == nil {
		d.counts = map[string]float64{}
	}
	for _, term := range terms(text) {
		d.counts[term] += weight
		d.length += weight
	}
}

// AddName is [Document.Add] for the text's name. The more of that a search holds, the better
// the text ranks: for "create an issue", createIssue comes before createIssueComment.
func (d *Document) AddName(name string, weight float64) {
	d.Add(name, weight)
	for _, word := range words(name) {
		d.name = append(d.name, terms(strings.Join(camelCaseParts(word), " "))...)
	}
	d.name = distinct(d.name)
}

func distinct(terms []string) []string { return slices.Compact(slices.Sorted(slices.Values(terms))) }

// nameShare returns how much of the name is among the wanted terms, from 0 to 1.
func (d *Document) nameShare(wanted []string) (share float64) {
	for _, term := range d.name {
		if slices.Contains(wanted, term) {
			share += 1 / float64(len(d.name))
		}
	}
	return share
}

// Best returns the indexes of the documents that share a term with query, the best first.
func Best(query string, documents []Document) []int {
	var meanLength float64
	for _, d := range documents {
		meanLength += d.length / float64(len(documents))
	}

	scores := make([]float64, len(documents))
	wanted := distinct(terms(query))
	for _, term := range wanted {
		weight := rarity(term, documents)
		for i, d := range documents {
			if count := d.counts[term]; count > 0 {
				damping := saturation * (1 - lengthBias + lengthBias*d.length/meanLength)
				scores[i] += weight * count / (count + damping)
			}
		}
	}

	var found []int
	for i, score := range scores {
		if score > 0 {
			scores[i] *= 1 + documents[i].nameShare(wanted)
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return found
}

// rarity is the inverse document frequency of a term, and always above 0.
func rarity(term string, documents []Document) float64 {
	var holders float64
	for _, d := range documents {
		if d.counts[term] > 0 {
			holders++
		}
	}
	return math.Log(1 + (float64(len(documents))-holders+0.5)/(holders+0.5))
}
