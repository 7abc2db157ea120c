// Package office gives DOCX, XLSX and PPTX files as Markdown.
//
// Each is a ZIP archive of XML parts, which archive.go reads. Text is never escaped, so that a search or a
// secret's mask finds it as it was typed.
package office

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"
)

const (
	maxPartBytes     = 1 << 30 // unpacked; a sheet of a million rows fits
	maxUnpackedBytes = 2 << 30 // of all the parts that one reading opens
	maxTextBytes     = 128 << 20
)

var errTooMuchText = fmt.Errorf("it holds more than the limit of %d MB of text", maxTextBytes>>20)

// A Kind is the program that a file belongs to, named by the folder of its main part.
type Kind string

// The kinds that can be read.
const (
	Word       Kind = "word"
	Excel      Kind = "xl"
	PowerPoint Kind = "ppt"
)

// KindOf returns the kind of a ZIP archive, which is none of the three if it is not an Office file.
func KindOf(src io.ReaderAt, size int64) Kind {
	a, err := openArchive(context.Background(), src, size)
	if err != nil || path.Ext(a.main) != ".xml" {
		return ""
	}
	return Kind(path.Dir(a.main))
}

// An archive is an open file. Like a [bufio.Scanner] it keeps its first error, after which parts read as empty.
type archive struct {
	parts    map[string]*zip.File // by name in lower case
	main     string
	unpacked uint64 // bytes so far
	repeated int    // bytes of text that were stored once and written again
	err      error
}

func openArchive(ctx context.Context, src io.ReaderAt, size int64) (*archive, error) {
	r, err := zip.NewReader(src, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is written to those paths
		return nil, fmt.Errorf("it is damaged (%w)", err)
	}
	a := &archive{parts: make(map[string]*zip.File, len(r.File))}
	for _, f := range r.File {
		a.parts[partName(f.Name)] = f
	}
	a.main = a.relations(ctx, "").ofType("officeDocument")
	if a.parts[a.main] == nil {
		a.fail(errors.New("it is damaged (its main part is missing)"))
	}
	return a, a.err
}

func partName(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

func (a *archive) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// startPage forgets what earlier pages met, so that one damaged page leaves the others readable.
func (a *archive) startPage() { a.err, a.repeated = nil, 0 }

// repeat returns a text that the file stores once and may use many times, until that exceeds the limit.
func (a *archive) repeat(text string) string {
	a.repeated += len(text)
	if a.repeated > maxTextBytes {
		a.fail(errTooMuchText)
		return ""
	}
	return text
}

// require fails if a part that the text depends on is not there.
func (a *archive) require(part string) {
	if a.parts[part] == nil {
		a.fail(errors.New("it is damaged (a part is missing)"))
	}
}

// open returns a part's content. It is nil if there is no such part, or after an error.
func (a *archive) open(part string) io.ReadCloser {
	f := a.parts[part]
	if f == nil || a.err != nil {
		return nil
	}
	// Package zip refuses a part that is longer than it says.
	if f.UncompressedSize64 > maxPartBytes || a.unpacked+f.UncompressedSize64 > maxUnpackedBytes {
		a.fail(fmt.Errorf("it unpacks to more than the limit of %d GB a part or %d GB in all",
			maxPartBytes>>30, maxUnpackedBytes>>30))
		return nil
	}
	a.unpacked += f.UncompressedSize64
	r, err := f.Open()
	if err != nil {
		a.fail(fmt.Errorf("it is damaged (%w)", err))
		return nil
	}
	return r
}

// A relation leads from one part to another, or to an address outside the file.
type relation struct {
	id, kind string
	part     string
	address  string
}

// relations are those of one part.
type relations struct {
	inOrder []relation
	byID    map[string]relation
}

func (a *archive) relations(ctx context.Context, part string) relations {
	dir, name := path.Split(part)
	all := relations{byID: map[string]relation{}}
	for n := range a.elements(ctx, dir+"_rels/"+name+".rels", "Relationship") {
		r := relation{id: n.attr("Id"), kind: path.Base(n.attr("Type"))}
		target := n.attr("Target")
		switch {
		case n.attr("TargetMode") == "External":
			r.address = target
		case strings.HasPrefix(target, "/"):
			r.part = a.find(target)
		default:
			r.part = a.find(path.Join(dir, target))
		}
		all.inOrder = append(all.inOrder, r)
		all.byID[r.id] = r
	}
	return all
}

// find returns the part that a relation's target stands for. Writers differ in whether they escape it.
func (a *archive) find(target string) string {
	plain, err := url.PathUnescape(target)
	if err != nil || a.parts[partName(target)] != nil {
		return partName(target)
	}
	return partName(plain)
}

// ofType returns the first part of a kind, or "".
func (all relations) ofType(kind string) string {
	for _, r := range all.inOrder {
		if r.kind == kind {
			return r.part
		}
	}
	return ""
}
