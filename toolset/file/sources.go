package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/page"
	"github.com/miniclaw/miniclaw/roots"
)

const (
	defaultSources = "**/*.cpp"
	indexBytes     = 10_000
)

type sourcesArgs struct {
	folderParam
	patternParam
	encodingParam
	page.Request
}

// sources are the files that a call of read_algo names.
type sources struct {
	coverage
	start     roots.Path
	paths     []string // the first of them, past the requested page
	total     int
	unmatched []string // terms of the pattern
}

func (t *toolset) findSources(ctx context.Context, args sourcesArgs) (s sources, err error) {
	args.Pattern = cmp.Or(strings.TrimSpace(args.Pattern), defaultSources)
	if p, err := t.roots.Resolve(ctx, args.Path, roots.Read); err == nil && !p.IsDir() {
		args.Pattern = "*"
	}
	names, err := args.parse()
	if err != nil {
		return s, err
	}
	var total atomic.Int64
	matched := make([]atomic.Bool, len(names))
	found := firstsFor(page.Request{Offset: args.Offset, Limit: 2000}, strings.Compare)
	s.start, s.coverage, err = t.walk(ctx, args.Path, roots.WalkOptions{Skip: isGit}, func(_ context.Context, e roots.Entry) {
		name, selected := folded(e.Name), false
		for i, term := range names {
			if !e.Type.IsDir() && term.matches(e, name) {
				matched[i].Store(true)
				selected = true
			}
		}
		if selected {
			total.Add(1)
			found.add(e.Path())
		}
	})
	for i, term := range names {
		if !matched[i].Load() {
			s.unmatched = append(s.unmatched, term.typed)
		}
	}
	s.paths, s.total = found.sorted(), int(total.Load())
	return s, err
}

func (t *toolset) readSources(ctx context.Context, args sourcesArgs) (none miniclaw.Result, err error) {
	c, err := args.codec()
	if err != nil {
		return none, err
	}
	s, err := t.findSources(ctx, args)
	switch {
	case err != nil:
		return none, err
	case s.total == 0 && !s.Stopped:
		return none, fmt.Errorf("no file under %s matches %.200q; give another pattern, such as *.py or *part of a name*, or look with list_files", s.Folder, cmp.Or(args.Pattern, defaultSources))
	case args.Offset >= s.total && !s.Stopped:
		return none, fmt.Errorf("offset %d is past the end: %d files match", args.Offset, s.total)
	}
	paths := s.paths[min(args.Offset, len(s.paths)):]
	paths = paths[:min(len(paths), cmp.Or(args.Limit, len(paths)))]

	// The first page carries the index, unless everything fits without one.
	pg := t.fillPage(ctx, s, paths, c, pageBytes)
	index := ""
	if args.Offset == 0 && pg.files < s.total {
		index = s.index()
		pg = t.fillPage(ctx, s, paths, c, pageBytes-len(index))
	}
	next := args.Offset + pg.files

	var head strings.Builder
	fmt.Fprintf(&head, "Files %d to %d of %d under %s.\n", min(args.Offset+1, next), next, s.total, s.Folder)
	if next < s.total {
		fmt.Fprintf(&head, "For more, call read_algo again with offset %d, or name the files you need in pattern.\n", next)
	}
	if s.Stopped {
		head.WriteString("Partial: time ran out before every folder was seen.\n")
	}
	if s.UnreadableFolders > 0 {
		fmt.Fprintf(&head, "Folders that could not be read: %d.\n", s.UnreadableFolders)
	}
	if s.unmatched != nil {
		fmt.Fprintf(&head, "No file matches: %.1000s. For part of a name, write *part*.\n", strings.Join(s.unmatched, ", "))
	}
	if pg.undecodable != nil {
		head.WriteString(undecodableNote("read_algo", c, pg.undecodable) + "\n")
	}
	return miniclaw.Result{Text: head.String() + index + string(pg.text), Partial: next < s.total || s.Stopped || pg.cut}, nil
}

func (s sources) index() string {
	size, n := 0, 0
	for ; n < len(s.paths) && size+len(s.paths[n]) < indexBytes; n++ {
		size += len(s.paths[n]) + len(", ")
	}
	index := "Index: " + strings.Join(s.paths[:n], ", ")
	if n < s.total {
		index += fmt.Sprintf(" and %d more, which list_files can show", s.total-n)
	}
	return index + "\n"
}

type sourcePage struct {
	text        []byte
	files       int // shown or accounted for
	undecodable []string
	cut         bool
}

// fillPage takes whole files while they fit. Only one too long for any page is cut.
func (t *toolset) fillPage(ctx context.Context, s sources, paths []string, c codec, room int) sourcePage {
	pg := sourcePage{text: make([]byte, 0, room+500)}
	isFolder := s.start.IsDir()
	for _, path := range paths {
		p := s.start
		if isFolder {
			p = p.Child(path)
		}
		left := room - len(pg.text) - len(path)
		if left < 200 && pg.files > 0 {
			break
		}
		text, cut, err := t.readSource(ctx, p, c, max(left, 200))
		switch {
		case errors.Is(err, errUndecodable):
			pg.undecodable = append(pg.undecodable, path)
			room -= len(path) + len("./, ")
		case err != nil:
			pg.text = fmt.Appendf(pg.text, "\n=== %s ===\n[Not shown: %v]\n", path, err)
		case cut && pg.files > 0:
			return pg
		default:
			pg.text, pg.cut = fmt.Appendf(pg.text, "\n=== %s ===\n%s", path, text), pg.cut || cut
			if pg.text[len(pg.text)-1] != '\n' {
				pg.text = append(pg.text, '\n')
			}
		}
		pg.files++
	}
	return pg
}

func (t *toolset) readSource(ctx context.Context, p roots.Path, c codec, room int) (text []byte, cut bool, err error) {
	f, err := openText(p, c)
	if err != nil { // it may be a link, which the roots must judge
		if p, err = t.roots.Resolve(ctx, p.String(), roots.Read); err == nil {
			f, err = openText(p, c)
		}
	}
	if err != nil {
		return nil, false, err
	}
	defer f.Close()
	text, next, err := f.part(ctx, 0, room)
	switch {
	case errors.Is(err, errUndecodable) && f.bom == 0:
		return nil, false, err
	case err != nil:
		return nil, false, f.explain(err, "it", f.size)
	case next < f.size:
		return append(text, f.continuation(p.String(), next)...), true, nil
	}
	return text, false, nil
}
