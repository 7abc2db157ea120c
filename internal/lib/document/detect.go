package document

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/internal/lib/document/office"
)

// A Source is a file's bytes, such as a [bytes.Reader] or an [io.SectionReader].
type Source interface {
	io.ReaderAt
	Size() int64
}

// A Format is a kind of file, as its MIME type. It is empty for text and for all that this package does not know.
type Format string

// The formats that [Detect] tells apart.
const (
	PDF  Format = "application/pdf"
	DOCX Format = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	XLSX Format = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	PPTX Format = "application/vnd.openxmlformats-officedocument.presentationml.presentation"

	// OLE holds a .doc, .xls or .ppt file, or a newer one that has a password. [Open] says which.
	OLE Format = "application/x-ole-storage"

	PNG  Format = "image/png"
	JPEG Format = "image/jpeg"
	GIF  Format = "image/gif"
	WebP Format = "image/webp"
)

// MaxImageBytes is the largest image to send to a model. In Base64 it takes 5 MB, the least that providers accept.
const MaxImageBytes = 3_750_000

// IsImage reports whether f is a picture that models can see.
func (f Format) IsImage() bool { return strings.HasPrefix(string(f), "image/") }

// IsDocument reports whether f is for [Open], which reads it or says why it cannot.
func (f Format) IsDocument() bool { return f != "" && !f.IsImage() }

// HeadBytes is how much of a file's start tells whether it has a [Format].
const HeadBytes = 1024

// Detect tells a file's format from its bytes.
func Detect(src Source) Format {
	head := make([]byte, HeadBytes)
	n, _ := src.ReadAt(head, 0) // whoever reads the file next reports a failure
	head = head[:n]

	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("\x89PNG\r\n\x1a\n"):
		return PNG
	case starts("\xff\xd8\xff"):
		return JPEG
	case (starts("GIF87a") || starts("GIF89a")) && bytes.IndexByte(head, 0) >= 0:
		return GIF
	case starts("RIFF") && n > 15 && string(head[8:15]) == "WEBPVP8":
		return WebP
	case starts("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"):
		return OLE
	case starts("PK\x03\x04"):
		return officeFormats[office.KindOf(src, src.Size())]
	case isPDF(head):
		return PDF
	}
	return ""
}

var officeFormats = map[office.Kind]Format{office.Word: DOCX, office.Excel: XLSX, office.PowerPoint: PPTX}

// isPDF allows for the stray bytes that some servers put first, but not for a text that only speaks of PDF.
func isPDF(head []byte) bool {
	before, after, found := bytes.Cut(head, []byte("%PDF-"))
	if !found {
		return false
	}
	if len(bytes.Trim(before, "\ufeff \t\r\n")) == 0 {
		return pdfVersion().Match(after)
	}
	return pdfVersion().Match(after) && !utf8.Valid(after[:min(len(after), 16)]) // the line that marks it as binary
}

var pdfVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d\.\d\s*[\r\n%]`) })
