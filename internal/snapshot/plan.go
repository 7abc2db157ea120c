package snapshot

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Why a revert leaves a path as it is.
const (
	leftChanged   = "it has changed again since"
	leftEdited    = "it was edited between these changes, and keeps that edit"
	leftNotEmpty  = "it holds files that the change did not put there"
	leftNoFolder  = "a folder on its way has become a file or a link"
	leftOpen      = "another program has this database open; stop that and revert again"
	leftDatabase  = "another of this database's files cannot be taken back"
	leftGit       = "the repository has moved on since"
	leftNotPlain  = "it is no ordinary file"
	leftUnsaved   = "its earlier content was not saved: "
	leftCannotAdd = "its present content cannot be saved: "
)

// A plan is what a revert is going to do. Making one changes nothing in the project.
type plan struct {
	*project
	reader reader
	force  bool

	steps map[string]difference // from what is there to what is wanted, by path
	left  map[string]string     // why, by path

	stamps map[string]stamp    // of what has been looked at
	names  map[string][]string // in folders, sorted
}

// newPlan works out how to take back differences, of which the newest come first.
// Unless it is a dry run, it saves what would be replaced.
func (p *project) newPlan(files []difference, o RevertOptions) *plan {
	pl := &plan{
		project: p, force: o.Force,
		steps: map[string]difference{}, left: map[string]string{},
		stamps: map[string]stamp{}, names: map[string][]string{},
	}
	if !o.DryRun {
		pl.reader.store = p.contents
	}

	byPath := map[string][]difference{}
	for _, d := range files {
		byPath[d.path] = append(byPath[d.path], d)
	}
	for path, history := range byPath {
		pl.add(path, history)
	}
	pl.keepDatabasesWhole(byPath)
	pl.keepFoldersWithFiles()
	pl.keepRepositoriesWhole()
	pl.keepFoldersWithFiles()
	pl.addMissingFolders()
	return pl
}

// stampAt is lstat that follows no link on the way, and minds the case of letters.
func (pl *plan) stampAt(path string) stamp {
	if s, ok := pl.stamps[path]; ok {
		return s
	}
	var s stamp
	if dir := filepath.Dir(path); dir == path || pl.stampAt(dir).kind == folder && pl.isSpelledSo(path) {
		var err error
		if s, err = lstat(path); err != nil {
			s = stamp{kind: special} // nothing is done to it
		}
	}
	pl.stamps[path] = s
	return s
}

// isSpelledSo is false for a.txt where the file system would open A.txt for it.
func (pl *plan) isSpelledSo(path string) bool {
	if runtime.GOOS == "linux" || within(pl.root, path) {
		return true
	}
	names := pl.namesIn(filepath.Dir(path))
	name := filepath.Base(path)
	_, found := slices.BinarySearch(names, name)
	return found || !slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func (pl *plan) namesIn(dir string) []string {
	names, ok := pl.names[dir]
	if !ok {
		entries, _ := os.ReadDir(dir) // removing a folder fails by itself if it is not empty
		for _, e := range entries {
			names = append(names, e.Name())
		}
		pl.names[dir] = names
	}
	return names
}

// present returns the version that is at path.
func (pl *plan) present(path string) version {
	v := version{stamp: pl.stampAt(path)}
	if !v.hasContent() {
		return version{stamp: stamp{kind: v.kind, mode: v.mode}}
	}
	return pl.reader.read(path, v.stamp)
}

func (pl *plan) same(path string, a, b version) bool {
	if isGitObject(path) && a.kind == regular && b.kind == regular {
		return true // it is named by its content
	}
	return a.same(b) || isGitIndex(path) && pl.sameIndex(path, a, b)
}

// sameIndex is sameStaging for a version that may be on the disk and not in the store.
func (pl *plan) sameIndex(path string, a, b version) bool {
	if a.kind != regular || a.stamp != pl.stampAt(path) {
		return pl.sameStaging(a, b)
	}
	onDisk, errA := os.ReadFile(path)
	saved, errB := pl.contents.read(b.content)
	return errA == nil && errB == nil && sameStaging(onDisk, saved)
}

// add goes back through a path's history for as long as each difference ends where the next begins.
func (pl *plan) add(path string, history []difference) {
	now := pl.present(path)
	if pl.same(path, now, history[len(history)-1].before) {
		return
	}

	wanted := now
	for _, d := range history {
		if pl.force || pl.same(path, wanted, d.after) {
			wanted = d.before
			continue
		}
		isRemade := wanted.kind == folder && d.before.kind == folder
		if isRemade || pl.same(path, wanted, d.before) {
			continue
		}
		pl.left[path] = leftEdited
		if wanted == now {
			pl.left[path] = leftChanged
		}
		break
	}
	pl.want(path, now, wanted)
}

// want adds a step, unless it is needless or could lose something.
func (pl *plan) want(path string, now, wanted version) {
	switch {
	case pl.same(path, now, wanted):
	case (difference{path, now, wanted}).changesOnlyMode(): // which needs no copy of either
		pl.steps[path] = difference{path, now, wanted}
	case now.kind == special || wanted.kind == special:
		pl.left[path] = leftNotPlain
	case !wanted.isSaved():
		pl.left[path] = leftUnsaved + wanted.unsaved.String()
	case !now.isSaved():
		pl.left[path] = leftCannotAdd + now.unsaved.String()
	case wanted.hasContent() && !pl.contents.has(wanted.content):
		pl.left[path] = errDamaged.Error()
	case now.kind == regular && isOpenDatabase(path):
		pl.left[path] = leftOpen
	default:
		pl.steps[path] = difference{path, now, wanted}
	}
}

// cancel takes a step out of the plan.
func (pl *plan) cancel(path, why string) {
	if _, ok := pl.steps[path]; ok {
		delete(pl.steps, path)
		pl.left[path] = why
	}
}

func (pl *plan) has(path string) bool {
	_, ok := pl.steps[path]
	return ok
}

// keepDatabasesWhole takes back all of a SQLite database's files, or none.
func (pl *plan) keepDatabasesWhole(byPath map[string][]difference) {
	for main, history := range byPath {
		files := databaseFiles(main)
		if main != files[0] || !slices.ContainsFunc(files, pl.has) || !pl.isDatabase(history) {
			continue
		}

		why := ""
		if pl.left[main] != "" {
			why = leftDatabase
		}
		for _, path := range files[1:] {
			if why == "" && !pl.addCompanion(path, byPath[path]) {
				why = leftDatabase
			}
		}
		if isOpenDatabase(main) {
			why = leftOpen
		}
		for _, path := range files {
			if why != "" {
				pl.cancel(path, why)
			}
		}
	}
}

func (pl *plan) isDatabase(history []difference) bool {
	return slices.ContainsFunc(history, func(d difference) bool {
		return pl.contents.hasPrefix(d.before.content, databaseHeader) ||
			pl.contents.hasPrefix(d.after.content, databaseHeader)
	})
}

// addCompanion plans for one of a database's other files, and reports whether it will be as it was.
func (pl *plan) addCompanion(path string, history []difference) bool {
	var wanted version // absent, since it would have been recorded
	if len(history) > 0 {
		wanted = history[len(history)-1].before
	}
	if pl.has(path) && pl.left[path] == "" {
		return true
	}

	// It holds no later work if it is empty, is only an index, or has lost its database.
	now := pl.present(path)
	isIndex := strings.HasSuffix(path, sharedMemorySuffix)
	if !now.same(wanted) && !pl.force && now.size > 0 && !isIndex && pl.stampAt(mainFile(path)).kind != absent {
		pl.left[path] = leftChanged
		return false
	}
	delete(pl.left, path)
	pl.want(path, now, wanted)
	return pl.left[path] == "" || isIndex
}

// keepRepositoriesWhole leaves a .git folder alone if its HEAD, index or refs
// cannot be taken back, or if it is to be removed and cannot be. An object may
// always come back, and goes only with the whole folder, since any commit may need it.
func (pl *plan) keepRepositoriesWhole() {
	movedOn := map[string]bool{}
	for path := range pl.left {
		gitDir, _ := splitGit(path + separator)
		isFolder := pl.stampAt(path).kind == folder
		if path == gitDir || !isFolder && (isGitRef(path) || isGitIndex(path)) {
			movedOn[gitDir] = true
		}
	}
	for path, step := range pl.steps {
		gitDir, _ := splitGit(path)
		switch {
		case !isGitObject(path) && movedOn[gitDir]:
			pl.cancel(path, leftGit)
		case isGitObject(path) && step.after.kind == absent && !pl.steps[gitDir].endsFolder():
			delete(pl.steps, path)
		}
	}
}

// keepFoldersWithFiles cancels the removal of each folder in which something stays.
func (pl *plan) keepFoldersWithFiles() {
	for _, path := range slices.Backward(pl.paths()) {
		if !pl.steps[path].endsFolder() {
			continue
		}
		stays := func(name string) bool {
			inner, ok := pl.steps[join(path, name)]
			return name != temporaryName && (!ok || inner.after.kind != absent)
		}
		if slices.ContainsFunc(pl.namesIn(path), stays) {
			pl.cancel(path, leftNotEmpty)
		}
	}
}

// addMissingFolders makes a place for each file that comes back, or else cancels it.
func (pl *plan) addMissingFolders() {
	for _, path := range pl.paths() {
		if pl.steps[path].after.kind != absent && !pl.ensureFolder(filepath.Dir(path)) {
			pl.cancel(path, leftNoFolder)
		}
	}
}

// ensureFolder reports whether dir will be a folder, and has it made if nothing is in the way.
func (pl *plan) ensureFolder(dir string) bool {
	if step, ok := pl.steps[dir]; ok {
		return step.after.kind == folder
	}
	if now := pl.stampAt(dir); now.kind != absent {
		return now.kind == folder
	}
	if filepath.Dir(dir) == dir || !pl.ensureFolder(filepath.Dir(dir)) {
		return false
	}
	const usualMode = 0o755
	pl.steps[dir] = difference{path: dir, after: version{stamp: stamp{kind: folder, mode: usualMode}}}
	return true
}

// paths returns those of the steps, each folder before what is in it.
func (pl *plan) paths() []string { return slices.Sorted(maps.Keys(pl.steps)) }

func (pl *plan) differences() (files []difference) {
	for _, path := range pl.paths() {
		files = append(files, pl.steps[path])
	}
	return files
}
