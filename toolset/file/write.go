package file

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/miniclaw/miniclaw/internal/lib/document"
	"github.com/miniclaw/miniclaw/roots"
)

// The modes of writing.
const (
	modeCreate    = "create"
	modeAppend    = "append"
	modeOverwrite = "overwrite"
)

var errExists = errors.New("already exists")

type writeArgs struct {
	Path    string `json:"path" minLength:"1"`
	Content string `json:"content"`
	Mode    string `json:"mode" description:"create fails if the file exists" enum:"create,append,overwrite" default:"create"`
	encodingParam
}

func (t *handlers) write(ctx context.Context, args writeArgs) (written, error) {
	p, err := t.roots.Find(ctx, args.Path, roots.Write)
	if err != nil {
		return written{}, err
	}
	c, err := args.codec()
	if err != nil {
		return written{}, err
	}
	if namesFolder(args.Path) {
		return written{}, fmt.Errorf("%s names a folder; give a file's path, and its folders are made with it", args.Path)
	}
	compose := func(string) string { return args.Content }
	return t.put(ctx, p, textWrite{access: roots.Write, mode: args.Mode, encoding: c, compose: compose})
}

func namesFolder(path string) bool { return os.IsPathSeparator(path[len(path)-1]) }

// A textWrite is what write_file and save_to_markdown ask for.
type textWrite struct {
	access   roots.Access
	mode     string
	encoding codec
	// compose returns the text to write. It is given the last few characters of the
	// text that this will follow, or "" if it will begin the file.
	compose func(ending string) string
}

func (t *handlers) put(ctx context.Context, p roots.Path, w textWrite) (written, error) {
	return t.change(ctx, true, []roots.Path{p}, func(files []*heldFile) (plan, error) {
		return w.plan(ctx, files[0])
	})
}

func (w textWrite) plan(ctx context.Context, h *heldFile) (plan, error) {
	if err := h.open(); err != nil {
		return plan{}, err
	}
	switch {
	case !h.exists():
		return w.planReplace(ctx, h, "created")
	case w.mode == modeOverwrite:
		return w.planReplace(ctx, h, "overwrote")
	case w.mode == modeAppend:
		return w.planAppend(ctx, h)
	}
	return plan{}, fmt.Errorf(
		"%s %w; choose another name, or pass mode %q or %q", h, errExists, modeAppend, modeOverwrite)
}

// planReplace plans to replace all but the byte order mark.
func (w textWrite) planReplace(ctx context.Context, h *heldFile, verb string) (plan, error) {
	if err := h.checkSpliceable(); err != nil {
		return plan{}, err
	}
	f, err := h.text(ctx, w.encoding)
	if err != nil {
		return plan{}, err
	}
	added, err := f.encodeAt(ctx, w.compose(""), f.start())
	if err != nil {
		return plan{}, err
	}
	return planSplice(h, w.access, splice{from: f.start(), to: f.source.Size(), added: added}, verb)
}

func (w textWrite) planAppend(ctx context.Context, h *heldFile) (plan, error) {
	f, err := h.text(ctx, w.encoding)
	if err != nil {
		return plan{}, err
	}
	ending, err := f.ending()
	if err != nil {
		return plan{}, err
	}
	added, err := f.encodeAt(ctx, w.compose(ending), f.end)
	if err != nil {
		return plan{}, err
	}
	if f.end < f.source.Size() { // text after its NULs would make the file binary, so it takes their place
		return planSplice(h, w.access, splice{from: f.end, to: f.source.Size(), added: added}, "appended to")
	}
	return planAppend(h, w.access, added), nil
}

// text returns the open file as text, and fails if any of it is not.
func (h *heldFile) text(ctx context.Context, c codec) (*textFile, error) {
	content := h.content()
	if format := document.Detect(content); format != "" { // some PDF files would pass for text
		return nil, fmt.Errorf("%s was not changed: it is binary, not a text file (%s)", h, format)
	}
	f, err := openText(content, c, nil)
	if err != nil {
		return nil, err
	}
	if err := f.validate(ctx); err != nil {
		return nil, f.explain(err, h.String(), content.Size())
	}
	return f, nil
}
