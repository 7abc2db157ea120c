package pdf

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Gaps between glyphs, in multiples of the font's size.
const (
	wordGap      = 0.13
	digitGap     = 0.07 // digits are not kerned apart, and two numbers that run together read as a wrong one
	ideographGap = 0.7  // Chinese and Japanese have no spaces, and are stretched to fill a line
	cellGap      = 1.5  // shown as a tab
	overprint    = 0.1  // a glyph that is painted again this near makes it bold, or is its shadow
)

// lineText returns the text of a line's glyphs, with the spaces that their gaps stand for.
func lineText(glyphs []glyph) string {
	glyphs = leftToRight(glyphs)
	pieces := make([]string, 0, len(glyphs)*5/4)
	var last glyph
	hasSpace := false
	for i, g := range glyphs {
		if g.text == " " || g.text == "" {
			// Some writers put a space where the next glyph covers it.
			hasSpace = hasSpace || g.text == " " && (i+1 == len(glyphs) || glyphs[i+1].x-last.end > 0.02*g.size)
			continue
		}
		if len(pieces) > 0 {
			if accented, ok := withAccent(last, g); ok {
				pieces[len(pieces)-1], last = accented.text, accented
				continue
			}
			if g.text == unknownMark && last.text == unknownMark {
				last, hasSpace = g, false
				continue
			}
			if s := separator(last, g, hasSpace); s != "" {
				pieces = append(pieces, s)
			}
		}
		pieces = append(pieces, g.text)
		last, hasSpace = g, false
	}
	return norm.NFC.String(strings.TrimSpace(strings.Join(inReadingOrder(pieces), "")))
}

func separator(left, right glyph, hasSpace bool) string {
	size := max(left.size, right.size)
	gap := right.x - left.end
	switch {
	case gap > cellGap*size:
		return "\t"
	case hasSpace || gap < -size:
		return " "
	case isExponent(left, right):
		return "^"
	case left.spacing > 0 && left.spacing < 0.2*size: // the letters are spaced out
		gap -= left.spacing
	}
	least := wordGap
	switch {
	case gap <= digitGap*size:
	case isDigit(left.text) && isDigit(right.text):
		least = digitGap
	case isIdeograph(left.text) && isIdeograph(right.text):
		least = ideographGap
	}
	if gap > least*size {
		return " "
	}
	return ""
}

// isExponent reports whether a superscript would read as part of the number before it, as the 6 of 10^6 would.
func isExponent(left, right glyph) bool {
	isRaised := right.size < 0.9*left.size && right.y-left.y > 0.2*left.size && right.x-left.end < wordGap*left.size
	return isRaised && strings.ContainsAny(left.text, "0123456789") && strings.ContainsAny(right.text, "0123456789-−–")
}

func isDigit(text string) bool { return len(text) == 1 && '0' <= text[0] && text[0] <= '9' }

func isIdeograph(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return r >= '\u2e80' && r <= '\u9fff' || r >= '\uff00' && r <= '\uffef'
}

// leftToRight orders a line's glyphs and drops those that are overprinted. It moves whole runs,
// so that two texts that overlap are not shuffled into each other.
func leftToRight(glyphs []glyph) []glyph {
	isInOrder := true
	for i := 1; i < len(glyphs) && isInOrder; i++ {
		isInOrder = glyphs[i].x > glyphs[i-1].x+overprint*glyphs[i].size
	}
	if isInOrder {
		return glyphs
	}

	glyphs = withoutOverprints(glyphs)
	runs := sortedRuns(glyphs, follows)

	// A page that was printed in bands may have the digits of 1.9 in one run, and the point in another.
	return slices.Concat(sortedRuns(glyphs, func(left, right glyph) bool {
		return follows(left, right) && !startsBetween(runs, left, right)
	})...)
}

// sortedRuns cuts glyphs wherever two are not joined, and sorts the pieces from left to right.
func sortedRuns(glyphs []glyph, isJoined func(left, right glyph) bool) [][]glyph {
	var runs [][]glyph
	start := 0
	for i := 1; i <= len(glyphs); i++ {
		if i == len(glyphs) || !isJoined(glyphs[i-1], glyphs[i]) {
			runs = append(runs, glyphs[start:i])
			start = i
		}
	}
	slices.SortStableFunc(runs, func(a, b []glyph) int { return cmp.Compare(a[0].x, b[0].x) })
	return runs
}

// startsBetween reports whether the first glyph of one of the sorted runs fits the gap between two others.
func startsBetween(runs [][]glyph, left, right glyph) bool {
	slack := overprint * right.size
	if right.x-left.end < slack {
		return false
	}
	i := sort.Search(len(runs), func(i int) bool { return runs[i][0].x >= left.end-slack })
	return i < len(runs) && runs[i][0].end <= right.x+slack
}

func follows(left, right glyph) bool {
	if accents[left.text] != "" || accents[right.text] != "" {
		return math.Abs(right.x-left.x) < right.size
	}
	return right.x >= left.x-overprint*right.size && right.x-left.end < right.size/2
}

func withoutOverprints(glyphs []glyph) []glyph {
	order := make([]int, len(glyphs))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		return cmp.Or(strings.Compare(glyphs[i].text, glyphs[j].text), cmp.Compare(glyphs[i].x, glyphs[j].x))
	})
	isRepeat := make([]bool, len(glyphs))
	for k := 1; k < len(order); k++ {
		a, b := glyphs[order[k-1]], glyphs[order[k]]
		near := min(overprint*a.size, (a.end-a.x)/2)
		if a.text == b.text && b.x-a.x < near && math.Abs(a.y-b.y) < 2*overprint*a.size {
			isRepeat[max(order[k-1], order[k])] = true
			order[k] = min(order[k-1], order[k]) // the one that was painted first stays
		}
	}
	kept := make([]glyph, 0, len(glyphs))
	for i, g := range glyphs {
		if !isRepeat[i] {
			kept = append(kept, g)
		}
	}
	return kept
}

// accents are the marks that TeX paints over a letter, with their combining forms.
var accents = map[string]string{
	"`": "\u0300", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "¯": "\u0304", "˘": "\u0306", "˙": "\u0307",
	"¨": "\u0308", "˚": "\u030a", "˝": "\u030b", "ˇ": "\u030c", "¸": "\u0327", "˛": "\u0328",
}

// withAccent returns two glyphs as one, if one is an accent that stands over the other.
func withAccent(a, b glyph) (glyph, bool) {
	if b.x > a.end-0.15*a.size {
		return glyph{}, false
	}
	if accents[a.text] != "" {
		a, b = b, a
	}
	if accents[b.text] == "" || accents[a.text] != "" {
		return glyph{}, false
	}
	a.text = strings.Replace(a.text, "ı", "i", 1) + accents[b.text]
	return a, true
}

// inReadingOrder turns round the Arabic and Hebrew in a line, whose glyphs stand from right to left.
func inReadingOrder(pieces []string) []string {
	if !slices.ContainsFunc(pieces, isRightToLeft) {
		return pieces
	}
	balance := 0
	for _, piece := range pieces {
		if isRightToLeft(piece) {
			balance++
		} else if isLeftToRight(piece) {
			balance--
		}
	}
	inner, outer := isRightToLeft, isLeftToRight
	if balance >= 0 {
		slices.Reverse(pieces)
		inner, outer = outer, inner
	}

	for start := 0; start < len(pieces); start++ {
		if !inner(pieces[start]) {
			continue
		}
		last := start
		for i := start; i < len(pieces) && !outer(pieces[i]) && pieces[i] != "\t"; i++ {
			if inner(pieces[i]) {
				last = i
			}
		}
		slices.Reverse(pieces[start : last+1])
		start = last
	}
	return pieces
}

func isRightToLeft(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return r >= '\u0590' && r <= '\u08ff' && !unicode.IsDigit(r)
}

func isLeftToRight(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return !isRightToLeft(text) && (unicode.IsLetter(r) || unicode.IsDigit(r))
}
