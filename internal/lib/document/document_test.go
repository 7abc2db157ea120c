package document

import (
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	sample "github.com/miniclaw/miniclaw/internal/lib/document/documenttest"
)

func textOrError(t *testing.T, file string) string {
	text, err := Text(t.Context(), strings.NewReader(file), MaxPageBytes)
	if err != nil {
		return err.Error()
	}
	return text
}

// check wants a file's text, or else its error, to hold some words.
func check(t *testing.T, file, want string, hasGap bool) {
	t.Helper()
	got := textOrError(t, file)
	if !strings.Contains(got, want) || (len(Gaps(got)) > 0) != hasGap {
		t.Errorf("got %.300q, want %.300q", got, want)
	}
}

// survive wants any file to give valid text or a reason, and no panic.
func survive(t *testing.T, file string) {
	text, err := Text(t.Context(), strings.NewReader(file), 1<<20)
	if err != nil {
		text = err.Error()
	}
	if strings.Contains(text, "runtime error") || !utf8.ValidString(text) || strings.Contains(text, "\x1b") {
		t.Errorf("%q", text)
	}
}

func TestText(t *testing.T) {
	check(t, sample.PDF(sample.Lines("A bro-", "ken word")), "[Page 1 of 1]\nA broken\nword\n", false)
	check(t, sample.PDF("BT /F1 10 Tf [(k)20(ern)-300(ed)]TJ ET"), "\nkern ed\n", false)
	check(t, sample.PDF("BT /F1 10 Tf (bold)Tj 0.3 0 Td (bold)Tj ET % no end"), "\nbold\n", false)
	check(t, sample.PDF("BT /F2 10 Tf <d6d0cec4>Tj <4"), "\n中文\n", false)
	check(t, sample.PDF("BT /F3 10 Tf <00410042>Tj ET"), "text cannot be read", true)
	check(t, sample.PDF(sample.Lines("Text"), sample.Scan), "[Page 2 of 2]\n[No text layer", true)
	check(t, sample.PDF(sample.Lines("[Damaged goods, not read yet]")), "goods", false)
}

func TestAnErrorThatQuotesTheFileIsPrintable(t *testing.T) {
	survive(t, word("<p><t>a</t></p>&\xaa "))
	survive(t, onePage(stream("/Filter/#1b#ff", "x"), helvetica))
}

func TestASuperscriptIsNoPartOfANumber(t *testing.T) {
	runs := func(raised string) string {
		return "<r><t>10</t></r><r>" + raised + "<t>6</t></r><r><t> 4</t></r><r>" + raised + "<t>th</t></r>"
	}
	inWord := runs(`<rPr><vertAlign val="superscript"/></rPr>`)
	for _, file := range []string{
		sample.PDF("BT /F1 10 Tf (10)Tj /F1 7 Tf 4 Ts (6)Tj /F1 10 Tf 0 Ts ( 4)Tj /F1 7 Tf 4 Ts (th)Tj ET"),
		word("<p>" + inWord + "</p>"),
		workbook("<row><c><is>" + inWord + "</is></c></row>"),
		slides("<sld><sp><txBody><p>" + runs(`<rPr baseline="30000"/>`) + "</p></txBody></sp></sld>"),
	} {
		check(t, file, "10^6 4th", false)
	}
}

func TestSamples(t *testing.T) {
	const folder = "../../../../shared/documents/"
	if _, err := os.Stat(folder); err != nil {
		t.Skip(err)
	}
	for name, wants := range map[string][]string{
		"latex-page.pdf":          {"Large language models (LLMs) are becoming a crucial building block"},
		"zh-gbk.pdf":              {"第三季度销售报告"},
		"zh-no-embedded-font.pdf": {"第三季度销售报告"},
		"zh-dates.xlsx":           {"| 2 | 2026-10-15 | 华东商贸 | 1,234.50 | 12% |", "| 3 | 2026-10-16 | | 80.00 | 5% |"},
		"paper.docx":              {"# Abstract", "| 1 | 2 | 3 | 4 | 5 | 6 |", "[Picture: "},
		"slides.pptx":             {"[Slide 1 of 6]\n# AutoGen", "[Chart: ", "| 2000 | 2001 | 2002 | 2003 |"},
	} {
		for _, want := range wants {
			check(t, readFile(t, folder+name), want, false)
		}
	}
}

func TestLimits(t *testing.T) {
	const megabyte = 1 << 20
	check(t, onePage("", "<<>>")+"2 0 obj<</Kids["+strings.Repeat("3 0 R ", maxPages+1)+"]>>endobj", "20000 pages", false)
	check(t, sample.PDF(sample.Lines("Text"), strings.Repeat("[", 500)), "nested deeper", true)
	check(t, sample.PDF(sample.Lines(strings.Repeat("a", megabyte+1))), "1 MB of text", true)
	check(t, word(strings.Repeat("<a>", 500)), "nested deeper", false)
	check(t, workbook(`<row><c r="XFE1"><v>1</v></c></row>`), "16384 columns", false)

	fast := func(w io.Writer) *zlib.Writer { z, _ := zlib.NewWriterLevel(w, zlib.BestSpeed); return z }
	spaces := encoded(fast, strings.Repeat(" ", 128*megabyte+1))
	check(t, onePage(stream("/Filter/FlateDecode", spaces), helvetica), "128 MB", false)

	// An archive's directory, at its end, states each part's unpacked size 22 bytes before the part's name.
	archive := []byte(word(wordBody))
	binary.LittleEndian.PutUint32(archive[strings.LastIndex(string(archive), "word/main.xml")-22:], 1<<30+1)
	check(t, string(archive), "1 GB a part", false)

	_, err := Open(t.Context(), io.NewSectionReader(strings.NewReader("%PDF-1.4\n"), 0, maxFileBytes+1))
	if err == nil || !strings.Contains(err.Error(), "512 MB") {
		t.Errorf("a file that is too large: %v", err)
	}
}

func TestReadingStopsWithItsContext(t *testing.T) {
	for _, file := range []string{sample.PDF(sample.Lines("a")), word(wordBody), workbook(sheetBody), slides(slideBody)} {
		d, err := Open(t.Context(), strings.NewReader(file))
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if text, err := d.Page(ctx, 1, MaxPageBytes); !errors.Is(err, context.Canceled) {
			t.Errorf("got %q, %v", text, err)
		}
	}
}
