package file

import (
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/document/documenttest"
)

func (f fixture) raw(tool, args string) miniclaw.Result { return f.Call(f.t, tool, args) }

// inParts reads a document as its notes say to, and joins the parts.
func (f fixture) inParts(path string) (all string, parts int) {
	next := regexp.MustCompile(`\n\[Cut in .* page (\d+) and offset (\d+).*`)
	for m := []string{"", "1", "0"}; m != nil; parts++ {
		result := f.raw("read_file", fmt.Sprintf(`{"path": %q, "page": %s, "offset": %s}`, path, m[1], m[2]))
		m = next.FindStringSubmatch(result.Text)
		if result.Partial != (m != nil) {
			f.t.Errorf("part %d: Partial is %v", parts, result.Partial)
		}
		all += next.ReplaceAllString(result.Text, "")
	}
	return all, parts
}

func TestADocumentIsReadWholeInParts(t *testing.T) {
	var pages []string
	for page := range 30 {
		var lines []string
		for line := range 60 {
			lines = append(lines, fmt.Sprintf("Item %d of the list has the key %s today", page*60+line, secret))
		}
		pages = append(pages, documenttest.Lines(lines...))
	}
	f := setUp(t, map[string]string{"list": documenttest.PDF(pages...)})

	all, parts := f.inParts("list")
	if n := strings.Count(all, miniclaw.Masked+" today"); n != 30*60 || parts < 3 {
		t.Errorf("%d lines in %d parts", n, parts)
	}
	wantAll(t, all, "not sk-0", "[Page 30 of 30]\nItem 1740 ")
}

// sheetOf returns a workbook with one text in each row.
func sheetOf(texts ...string) string {
	const before, after = `<row><c t="str"><v>`, `</v></c></row>`
	return documenttest.Office("xl", `<workbook><sheets><sheet name="A" r:id="s"/></sheets></workbook>`,
		map[string]string{"s": before + strings.Join(texts, after+before) + after})
}

func TestALongSheetIsReadWholeInParts(t *testing.T) {
	var rows []string
	for i := range 20_000 {
		rows = append(rows, fmt.Sprintf("第%d行", i))
	}
	f := setUp(t, map[string]string{"a.xlsx": sheetOf(rows...)})
	if all, _ := f.inParts("a.xlsx"); all != f.whole("read_file", `{"path": "a.xlsx"}`).Text {
		t.Error("the parts do not add up to the whole")
	}
	wantAll(t, f.raw("read_file", `{"path": "a.xlsx", "line": 20003}`).Text, "| 20000 | 第19999行 |", "not 第19998行")
	wantAll(t, f.raw("read_file", `{"path": "a.xlsx", "line": 20004}`).Text, "ends at line 20003")

	rows[19_999] = "changed"
	f.put("a.xlsx", sheetOf(rows...))
	wantAll(t, f.raw("read_file", `{"path": "a.xlsx", "line": 20003}`).Text, "changed")
}

// A countingSource counts how often a workbook's sheet is unpacked.
type countingSource struct {
	*strings.Reader
	conversions int
}

func (s *countingSource) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.Reader.ReadAt(p, offset)
	if isHeader := len(p) == 30; isHeader { // of a part, and its name follows
		name := make([]byte, len("xl/s.xml"))
		_, _ = s.Reader.ReadAt(name, offset+30)
		if string(name) == "xl/s.xml" {
			s.conversions++
		}
	}
	return n, err
}

func TestALongSheetIsNotConvertedForEachPart(t *testing.T) {
	src := &countingSource{Reader: strings.NewReader(sheetOf(slices.Repeat([]string{strings.Repeat("x", 1000)}, 3000)...))}
	var tools handlers
	for part := range 80 {
		if _, err := tools.readDocument(t.Context(), src, readArgs{Offset: int64(part * pageBytes)}); err != nil {
			t.Fatal(err)
		}
	}
	if src.conversions < 1 || src.conversions > 6 {
		t.Errorf("%d conversions", src.conversions)
	}
}

func TestNoCutInADocumentPartsASecret(t *testing.T) {
	f := setUp(t, nil)
	for shift := 0; shift <= len(secret); shift += 4 {
		line := strings.Repeat("x", 2*pageBytes-shift) + secret + strings.Repeat("y", 2*pageBytes)
		f.put("a.docx", documenttest.Office("word", "<p><r><t>"+line+"</t></r></p>", nil))
		all, _ := f.inParts("a.docx")
		if all != strings.Replace(line, secret, miniclaw.Masked, 1)+"\n" {
			t.Errorf("shifted by %d: %q", shift, strings.Trim(all, "xy\n"))
		}
		inside := fmt.Sprintf(`{"path": "a.docx", "offset": %d}`, strings.Index(line, secret)+3)
		wantAll(t, f.raw("read_file", inside).Text, miniclaw.Masked+"yyy", "not ghij")
	}
}

func TestADocumentWithAGapIsPartial(t *testing.T) {
	text := documenttest.Lines("One")
	f := setUp(t, map[string]string{"text": documenttest.PDF(text), "scan": documenttest.PDF(text, documenttest.Scan)})
	if f.whole("read_file", `{"path": "text"}`).Partial || !f.whole("read_file", `{"path": "scan"}`).Partial {
		t.Error("a workflow's step would take a scan for text, or text for a scan")
	}
}

func TestALargeImageIsScaledDown(t *testing.T) {
	var file strings.Builder
	encoder := png.Encoder{CompressionLevel: png.NoCompression}
	if err := encoder.Encode(&file, image.NewGray16(image.Rect(0, 0, 1400, 1400))); err != nil {
		t.Fatal(err)
	}
	result := setUp(t, map[string]string{"a.png": file.String()}).raw("read_file", `{"path": "a.png"}`)
	wantAll(t, result.Text, "scaled down")
	if len(result.Images) != 1 || result.Images[0].MIMEType != "image/jpeg" {
		t.Errorf("got %d images", len(result.Images))
	}
}

func TestDocumentsAndImages(t *testing.T) {
	report := documenttest.PDF(documenttest.Lines("One"), documenttest.Lines("Two", "The total"), documenttest.Scan)
	const pngStart = "\x89PNG\r\n\x1a\n\x00"
	f := setUp(t, map[string]string{
		"a.pdf": report, "old.doc": "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "text.pdf": "a total\n",
		"small": pngStart, "large": pngStart + strings.Repeat("x", 4<<20),
	})
	for _, c := range [][]string{
		{"search_files", `{"query": "total"}`, "text.pdf", "not The total", `"skipped_documents":2`, "pattern"},
		{"search_files", `{"query": "total", "pattern": "*.pdf, *.doc"}`,
			`"page":2,"line":3`, "first page 3", "old binary"},
		{"search_files", `{"query": "total", "path": "a.pdf"}`, "The total"},
		{"read_file", `{"path": "a.pdf", "page": 2, "line": 3}`, "The total", "not Two", "No text layer"},
		{"read_file", `{"path": "a.pdf", "page": 4}`, "the last is 3"},
		{"read_file", `{"path": "text.pdf", "page": 2}`, "has no pages"},
		{"read_file", `{"path": "large"}`, "cannot be scaled down"},
		{"edit_file", `{"path": "a.pdf", "old": "One", "new": "Uno"}`, "binary"},
		{"write_file", `{"path": "a.pdf", "content": "x", "mode": "append", "encoding": "cp1251"}`, "binary"},
	} {
		result := f.raw(c[0], c[1])
		structured, _ := json.Marshal(result.Structured)
		wantAll(t, result.Text+string(structured), c[2:]...)
	}
	if images := f.raw("read_file", `{"path": "small"}`).Images; len(images) != 1 || images[0].MIMEType != "image/png" {
		t.Errorf("got %v", images)
	}
}
