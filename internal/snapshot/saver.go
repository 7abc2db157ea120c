package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/guard"
)

// maxWait is how long a hook waits for another that has the project locked.
const maxWait = 10 * time.Second

// A Saver is the [guard.Saver] that keeps snapshots in miniclaw's home. Making one costs nothing.
type Saver struct{}

// Prepare takes the first snapshot of a project, or catches up with it.
func (Saver) Prepare(step guard.Step) {
	if s, err := Open(step.Limits); err == nil {
		s.prepare(step)
	}
}

// Save saves what a call could destroy.
func (Saver) Save(step guard.Step) (saved bool, notice string) {
	s, err := Open(step.Limits)
	if err != nil {
		return false, ""
	}
	return s.save(step)
}

// Close records what a call has changed.
func (Saver) Close(step guard.Step) (notice string) {
	s, err := Open(step.Limits)
	if err != nil {
		return ""
	}
	return s.close(step)
}

func (s *Store) prepare(step guard.Step) {
	s.update(resolve(step.Project), func(p *project) (string, error) {
		if err := p.repair(); err != nil {
			return "", err
		}
		_, _, err := p.closeAll(scope{Project: true})
		return "", err
	})
}

func (s *Store) save(step guard.Step) (saved bool, notice string) {
	c := newCall(step)
	c.Lapsed = step.Denied
	notice, ok := s.update(resolve(step.Project), func(p *project) (string, error) {
		scanned, closed, err := p.begin(c)
		if err != nil {
			return "", err
		}
		saved = !slices.ContainsFunc(scanned.gaps, func(g gap) bool { return g.touches(c.Scope.Forced) })
		if step.Denied { // no notice is shown beside a denial
			return "", nil
		}
		return scanned.notice(closed...), nil
	})
	return saved && ok, notice
}

func (s *Store) close(step guard.Step) (notice string) {
	key := keyOf(step)
	root := resolve(step.Project)
	end := func(p *project, c call) (string, error) {
		scanned, r, err := p.end(c)
		if err != nil {
			return "", err
		}
		if r == nil {
			return scanned.notice(), nil
		}
		return scanned.notice(r), nil
	}

	// The call may have changed the working directory, or made or removed a repository.
	for candidate := range s.recentRoots(root) {
		found := false
		notice, _ = s.update(candidate, func(p *project) (string, error) {
			calls := p.openCalls()
			i := slices.IndexFunc(calls, func(c call) bool { return c.Key == key })
			if i < 0 {
				return "", nil
			}
			found = true
			return end(p, calls[i])
		})
		if found || notice != "" {
			return notice
		}
	}

	// The hook before the call failed. An earlier scan may have saved what it destroyed.
	c := newCall(step)
	if c.Scope.Project {
		c.Scope = scope{Project: true} // what else it names may be known only from long ago
	}
	c.Unseen = true
	notice, _ = s.update(root, func(p *project) (string, error) { return end(p, c) })
	return notice
}

// recentRoots yields root, and then the other projects in which a call may be open.
func (s *Store) recentRoots(root string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if s.has(root) && !yield(root) {
			return
		}
		projects, _ := s.Projects() // with none, the call is closed in root
		for _, p := range projects {
			if p.Root != root && time.Since(p.Used) < maxCallTime && !yield(p.Root) {
				return
			}
		}
	}
}

// update locks a project, changes it and commits. A failure becomes a gap, and never stops the call.
func (s *Store) update(root string, change func(*project) (notice string, err error)) (notice string, ok bool) {
	ctx, cancel := context.WithTimeout(context.Background(), maxWait)
	defer cancel()
	p, err := s.open(ctx, root)
	if err != nil {
		return s.noteMissed(root, err), false
	}
	defer p.close()

	notice, err = change(p)
	if err == nil {
		err = p.commit()
	}
	if err == nil {
		err = p.enforceLimits()
	}
	if err != nil {
		return s.noteMissed(root, err), false
	}
	return notice, true
}

// keyOf returns what a call's two events have in common. It leaves out the tool,
// which Copilot CLI spells in two ways for two files of hooks.
func keyOf(step guard.Step) string {
	parts := []string{step.Session, step.CallID}
	switch {
	case step.CallID != "":
	case step.Command != "":
		parts = append(parts, step.Command)
	case step.OnlyPaths:
		parts = append(parts, step.Paths...)
	default:
		parts = append(parts, strings.ToLower(step.Tool))
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:6])
}

func newCall(step guard.Step) call {
	var named, forced []string
	for _, path := range step.Paths {
		for _, place := range placesOf(path) {
			// A denied call may name a folder of any size, and is not going to run.
			if seen, _ := lstat(place); seen.kind != folder || !step.Denied {
				named = append(named, place)
			}
		}
	}
	for _, path := range step.MustSave {
		forced = append(forced, resolveFolders(path))
	}
	for _, root := range step.MustSaveRefs {
		forced = append(forced, gitFolderOf(root))
	}

	return call{
		Key:        keyOf(step),
		Began:      time.Now(),
		Agent:      step.Client,
		Tool:       step.Tool,
		Command:    mask(step.Command, os.Environ()),
		Scope:      scope{Project: !step.OnlyPaths, Named: newPathSet(named, forced), Forced: newPathSet(forced)},
		Background: step.Background,
		DropsRefs:  len(step.MustSaveRefs) > 0,
	}
}

// placesOf returns path, and what else a write to it may change: the file that it
// links to, the folders that must be made for it, and a database's other files.
func placesOf(path string) []string {
	path = resolveFolders(path)
	places := []string{path}
	seen, err := lstat(path)
	switch {
	case err != nil:
	case seen.kind == symlink:
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			places = append(places, resolve(path))
		}
	case seen.kind == regular:
		for _, other := range databaseFiles(path) {
			if seen, _ := lstat(other); seen.kind == regular {
				places = append(places, other)
			}
		}
	case seen.kind == absent:
		for dir := range upward(filepath.Dir(path)) {
			if seen, err := lstat(dir); err != nil || seen.kind != absent {
				break
			}
			places = append(places, dir)
		}
	}
	return places
}
