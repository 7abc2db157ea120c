// Package rank orders short texts, in any script, by how well they answer a search.
//
// Make a [Document] of each text once, and give them to [Best] for each search.
package rank

import (
	"cmp"
	"math"
	"slices"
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

// Best returns the indexes of the documents that share a term with query, the best first.
func Best(query string, documents []Document) []int {
	var meanLength float64
	for _, d := range documents {
		meanLength += d.length / float64(len(documents))
	}

	scores := make([]float64, len(documents))
	for _, term := range slices.Compact(slices.Sorted(slices.Values(terms(query)))) {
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
