package document

import (
	"bytes"
	"compress/lzw"
	"compress/zlib"
	"encoding/ascii85"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sample "github.com/miniclaw/miniclaw/internal/lib/document/documenttest"
)

// onePage returns a file without an index. Its font F1 may refer to the further objects, which count from 5.
func onePage(content, font string, further ...string) string {
	objects := append([]string{
		"<</Type/Catalog/Pages 2 0 R>>", "<</Kids[3 0 R]>>",
		"<</Contents 4 0 R/Resources<</Font<</F1" + font + ">>>>>>", content,
	}, further...)
	file := "%PDF-1.4\n"
	for i, object := range objects {
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return file + "startxref\n0\n%%EOF\n"
}

func stream(entries, data string) string {
	return fmt.Sprintf("<<%s/Length %d>>stream\n%s\nendstream", entries, len(data), data)
}

func showing(codes string) string { return stream("", "BT /F1 10 Tf "+codes+" Tj ET") }

const helvetica = "<</BaseFont/Helvetica>>"

func encoded[W io.WriteCloser](newWriter func(io.Writer) W, data string) string {
	var out bytes.Buffer
	w := newWriter(&out)
	_, _ = io.WriteString(w, data) // writing to memory cannot fail
	_ = w.Close()
	return out.String()
}

// The files in testdata are one page as qpdf encrypts and packs it. Only the locked ones need a password to open.
func TestEncryptedAndPackedFiles(t *testing.T) {
	for _, name := range []string{"rc4-40", "rc4-128", "aes-128", "aes-256-r5", "aes-256", "packed"} {
		check(t, readFile(t, "testdata/"+name+".pdf"), "[Page 1 of 1]\nThe total is 42\n[Comment: Checked]\n", false)
	}
	for _, name := range []string{"locked-aes", "locked-rc4"} {
		check(t, readFile(t, "testdata/"+name+".pdf"), "locked with a password", false)
	}
}

func TestStreamFilters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var letters []byte // enough to fill LZW's table
	for range 20_000 {
		letters = append(letters, byte('a'+random.IntN(26)))
	}
	content := sample.Lines(string(letters))
	newLZW := func(w io.Writer) io.WriteCloser { return lzw.NewWriter(w, lzw.MSB, 8) }
	deflated := encoded(zlib.NewWriter, content)
	for entries, data := range map[string]string{
		"/Filter/FlateDecode":                             deflated,
		"/Filter[/ASCII85Decode/FlateDecode]":             encoded(ascii85.NewEncoder, deflated) + "~>",
		"/Filter/ASCIIHexDecode":                          fmt.Sprintf("% x>", content),
		"/Filter/LZWDecode/DecodeParms<</EarlyChange 0>>": encoded(newLZW, content),
	} {
		check(t, onePage(stream(entries, data), helvetica), "\n"+string(letters)+"\n", false)
	}
	check(t, onePage(stream("/Filter/RunLengthDecode", "\x01(b\xfdo\x02)Tj\x80"), helvetica), "\nboooo\n", false)
	check(t, onePage(stream("/Filter/FlateDecode", "not packed at all"), helvetica), "damaged", false)
	check(t, onePage(stream("/Filter/Other", "x"), helvetica), "not supported", false)
}

// cffFont gives the codes 1 and 2 to the standard glyph A and to a glyph with a name of its own.
const cffFont = "\x01\x00\x04\x01" + "\x00\x01\x01\x01\x02F" + // its header and name
	"\x00\x01\x01\x01\x05\xaa\x0f\xaf\x10" + // the charset is at 31, and the encoding at 36
	"\x00\x01\x01\x01\x08uni0416" + "\x00\x00\x22\x01\x87" + "\x00\x02\x01\x02"

func TestFonts(t *testing.T) {
	collection := func(name string) string {
		return "<</Subtype/Type0/Encoding/Identity-H/DescendantFonts[<</CIDSystemInfo<</Ordering(" + name + ")>>>>]>>"
	}
	const private = "beginbfchar <01> <f0b3> <02> <f06d> endbfchar"
	for _, c := range []struct{ font, object, codes, want string }{
		{"<</FontDescriptor<</FontFile3 5 0 R>>>>", cffFont, "<0201>", "ЖA"},
		{"<</FontDescriptor<</FontFile 5 0 R>>>>", "/Encoding dup 1 /fi put eexec", "<01>", "fi"},
		{"<</Encoding<</Differences[1/eacute/f_f]>>>>", "", "<0102>", "éff"},
		{"<</ToUnicode 5 0 R>>", "beginbfrange <01> <02> <0430> endbfrange", "<0201>", "ба"},
		{"<</BaseFont/Symbol>>", "", "(m)", "μ"},
		{"<</BaseFont/ABCDEF+SymbolMT/ToUnicode 5 0 R>>", private, "<0102>", "≥μ"},
		{collection("GB1"), "", "<11cf 0ed3>", "中文"},
		{collection("CNS1"), "", "<0295 02d6>", "中文"},
		{collection("Japan1"), "", "<0ba4 034b>", "中あ"},
		{collection("Korea1"), "", "<043e>", "가"},
	} {
		check(t, onePage(showing(c.codes), c.font, stream("", c.object)), "]\n"+c.want+"\n", false)
	}
	check(t, onePage(showing("<11cf>"), collection("Identity")), "text cannot be read", true)
}

func TestANumberThatWasPrintedInBandsKeepsItsPoint(t *testing.T) {
	check(t, sample.PDF("BT /F1 10 Tf 2.78 Tc (19)Tj ET BT 0 Tc (1.9)Tj ET"), "\n1.9\n", false)
}

func TestNumbersThatStandCloseStayApart(t *testing.T) {
	check(t, sample.PDF("BT /F1 10 Tf [(23.3)-90(2)-30(4.5 a)-90(b)]TJ ET"), "\n23.3 24.5 ab\n", false)
}

func TestAFileThatIsCutShortSaysSo(t *testing.T) {
	whole := onePage(showing("(ab)"), "<</ToUnicode 5 0 R>>", stream("", "beginbfrange <61> <62> <0078> endbfrange"))
	check(t, whole, "\nxy\n", false)
	for length := len("%PDF-1.4\n1 0 obj"); length < strings.Index(whole, "startxref"); length++ {
		got := textOrError(t, whole[:length])
		if !strings.Contains(got, "missing") || strings.Contains(got, "ab\n") {
			t.Errorf("%d bytes gave %q", length, got)
		}
	}
}

func FuzzPDF(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.pdf")
	for _, name := range names {
		f.Add(readFile(f, name))
	}
	f.Add(sample.PDF(sample.Lines("a-", "b"), sample.Scan))
	f.Add("/F2 9 Tf /S<</ActualText(a)>>BDC [<d6d0>-9(b)]TJ EMC q 0 1 1 0 0 0 cm /F1 9 Tf (\\101)' Q")
	f.Add("begincodespacerange <00> <ff> endcodespacerange beginbfrange <01> <02> [<0041>] endbfrange")
	f.Add(cffFont)
	const fontOfData = "<</ToUnicode 5 0 R/FontDescriptor<</FontFile 5 0 R/FontFile3 5 0 R>>>>"
	f.Fuzz(func(t *testing.T, data string) {
		survive(t, data)
		survive(t, sample.PDF(data))
		survive(t, onePage(showing("<0102>"), fontOfData, stream("", data)))
		survive(t, onePage(showing("<0102>"), "<</Subtype/Type0/Encoding 5 0 R>>", stream("", data)))
		survive(t, onePage(stream("/Filter/LZW", data), helvetica))
	})
}

func readFile(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
