package file

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset/internal/page"
)

// coverage is the part of a result that says how much of a folder was seen.
type coverage struct {
	Folder            string `json:"folder" description:"What the paths start from"`
	UnreadableFolders int    `json:"unreadable_folders,omitempty"`
	Stopped           bool   `json:"partial,omitempty" description:"Time ran out before every folder was seen; try a smaller one"`
	page.Next
}

func (c coverage) Partial() bool { return c.Stopped || c.Next.Partial() }

// A visitor is called for each entry of a walk, from several goroutines at once.
// Its context ends when the walk has to.
type visitor func(context.Context, roots.Entry)

// walk visits what lies under start. It ends a little before the call's deadline, so that
// what it found can be returned. A caller that wants its result whole gets an error instead.
func walk(ctx context.Context, start roots.Path, options roots.WalkOptions, visit visitor) (coverage, error) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*4/5)
		defer cancel()
	}
	walked, err := start.Walk(ctx, options, func(e roots.Entry) { visit(ctx, e) })
	if err != nil {
		return coverage{}, err
	}

	whole := miniclaw.WantsWhole(ctx)
	if whole && walked.Stopped {
		return coverage{}, fmt.Errorf("time ran out before all of %s was seen; try a smaller folder", start)
	}
	if whole && walked.Unreadable > 0 {
		return coverage{}, errUnreadable(walked.Unreadable, "folders", start)
	}

	folder := start.String()
	if !start.IsDir() {
		folder = filepath.Dir(folder)
	}
	return coverage{Folder: folder, UnreadableFolders: walked.Unreadable, Stopped: walked.Stopped}, nil
}

// errUnreadable is for a caller that wants its result whole. A model is only given the count.
func errUnreadable(count int, things string, start roots.Path) error {
	return fmt.Errorf("%d of the %s under %s could not be read, so the result would not be whole; "+
		"change their permissions, or give a path without them", count, things, start)
}

func isGit(e roots.Entry) bool { return e.Name == ".git" }
