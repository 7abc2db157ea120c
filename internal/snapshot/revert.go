package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"
)

// RevertOptions say what to take back.
type RevertOptions struct {
	ID    int      // of a change; 0 for the newest call that is not yet reverted and touches Paths
	Since bool     // that change, and all after it
	Paths []string // only these files and folders, which are absolute; all if empty

	DryRun    bool
	Confirmed bool // the user accepts changes that are [Change.Unconfirmed]
	Force     bool // also replace files that have changed since, once they are saved
}

// An Outcome is what a revert did or, in a dry run, would do.
type Outcome struct {
	ID      int      `json:"id,omitempty"` // of the revert itself, if it changed anything
	Changes []Change `json:"changes"`      // those that it took back, the newest first
	Files   []File   `json:"files"`        // what it did to each
	Left    []Left   `json:"left"`

	CanForce bool `json:"can_force,omitempty"` // [RevertOptions.Force] would take back some of Left
}

// A Left is a file that a revert did not take back.
type Left struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

var (
	// ErrUnconfirmed comes with the outcome of a dry run, for the user to confirm.
	ErrUnconfirmed = errors.New("this may hold your own edits, since the end of a call was not seen")
	// ErrNothingToRevert means that no change is left that the options choose.
	ErrNothingToRevert = errors.New("there is no change to revert")
)

// Revert takes changes back. It saves whatever it replaces or removes, as a change of its own.
func (s *Store) Revert(ctx context.Context, root string, o RevertOptions) (outcome Outcome, err error) {
	if !s.has(root) {
		return Outcome{}, ErrNothingToRevert
	}
	err = s.withProject(ctx, root, func(p *project) error {
		var err error
		outcome, err = p.revert(o)
		return err
	})
	return outcome, err
}

func (p *project) revert(o RevertOptions) (Outcome, error) {
	if err := p.openContents(); err != nil {
		return Outcome{}, err
	}
	p.contents.room = math.MaxInt64 // nothing may be lost, and the next call restores the limit
	var only []string
	for _, path := range o.Paths {
		only = append(only, databaseFiles(resolveFolders(path))...)
	}

	var later []*record
	for r, revertedBy := range p.history() {
		chosen := []*record{r}
		switch {
		case r.id == o.ID && r.isListed() && o.Since:
			chosen = append(slices.DeleteFunc(slices.Clone(later), func(r *record) bool { return r.Hidden }), r)
		case r.id == o.ID && r.isListed():
		case o.ID != 0 || !r.isListed() || r.IsRevert || revertedBy != 0:
			chosen = nil
		}

		files := filesOf(chosen, newPathSet(only))
		if r.id == o.ID && len(chosen) > 0 && len(files) == 0 {
			return Outcome{}, fmt.Errorf("change %d did not touch %s", o.ID, display(o.Paths[0], p.root))
		}
		if len(files) > 0 {
			outcome, err := p.takeBack(chosen, append(prunedObjects(later, files), files...), o)
			if err != nil || o.ID != 0 || len(outcome.Files)+len(outcome.Left) > 0 {
				return outcome, err
			}
		}
		later = append(later, r)
	}

	if o.ID != 0 {
		return Outcome{}, errNoChange(o.ID)
	}
	return Outcome{}, ErrNothingToRevert
}

// filesOf returns the differences of records, or those of them that lie in only.
func filesOf(records []*record, only pathSet) (files []difference) {
	for _, r := range records {
		for _, d := range r.files {
			if len(only) == 0 || only.holds(d.path) {
				files = append(files, d)
			}
		}
	}
	return files
}

// prunedObjects returns the objects that later records saw removed from the
// repositories whose refs are among files. A ref that comes back may need them.
func prunedObjects(later []*record, files []difference) (pruned []difference) {
	repositories := map[string]bool{}
	for _, d := range files {
		if gitDir, _ := splitGit(d.path); isGitRef(d.path) || isGitIndex(d.path) {
			repositories[gitDir] = true
		}
	}
	for _, d := range filesOf(later, nil) {
		gitDir, _ := splitGit(d.path)
		if repositories[gitDir] && isGitObject(d.path) && d.after.kind == absent {
			pruned = append(pruned, d)
		}
	}
	return pruned
}

// takeBack plans and carries out the revert of some of the chosen records' files.
func (p *project) takeBack(chosen []*record, files []difference, o RevertOptions) (Outcome, error) {
	mustAsk := !o.Confirmed && !o.DryRun && slices.ContainsFunc(chosen, func(r *record) bool { return r.Unconfirmed })
	o.DryRun = o.DryRun || mustAsk
	pl := p.newPlan(files, o)
	switch {
	case mustAsk && len(pl.steps) > 0:
		return pl.outcome(chosen), ErrUnconfirmed
	case o.DryRun && !mustAsk, len(pl.steps)+len(pl.left) == 0:
		return pl.outcome(chosen), nil
	}

	// The record comes first. If the revert is cut short, it can be repeated, or itself reverted.
	own := &record{Call: call{Began: time.Now(), Command: revertCommand(chosen, o)}, IsRevert: true}
	own.files = pl.differences()
	if err := p.commitRecord(own); err != nil {
		return Outcome{}, fmt.Errorf("nothing was reverted, since the present files could not be saved first: %w", err)
	}
	pl.carryOut()

	own.files = pl.differences()
	if len(o.Paths) == 0 {
		for _, r := range chosen {
			own.Reverts = append(own.Reverts, r.id)
		}
	}
	outcome := pl.outcome(chosen)
	if len(own.files) > 0 {
		outcome.ID = own.id
	}
	if err := p.finishRevert(own); err != nil {
		p.store.noteMissed(p.root, err) // the files are back, and the first record stands
	}
	return outcome, nil
}

func revertCommand(chosen []*record, o RevertOptions) string {
	command := "miniclaw revert " + strconv.Itoa(chosen[len(chosen)-1].id)
	if o.Since {
		command += " --since"
	}
	return command
}

// commitRecord stores a record so that it outlasts a power cut.
func (p *project) commitRecord(r *record) error {
	if err := p.putRecord(r); err != nil {
		return err
	}
	if err := p.contents.commit(); err != nil {
		return err
	}
	if err := p.contents.sync(); err != nil {
		return err
	}
	if err := p.state.commit(); err != nil {
		return err
	}
	return syncFile(p.state.path)
}

// finishRevert scans what a revert has changed, so that no call is taken to have done it, and stores its record.
func (p *project) finishRevert(own *record) error {
	var touched []string
	for _, d := range own.files {
		touched = append(touched, d.path)
	}
	if _, _, err := p.scan(scope{Named: touched}); err != nil {
		return err
	}
	if err := p.putRecord(own); err != nil {
		return err
	}
	return p.commit()
}

func (pl *plan) outcome(chosen []*record) Outcome {
	outcome := Outcome{Files: []File{}, Left: []Left{}}
	for _, r := range chosen {
		outcome.Changes = append(outcome.Changes, pl.describe(r, 0))
	}
	for _, d := range pl.differences() {
		outcome.Files = append(outcome.Files, pl.describeFile(d))
	}
	for _, path := range slices.Sorted(maps.Keys(pl.left)) {
		why := pl.left[path]
		if why == leftGit { // one line says it for the whole repository
			path, _ = splitGit(path)
		}
		left := Left{display(path, pl.root), why}
		if why != leftGit || !slices.Contains(outcome.Left, left) {
			outcome.Left = append(outcome.Left, left)
		}
		outcome.CanForce = outcome.CanForce || why == leftChanged || why == leftEdited
	}
	return outcome
}
