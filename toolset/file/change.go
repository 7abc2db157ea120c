package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/store"
)

// Every change takes the same steps: lock the folder, plan, record the plan in the
// journal, and apply it. The kinds of plan are in splice.go, append.go and move.go.

type written struct {
	Path    string `json:"path"`
	Bytes   int64  `json:"bytes" description:"The file's size now"`
	Message string `json:"message"`
}

// A plan is a change that has been worked out but not yet made.
type plan struct {
	before, after []byte // the records of the two states
	result        written
	apply         func() error
}

func (p plan) change() store.Change {
	return store.Change{Kind: changeKind, Summary: p.result.Message, Before: p.before, After: p.after}
}

// A planner works out a change to files that are held.
type planner func(files []*heldFile) (plan, error)

// change plans, journals and makes a change while no other miniclaw process can.
// If create is set, it makes the folder of the last path.
func (t *handlers) change(ctx context.Context, create bool, paths []roots.Path, makePlan planner) (written, error) {
	held, err := hold(ctx, create, paths...)
	if err != nil {
		return written{}, err
	}
	defer held.release()

	p, planErr := makePlan(held.files)
	if miniclaw.CallFrom(ctx).Key != "" {
		isRepeat := true
		first, err := db.Write(ctx, t.journal.DB(), func(*db.Tx) (receipt, error) {
			isRepeat = false
			if planErr != nil {
				return receipt{}, planErr
			}
			return p.receipt()
		})
		if err != nil {
			return written{}, err
		}
		if isRepeat {
			held.release()
			return t.repeat(ctx, first, makePlan)
		}
	}
	if planErr != nil {
		return written{}, planErr
	}
	if err := t.commit(ctx, p.change(), p.apply); err != nil {
		return written{}, err
	}
	return p.result, nil
}

// commit records a change and then applies it, so that none is made that could not be undone.
func (t *handlers) commit(ctx context.Context, change store.Change, apply func() error) error {
	discard, err := t.journal.RecordOutside(ctx, change)
	if err != nil {
		return fmt.Errorf("nothing was changed, since the change could not be recorded for undo: %w", err)
	}
	if err := apply(); err != nil {
		return errors.Join(err, discard())
	}
	return nil
}

// A receipt is what the store keeps of a call with a key: enough for a repeat to tell whether the change was made.
type receipt struct {
	Change store.Change
	Result written
}

func (p plan) receipt() (receipt, error) {
	before, after, err := decodeChange(p.change())
	if err != nil {
		return receipt{}, err
	}
	before.Bytes = nil
	if !after.Append {
		after.Bytes = nil
	}
	return receipt{store.Change{Before: before.record(), After: after.record()}, p.result}, nil
}

// repeat answers a keyed call that has been here before. It makes the change only if the first died before it could.
func (t *handlers) repeat(ctx context.Context, first receipt, makePlan planner) (written, error) {
	before, after, err := decodeChange(first.Change)
	if err != nil {
		return written{}, err
	}
	held, err := t.holdStates(ctx, before, after)
	if err != nil {
		return written{}, err
	}
	defer held.release()

	pending, err := isPending(held.files, before, after)
	if err != nil || !pending {
		return first.Result, err
	}
	p, err := makePlan(held.files)
	if err != nil {
		return written{}, err
	}
	if err := t.commit(ctx, p.change(), p.apply); err != nil {
		return written{}, err
	}
	return p.result, nil
}

// isPending reports whether the files stand as they did before a change.
func isPending(files []*heldFile, before, after state) (bool, error) {
	if len(files) == 2 {
		_, err := planMove(files)
		return err == nil, nil
	}
	f := files[0]
	if err := f.open(); err != nil {
		return false, err
	}
	if after.Append {
		tail, ok, err := f.tail(before.At)
		return ok && !bytes.Contains(tail, after.Bytes), err
	}
	return f.hasSum(before.Sum)
}

// holdStates locks the files of a recorded change, which must lie within today's roots.
func (t *handlers) holdStates(ctx context.Context, before, after state) (*heldFiles, error) {
	var paths []roots.Path
	for _, name := range slices.Compact([]string{before.Path, after.Path}) {
		p, err := t.roots.Resolve(ctx, name, after.Access)
		if err != nil {
			return nil, err
		}
		paths = append(paths, p)
	}
	return hold(ctx, true, paths...)
}

// undo is the [store.Undoer] for files. It is given the change reversed, and makes
// that if the files stand as in its Before.
func (t *handlers) undo(ctx context.Context, reversed store.Change) error {
	before, after, err := decodeChange(reversed)
	if err != nil {
		return err
	}
	held, err := t.holdStates(ctx, before, after)
	if err != nil {
		return err
	}
	defer held.release()

	var apply func() error
	switch {
	case len(held.files) == 2:
		apply, err = replayMove(held.files)
	case after.Append:
		apply, err = replayAppend(held.files[0], before, after)
	default:
		apply, err = replaySplice(held.files[0], before, after)
	}
	if err != nil {
		return err
	}
	return t.commit(ctx, reversed, apply)
}
