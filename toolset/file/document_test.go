package file

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/document/documenttest"
)

func (f fixture) raw(tool, args string) miniclaw.Result { return f.Call(f.t, tool, args) }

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

	next := regexp.MustCompile(`page (\d+) and offset (\d+)`)
	all, parts := "", 0
	for m := []string{"", "1", "0"}; m != nil; parts++ {
		result := f.raw("read_file", fmt.Sprintf(`{"path": "list", "page": %s, "offset": %s}`, m[1], m[2]))
		m = next.FindStringSubmatch(result.Text)
		if result.Partial != (m != nil) {
			t.Errorf("part %d: Partial is %v", parts, result.Partial)
		}
		all += result.Text
	}
	if n := strings.Count(all, miniclaw.Masked+" today"); n != 30*60 || parts < 3 {
		t.Errorf("%d lines in %d parts", n, parts)
	}
	wantAll(t, all, "not sk-0", "[Page 30 of 30]\nItem 1740 ")
}

func TestDocumentsAndImages(t *testing.T) {
	report := documenttest.PDF(documenttest.Lines("One"), documenttest.Lines("Two", "The total"), documenttest.Scan)
	const png = "\x89PNG\r\n\x1a\n\x00"
	f := setUp(t, map[string]string{
		"a.pdf": report, "old.doc": "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "text.pdf": "a total\n",
		"small": png, "large": png + strings.Repeat("x", 4<<20),
	})
	for _, c := range [][]string{
		{"search_files", `{"query": "total"}`, "text.pdf", "not The total", `"skipped_documents":2`, "pattern"},
		{"search_files", `{"query": "total", "pattern": "*.pdf, *.doc"}`,
			`"page":2,"line":3`, "first page 3", "old binary"},
		{"search_files", `{"query": "total", "path": "a.pdf"}`, "The total"},
		{"read_file", `{"path": "a.pdf", "page": 2, "line": 3}`, "The total", "not Two", "No text layer"},
		{"read_file", `{"path": "a.pdf", "page": 4}`, "the last is 3"},
		{"read_file", `{"path": "text.pdf", "page": 2}`, "has no pages"},
		{"read_file", `{"path": "large"}`, "make a smaller copy"},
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
