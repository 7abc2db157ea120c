package file

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync/atomic"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset/internal/page"
)

type listArgs struct {
	folderParam
	patternParam
	page.Request
}

type listed struct {
	Path  string `json:"path"`
	Type  string `json:"type" enum:"file,folder,link,other"`
	Bytes *int64 `json:"bytes,omitempty"`
}

type listing struct {
	Entries []listed `json:"entries"`
	Total   int64    `json:"total"`
	coverage
}

func (t *handlers) list(ctx context.Context, args listArgs) (listing, error) {
	names, err := args.parse()
	if err != nil {
		return listing{}, err
	}
	start, err := t.roots.Find(ctx, args.Path, roots.Read)
	if err != nil {
		return listing{}, err
	}

	var total atomic.Int64
	found := shortlistFor(ctx, args.Request, func(a, b listed) int { return strings.Compare(a.Path, b.Path) })
	options := roots.WalkOptions{Shallow: names == nil, Skip: isGit}
	seen, err := walk(ctx, start, options, func(_ context.Context, e roots.Entry) {
		if !names.selects(e) {
			return
		}
		total.Add(1)
		if found.wants(listed{Path: e.Path()}) {
			found.add(describe(e))
		}
	})
	if err != nil {
		return listing{}, err
	}

	out := listing{Total: total.Load(), coverage: seen}
	out.Entries, out.Next, err = found.page(ctx, args.Request)
	return out, err
}

func describe(e roots.Entry) listed {
	item := listed{Path: e.Path(), Type: "other"}
	switch {
	case e.Type.IsDir():
		item.Type = "folder"
	case e.Type&fs.ModeSymlink != 0:
		item.Type = "link"
	case e.IsFile():
		item.Type = "file"
		if size, err := e.Size(); err == nil {
			item.Bytes = &size
		}
	}
	return item
}

type largeArgs struct {
	folderParam
	MinSize float64 `json:"min_size_mb" default:"10" minimum:"0"`
	page.Request
}

type largeFile struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	Size  string `json:"size"`
}

type largeFiles struct {
	Files           []largeFile `json:"files"`
	Total           int64       `json:"total"`
	TotalSize       string      `json:"total_size"`
	UnreadableFiles int64       `json:"unreadable_files,omitempty"`
	coverage
}

func largestFirst(a, b largeFile) int {
	return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), strings.Compare(a.Path, b.Path))
}

func (t *handlers) findLarge(ctx context.Context, args largeArgs) (largeFiles, error) {
	start, err := t.roots.Find(ctx, args.Path, roots.Read)
	if err != nil {
		return largeFiles{}, err
	}

	var total, totalBytes, unreadable atomic.Int64
	found := shortlistFor(ctx, args.Request, largestFirst)
	seen, err := walk(ctx, start, roots.WalkOptions{}, func(_ context.Context, e roots.Entry) {
		if !e.IsFile() {
			return
		}
		size, err := e.Size()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			unreadable.Add(1)
		}
		if err != nil || float64(size) < args.MinSize*megabyte {
			return
		}
		total.Add(1)
		totalBytes.Add(size)
		if found.wants(largeFile{Bytes: size}) {
			found.add(largeFile{e.Path(), size, readableSize(size)})
		}
	})
	if err != nil {
		return largeFiles{}, err
	}
	if miniclaw.WantsWhole(ctx) && unreadable.Load() > 0 {
		return largeFiles{}, errUnreadable(int(unreadable.Load()), "files", start)
	}

	out := largeFiles{
		Total:           total.Load(),
		TotalSize:       readableSize(totalBytes.Load()),
		UnreadableFiles: unreadable.Load(),
		coverage:        seen,
	}
	out.Files, out.Next, err = found.page(ctx, args.Request)
	return out, err
}
