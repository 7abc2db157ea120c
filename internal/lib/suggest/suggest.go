// Package suggest words the "did you mean" part of an error.
package suggest

import (
	"fmt"
	"strings"
)

// maxWord bounds the work: nothing longer is a slip of a known name.
const maxWord = 128

// Hint returns a clause that starts with "; " and points from the unknown word
// to the nearest known one, or else lists them. It is empty if none is known.
func Hint(word string, known []string) string {
	const maxListed = 40
	if near := Nearest(word, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	switch {
	case len(known) == 0:
		return ""
	case len(known) > maxListed:
		return fmt.Sprintf("; choose from %s and %d more", strings.Join(known[:maxListed], ", "), len(known)-maxListed)
	}
	return "; choose from " + strings.Join(known, ", ")
}

// Nearest returns the known word that word most likely stands for, or "".
func Nearest(word string, known []string) string {
	if word == "" || len(word) > maxWord {
		return ""
	}
	word = strings.ToLower(word)
	best, bestCost := "", len(word)/3+2
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		cost := distance([]rune(word), []rune(lower))
		if len(word) > 1 && (strings.Contains(lower, word) || strings.Contains(word, lower)) {
			cost = min(cost, len(word)/3+1) // "id" for "todo_id"
		}
		if cost < bestCost {
			best, bestCost = candidate, cost
		}
	}
	return best
}

// IsSlipOf reports whether word differs from known only by case, by _ and -, or
// by one letter.
func IsSlipOf(word, known string) bool {
	plain := strings.ReplaceAll(strings.ToLower(word), "_", "")
	plain = strings.ReplaceAll(plain, "-", "")
	return distance([]rune(plain), []rune(strings.ToLower(known))) <= 1
}

// distance counts the insertions, deletions and replacements from a to b.
func distance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
