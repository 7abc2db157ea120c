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
	sheetBody = `<worksheet><row r="2"><c r="A2" s="1"><v>46310</v></c><c r="C2" s="2"><v>0.12</v></c>
		<c><f>A2+1</f></c></row><mergeCell ref="A2:B2"/></worksheet>`
)

func word(body string) string {
	return sample.Office("word", body, map[string]string{
		"footnotes": `<footnote id="2"><p><r><t>Net</t></r></p></footnote>`,
		"numbering": `<numbering><abstractNum abstractNumId="0"><lvl><start val="4"/><numFmt val="lowerRoman"/>
			<lvlText val="%1)"/></lvl></abstractNum><num numId="1"><abstractNumId val="0"/></num></numbering>`,
	})
}

func workbook(sheet string) string {
	return sample.Office("xl", `<workbook><sheets><sheet name="Q3" state="hidden" r:id="s"/></sheets></workbook>`,
		map[string]string{"s": sheet, "styles": `<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="9"/></cellXfs>`})
}

func slides(first string) string {
	return sample.Office("ppt", `<p><sldIdLst><sldId id="9" r:id="b"/><sldId id="8" r:id="a"/></sldIdLst></p>`,
		map[string]string{"b": first, "a": `<sld show="0"><pic><cNvPr descr="A cat"/></pic></sld>`})
}

func TestText(t *testing.T) {
	plain := sample.PDF(sample.Lines("A bro-", "ken word"))
	for _, c := range []struct {
		file, want string
		hasGap     bool
	}{
		{plain, "[Page 1 of 1]\nA broken\nword\n", false},
		{plain[:strings.Index(plain, "xref")], "A broken", false},
		{sample.PDF("BT /F1 10 Tf [(k)20(ern)-300(ed)]TJ ET"), "\nkern ed\n", false},
		{sample.PDF("BT /F1 10 Tf (bold)Tj 0.3 0 Td (bold)Tj ET % no end"), "\nbold\n", false},
		{sample.PDF("BT /F2 10 Tf <d6d0cec4>Tj <4"), "\n中文\n", false},
		{sample.PDF("BT /F3 10 Tf <00410042>Tj ET"), "text cannot be read", true},
		{sample.PDF(sample.Lines("Text"), sample.Scan), "[Page 2 of 2]\n[No text layer", true},
		{sample.PDF(sample.Lines("Text"), strings.Repeat("[", 500)), "nested deeper", true},
		{strings.Replace(plain, "/Root", "/Encrypt<</Filter/Standard/R 3>>/Root", 1), "password", false},
		{word(wordBody), "## Terms\n\niv) Pay 6[^2]\n\n| `a|b` | |\n|-|-|\n\n[^2]: Net\n\n" +
			"[Tracked changes]\n- Li deleted: 5\n- Li inserted: 6\n", false},
		{word(strings.Repeat("<a>", 500)), "nested deeper", false},
		{workbook(sheetBody), "[Sheet 1 of 1: Q3 (hidden)]\n| | A | B | C | D |\n|-|-|-|-|-|\n" +
			"| 2 | 2026-10-15 | | 12% | [Not calculated: =A2+1] |\n\n[Merged cells: A2:B2]\n", false},
		{slides(`<sld><sp><ph type="title"/><txBody><p><r><t>Plan</t></r></p></txBody></sp></sld>`),
			"# Plan\n[Slide 2 of 2]\n[This slide is hidden.]\n\n[Picture: A cat]\n", false},
	} {
		got, err := Text(t.Context(), strings.NewReader(c.file), MaxPageBytes)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || (len(Gaps(got)) > 0) != c.hasGap {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// FuzzText tries its input as a file, and as the content of each kind of file.
func FuzzText(f *testing.F) {
	for _, seed := range []string{sample.PDF(sample.Lines("a-", "b"), sample.Scan), sample.Lines("a"), wordBody, sheetBody} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		for _, file := range []string{data, sample.PDF(data), word(data), workbook(data), slides(data)} {
			text, err := Text(t.Context(), strings.NewReader(file), 1<<20)
			if err != nil {
				text = err.Error()
			}
			if strings.Contains(text, "runtime error") {
				t.Error(text)
			}
		}
	})
}
