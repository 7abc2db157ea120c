package office

import (
	"cmp"
	"strconv"
	"strings"
)

const (
	maxLevels     = 9
	maxLabelBytes = 256
)

// numbering counts the items of a Word file's lists, whose numbers are not stored.
type numbering map[string]*list // by numId

type list struct {
	levels   [maxLevels]*node
	counts   *[maxLevels]int // items so far; lists with the same definition go on from each other
	restarts map[int]int     // the number at which a level starts anew, when this list first uses it
}

func newNumbering(root *node) numbering {
	definitions := map[string]list{}
	for _, n := range root.all("abstractNum") {
		l := list{counts: new([maxLevels]int)}
		l.setLevels(n)
		definitions[n.attr("abstractNumId")] = l
	}

	lists := numbering{}
	for _, n := range root.all("num") {
		l, ok := definitions[n.value("abstractNumId")]
		if !ok {
			continue
		}
		l.setLevels(n)
		l.restarts = map[int]int{}
		for _, override := range n.all("lvlOverride") {
			if start := override.child("startOverride"); start != nil {
				l.restarts[override.number("ilvl")] = start.number("val")
			}
		}
		lists[n.attr("numId")] = &l
	}
	return lists
}

func (l *list) setLevels(definition *node) {
	for _, level := range definition.all("lvl") {
		l.levels[clampLevel(level.number("ilvl"))] = level
	}
}

func clampLevel(level int) int { return min(max(level, 0), maxLevels-1) }

// next counts an item and returns its label, such as "-" or "2.1".
func (l *list) next(level int) string {
	if start, ok := l.restarts[level]; ok {
		l.counts[level] = start - l.start(level)
		delete(l.restarts, level)
	}
	l.counts[level]++
	clear(l.counts[level+1:])

	label := l.levels[level].value("lvlText")
	if cmp.Or(l.style(level), "bullet") == "bullet" || len(label) > maxLabelBytes {
		return "-"
	}
	for i := range level + 1 {
		if l.counts[i] == 0 && i < level { // Word counts a level that was skipped
			l.counts[i] = 1
		}
		style := l.style(i)
		if l.levels[level].child("isLgl") != nil {
			style = "decimal"
		}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), numeral(l.start(i)+l.counts[i]-1, style))
	}
	return label
}

func (l *list) start(level int) int    { return l.levels[level].child("start").number("val") }
func (l *list) style(level int) string { return l.levels[level].first("numFmt").attr("val") }

// numeral writes n in one of Word's styles, or else in digits.
func numeral(n int, style string) string {
	isChinese := strings.Contains(style, "Counting") // also Japanese and Taiwanese
	switch {
	case style == "none":
		return ""
	case n < 1 || n > 999:
	case style == "lowerLetter":
		return strings.Repeat(string(rune('a'+(n-1)%26)), (n-1)/26+1)
	case style == "upperLetter":
		return strings.ToUpper(numeral(n, "lowerLetter"))
	case style == "lowerRoman":
		return romanDigit(n/100, "cdm") + romanDigit(n/10%10, "xlc") + romanDigit(n%10, "ivx")
	case style == "upperRoman":
		return strings.ToUpper(numeral(n, "lowerRoman"))
	case style == "decimalZero" && n < 10:
		return "0" + strconv.Itoa(n)
	case style == "decimalEnclosedCircle" && n <= 20:
		return string(rune('①' + n - 1))
	case isChinese && n < 100:
		ones := []string{"", "一", "二", "三", "四", "五", "六", "七", "八", "九"}
		tens := []string{"", "十", "二十", "三十", "四十", "五十", "六十", "七十", "八十", "九十"}
		return tens[n/10] + ones[n%10]
	}
	return strconv.Itoa(n)
}

// romanDigit writes a digit with the letters for one, five and ten of its place.
func romanDigit(digit int, letters string) string {
	shapes := []string{"", "0", "00", "000", "01", "1", "10", "100", "1000", "02"}
	return strings.Map(func(r rune) rune { return rune(letters[r-'0']) }, shapes[digit])
}
