package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/miniclaw/miniclaw/roots"
)

// maxListedLines bounds the places that an error names.
const maxListedLines = 10

type editArgs struct {
	Path string `json:"path" minLength:"1"`
	Old  string `json:"old" description:"Text that occurs exactly once in the file" minLength:"1"`
	New  string `json:"new" description:"What to put in its place"`
	encodingParam
}

func (t *handlers) edit(ctx context.Context, args editArgs) (written, error) {
	p, err := t.roots.Find(ctx, args.Path, roots.Write)
	if err != nil {
		return written{}, err
	}
	c, err := args.codec()
	if err != nil {
		return written{}, err
	}
	return t.change(ctx, false, []roots.Path{p}, func(files []*heldFile) (plan, error) {
		return args.plan(ctx, files[0], c)
	})
}

func (args editArgs) plan(ctx context.Context, h *heldFile, c codec) (plan, error) {
	if err := h.open(); err != nil {
		return plan{}, err
	}
	if !h.exists() {
		return plan{}, fmt.Errorf("%s does not exist; write_file makes a new file", h)
	}
	if err := h.checkSpliceable(); err != nil {
		return plan{}, err
	}
	f, err := h.text(ctx, c)
	if err != nil {
		return plan{}, err
	}

	shown, err := f.asShown(ctx)
	if err != nil {
		return plan{}, err
	}
	old := withLF([]byte(args.Old))
	if f.crOnly {
		replaceLoneCRs(old)
	}
	from, to, err := locate(shown, old)
	if err != nil {
		return plan{}, fmt.Errorf("%s was not changed: %w", h, err)
	}
	verb := fmt.Sprintf("edited line %d of", lineAt(shown, from))

	s, err := f.spliceFor(ctx, from, to, args.New)
	if err != nil {
		return plan{}, err
	}
	return planSplice(h, roots.Write, s, verb)
}

// asShown returns the whole text as read_file shows it, with LF line ends.
func (f *textFile) asShown(ctx context.Context) ([]byte, error) {
	size := 0
	for c, err := range f.chunks(ctx, f.start()) { // a slice that grew would be in memory twice
		if err != nil {
			return nil, err
		}
		size += shownLength(c.text)
	}
	shown := make([]byte, 0, size)
	for c, err := range f.chunks(ctx, f.start()) {
		if err != nil {
			return nil, err
		}
		shown = append(shown, withLF(c.text)...)
	}
	return shown, nil
}

func shownLength(text []byte) int { return len(text) - bytes.Count(text, crlf) }

// spliceFor returns the splice that replaces a part of the text as shown.
// Only the new text is encoded, so every other byte stays as it is.
func (f *textFile) spliceFor(ctx context.Context, from, to int, text string) (splice, error) {
	start, err := f.offsetOfShown(ctx, from)
	if err != nil {
		return splice{}, err
	}
	end, err := f.offsetOfShown(ctx, to)
	if err != nil {
		return splice{}, err
	}
	added, err := f.encodeAt(ctx, text, start)
	return splice{start, end, added}, err
}

// offsetOfShown returns the offset in the file after n bytes of the text as shown.
func (f *textFile) offsetOfShown(ctx context.Context, n int) (int64, error) {
	for c, err := range f.chunks(ctx, f.start()) {
		if err != nil {
			return 0, err
		}
		if length := shownLength(c.text); n > length {
			n -= length
			continue
		}
		i := 0
		for range n {
			if bytes.HasPrefix(c.text[i:], crlf) {
				i++
			}
			i++
		}
		return c.offsetOf(i), nil
	}
	return f.end, nil
}

// locate finds the one place where old stands in text. If that is nowhere, it tries
// the other ways to spell its accents, which a reader cannot tell apart.
func locate(text, old []byte) (from, to int, err error) {
	for _, spelling := range [][]byte{old, norm.NFC.Bytes(old), norm.NFD.Bytes(old)} {
		places := findPlaces(text, spelling, maxListedLines+1)
		if len(places) == 1 {
			return places[0], places[0] + len(spelling), nil
		}
		if len(places) > 1 {
			return 0, 0, errSeveralPlaces(text, places)
		}
	}
	return 0, 0, errors.New("old matches no place; read the file again and copy the text exactly, with its indentation")
}

// findPlaces returns up to limit offsets of old in text. They may overlap.
func findPlaces(text, old []byte, limit int) []int {
	var places []int
	for start := 0; len(places) < limit; {
		i := bytes.Index(text[start:], old)
		if i < 0 {
			break
		}
		places = append(places, start+i)
		start += i + 1
	}
	return places
}

func errSeveralPlaces(text []byte, places []int) error {
	var lines []string
	for _, at := range places[:min(len(places), maxListedLines)] {
		lines = append(lines, strconv.Itoa(lineAt(text, at)))
	}
	if len(places) > maxListedLines {
		lines = append(lines, "and more")
	}
	return fmt.Errorf("old matches several places, at lines %s; include more of the text around the one you mean",
		strings.Join(lines, ", "))
}

func lineAt(text []byte, at int) int { return bytes.Count(text[:at], lf) + 1 }
