package snapshot

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// temporaryName is that of a file on its way into place. An interrupted revert
// may leave one, which the next takes over.
const temporaryName = ".miniclaw-revert.tmp"

var errChanged = errors.New(leftChanged)

// A restorer carries out a plan. A step that fails is moved among those that are left.
type restorer struct {
	*plan
	modes map[string]fs.FileMode // that folders are to have in the end
}

func (pl *plan) carryOut() {
	r := restorer{pl, map[string]fs.FileMode{}}
	paths := pl.paths()

	// Removals come first, so that a name is free for what takes its place.
	for _, path := range slices.Backward(paths) {
		if step := pl.steps[path]; step.needsRemoval() {
			r.do(step, r.remove)
		}
	}
	// Git's objects come before the refs that point to them.
	for _, objects := range [...]bool{true, false} {
		for _, path := range paths {
			step, ok := pl.steps[path]
			if ok && step.after.kind != absent && objects == (step.after.kind == folder || isGitObject(path)) {
				r.do(step, r.put)
			}
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(r.modes))) {
		if err := os.Chmod(dir, r.modes[dir]); err != nil {
			pl.left[dir] = cause(err)
		}
	}
}

// needsRemoval is false where a rename can put the new in the place of the old.
func (d difference) needsRemoval() bool {
	return d.before.kind != absent && (d.after.kind == absent || (d.before.kind == folder) != (d.after.kind == folder))
}

func (d difference) changesOnlyMode() bool {
	d.before.mode = d.after.mode
	return d.before.kind == regular && d.before.same(d.after)
}

func (r restorer) do(step difference, action func(difference) error) {
	dir := filepath.Dir(step.path)
	if resolve(dir) != dir {
		r.fail(step, leftNoFolder)
		return
	}
	r.makeWritable(dir)
	if err := action(step); err != nil {
		r.fail(step, cause(err))
	}
}

// fail leaves of a step only what has happened.
func (r restorer) fail(step difference, why string) {
	r.cancel(step.path, why)
	if now, err := lstat(step.path); err == nil && now.kind == absent && r.stamps[step.path].kind == absent &&
		step.before.kind != absent {
		r.steps[step.path] = difference{path: step.path, before: step.before}
	}
}

// cause returns an error's text without the path, which the user is shown anyway.
func cause(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

// makeWritable opens a read-only folder for as long as the revert takes.
func (r restorer) makeWritable(dir string) {
	const ownerAll = 0o700
	if s, _ := lstat(dir); s.kind == folder && s.mode&ownerAll != ownerAll && os.Chmod(dir, s.mode|ownerAll) == nil {
		if _, ok := r.modes[dir]; !ok {
			r.modes[dir] = s.mode
		}
	}
}

// check makes sure that path holds what was saved, or nothing if that has been removed.
func (r restorer) check(step difference) error {
	want := step.before.stamp
	if r.stamps[step.path].kind == absent {
		want = stamp{}
	}
	now, err := lstat(step.path)
	if err != nil {
		return err
	}
	// The ctime also changes when another of a file's hard links is removed.
	if now.kind != want.kind || now.hasContent() && !(version{stamp: now}).same(version{stamp: want}) {
		return errChanged
	}
	return nil
}

func (r restorer) remove(step difference) error {
	if err := r.check(step); err != nil {
		return err
	}
	if step.before.kind == folder {
		_ = os.Remove(join(step.path, temporaryName)) // there is hardly ever one
	}
	if err := os.Remove(step.path); err != nil {
		return err
	}
	r.stamps[step.path] = stamp{}
	delete(r.modes, step.path)
	return nil
}

func (r restorer) put(step difference) error {
	if step.after.kind == folder {
		if err := r.check(step); err != nil {
			return err
		}
		if step.before.kind != folder {
			if err := os.Mkdir(step.path, step.after.mode.Perm()|0o700); err != nil {
				return err
			}
		}
		r.modes[step.path] = step.after.mode
		return nil
	}

	if step.changesOnlyMode() {
		if err := r.check(step); err != nil {
			return err
		}
		return os.Chmod(step.path, step.after.mode)
	}

	temporary := join(filepath.Dir(step.path), temporaryName)
	_ = os.Remove(temporary) // creating it fails if this did
	defer os.Remove(temporary)
	if err := r.create(temporary, step); err != nil {
		return err
	}
	if err := r.check(step); err != nil {
		return err
	}
	return replaceFile(temporary, step.path)
}

// create makes a file or link at path, as the step wants it.
func (r restorer) create(path string, step difference) error {
	if step.after.kind == symlink {
		target, err := r.contents.read(step.after.content)
		if err != nil {
			return err
		}
		return os.Symlink(string(target), path)
	}

	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	err = r.contents.copyTo(f, step.after.content)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	if s, _ := lstat(path); s.size != step.after.size {
		return errDamaged
	}
	// A file that is replaced gets a new time, so that build tools notice.
	if step.before.kind == absent {
		_ = os.Chtimes(path, time.Time{}, time.Unix(0, step.after.modified)) // not worth failing for
	}
	return os.Chmod(path, step.after.mode)
}
