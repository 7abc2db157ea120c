package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/atomicfile"
	"github.com/miniclaw/miniclaw/roots"
)

const (
	create    = "create"
	appendTo  = "append"
	overwrite = "overwrite"
)

var errExists = errors.New("already exists")

// A document is a file's bytes, and the text that they stand for.
type document struct {
	codec
	data, text []byte // data is nil if there is no file
}

func openDocument(p roots.Path, data []byte, c codec) (document, error) {
	d := document{codec: c.given(data), data: data}
	d.text, _ = d.decode(data[d.bom:], math.MaxInt)
	return d, d.explain(d.check(d.text), p.String(), int64(len(data)))
}

// encodeAt encodes text with the line ends that the document has at an offset.
func (d document) encodeAt(text string, at int) ([]byte, error) {
	if strings.Contains(text, miniclaw.Masked) {
		return nil, fmt.Errorf("nothing was changed: the text holds %s, which only stands for a secret; leave that part of the file as it is", miniclaw.Masked)
	}
	end := bytes.LastIndexByte(d.text, '\n')
	if i := bytes.IndexByte(d.text[at:], '\n'); i >= 0 {
		end = at + i
	}
	if end >= 0 {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	if end > 0 && d.text[end-1] == '\r' {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return d.encode(text)
}

// put writes the text that compose returns, in one of the three modes.
func (t *toolset) put(ctx context.Context, p roots.Path, access roots.Access, mode string, c codec, compose func(existing []byte) string) (written, error) {
	return t.rewrite(ctx, p, access, true, func(old []byte) ([]byte, string, error) {
		if old != nil && mode == create {
			return nil, "", fmt.Errorf("%s %w; choose another name, or pass mode %q or %q", p, errExists, appendTo, overwrite)
		}
		d, err := openDocument(p, old, c)
		if err != nil {
			return nil, "", err
		}
		kept, existing, verb := old[:d.bom], []byte(nil), "overwrote"
		switch {
		case old == nil:
			verb = "created"
		case mode == appendTo:
			kept, existing, verb = old, d.text, "appended to"
		}
		added, err := d.encodeAt(compose(existing), len(existing))
		return slices.Concat(kept, added), verb, err
	})
}

type writeArgs struct {
	Path    string `json:"path" minLength:"1"`
	Content string `json:"content"`
	Mode    string `json:"mode" description:"create fails if the file exists" enum:"create,append,overwrite" default:"create"`
	encodingParam
}

func (t *toolset) write(ctx context.Context, args writeArgs) (written, error) {
	c, codecErr := args.codec()
	p, err := t.roots.Resolve(ctx, args.Path, roots.Write)
	if err := cmp.Or(err, codecErr); err != nil {
		return written{}, err
	}
	if namesFolder(args.Path) {
		return written{}, fmt.Errorf("%s names a folder; give a file's path, and its folders are made with it", args.Path)
	}
	return t.put(ctx, p, roots.Write, args.Mode, c, func([]byte) string { return args.Content })
}

func namesFolder(path string) bool { return os.IsPathSeparator(path[len(path)-1]) }

type editArgs struct {
	Path string `json:"path" minLength:"1"`
	Old  string `json:"old" description:"Text that occurs exactly once in the file" minLength:"1"`
	New  string `json:"new" description:"What to put in its place"`
	encodingParam
}

func (t *toolset) edit(ctx context.Context, args editArgs) (written, error) {
	c, codecErr := args.codec()
	p, err := t.roots.Resolve(ctx, args.Path, roots.Write)
	if err := cmp.Or(err, codecErr); err != nil {
		return written{}, err
	}
	return t.rewrite(ctx, p, roots.Write, false, func(old []byte) ([]byte, string, error) {
		if old == nil {
			return nil, "", fmt.Errorf("%s does not exist; write_file makes a new file", p)
		}
		d, err := openDocument(p, old, c)
		if err != nil {
			return nil, "", err
		}
		from, to, err := locate(d.text, withLF([]byte(args.Old)))
		if err != nil {
			return nil, "", fmt.Errorf("%s was not changed: %w", p, err)
		}
		// Only the new text is encoded, so every other byte stays as it is.
		added, err := d.encodeAt(args.New, from)
		_, head := d.decode(old[d.bom:], from)
		_, end := d.decode(old[d.bom:], to)
		return slices.Concat(old[:d.bom+head], added, old[d.bom+end:]), fmt.Sprintf("edited line %d of", lineAt(d.text, from)), err
	})
}

func lineAt(text []byte, at int) int { return bytes.Count(text[:at], []byte("\n")) + 1 }

// locate finds the one place where old stands in text, whatever its line ends.
func locate(text, old []byte) (from, to int, err error) {
	const mostListed = 10
	plain := withLF(text)
	var lines []string
	for start := 0; len(lines) <= mostListed; start = from + 1 {
		i := bytes.Index(plain[start:], old)
		if i < 0 {
			break
		}
		from = start + i
		lines = append(lines, strconv.Itoa(lineAt(plain, from)))
	}
	switch {
	case len(lines) == 0:
		return 0, 0, errors.New("old matches no place; read the file again and copy the text exactly, with its indentation")
	case len(lines) > mostListed:
		lines[mostListed] = "and more"
		fallthrough
	case len(lines) > 1:
		return 0, 0, fmt.Errorf("old matches several places, at lines %s; include more of the text around the one you mean", strings.Join(lines, ", "))
	}
	advance := func(at, n int) int { // over n bytes of plain
		for ; n > 0; n, at = n-1, at+1 {
			if text[at] == '\r' && at+1 < len(text) && text[at+1] == '\n' {
				at++
			}
		}
		return at
	}
	from = advance(0, from)
	return from, advance(from, len(old)), nil
}

type moveArgs struct {
	From string `json:"from" minLength:"1"`
	To   string `json:"to" description:"The new path, or a folder to move the file into" minLength:"1"`
}

func (t *toolset) move(ctx context.Context, args moveArgs) (written, error) {
	from, err := t.roots.Resolve(ctx, args.From, roots.Write)
	if err != nil {
		return written{}, err
	}
	if from.IsDir() { // its files would slip past the secret list, which goes by their paths
		return written{}, fmt.Errorf("%s is a folder; move its files one by one", from)
	}
	if _, err := os.Lstat(from.String()); errors.Is(err, fs.ErrNotExist) { // before any folder is made for it
		return written{}, fmt.Errorf("%s does not exist; look for it with list_files", from)
	}
	to, err := t.roots.Resolve(ctx, args.To, roots.Write)
	if err == nil && (to.IsDir() || namesFolder(args.To)) {
		to, err = t.roots.Resolve(ctx, filepath.Join(to.String(), from.Name()), roots.Write)
	}
	if err != nil {
		return written{}, err
	}
	return t.change(ctx, true, []roots.Path{from, to}, planMove)
}

func planMove(files []held) (plan, error) {
	from, to := files[0], files[1]
	f, info, err := from.OpenIn(from.dir)
	if err != nil {
		return plan{}, err
	}
	f.Close()
	if _, err := to.dir.Lstat(to.Name()); !errors.Is(err, fs.ErrNotExist) {
		return plan{}, cmp.Or(err, fmt.Errorf("%s %w; choose another name", to, errExists))
	}
	result := written{to.String(), info.Size(), fmt.Sprintf("moved %s to %s", from, to)}
	return newPlan(state{Path: from.String(), Access: roots.Write}, state{Path: to.String(), Access: roots.Write}, result,
		func() error { return atomicfile.Move(from.dir, from.Name(), to.dir, to.Name()) }), nil
}
