package file

import (
	"cmp"
	"context"
	"io/fs"
	"strings"
	"sync/atomic"

	"github.com/miniclaw/miniclaw/internal/page"
	"github.com/miniclaw/miniclaw/roots"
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

func (t *toolset) list(ctx context.Context, args listArgs) (out listing, err error) {
	names, err := args.parse()
	if err != nil {
		return out, err
	}
	var total atomic.Int64
	found := firstsFor(args.Request, func(a, b listed) int { return strings.Compare(a.Path, b.Path) })
	_, out.coverage, err = t.walk(ctx, args.Path, roots.WalkOptions{Shallow: names == nil, Skip: isGit}, func(_ context.Context, e roots.Entry) {
		if !names.selects(e) {
			return
		}
		total.Add(1)
		item := listed{Path: e.Path(), Type: "other"}
		switch {
		case !found.wants(item):
			return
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
		found.add(item)
	})
	if err == nil {
		out.Total = total.Load()
		out.Entries, out.Next, err = found.page(ctx, args.Request)
	}
	return out, err
}

type largeArgs struct {
	folderParam
	MinSize float64 `json:"min_size_mb" description:"Smallest size to report, such as 0.5; 1 MB is 1,048,576 bytes" default:"10" minimum:"0"`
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

func (t *toolset) findLarge(ctx context.Context, args largeArgs) (out largeFiles, err error) {
	var total, totalBytes, unreadable atomic.Int64
	found := firstsFor(args.Request, func(a, b largeFile) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), strings.Compare(a.Path, b.Path))
	})
	_, out.coverage, err = t.walk(ctx, args.Path, roots.WalkOptions{}, func(_ context.Context, e roots.Entry) {
		if !e.IsFile() {
			return
		}
		size, err := e.Size()
		if err != nil {
			unreadable.Add(1)
		} else if float64(size) >= args.MinSize*megabyte {
			total.Add(1)
			totalBytes.Add(size)
			if found.wants(largeFile{Bytes: size}) {
				found.add(largeFile{e.Path(), size, readableSize(size)})
			}
		}
	})
	if err == nil {
		out.Total, out.TotalSize, out.UnreadableFiles = total.Load(), readableSize(totalBytes.Load()), unreadable.Load()
		out.Files, out.Next, err = found.page(ctx, args.Request)
	}
	return out, err
}
