package pdf

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
	"unicode/utf16"
)

const (
	maxCMapEntries = 500_000
	maxCodeSpaces  = 100
	maxOverlaps    = 256 // ranges that are looked through for one that holds a code
)

// spans hold a value for each of some ranges of numbers.
type spans[T any] []span[T]

type span[T any] struct {
	first, last uint64
	value       T
}

func (s *spans[T]) add(first, last uint64, value T) { *s = append(*s, span[T]{first, last, value}) }

// sort must be called between add and find.
func (s spans[T]) sort() {
	slices.SortStableFunc(s, func(a, b span[T]) int { return cmp.Compare(a.first, b.first) })
}

// find returns the value of the range that holds n, and how far into the range n lies.
func (s spans[T]) find(n uint64) (value T, offset int, ok bool) {
	after := sort.Search(len(s), func(i int) bool { return s[i].first > n })
	for _, candidate := range slices.Backward(s[max(after-maxOverlaps, 0):after]) {
		if n <= candidate.last {
			return candidate.value, int(n - candidate.first), true
		}
	}
	return value, 0, false
}

// A cmap maps a font's codes to text or to CIDs. A nil one maps nothing.
type cmap struct {
	parent     string // the predefined map that it adds to
	codeSpaces [][2][]byte
	texts      spans[[]byte] // in UTF-16
	cids       spans[int]
}

func (o *objects) cmap(s value) *cmap {
	if s.kind != stream {
		return nil
	}
	return o.parseCMap(o.data(s))
}

func (o *objects) parseCMap(data []byte) *cmap {
	m := new(cmap)
	l := lexer{data: data}
	var operands []value
	for !l.done() {
		v := l.next()
		if len(operands)+len(m.texts)+len(m.cids) > maxCMapEntries {
			giveUp("a font has more than the limit of %d characters", maxCMapEntries)
		}
		if v.kind != keyword {
			operands = append(operands, v)
			continue
		}
		o.checkDeadline()
		m.apply(string(v.bytes), operands)
		operands = operands[:0]
	}
	m.texts.sort()
	m.cids.sort()
	return m
}

func (m *cmap) apply(operator string, operands []value) {
	size := 2
	if operator == "endbfrange" || operator == "endcidrange" {
		size = 3
	}
	if operator == "usecmap" {
		m.parent = string(operand(operands, 0).bytes)
	}
	for ; len(operands) >= size; operands = operands[size:] {
		first, last, target := bigEndian(operands[0].bytes), bigEndian(operands[size-2].bytes), operands[size-1]
		switch operator {
		case "endcodespacerange":
			low, high := operands[0].bytes, target.bytes
			if len(low) == len(high) && len(low) <= 4 && len(m.codeSpaces) < maxCodeSpaces {
				m.codeSpaces = append(m.codeSpaces, [2][]byte{low, high})
			}
		case "endcidchar", "endcidrange":
			m.cids.add(first, last, target.int())
		case "endbfchar", "endbfrange":
			if target.kind == text {
				m.texts.add(first, last, target.bytes)
			}
			for i, item := range target.items {
				m.texts.add(first+uint64(i), first+uint64(i), item.bytes)
			}
		}
	}
}

// codeLength returns how many bytes the first code takes, or 0 if m does not say.
func (m *cmap) codeLength(codes []byte) int {
	if m == nil {
		return 0
	}
	for _, space := range m.codeSpaces {
		low, high := space[0], space[1]
		n := 0
		for n < min(len(low), len(codes)) && low[n] <= codes[n] && codes[n] <= high[n] {
			n++
		}
		if n == len(low) {
			return n
		}
	}
	return 0
}

func (m *cmap) cid(code []byte) (int, bool) {
	if m == nil {
		return 0, false
	}
	first, offset, ok := m.cids.find(bigEndian(code))
	return first + offset, ok
}

func (m *cmap) text(code []byte) (string, bool) {
	if m == nil {
		return "", false
	}
	first, offset, ok := m.texts.find(bigEndian(code))
	units := codeUnits(first)
	if len(units) > 0 {
		units[len(units)-1] += uint16(offset)
	}
	return string(utf16.Decode(units)), ok
}

// codeUnits splits UTF-16 with the high byte first.
func codeUnits(data []byte) []uint16 {
	if len(data) == 1 {
		return []uint16{uint16(data[0])}
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = binary.BigEndian.Uint16(data[2*i:])
	}
	return units
}

// textString decodes a string that is not shown by a font, such as a comment.
func textString(data []byte) string {
	if rest, ok := bytes.CutPrefix(data, []byte("\xfe\xff")); ok {
		return string(utf16.Decode(codeUnits(rest)))
	}
	if rest, ok := bytes.CutPrefix(data, []byte("\ufeff")); ok {
		return string(rest)
	}
	high := []rune("•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž €") // where PDF's own encoding leaves Latin-1
	runes := make([]rune, len(data))
	for i, b := range data {
		runes[i] = rune(b)
		if b >= 0x80 && b <= 0xa0 {
			runes[i] = high[b-0x80]
		}
	}
	return string(runes)
}
