package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Distances, in multiples of the font's size.
const (
	sameLine     = 0.5 // between baselines, which allows for superscripts
	sameRow      = 0.3 // between the baselines of lines that were painted apart
	paragraphGap = 1.9 // between baselines
	proseWidth   = 12  // of a line that is more than a label or a cell
)

// maxWrappedLines is how many lines a cell may have before the next cell is taken for a separate pass over the page.
const maxWrappedLines = 4

// A glyph is a character on the page. x runs along its line and y up from it.
type glyph struct {
	text      string
	x, end, y float64
	size      float64
	spacing   float64 // that follows each glyph of its string
}

// A line is glyphs that were painted one after another on one baseline.
type line struct {
	glyphs      []glyph
	direction   int // in degrees
	y, size     float64
	left, right float64
	isField     bool
}

// A layout keeps lines in the order in which they were painted, which for nearly all writers is the order of
// reading, columns included. Only a form that was filled in afterwards is put together by position.
type layout struct {
	lines     []line
	glyphs    []glyph // of all the lines
	direction int
	dx, dy    float64
	bytes     int
}

// turn sets the direction of the glyphs that follow.
func (l *layout) turn(dx, dy float64) {
	if dx != l.dx || dy != l.dy {
		l.dx, l.dy = dx, dy
		l.direction = int(math.Round(math.Atan2(dy, dx)*180/math.Pi+360)) % 360
	}
}

// count adds to the page's text, and gives up if that has become too long.
func (l *layout) count(bytes int) {
	l.bytes += max(bytes, 1)
	if l.bytes > maxTextBytes {
		giveUp("a page has more than the limit of %d MB of text", maxTextBytes>>20)
	}
}

func (l *layout) add(g glyph) {
	l.count(len(g.text))
	if !l.continuesLine(g) {
		if g.text == " " {
			return
		}
		l.lines = append(l.lines, line{direction: l.direction, y: g.y, size: g.size, left: g.x, right: g.end})
	}
	current := &l.lines[len(l.lines)-1]
	if len(l.glyphs) == cap(l.glyphs) { // append would grow it in many small steps
		l.glyphs = slices.Grow(l.glyphs, max(2*len(l.glyphs), 1024))
	}
	l.glyphs = append(l.glyphs, g)
	current.glyphs = slices.Clip(l.glyphs[len(l.glyphs)-len(current.glyphs)-1:])
	current.left, current.right = min(current.left, g.x), max(current.right, g.end)
	if g.size > current.size && g.text != " " {
		current.y, current.size = g.y, g.size
	}
}

func (l *layout) continuesLine(g glyph) bool {
	if len(l.lines) == 0 {
		return false
	}
	current := &l.lines[len(l.lines)-1]
	last := &l.glyphs[len(l.glyphs)-1]
	reach := sameLine * max(current.size, g.size)
	if math.Abs(g.x-last.end) > 2*reach { // a large letter does not gather the small lines beside it
		reach = sameLine * min(current.size, g.size)
	}
	isLevel := math.Abs(g.y-current.y) <= reach || math.Abs(g.y-last.y) <= sameRow*g.size
	return current.direction == l.direction && isLevel
}

// widenLast lets the last glyph cover another that it stands for.
func (l *layout) widenLast(g glyph) {
	if l.continuesLine(g) {
		last := &l.glyphs[len(l.glyphs)-1]
		last.x, last.end = min(last.x, g.x), max(last.end, g.end)
	}
}

// markField says that the last line holds the value of a form's field.
func (l *layout) markField() { l.lines[len(l.lines)-1].isField = true }

func (l *layout) text() string {
	l.joinRows()
	var lines []string
	var above *line
	for i := range l.lines {
		current := &l.lines[i]
		text := lineText(current.glyphs)
		if text == "" || text == unknownMark && above != nil && lines[len(lines)-1] == unknownMark {
			continue
		}
		switch {
		case above == nil:
		case math.Abs(above.y-current.y) > paragraphGap*max(above.size, current.size):
			lines = append(lines, "")
		default:
			lines[len(lines)-1], text = mendHyphen(lines[len(lines)-1], text)
		}
		if text != "" {
			lines = append(lines, text)
		}
		above = current
	}
	return strings.Join(lines, "\n")
}

// joinRows moves each line that belongs beside an earlier one into that.
func (l *layout) joinRows() {
	const maxCandidates = 50
	rows := map[[2]int][]int{} // lines by direction and rounded baseline
	beside := make([]int, len(l.lines))
	columnLines := 0
	for i, current := range l.lines {
		beside[i] = -1
		reach := min(sameRow*current.size, 6)
		if current.isField {
			reach = 6
		}
		for step := -6; step <= 6; step++ {
			candidates := rows[[2]int{current.direction, int(current.y) + step}]
			for _, j := range candidates[max(len(candidates)-maxCandidates, 0):] {
				if math.Abs(l.lines[j].y-current.y) <= reach && (beside[i] < 0 || l.isNearer(j, beside[i], current)) {
					beside[i] = j
				}
			}
		}
		if j := beside[i]; j >= 0 && current.isProse() && l.lines[j].isProse() && current.gapTo(l.lines[j]) > 0 {
			columnLines++
		}
		key := [2]int{current.direction, int(current.y)}
		rows[key] = append(rows[key], i)
	}

	hasColumns := columnLines >= 2
	home := make([]int, len(l.lines)) // the line that each has become part of
	for i, j := range beside {
		home[i] = i
		if j < 0 {
			continue
		}
		current, other := &l.lines[i], l.lines[j]
		isTouching := current.gapTo(other) < current.size/2
		isLater := i-j > maxWrappedLines || other.isLabel()
		if current.isField || isTouching || isLater && !hasColumns {
			home[i] = home[j]
			l.lines[home[i]].glyphs = append(l.lines[home[i]].glyphs, current.glyphs...)
		}
	}
	for i := range l.lines {
		if home[i] != i {
			l.lines[i].glyphs = nil
		}
	}
}

func (l *layout) isNearer(i, j int, to line) bool {
	return cmp.Less(to.gapTo(l.lines[i]), to.gapTo(l.lines[j]))
}

// gapTo returns the space between two lines along their direction. It is negative if they overlap.
func (a line) gapTo(b line) float64 { return max(a.left-b.right, b.left-a.right) }

func (a line) isProse() bool { return a.right-a.left > proseWidth*a.size && len(a.glyphs) > proseWidth }

func (a line) isLabel() bool {
	for _, g := range slices.Backward(a.glyphs) {
		if g.text != " " {
			return g.text == ":" || g.text == "："
		}
	}
	return false
}

// mendHyphen moves the rest of a word that was broken at the end of a line up to its start.
func mendHyphen(above, below string) (string, string) {
	stem, isBroken := strings.CutSuffix(above, "-")
	if !isBroken {
		return above, below
	}
	start := strings.TrimLeft(stem[strings.LastIndexAny(stem, " \t")+1:], `("“‘'[`)
	rest, others, _ := strings.Cut(below, " ")
	first, _ := utf8.DecodeRuneInString(rest)
	isNotLetter := func(r rune) bool { return !unicode.IsLetter(r) }
	if start == "" || !unicode.IsLower(first) || strings.Contains(rest, "\t") {
		return above, below
	}
	if strings.ContainsFunc(start, isNotLetter) || strings.ContainsAny(rest, "-0123456789") {
		return above + rest, others // the hyphen is likely its own, as in an address or a key
	}
	return stem + rest, others
}
