package office

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/document/numfmt"
	"github.com/miniclaw/miniclaw/internal/lib/document/symbolfont"
)

// A canvas is a part in which pictures, charts and diagrams may stand. All three programs draw them alike.
type canvas struct {
	*archive
	links relations
}

func (a *archive) canvas(ctx context.Context, part string) canvas {
	return canvas{a, a.relations(ctx, part)}
}

// address returns where a hyperlink leads, if that is outside the file.
func (c canvas) address(hyperlink *node) string {
	return c.repeat(c.links.byID[hyperlink.relationID()].address)
}

// shapes returns the text of the shapes under n, one block each.
func (c canvas) shapes(ctx context.Context, n *node) []string {
	var blocks []string
	for _, shape := range n.all("sp", "pic", "graphicFrame") {
		switch shape.name {
		case "sp":
			blocks = append(blocks, c.shapeText(shape))
		case "pic":
			blocks = append(blocks, picture(shape.first("cNvPr")))
		default:
			blocks = append(blocks, c.graphic(ctx, shape.first("graphicData")))
		}
	}
	return blocks
}

func picture(properties *node) string {
	description := join([]string{properties.attr("title"), properties.attr("descr"), properties.attr("alt")}, " ")
	return cmp.Or(labelled("Picture", description), "[Picture]")
}

func (c canvas) shapeText(shape *node) string {
	placeholder := shape.first("ph")
	switch placeholder.attr("type") {
	case "title", "ctrTitle":
		title := oneLine(c.paragraphs(shape.child("txBody"), false), " ")
		if title == "" {
			return ""
		}
		return "# " + title
	case "sldNum", "sldImg":
		return ""
	case "", "body", "obj":
		return c.paragraphs(shape.child("txBody"), placeholder != nil)
	}
	return c.paragraphs(shape.child("txBody"), false)
}

// paragraphs returns the lines of a text body. With isList they have bullets unless they say otherwise.
func (c canvas) paragraphs(body *node, isList bool) string {
	var lines []string
	var counts [maxLevels]int
	for _, p := range body.all("p") {
		text := c.runs(p)
		if strings.TrimSpace(text) == "" {
			continue
		}
		format := p.child("pPr")
		level := clampLevel(format.number("lvl"))
		indent := strings.Repeat("  ", level)
		clear(counts[level+1:])

		if numbering := format.child("buAutoNum"); numbering != nil {
			number := max(numbering.number("startAt"), 1) + counts[level]
			counts[level]++
			lines = append(lines, indent+strconv.Itoa(number)+". "+text)
			continue
		}
		counts[level] = 0
		if format.child("buChar") != nil || isList && format.child("buNone") == nil {
			text = indent + "- " + text
		}
		lines = append(lines, text)
	}
	return strings.Join(lines, "\n")
}

func (c canvas) runs(paragraph *node) string {
	var spans []span
	for _, run := range paragraph.all("r", "fld", "br", "oMath") {
		switch run.name {
		case "br":
			spans = append(spans, span{text: "\n"})
		case "oMath":
			spans = append(spans, span{text: formula(run)})
		default:
			spans = append(spans, span{
				text:    runText(run),
				address: c.address(run.child("rPr", "hlinkClick")),
				raised:  run.child("rPr").number("baseline") > 0,
				struck:  cmp.Or(run.child("rPr").attr("strike"), "noStrike") != "noStrike",
			})
		}
	}
	return joinSpans(spans)
}

// runText returns a run's text. It may name one font for its letters, and another for its private characters.
func runText(run *node) string {
	symbols := symbolfont.Named(run.child("rPr", "sym").attr("typeface"))
	text := strings.Map(func(r rune) rune {
		if symbolfont.IsPrivate(r) {
			return symbols.Rune(r)
		}
		return r
	}, run.plain())
	return inFont(text, run.child("rPr", "latin").attr("typeface"))
}

// graphic returns a table, a chart or a SmartArt diagram.
func (c canvas) graphic(ctx context.Context, data *node) string {
	switch {
	case data.child("tbl") != nil:
		var rows [][]string
		for _, row := range data.all("tr") {
			var cells []string
			for _, cell := range row.all("tc") {
				cells = append(cells, c.paragraphs(cell, false))
			}
			rows = append(rows, cells)
		}
		return table(rows)
	case data.child("chart") != nil:
		return c.repeat(chart(c.tree(ctx, c.links.byID[data.child("chart").relationID()].part)))
	case data.child("relIds") != nil:
		diagram := c.tree(ctx, c.links.byID[data.child("relIds").attr("dm")].part)
		return c.repeat("[Diagram]\n" + c.paragraphs(diagram, true))
	}
	return "[Embedded object, not read]"
}

// chart returns a chart's title, and the values that were saved with it as a table with a row for each series.
func chart(root *node) string {
	var titles []string
	for _, title := range root.all("title") {
		titles = append(titles, cmp.Or(title.plain(), title.first("v").content()))
	}
	blocks := []string{cmp.Or(labelled("Chart", join(titles, "; ")), "[Chart]")}

	var rows [][]string
	for _, series := range root.all("ser") {
		categories := points(cmp.Or(series.child("cat"), series.child("xVal")))
		values := points(cmp.Or(series.child("val"), series.child("yVal")))
		head := []string{""}
		row := []string{series.child("tx").first("v").content()}
		places := maps.Clone(categories)
		maps.Copy(places, values)
		for _, i := range slices.Sorted(maps.Keys(places)) {
			head = append(head, cmp.Or(categories[i], strconv.Itoa(i+1)))
			row = append(row, values[i])
		}
		if len(rows) == 0 || !slices.Equal(head, rows[0]) {
			blocks = append(blocks, table(rows))
			rows = [][]string{head}
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 || len(rows[0]) == 1 { // none were saved, or it is of a newer kind such as a waterfall
		return join(append(blocks, "[The chart's values are not shown.]"), "\n\n")
	}
	return join(append(blocks, table(rows)), "\n\n")
}

// points returns the values of a series by their index.
func points(data *node) map[int]string {
	format := numfmt.Parse(data.first("formatCode").content())
	isNumeric := data.first("numCache") != nil || data.first("numLit") != nil
	values := map[int]string{}
	for _, point := range data.all("pt") {
		text := point.child("v").content()
		number, err := strconv.ParseFloat(text, 64)
		if isNumeric && err == nil {
			text = format.Number(number, false)
		}
		i := point.number("idx")
		values[i] = join([]string{text, values[i]}, " ") // categories may have several levels
	}
	return values
}

// formula returns an equation in one line, such as (a+b)/(2).
func formula(n *node) string {
	var parts []string
	for _, c := range n.shown() {
		parts = append(parts, formula(c))
	}
	inner := strings.Join(parts, "")
	switch {
	case n.name == "t":
		return n.text
	case n.name == "naryPr":
		return cmp.Or(n.value("chr"), "∫")
	case n.name == "del" || inner == "":
		return ""
	case n.name == "num":
		return "(" + inner + ")/"
	case n.name == "den":
		return "(" + inner + ")"
	case n.name == "sup":
		return "^(" + inner + ")"
	case n.name == "sub":
		return "_(" + inner + ")"
	case n.name == "rad":
		return "√(" + inner + ")"
	case n.name == "d":
		return cmp.Or(n.value("dPr", "begChr"), "(") + join(parts, ", ") + cmp.Or(n.value("dPr", "endChr"), ")")
	}
	return inner
}
