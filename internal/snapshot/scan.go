package snapshot

import (
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A scope is what a scan looks at.
type scope struct {
	Project bool    `json:"project,omitempty"` // the whole project
	Named   pathSet `json:"named,omitempty"`   // saved first, wherever they lie
	Forced  pathSet `json:"forced,omitempty"`  // among Named; no folder in them is skipped as regenerable
}

func (s scope) with(other scope) scope {
	return scope{s.Project || other.Project, newPathSet(s.Named, other.Named), newPathSet(s.Forced, other.Forced)}
}

// A scan brings what is known of a project up to date. It walks the folders,
// saves the files whose stamps have changed, and returns the differences.
type scan struct {
	*project
	scope
	ignore   *ignoreRules
	deadline time.Time // of the walk at hand

	workers sync.WaitGroup
	slots   chan struct{} // one for each goroutine that may work at a time

	mu      sync.Mutex
	listed  map[string]bool        // the folders whose every entry has been seen
	folders map[string]*folderScan // those whose listing may have changed
	gaps    []gap
}

// A folderScan is a folder's listing as it was stored, and as it is.
type folderScan struct{ before, after listing }

// A difference is what has happened at one path.
type difference struct {
	path          string
	before, after version
}

func (d difference) endsFolder() bool { return d.before.kind == folder && d.after.kind != folder }

// scan looks at what lies in the scope. It sets the new listings in the state, and commits nothing there.
func (p *project) scan(what scope) (*scan, []difference, error) {
	s := &scan{
		project: p,
		scope:   what,
		ignore:  newIgnoreRules(p.root),
		slots:   make(chan struct{}, min(runtime.GOMAXPROCS(0), maxWorkers)),
		listed:  map[string]bool{},
		folders: map[string]*folderScan{},
	}

	// What a call names has time of its own, which a large project cannot use up.
	ordinary := time.Now().Add(p.store.budget)
	named := ordinary.Add(p.store.budget)
	for _, root := range s.roots() {
		s.deadline = named
		if root == p.root {
			s.deadline = ordinary
		}
		s.visit(root)
	}

	// However long the walk took, each scan saves something more.
	extra := max(0, p.store.budget/4-time.Until(ordinary))
	if err := s.saveUnread(ordinary.Add(extra), named.Add(extra)); err != nil {
		return nil, nil, err
	}
	s.storeGaps()
	return s, s.finish(), nil
}

// roots returns the paths at which to begin, each before those below it.
func (s *scan) roots() pathSet {
	roots := slices.Clone(s.Named)
	if s.Project {
		roots = append(roots, s.root)
	}

	// A folder that is new since the last scan is looked at whole, so that no listing lacks its parent's entry.
	checked := map[string]bool{}
	for _, path := range s.Named {
		for dir := range upward(filepath.Dir(path)) {
			if checked[dir] {
				break
			}
			checked[dir] = true
			if v, known := s.listing(filepath.Dir(dir)).lookup(filepath.Base(dir)); known && v.kind != folder {
				roots = append(roots, dir)
			}
		}
	}
	return newPathSet(roots)
}

// visit looks at one path and all below it, unless a walk has passed by.
func (s *scan) visit(path string) {
	dir := filepath.Dir(path)
	if s.listed[dir] || s.store.isOffLimits(path) {
		return
	}
	seen, err := lstat(path)
	if err != nil {
		s.addGap(unreadable, path)
		return
	}
	if seen.kind == folder && s.store.isTooWide(path) {
		s.addGap(tooWide, path)
		return
	}
	if seen.kind != absent && resolve(dir) != dir { // a folder on the way has become a link
		seen = stamp{}
	}

	parent := s.folders[dir]
	if parent == nil {
		parent = &folderScan{s.listing(dir), s.listing(dir)}
		parent.after.settled = folderStamp{}
		s.folders[dir] = parent
	}
	old, known := parent.before.lookup(filepath.Base(path))
	e := entry{name: filepath.Base(path), version: version{stamp: seen}}
	e.inherit(old, isGitObject(path))
	parent.after.put(e)

	if seen.kind == folder {
		s.slots <- struct{}{}
		s.walk(path, seen, known && old.kind != folder)
		<-s.slots
		s.workers.Wait()
	}
}

// inherit gives an entry that has only a stamp its old content, or else marks it as unread.
func (e *entry) inherit(old version, isImmutable bool) {
	switch {
	case !e.hasContent():
		e.stamp = stamp{kind: e.kind, mode: e.mode} // a folder's times change with every entry
	case !old.isSaved() || old.kind != e.kind:
		e.unread = true
	case isImmutable && old.size == e.size:
		e.version = old
	case old.stamp == e.stamp:
		e.version = old
		e.unread = old.racy
	default:
		e.unread = true
	}
}

// walk lists a folder and those below it. A folder is new if it is known not to have existed.
func (s *scan) walk(dir string, self stamp, isNew bool) {
	if time.Now().After(s.deadline) {
		s.addGap(tooMany, dir)
		return
	}
	before := listing{coverage: complete}
	if !isNew {
		before = s.listing(dir)
	}
	after, ok := s.list(dir, self, before)
	if !ok || after.coverage == skipped && before.coverage == skipped {
		return
	}

	holdsObjects := isGitObject(dir)
	for i := range after.entries {
		e := &after.entries[i]
		old, known := before.lookupAt(i, e.name)
		seen := e.stamp
		e.inherit(old, holdsObjects)
		if e.kind == folder {
			s.walkLater(join(dir, e.name), seen, known && old.kind != folder)
		}
	}

	unchanged := !isNew && before.coverage == after.coverage && before.settled == after.settled &&
		slices.Equal(before.entries, after.entries)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed[dir] = after.coverage == complete
	if !unchanged {
		s.folders[dir] = &folderScan{before, after}
	}
}

// walkLater walks in another goroutine if one may be started, and otherwise at once.
func (s *scan) walkLater(dir string, self stamp, isNew bool) {
	select {
	case s.slots <- struct{}{}:
		s.workers.Go(func() {
			s.walk(dir, self, isNew)
			<-s.slots
		})
	default:
		s.walk(dir, self, isNew)
	}
}

// list returns the stamps of a folder's entries, unless it is to be skipped.
func (s *scan) list(dir string, self stamp, before listing) (l listing, ok bool) {
	maySkip := func() bool {
		gitDir, _ := splitGit(dir) // a branch may be called build/x
		return dir != s.root && gitDir == "" && !s.Forced.holds(dir)
	}
	if dir == s.store.home || s.store.isOffLimits(dir) ||
		isRegenerableName(filepath.Base(dir)) && maySkip() && s.ignore.ignoresAll(dir) {
		return listing{coverage: skipped}, true
	}

	l, err := readListing(dir, self, before)
	if err != nil {
		s.addGap(unreadable, dir)
		return listing{}, false
	}
	if isMarkedAsCache(dir, l) && maySkip() {
		return listing{coverage: skipped}, true
	}
	return l, true
}

// readListing reads no more than it must: not the names of a folder that has
// settled, and nothing at all if those are git's objects, which never change.
func readListing(dir string, self stamp, before listing) (l listing, err error) {
	l = listing{coverage: complete, settled: folderStamp{self.changed, self.inode}}
	isFolder := func(e entry) bool { return e.kind == folder }
	switch {
	case l.settled != before.settled || l.settled == folderStamp{}:
		if self.isRacy(time.Now()) || !stampsFolders(dir) {
			l.settled = folderStamp{}
		}
		l.entries, err = readFolder(dir)
	case isGitObject(dir) && !slices.ContainsFunc(before.entries, isFolder):
		l.entries = slices.Clone(before.entries)
	default:
		l.entries, err = restamp(dir, before.entries)
	}
	return l, err
}

func (s *scan) addGap(why reason, path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gaps = append(s.gaps, gap{why, path})
}

// finish stores the new listings, and returns how they differ from the old, sorted by path.
func (s *scan) finish() []difference {
	found := map[string]difference{}
	for dir, f := range s.folders {
		s.compare(dir, f, found)
	}

	var gone []string
	for _, d := range found {
		if d.endsFolder() {
			gone = append(gone, d.path)
		}
	}
	for dir, f := range s.folders {
		s.state.set(folderKey+dir, f.after.encode())
	}
	for _, dir := range gone {
		s.state.set(folderKey+dir, nil)
	}

	files := slices.Collect(maps.Values(found))
	sortByPath(files)
	return files
}

// compare adds the differences in one folder to found.
func (s *scan) compare(dir string, f *folderScan, found map[string]difference) {
	for i, e := range f.after.entries {
		if old, known := f.before.lookupAt(i, e.name); known && !old.same(e.version) {
			s.addDifference(difference{join(dir, e.name), old, e.version}, found)
		}
	}
	for i, old := range f.before.entries {
		if now, known := f.after.lookupAt(i, old.name); known && now.kind == absent && old.kind != absent {
			s.addDifference(difference{path: join(dir, old.name), before: old.version}, found)
		}
	}

	// If one of a database's files has changed, a revert must know how the others were.
	for _, group := range slices.Concat(f.before.databases(), f.after.databases()) {
		hasChanged := func(e *entry) bool { return found[join(dir, e.name)].path != "" }
		if !slices.ContainsFunc(group, hasChanged) {
			continue
		}
		for _, e := range group {
			if _, known := f.before.lookup(e.name); known && !hasChanged(e) {
				found[join(dir, e.name)] = difference{join(dir, e.name), e.version, e.version}
			}
		}
	}
}

// addDifference adds d and, if it is the end of a folder, the end of all that was in it.
func (s *scan) addDifference(d difference, found map[string]difference) {
	if d.before.kind == absent && s.folders[d.path] != nil && s.folders[d.path].after.coverage == skipped {
		return
	}
	if d.endsFolder() {
		inside := s.listing(d.path)
		if inside.coverage == skipped && d.after.kind == absent {
			return
		}
		for _, e := range inside.entries {
			if e.kind != absent && inside.coverage == complete {
				s.addDifference(difference{path: join(d.path, e.name), before: e.version}, found)
			}
		}
	}
	found[d.path] = d
}
