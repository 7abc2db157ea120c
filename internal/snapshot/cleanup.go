package snapshot

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// This file holds the store within its limits of age and size.

// sweptFile has the time of the last sweep.
const sweptFile = "swept"

// headroom is the part of the limit that is kept for tables and records.
func (s *Store) headroom() int64 { return s.maxSize / 10 }

// size returns the bytes that all projects take.
func (s *Store) size() (total int64) {
	projects, _ := s.projectFolders() // what cannot be listed cannot be written either
	for _, p := range projects {
		total += p.Size
	}
	return total
}

// roomOnDisk returns how much may be written without filling the disk for other programs.
func (s *Store) roomOnDisk() int64 {
	const maxReserve = 512 << 20
	for dir := range upward(s.dir) {
		if free, total, err := diskSpace(dir); err == nil && total > 0 {
			return free - min(total/20, maxReserve)
		}
	}
	return math.MaxInt64
}

// measureRoom opens the contents, and tells them how much may be added.
func (p *project) measureRoom() error {
	if err := p.openContents(); err != nil {
		return err
	}
	withinLimit := p.store.maxSize - p.store.headroom() - p.store.size()
	onDisk := p.store.roomOnDisk()
	p.diskIsFull = onDisk < withinLimit
	p.contents.room = max(0, min(withinLimit, onDisk))
	return nil
}

// makeRoom erases old snapshots until needed bytes fit, or nothing more can go.
// First go projects that lie idle, then each one's oldest changes, then the other projects.
// What is known of the paths in use is kept.
func (p *project) makeRoom(needed int64, inUse pathSet) error {
	if err := p.contents.commit(); err != nil {
		return err
	}
	s := p.store
	excess := func() int64 { return s.size() + needed + s.headroom() - s.maxSize }
	projects, err := s.projectFolders()
	if err != nil {
		return err
	}
	slices.Reverse(projects)
	others := slices.DeleteFunc(projects, func(other Project) bool { return other.dir == p.dir })

	for _, other := range others {
		if time.Since(other.Used) > 24*time.Hour && excess() > 0 {
			s.tryRemove(other)
		}
	}
	// Each frees more than it must, so that this is not needed again at the next call.
	for _, other := range others {
		if over := excess(); over > 0 {
			s.tryShrink(other, over+s.headroom())
		}
	}
	if over := excess(); over > 0 {
		if err := p.shrink(over+s.headroom(), inUse); err != nil {
			return err
		}
	}
	for _, other := range others {
		if excess() > 0 {
			s.tryRemove(other)
		}
	}
	return p.measureRoom()
}

// enforceLimits runs after a commit. It fails with errNoRoom if it had to erase the project itself.
func (p *project) enforceLimits() error {
	s := p.store
	swept, err := p.sweep()
	if err != nil || !swept && p.contents == nil && p.state.size < s.headroom() || s.size() <= s.maxSize {
		return err
	}

	if err := p.openContents(); err != nil {
		return err
	}
	if err := p.makeRoom(0, nil); err != nil || folderSize(p.dir) <= s.maxSize {
		return err
	}
	if err := removeFolder(p.dir); err != nil {
		return err
	}
	return errNoRoom
}

// sweep erases from all projects what is older than the limit, if that is due, and reports whether it was.
func (p *project) sweep() (bool, error) {
	s := p.store
	marker := filepath.Join(s.dir, formatFolder, sweptFile)
	last, _ := lstat(marker)
	now := time.Now()
	if now.Sub(time.Unix(0, last.modified)).Abs() < min(s.maxAge/7, 24*time.Hour) {
		return false, nil
	}
	if err := os.WriteFile(marker, nil, 0o600); err != nil {
		return false, err
	}
	if err := os.Chtimes(marker, now, now); err != nil || last.kind == absent {
		return false, err
	}

	projects, err := s.projectFolders()
	if err != nil {
		return false, err
	}
	for _, other := range projects {
		switch {
		case other.dir == p.dir:
		case time.Since(other.Used) > s.maxAge:
			s.tryRemove(other)
		default:
			s.tryShrink(other, 0)
		}
	}
	return true, p.shrink(0, nil)
}

// noWait returns a context for locking another project. Waiting while holding a lock could deadlock.
func noWait() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// tryRemove and tryShrink leave a project that is in use, or that fails, to its own next call.
func (s *Store) tryRemove(other Project) {
	if lock, err := lockFolder(noWait(), other.dir); err == nil {
		_ = removeFolder(other.dir)
		_ = lock.Close()
	}
}

func (s *Store) tryShrink(other Project, excess int64) {
	if s.folderOf(other.Root) != other.dir || !s.has(other.Root) {
		s.tryRemove(other)
		return
	}
	p, err := s.open(noWait(), other.Root)
	if err != nil {
		return
	}
	defer p.close()
	_ = p.shrink(excess, nil)
	_ = os.Chtimes(p.state.path, other.Used, other.Used) // this was no use of it
}

// shrink erases expired changes and what nothing refers to. If that frees less
// than excess, it also erases the oldest changes, though never the newest.
func (p *project) shrink(excess int64, inUse pathSet) error {
	if err := p.openContents(); err != nil {
		return err
	}
	p.dropOldListings(inUse)

	live := map[digest]bool{}
	var liveBytes int64
	keep := func(d digest) {
		if !live[d] {
			live[d] = true
			liveBytes += decodePlace(p.contents.places.values[string(d[:])]).size
		}
	}
	for d := range p.contents.inUse {
		keep(d)
	}
	for _, l := range p.listings() {
		for _, e := range l.entries {
			keep(e.content)
		}
	}

	allowed := folderSize(p.dir) - p.state.size - p.contents.places.size - excess
	isFull, hasNewest := false, false
	for _, ref := range p.refs() {
		r, err := p.record(ref)
		if err != nil || isFull || time.Since(ref.time) > p.store.maxAge {
			p.dropRecord(ref.id)
			continue
		}
		contents := []digest{ref.content}
		for _, d := range r.files {
			contents = append(contents, d.before.content, d.after.content)
		}
		if excess > 0 && hasNewest && liveBytes+p.contents.sizeBeside(live, contents) > allowed {
			isFull = true
			p.dropRecord(ref.id)
			continue
		}
		hasNewest = hasNewest || !r.Hidden
		for _, d := range contents {
			keep(d)
		}
	}

	if err := p.state.commit(); err != nil {
		return err
	}
	if err := p.contents.keepOnly(live); err != nil {
		return err
	}
	return p.state.rewrite()
}

// listings returns every listing, by its folder.
func (p *project) listings() map[string]listing {
	all := map[string]listing{}
	for key, value := range p.state.values {
		if dir, ok := strings.CutPrefix(key, folderKey); ok {
			all[dir] = decodeListing(value)
		}
	}
	return all
}

// dropOldListings forgets the files that only calls of the past have named.
func (p *project) dropOldListings(inUse pathSet) {
	for _, c := range p.openCalls() {
		inUse = newPathSet(inUse, c.Scope.Named)
	}
	all := p.listings()
	walked := map[string]bool{}
	var walk func(dir string)
	walk = func(dir string) {
		walked[dir] = true
		for _, e := range all[dir].entries {
			if e.kind == folder && all[dir].coverage == complete {
				walk(join(dir, e.name))
			}
		}
	}
	walk(p.root)

	for dir, l := range all {
		if walked[dir] && l.coverage == complete || inUse.holds(dir) {
			continue
		}
		l.entries = slices.DeleteFunc(l.entries, func(e entry) bool {
			return !inUse.holds(join(dir, e.name)) && join(dir, e.name) != p.root
		})
		if l.coverage == complete {
			l = listing{entries: l.entries}
		}
		if len(l.entries) == 0 && !walked[dir] {
			p.state.set(folderKey+dir, nil)
		} else {
			p.state.set(folderKey+dir, l.encode())
		}
	}
}

// repair has the files saved again whose copies are gone, as after a power cut.
func (p *project) repair() error {
	if err := p.openContents(); err != nil {
		return err
	}
	if err := p.contents.dropMissing(); err != nil {
		return err
	}
	for dir, l := range p.listings() {
		for i, e := range l.entries {
			if e.hasContent() && e.isSaved() && !p.contents.has(e.content) {
				l.entries[i].version = version{stamp: e.stamp, unsaved: failed}
				l.settled = folderStamp{}
			}
		}
		p.state.set(folderKey+dir, l.encode())
	}
	return nil
}
