package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset/internal/page"
)

const (
	defaultSources = "**/*.cpp"
	minSourceRoom  = 200 // with fewer bytes left, a page is full
)

type sourcesArgs struct {
	folderParam
	patternParam
	encodingParam
	page.Request
}

// readSources is read_algo: it finds the files, and returns one page of their text.
func (t *handlers) readSources(ctx context.Context, args sourcesArgs) (miniclaw.Result, error) {
	c, err := args.codec()
	if err != nil {
		return miniclaw.Result{}, err
	}
	start, err := t.roots.Find(ctx, args.Path, roots.Read)
	if err != nil {
		return miniclaw.Result{}, err
	}
	inFolder := start.IsDir()
	args.Pattern = cmp.Or(strings.TrimSpace(args.Pattern), defaultSources)
	if !inFolder {
		args.Pattern = "*"
	}

	key := pageKey{miniclaw.CallerFrom(ctx).Owner, start.String(), args.Pattern, args.Offset}
	list := t.pendingLists.take(ctx, key)
	if list == nil {
		list, err = args.list(ctx, start)
		if err != nil {
			return miniclaw.Result{}, err
		}
	}

	tree, err := start.OpenTree()
	if err != nil {
		return miniclaw.Result{}, err
	}
	defer tree.Close()
	reader := &sourceReader{roots: t.roots, tree: tree, list: list, encoding: c, inFolder: inFolder}
	pg, err := reader.page(ctx, args.Request)
	if err != nil {
		return miniclaw.Result{}, err
	}

	key.offset += pg.files
	t.pendingLists.put(ctx, key, list)
	owesMore := key.offset < list.total && !miniclaw.WantsWhole(ctx) // a program has got all that its limit asked for
	return miniclaw.Result{
		Text:    reader.heading(pg, args.Offset) + pg.index + string(pg.text),
		Partial: owesMore || list.Stopped || pg.cut,
	}, nil
}

// list finds the files that args name, and fails if the requested page would have none.
func (args sourcesArgs) list(ctx context.Context, start roots.Path) (*sourceList, error) {
	names, err := args.parse()
	if err != nil {
		return nil, err
	}
	list, err := listSources(ctx, start, names, args.Offset)
	switch {
	case err != nil || list.Stopped:
		return list, err
	case list.total == 0:
		return nil, fmt.Errorf("no file under %s matches %.200q; "+
			"give another pattern, such as *.py or *part of a name*, or look with list_files", list.Folder, args.Pattern)
	case args.Offset >= list.total:
		return nil, fmt.Errorf("offset %d is past the end: %d files match", args.Offset, list.total)
	}
	return list, nil
}

// A sourceReader makes one page from a list.
type sourceReader struct {
	roots    *roots.Set
	tree     *roots.Tree
	list     *sourceList
	encoding codec
	inFolder bool
	buffer   []byte // passed on from file to file
}

type sourcePage struct {
	index string
	text  []byte
	files int  // shown or accounted for
	cut   bool // its one file is too long for a page

	undecodable []string
	inEncoding  []string // read in the call's encoding
}

func (r *sourceReader) page(ctx context.Context, req page.Request) (*sourcePage, error) {
	wanted := r.list.total - req.Offset
	if req.Limit > 0 {
		wanted = min(wanted, req.Limit)
	}
	paths := r.list.paths[min(req.Offset, len(r.list.paths)):]
	paths = paths[:min(len(paths), max(wanted, 0))]

	pg, err := r.fill(ctx, paths, textRoom(ctx))
	if err != nil {
		return nil, err
	}
	if miniclaw.WantsWhole(ctx) {
		if pg.files < wanted || pg.cut {
			return nil, errTooLong(ctx, "the files", "name fewer in pattern, or give a limit")
		}
		if pg.undecodable != nil {
			return nil, errors.New(undecodableNote("read_algo", r.encoding, r.inFolder, pg.undecodable))
		}
		return pg, nil
	}
	if req.Offset > 0 || pg.files == r.list.total {
		return pg, nil
	}

	// The first of several pages gives up some of its room to an index.
	index := r.list.index()
	pg, err = r.fill(ctx, paths, pageBytes-len(index))
	if err != nil {
		return nil, err
	}
	pg.index = index
	return pg, nil
}

// fill takes whole files while they fit in room bytes. Only one too long for any page is cut.
func (r *sourceReader) fill(ctx context.Context, paths []string, room int) (*sourcePage, error) {
	pg := &sourcePage{text: make([]byte, 0, pageBytes+minSourceRoom)}
	for _, path := range paths {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		left := room - len(pg.text) - len(path)
		if left < minSourceRoom && pg.files > 0 {
			break
		}

		file, err := r.read(ctx, path, max(left, minSourceRoom))
		if file.cut && pg.files > 0 {
			break
		}
		switch {
		case errors.Is(err, errUndecodable):
			pg.undecodable = append(pg.undecodable, path)
			room -= len(path) + len("./, ") // for the heading
		case err != nil && miniclaw.WantsWhole(ctx) && !file.isNeverText:
			return nil, fmt.Errorf("%s could not be read: %w; give a pattern that leaves it out", path, err)
		case err != nil:
			pg.add(path, fmt.Appendf(nil, "[Not shown: %v]", err))
		default:
			pg.add(path, file.text)
			pg.cut = pg.cut || file.cut
		}
		if file.inEncoding {
			pg.inEncoding = append(pg.inEncoding, path)
			room -= len(path) + len(", ")
		}
		pg.files++
	}
	return pg, nil
}

func (pg *sourcePage) add(path string, text []byte) {
	pg.text = append(pg.text, "\n=== "+path+" ===\n"...)
	pg.text = append(pg.text, text...)
	if pg.text[len(pg.text)-1] != '\n' {
		pg.text = append(pg.text, '\n')
	}
}

// A sourceFile is what came of reading one file. Its text is valid until the next is read.
type sourceFile struct {
	text        []byte
	cut         bool
	inEncoding  bool // it was read in the call's encoding
	isNeverText bool // it is binary or secret, so no other call could show it either
}

func (r *sourceReader) read(ctx context.Context, path string, room int) (sourceFile, error) {
	file, err := r.open(ctx, path)
	if err != nil {
		return sourceFile{isNeverText: errors.Is(err, roots.ErrSecret)}, err
	}
	defer file.Close()
	f, err := openForCall(ctx, file, r.encoding, r.inFolder, r.buffer)
	if err != nil {
		return sourceFile{}, err
	}
	text, next, err := f.part(ctx, 0, room)
	r.buffer = f.buffer

	switch {
	case errors.Is(err, errUndecodable) && f.bom == 0:
		return sourceFile{}, err
	case err != nil:
		return sourceFile{isNeverText: errors.Is(err, errBinary)}, f.explain(err, "it", file.Size())
	case next < f.end:
		text = append(text, f.continuation(r.fullPath(path), next)...)
	}
	return sourceFile{text: text, cut: next < f.end, inEncoding: f.isFromCaller()}, nil
}

func (r *sourceReader) open(ctx context.Context, path string) (roots.File, error) {
	if file, err := r.tree.Open(path); err == nil {
		return file, nil
	}
	// It may be a link, which the roots must judge.
	p, err := r.roots.Resolve(ctx, r.fullPath(path), roots.Read)
	if err != nil {
		return nil, err
	}
	return openPath(p)
}

func (r *sourceReader) fullPath(path string) string { return filepath.Join(r.list.Folder, path) }

// heading says which files a page has, and what is missing from it.
func (r *sourceReader) heading(pg *sourcePage, offset int) string {
	list := r.list
	next := offset + pg.files
	var out strings.Builder
	fmt.Fprintf(&out, "Files %d to %d of %d under %s.\n", min(offset+1, next), next, list.total, list.Folder)
	if next < list.total {
		fmt.Fprintf(&out, "For more, call read_algo again with offset %d, or name the files you need in pattern.\n", next)
	}
	if list.Stopped {
		out.WriteString("Partial: time ran out before every folder was seen.\n")
	}
	if list.UnreadableFolders > 0 {
		fmt.Fprintf(&out, "Folders that could not be read: %d.\n", list.UnreadableFolders)
	}
	if list.unmatched != nil {
		unmatched := strings.Join(list.unmatched, ", ")
		fmt.Fprintf(&out, "No file matches: %.1000s. For part of a name, write *part*.\n", unmatched)
	}
	if r.inFolder && r.encoding.legacy != nil {
		files := cmp.Or(strings.Join(pg.inEncoding, ", "), "none")
		fmt.Fprintf(&out, "Read as %s: %s. Any others are UTF-8 or have a byte order mark.\n", r.encoding.name, files)
	}
	if pg.undecodable != nil {
		out.WriteString(undecodableNote("read_algo", r.encoding, r.inFolder, pg.undecodable) + "\n")
	}
	return out.String()
}
