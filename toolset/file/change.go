package file

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/atomicfile"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/store"
)

const (
	changeKind     = "file"
	largestChanged = 64 * megabyte // a change holds the file in memory
)

// A state is a file on one side of a change, as the journal keeps it. The two
// sides of a move differ in Path. Otherwise each holds only the bytes that the
// other lacks, so that a small change to a large file makes a small record.
type state struct {
	Path   string
	Access roots.Access
	Sum    []byte      `json:",omitempty"` // of the whole file; nil if there is none
	Mode   fs.FileMode `json:",omitempty"`
	At     int         `json:",omitempty"`
	Bytes  []byte      `json:",omitempty"`
}

type written struct {
	Path    string `json:"path"`
	Bytes   int64  `json:"bytes" description:"The file's size now"`
	Message string `json:"message"`
}

// A plan is a change that has been worked out but not yet made.
type plan struct {
	Change store.Change
	Result written
	apply  func() error
}

func newPlan(before, after state, result written, apply func() error) plan {
	b, _ := json.Marshal(before) // a state always encodes
	a, _ := json.Marshal(after)
	return plan{store.Change{Kind: changeKind, Summary: result.Message, Before: b, After: a}, result, apply}
}

// A held file is one whose folder is open and locked.
type held struct {
	roots.Path
	dir *os.Root
}

// hold locks the files' folders, making the last one if create is set.
func hold(ctx context.Context, create bool, paths ...roots.Path) (files []held, release func(), err error) {
	var dirs []*os.Root
	closeAll := func() {
		for _, dir := range dirs {
			dir.Close()
		}
	}
	for i, p := range paths {
		dir, err := p.OpenParent(create && i == len(paths)-1)
		if err != nil {
			closeAll()
			return nil, nil, err
		}
		dirs, files = append(dirs, dir), append(files, held{p, dir})
	}
	unlock, err := atomicfile.Lock(ctx, dirs...)
	if err != nil {
		closeAll()
		return nil, nil, err
	}
	return files, sync.OnceFunc(func() { unlock(); closeAll() }), nil
}

// content returns the file's bytes, which are nil only if there is no file.
func (h held) content() ([]byte, fs.FileMode, error) {
	f, info, err := h.OpenIn(h.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	switch {
	case info.Size() > largestChanged:
		return nil, 0, fmt.Errorf("%s has %s; only files of up to %s can be changed", h, readableSize(info.Size()), readableSize(largestChanged))
	case info.Mode()&0o222 == 0:
		return nil, 0, fmt.Errorf("%s is read-only", h)
	}
	data, err := io.ReadAll(f)
	return data, info.Mode().Perm(), err
}

// replace makes the file hold data, or removes it if data is nil.
func (h held) replace(data []byte, mode fs.FileMode) error {
	if data == nil {
		return h.dir.Remove(h.Name())
	}
	return atomicfile.WriteIn(h.dir, h.Name(), data, cmp.Or(mode, 0o666))
}

func sum(data []byte) []byte {
	if data == nil {
		return nil
	}
	return new(sha256.Sum256(data))[:]
}

// rewrite changes one file to what edit makes of its bytes.
func (t *toolset) rewrite(ctx context.Context, p roots.Path, access roots.Access, create bool, edit func(old []byte) (data []byte, verb string, err error)) (written, error) {
	return t.change(ctx, create, []roots.Path{p}, func(files []held) (plan, error) {
		old, mode, err := files[0].content()
		if err != nil {
			return plan{}, err
		}
		data, verb, err := edit(old)
		if err != nil {
			return plan{}, err
		}
		if len(data) > largestChanged {
			return plan{}, fmt.Errorf("nothing was changed: %s would grow past %s", p, readableSize(largestChanged))
		}
		if data == nil {
			data = []byte{}
		}
		at, tail, shorter := 0, 0, min(len(old), len(data))
		for at < shorter && old[at] == data[at] {
			at++
		}
		for at+tail < shorter && old[len(old)-1-tail] == data[len(data)-1-tail] {
			tail++
		}
		side := func(content []byte) state {
			return state{p.String(), access, sum(content), mode, at, content[at : len(content)-tail]}
		}
		result := written{p.String(), int64(len(data)), verb + " " + p.String()}
		return newPlan(side(old), side(data), result, func() error { return files[0].replace(data, mode) }), nil
	})
}

// change plans, journals and makes a change while no other process can.
func (t *toolset) change(ctx context.Context, create bool, paths []roots.Path, makePlan func([]held) (plan, error)) (written, error) {
	files, release, err := hold(ctx, create, paths...)
	if err != nil {
		return written{}, err
	}
	defer release()
	var p plan
	if miniclaw.CallFrom(ctx).Key == "" {
		p, err = makePlan(files)
	} else {
		p, err = store.Write(ctx, t.journal, func(*store.Tx) (plan, error) { return makePlan(files) })
	}
	switch {
	case err != nil:
		return written{}, err
	case p.apply != nil:
		return p.Result, t.commit(ctx, p.Change, p.apply)
	}
	// This is a repeat of a keyed call, which got the first one's plan. It is
	// carried out only if the first died before it could.
	release()
	if err := t.replay(ctx, p.Change); err != nil && !errors.Is(err, store.ErrChangedSince) {
		return written{}, err
	}
	return p.Result, nil
}

func (t *toolset) commit(ctx context.Context, change store.Change, apply func() error) error {
	discard, err := t.journal.RecordOutside(ctx, change)
	if err != nil {
		return fmt.Errorf("nothing was changed, since the change could not be recorded for undo: %w", err)
	}
	if err := apply(); err != nil {
		return errors.Join(err, discard())
	}
	return nil
}

// replay makes a journalled change, within today's roots, if the file stands as
// it did before it.
func (t *toolset) replay(ctx context.Context, change store.Change) error {
	var before, after state
	if err := errors.Join(json.Unmarshal(change.Before, &before), json.Unmarshal(change.After, &after)); err != nil {
		return err
	}
	var paths []roots.Path
	for _, name := range slices.Compact([]string{before.Path, after.Path}) {
		p, err := t.roots.Resolve(ctx, name, after.Access)
		if err != nil {
			return err
		}
		paths = append(paths, p)
	}
	files, release, err := hold(ctx, true, paths...)
	if err != nil {
		return err
	}
	defer release()
	if len(files) == 2 {
		move, err := planMove(files)
		if err != nil {
			return fmt.Errorf("%w (%w)", store.ErrChangedSince, err)
		}
		return t.commit(ctx, change, move.apply)
	}
	old, _, err := files[0].content()
	if err != nil {
		return err
	}
	if !slices.Equal(sum(old), before.Sum) {
		return store.ErrChangedSince
	}
	var data []byte
	if after.Sum != nil {
		data = append([]byte{}, slices.Concat(old[:before.At], after.Bytes, old[before.At+len(before.Bytes):])...)
	}
	return t.commit(ctx, change, func() error { return files[0].replace(data, after.Mode) })
}
