package document

import (
	"strings"
	"testing"

	sample "github.com/miniclaw/miniclaw/internal/lib/document/documenttest"
)

const (
	wordBody = `<body><p><pPr><outlineLvl val="1"/></pPr><r><t>Terms</t></r></p>
		<p><pPr><numPr><numId val="1"/></numPr></pPr>
		<r><t>Pay </t></r><del author="Li"><r><delText>5</delText></r></del>
		<ins author="Li"><r><t>6</t></r></ins><r><footnoteReference id="2"/></r></p>
		<tbl><tr><tc><tcPr><gridSpan val="2"/></tcPr><p><r><t>a|b</t></r></p></tc></tr></tbl></body>`
	wordNumbering = `<numbering><abstractNum abstractNumId="0"><lvl><start val="4"/><numFmt val="lowerRoman"/>
		<lvlText val="%1)"/></lvl></abstractNum><num numId="1"><abstractNumId val="0"/></num></numbering>`

	sheetBody = `<worksheet><row r="2"><c r="A2" s="1"><v>46310</v></c><c r="C2" s="2"><v>0.12</v></c>
		<c><f>A2+1</f></c></row><mergeCell ref="A2:B2"/></worksheet>`
	sheetStyles = `<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="9"/></cellXfs>`

	slideBody = `<sld><sp><ph type="title"/><txBody><p><r><t>Plan</t></r></p></txBody></sp></sld>`
	chartBody = `<chartSpace><title><t>Share</t></title><ser><tx><v>East</v></tx>
		<cat><pt idx="0"><v>Q1</v></pt><pt idx="1"><v>Q2</v></pt></cat>
		<val><numCache><formatCode>0%</formatCode><pt idx="1"><v>0.25</v></pt></numCache></val></ser></chartSpace>`
)

func word(body string) string { return wordWith(body, wordNumbering) }

func wordWith(body, numbering string) string {
	const footnotes = `<footnote id="2"><p><r><t>Net</t></r></p></footnote>`
	return sample.Office("word", body, map[string]string{"footnotes": footnotes, "numbering": numbering})
}

func workbook(sheet string) string { return workbookWith(sheet, sheetStyles) }

func workbookWith(sheet, styles string) string {
	return sample.Office("xl", `<workbook><sheets><sheet name="Q3" state="hidden" r:id="s"/></sheets></workbook>`,
		map[string]string{"s": sheet, "styles": styles, "sharedStrings": "<si><t>a_x000D_b</t></si>"})
}

func slides(first string) string {
	return sample.Office("ppt", `<p><sldIdLst><sldId id="9" r:id="b"/><sldId id="8" r:id="a"/></sldIdLst></p>`,
		map[string]string{"b": first, "a": `<sld show="0"><pic><cNvPr descr="A cat"/></pic></sld>`})
}

func wordWithChart(chart string) string {
	const body = `<p><r><drawing><graphicData><chart r:id="chart"/></graphicData></drawing></r></p>`
	return sample.Office("word", body, map[string]string{"chart": chart})
}

func TestOfficeFiles(t *testing.T) {
	check(t, word(wordBody), "## Terms\n\niv) Pay 6[^2]\n\n| `a|b` | |\n|-|-|\n\n[^2]: Net\n\n"+
		"[Tracked changes]\n- Li deleted: 5\n- Li inserted: 6\n", false)
	check(t, workbook(sheetBody), "[Sheet 1 of 1: Q3 (hidden)]\n| | A | B | C | D |\n|-|-|-|-|-|\n"+
		"| 2 | 2026-10-15 | | 12% | [Not calculated: =A2+1] |\n\n[Merged cells: A2:B2]\n", false)
	check(t, slides(slideBody), "# Plan\n[Slide 2 of 2]\n[This slide is hidden.]\n\n[Picture: A cat]\n", false)
	check(t, word(`<p><r><object/></r></p>`), "[Embedded object, not read]", true)
}

func TestCharts(t *testing.T) {
	check(t, wordWithChart(chartBody), "[Chart: Share]\n\n| | Q1 | Q2 |\n|-|-|-|\n| East | | 25% |\n", false)
	check(t, wordWithChart(`<chartSpace><series/></chartSpace>`), "values are not shown", false)
}

func TestLettersInAFontOfSymbols(t *testing.T) {
	check(t, word(`<p><r><sym font="Symbol" char="F0B3"/><t>20 </t></r>
		<r><rPr><rFonts ascii="Symbol"/></rPr><t>m</t></r><r><t>g</t>
		<sym font="Wingdings 2" char="F052"/><sym font="Wingdings" char="F021"/></r></p>`), "≥20 μg☑[Symbol]\n", false)
	check(t, slides(`<sld><sp><txBody><p><r><rPr><sym typeface="Symbol"/></rPr><t>m&#xF06D;</t></r>
		<r><rPr><latin typeface="Symbol"/></rPr><t>a</t></r></p></txBody></sp></sld>`), "\nmμα\n", false)
}

func TestATextThatStoppedEarlyIsLongerThanEnough(t *testing.T) {
	row := `<row><c t="str"><v>a` + strings.Repeat("\u0080", 50) + `</v></c></row>`
	const enough = 40_000
	text, err := Text(t.Context(), strings.NewReader(workbook(strings.Repeat(row, 1000))), enough)
	if err != nil || len(text) <= enough || strings.Contains(text, "| 1000 |") {
		t.Errorf("%d bytes: %v", len(text), err)
	}
}

func FuzzWord(f *testing.F) {
	f.Add(wordBody, wordNumbering)
	f.Fuzz(func(t *testing.T, body, numbering string) { survive(t, wordWith(body, numbering)) })
}

func FuzzWorkbook(f *testing.F) {
	f.Add(sheetBody, sheetStyles)
	f.Add(`<col min="1" max="2" hidden="1"/><row><c t="s"><v>0</v></c></row>`, `<numFmts><numFmt formatCode="@"/></numFmts>`)
	f.Fuzz(func(t *testing.T, sheet, styles string) { survive(t, workbookWith(sheet, styles)) })
}

func FuzzPresentation(f *testing.F) {
	f.Add(slideBody)
	f.Add(`<sld><sp><txBody><p><pPr lvl="1"><buAutoNum startAt="2"/></pPr><r><t>a</t></r></p></txBody></sp></sld>`)
	f.Add(chartBody)
	f.Add(slides(slideBody))
	f.Fuzz(func(t *testing.T, data string) {
		survive(t, data)
		survive(t, slides(data))
		survive(t, wordWithChart(data)) // all three formats draw charts alike
	})
}
