package pdf

import "strings"

// A cff reads a font program in the Compact Font Format. Past its end it reads zeros.
type cff struct {
	data []byte
	at   int
}

func (c *cff) bytes(n int) []byte {
	from := min(max(c.at, 0), len(c.data))
	c.at = from + min(max(n, 0), len(c.data)-from)
	return c.data[from:c.at]
}

func (c *cff) number(size int) int { return int(bigEndian(c.bytes(size))) }

// index reads a list of byte strings.
func (c *cff) index() [][]byte {
	items := make([][]byte, c.number(2))
	if len(items) == 0 {
		return nil
	}
	size := c.number(1)
	offsets := cff{data: c.bytes((len(items) + 1) * size)}
	start := offsets.number(size)
	for i := range items {
		end := offsets.number(size)
		items[i] = c.bytes(end - start)
		start = end
	}
	return items
}

// settings reads a dictionary, and returns the last whole number before each operator of one byte.
func (c *cff) settings() map[int]int {
	found := map[int]int{}
	for last := 0; c.at < len(c.data); {
		switch b := c.number(1); {
		case b == 12:
			c.at++
		case b <= 21:
			found[b] = last
		case b == 28 || b == 29:
			last = c.number(2 * (b - 27))
		case b == 30: // a real number, up to a half byte of ones
			for b&0xf != 0xf && c.at < len(c.data) {
				b = c.number(1)
			}
		case b <= 246:
			last = b - 139
		default: // the negative ones are never offsets
			last = (b-247)*256 + c.number(1) + 108
		}
	}
	return found
}

// fillFromCFF fills in a font program's own encoding, and reports whether it has one.
func fillFromCFF(table *[256]string, program []byte) bool {
	const charsetKey, encodingKey = 15, 16
	c := cff{data: program, at: 2}
	c.at = c.number(1)
	_, tops, ownNames := c.index(), c.index(), c.index()
	if len(tops) == 0 {
		return false
	}
	top := (&cff{data: tops[0]}).settings()
	if top[encodingKey] <= 1 { // a predefined one
		return false
	}

	c.at = top[charsetKey]
	names := c.charset()
	c.at = top[encodingKey]
	format := c.number(1) & 0x7f
	for range c.number(1) {
		first := c.number(1)
		last := min(first+c.number(format), len(table)-1)
		for code := first; code <= last && len(names) > 0; code++ {
			table[code] = cffGlyphText(names[0], ownNames)
			names = names[1:]
		}
	}
	return true
}

// charset returns the number of each glyph's name, for as many glyphs as an encoding can have.
func (c *cff) charset() []int {
	const count = 256
	var names []int
	if c.at <= 2 { // a predefined one
		for len(names) < count {
			names = append(names, len(names)+1)
		}
	}
	format := min(c.number(1), 2) // also the size of a range's length
	for len(names) < count {
		first := c.number(2)
		for i := range min(c.number(format)+1, count) {
			names = append(names, first+i)
		}
	}
	return names
}

func cffGlyphText(name int, ownNames [][]byte) string {
	const standardCount = 391
	if own := name - standardCount; own >= 0 && own < len(ownNames) {
		return glyphText(string(ownNames[own]))
	}
	if standard := strings.Fields(tables()["names:CFF"]); name < len(standard) {
		return glyphText(standard[name])
	}
	return ""
}
