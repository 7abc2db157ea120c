package pdf

import (
	"bytes"
	"math"
	"slices"
)

const (
	maxTextBytes = 1 << 20 // on one page
	maxOperands  = 64
	maxSaved     = 10_000 // graphics states
	maxFormDepth = 32
)

// A matrix maps one space to another, as [a b c d e f].
type matrix [6]float64

var identity = matrix{1, 0, 0, 1, 0, 0}

// then returns the matrix that applies m and then n.
func (m matrix) then(n matrix) matrix {
	return matrix{
		m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3],
		m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3],
		m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5],
	}
}

func (m matrix) moved(x, y float64) matrix {
	m[4] += x*m[0] + y*m[2]
	m[5] += x*m[1] + y*m[3]
	return m
}

// state is the part of the graphics state that places text.
type state struct {
	transform                                        matrix
	font                                             *font
	size, charSpace, wordSpace, scale, leading, rise float64
}

// A painter follows the instructions of one page, and hands its glyphs to a layout.
type painter struct {
	file *File
	state
	saved             []state
	cursor, lineStart matrix
	forms             []int32 // that are being painted
	marks             int     // open marked sequences
	actual            *actualText

	layout         layout
	known, unknown int // glyphs
	area           float64
	pictureArea    float64
	hasPaths       bool
}

// An actualText stands in for the glyphs of a marked sequence, such as a ligature or an emoji.
type actualText struct {
	text    string
	depth   int
	isShown bool
}

func newPainter(f *File) *painter {
	return &painter{
		file: f, state: state{transform: identity, scale: 1}, cursor: identity, lineStart: identity,
		layout: layout{glyphs: f.glyphs[:0]},
	}
}

func (p *painter) paintPage(pg page) {
	box := p.file.numbers(pg.box)
	p.area = math.Abs((box[2] - box[0]) * (box[3] - box[1]))
	streams := p.file.list(pg.dict.entry("Contents"))
	if len(streams) == 0 && pg.dict.entry("Contents").kind == reference && p.file.isRebuilt {
		giveUp("it is damaged (the page's content is missing)")
	}
	var content []byte
	for _, s := range streams {
		if data := p.file.data(s); content == nil {
			content = data // most pages have only one, which then needs no copy
		} else {
			content = append(append(content, '\n'), data...)
		}
	}
	p.paint(content, pg.resources)
}

func (p *painter) paint(content []byte, resources value) {
	l := lexer{data: content, scratch: make([]value, 0, 128)} // no operator takes two arrays
	fonts := map[string]*font{}
	var operands []value
	for step := 0; !l.done(); step++ {
		if step%1024 == 0 {
			p.file.checkDeadline()
		}
		v := l.next()
		if v.kind != keyword {
			if len(operands) < maxOperands {
				operands = append(operands, v)
			}
			continue
		}

		switch string(v.bytes) {
		case "Tf":
			key := operand(operands, 0).bytes
			if fonts[string(key)] == nil {
				fonts[string(key)] = p.file.font(p.file.get(resources, "Font").entry(string(key)))
			}
			p.font, p.size = fonts[string(key)], operand(operands, 1).number
		case "Do":
			p.paintObject(p.file.get(resources, "XObject", string(operand(operands, 0).bytes)), resources)
		case "ID":
			skipInlineImage(&l)
			p.notePicture()
		case "BMC", "BDC":
			p.beginMark(operand(operands, 1), resources)
		default:
			p.apply(v.bytes, operands)
		}
		operands = operands[:0]
	}
}

func operand(operands []value, i int) value {
	if i >= len(operands) {
		return value{}
	}
	return operands[i]
}

// apply carries out an operator that needs no resources.
func (p *painter) apply(operator []byte, operands []value) {
	var n matrix
	for i := range min(len(operands), len(n)) {
		n[i] = operands[i].number
	}
	switch string(operator) {
	case "q":
		if len(p.saved) < maxSaved {
			p.saved = append(p.saved, p.state)
		}
	case "Q":
		if last := len(p.saved) - 1; last >= 0 {
			p.state, p.saved = p.saved[last], p.saved[:last]
		}
	case "cm":
		p.transform = n.then(p.transform)
	case "BT":
		p.cursor, p.lineStart = identity, identity
	case "Tm":
		p.cursor, p.lineStart = n, n
	case "Td":
		p.newLine(n[0], n[1])
	case "TD":
		p.leading = -n[1]
		p.newLine(n[0], n[1])
	case "T*":
		p.newLine(0, -p.leading)
	case "Tc":
		p.charSpace = n[0]
	case "Tw":
		p.wordSpace = n[0]
	case "Tz":
		p.scale = n[0] / 100
	case "TL":
		p.leading = n[0]
	case "Ts":
		p.rise = n[0]
	case "Tj":
		p.show(operands)
	case "TJ":
		p.show(operand(operands, 0).items)
	case "'":
		p.newLine(0, -p.leading)
		p.show(operands)
	case `"`:
		p.wordSpace, p.charSpace = n[0], n[1]
		p.newLine(0, -p.leading)
		p.show([]value{operand(operands, 2)})
	case "EMC":
		if p.actual != nil && p.actual.depth == p.marks {
			p.actual = nil
		}
		p.marks--
	case "c", "l":
		p.hasPaths = true
	}
}

func (p *painter) newLine(x, y float64) {
	p.lineStart = p.lineStart.moved(x, y)
	p.cursor = p.lineStart
}

func (p *painter) beginMark(properties, resources value) {
	p.marks++
	if properties.kind == name {
		properties = p.file.get(resources, "Properties", string(properties.bytes))
	}
	if replacement := p.file.get(properties, "ActualText"); replacement.kind == text && p.actual == nil {
		p.actual = &actualText{text: readable(textString(replacement.bytes)), depth: p.marks}
	}
}

// show paints strings, and moves back by the numbers between them.
func (p *painter) show(items []value) {
	if p.font == nil {
		p.font = p.file.font(value{})
	}
	m := p.cursor.moved(0, p.rise).then(p.transform)
	dx, dy := m[0]*p.scale, m[1]*p.scale // the step on the page for one unit of advance
	if p.font.isVertical {
		dx, dy = -m[2], -m[3]
	}
	unit := math.Copysign(math.Hypot(dx, dy), p.size)
	if unit == 0 || math.IsNaN(unit) || math.IsInf(unit, 0) {
		return
	}

	// The layout gets places along the text's own direction, so that turned text needs no other rules.
	dx, dy = dx/unit, dy/unit
	start := m[4]*dx + m[5]*dy
	g := glyph{y: m[5]*dx - m[4]*dy, size: math.Abs(p.size) * math.Hypot(m[2], m[3]) * p.font.height}
	p.layout.turn(dx, dy)

	advance := 0.0
	for _, item := range items {
		if p.font.isVertical {
			item.number = -item.number
		}
		advance -= item.number / 1000 * p.size
		for codes := item.bytes; len(codes) > 0; {
			c, length := p.font.next(codes)
			g.text, g.x = c.text, start+advance*unit
			g.end = g.x + c.width*p.size*unit
			g.spacing = p.charSpace * unit
			p.place(g)

			advance += c.width*p.size + p.charSpace
			if length == 1 && codes[0] == ' ' {
				advance += p.wordSpace
			}
			codes = codes[length:]
		}
	}
	if p.font.isVertical {
		p.cursor = p.cursor.moved(0, -advance)
	} else {
		p.cursor = p.cursor.moved(advance*p.scale, 0)
	}
}

func (p *painter) place(g glyph) {
	if p.actual != nil && p.actual.text != unknownMark {
		if p.actual.isShown {
			p.layout.widenLast(g)
			return
		}
		g.text, p.actual.isShown = p.actual.text, true
	}
	switch g.text {
	case unknownMark:
		p.unknown++
	case " ", "":
	default:
		p.known++
	}
	p.layout.add(g)
}

// paintObject paints a picture, or a form, which is a piece of page that can be used many times.
func (p *painter) paintObject(object, resources value) {
	if p.file.get(object, "Subtype").is("Image") {
		p.notePicture()
		return
	}
	if object.kind != stream || slices.Contains(p.forms, object.id) {
		return
	}
	if len(p.forms) >= maxFormDepth {
		giveUp("its drawings are nested deeper than the limit of %d", maxFormDepth)
	}
	if own := object.entry("Resources"); own.kind != null {
		resources = own
	}

	outer, saved := p.state, p.saved
	p.saved = nil
	if m := object.entry("Matrix"); m.kind != null {
		p.transform = matrix(p.file.numbers(m)).then(p.transform)
	}
	p.forms = append(p.forms, object.id)
	p.paint(p.file.data(object), resources)
	p.forms = p.forms[:len(p.forms)-1]
	p.state, p.saved = outer, saved
}

func (p *painter) notePicture() {
	m := p.transform
	p.pictureArea += math.Abs(m[0]*m[3] - m[1]*m[2])
}

// skipInlineImage passes over a picture's bytes. They have no length, and end at an EI that text follows.
func skipInlineImage(l *lexer) {
	isBinary := func(r rune) bool { return r > '~' || r < ' ' && (r == 0 || classes[r] != space) }
	data := l.data[l.at:]
	for at := range occurrences(data, "EI") {
		after := data[at+2 : min(at+12, len(data))]
		if len(after) == 0 || classes[after[0]] == space && !bytes.ContainsFunc(after, isBinary) {
			l.at += at + 2
			return
		}
	}
	l.at = len(l.data)
}
