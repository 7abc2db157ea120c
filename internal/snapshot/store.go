// Package snapshot saves what a coding agent's calls could destroy, records what
// they changed, and takes changes back.
//
// [Saver] is the side that the guard's hook calls. For the other side, [Open] a
// [Store], and begin with [Store.Changes] and [Store.Revert].
//
// In the source, scan.go finds what has changed on the disk, calls.go decides
// which call changed it, plan.go and revert.go take it back, and cleanup.go
// holds the limits. docs/undo.md describes the stored format.
package snapshot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/internal/lib/home"
)

const (
	defaultMaxAge  = 7 * 24 * time.Hour
	defaultMaxSize = 2 << 30
	defaultBudget  = 2 * time.Second
)

// formatFolder holds the projects. Another format would get another folder.
const formatFolder = "v1"

// The files in a project's folder, beside its packs.
const (
	rootFile     = "root"     // the project's path
	stateFile    = "state"    // a table, with the keys below
	contentsFile = "contents" // a table of where each content lies
)

// The keys of a project's state.
const (
	folderKey = "folder " // and a path: its listing
	changeKey = "change " // and an id: the time and digest of its record
	toldKey   = "told "   // and a reason for a gap, of which the user has had notice
	nextKey   = "next"    // the id of the next change
	callsKey  = "calls"   // those that have begun and not ended
	gapsKey   = "gaps"    // what the last scan of the whole project left unsaved
)

// A Store holds the snapshots of all of a user's projects. It is safe for
// concurrent use, by any number of processes.
type Store struct {
	dir  string // snapshots, in miniclaw's home
	home string // miniclaw's
	user string // the user's home

	maxAge  time.Duration
	maxSize int64
	budget  time.Duration // of one scan
}

// Open returns the store in miniclaw's home. It creates nothing.
func Open(limits guard.Snapshots) (*Store, error) {
	own, err := home.Dir()
	if err != nil {
		return nil, err
	}
	user, _ := os.UserHomeDir() // without one, there is none to stay out of
	own = resolve(own)
	return &Store{
		dir:     resolve(filepath.Join(own, "snapshots")),
		home:    own,
		user:    resolve(user),
		maxAge:  cmp.Or(limits.MaxAge, defaultMaxAge),
		maxSize: cmp.Or(limits.MaxSize, defaultMaxSize),
		budget:  defaultBudget,
	}, nil
}

// A Project is a folder in which a coding agent has worked.
type Project struct {
	Root string    `json:"root"`
	Used time.Time `json:"used"` // when it was last saved
	Size int64     `json:"size"` // of its snapshots, in bytes

	dir string
}

// Projects returns the projects that have snapshots, the last used first.
func (s *Store) Projects() ([]Project, error) {
	all, err := s.projectFolders()
	return slices.DeleteFunc(all, func(p Project) bool { return p.Root == "" }), err
}

// projectFolders also returns folders that were left half made or half removed.
func (s *Store) projectFolders() ([]Project, error) {
	parent := filepath.Join(s.dir, formatFolder)
	entries, err := readFolder(parent)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read %s: %w", parent, err)
	}

	var projects []Project
	for _, e := range entries {
		if e.kind != folder {
			continue
		}
		dir := join(parent, e.name)
		state, _ := lstat(join(dir, stateFile))
		used := time.Unix(0, cmp.Or(state.modified, e.modified))
		projects = append(projects, Project{readSmall(join(dir, rootFile)), used, folderSize(dir), dir})
	}
	slices.SortFunc(projects, func(a, b Project) int { return b.Used.Compare(a.Used) })
	return projects, nil
}

// Find returns the root of the nearest project at or above dir that has
// snapshots, and otherwise dir. A home folder stands for no folder below it.
func (s *Store) Find(dir string) string {
	dir = resolve(dir)
	for root := range upward(dir) {
		if root != dir && s.isTooWide(root) {
			break
		}
		if s.has(root) {
			return root
		}
	}
	return dir
}

func (s *Store) has(root string) bool {
	_, err := os.Stat(s.folderOf(root))
	return err == nil
}

func (s *Store) folderOf(root string) string {
	sum := sha256.Sum256([]byte(root))
	return filepath.Join(s.dir, formatFolder, fmt.Sprintf("%x", sum[:8]))
}

// Forget erases all that is saved of a project.
func (s *Store) Forget(ctx context.Context, root string) error {
	if !s.has(root) {
		return nil
	}
	dir := s.folderOf(root)
	lock, err := lockFolder(ctx, dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	return removeFolder(dir)
}

// removeFolder removes the state first, so that an interruption leaves nothing that refers to what is gone.
func removeFolder(dir string) error {
	for _, name := range [...]string{stateFile, contentsFile} {
		if err := os.Remove(join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.RemoveAll(dir)
}

var errBusy = errors.New("another process is using this project's snapshots")

// lockFolder waits until no other process uses a project's folder. It tries at
// least once. The lock's file lies beside the folder, and outlasts it.
func lockFolder(ctx context.Context, dir string) (*flock.Flock, error) {
	lock := flock.New(dir + ".lock")
	for {
		locked, err := lock.TryLock()
		if locked || err != nil {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, errBusy
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// A project is one that this process has locked. Nothing that it changes lasts until commit.
type project struct {
	store     *Store
	root, dir string
	lock      *flock.Flock

	state    *table
	contents *contents // nil until openContents

	diskIsFull bool // the disk leaves less room than the limit does
}

// open locks a project, and makes its folder if need be.
func (s *Store) open(ctx context.Context, root string) (*project, error) {
	p := &project{store: s, root: root, dir: s.folderOf(root)}
	if err := os.MkdirAll(filepath.Dir(p.dir), 0o700); err != nil {
		return nil, err
	}
	lock, err := lockFolder(ctx, p.dir)
	if err != nil {
		return nil, err
	}
	p.lock = lock

	if err := p.load(); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *project) load() (err error) {
	if readSmall(join(p.dir, rootFile)) != p.root {
		if err := os.MkdirAll(p.dir, 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(join(p.dir, rootFile), []byte(p.root), 0o600); err != nil {
			return err
		}
	}
	p.state, err = openTable(join(p.dir, stateFile))
	return err
}

// reload drops what has not been committed.
func (p *project) reload() (err error) {
	if p.contents != nil {
		_ = p.contents.closePack() // nothing refers to it
		p.contents = nil
	}
	p.state, err = openTable(p.state.path)
	return err
}

// openContents is put off until it is needed, which it is not when nothing has changed.
func (p *project) openContents() (err error) {
	if p.contents == nil {
		p.contents, err = openContents(p.dir)
	}
	return err
}

func (p *project) listing(dir string) listing { return decodeListing(p.state.values[folderKey+dir]) }

// commit writes the contents before the state, which refers to them.
func (p *project) commit() error {
	if p.contents != nil {
		if err := p.contents.commit(); err != nil {
			return err
		}
	}
	return p.state.commit()
}

func (p *project) close() {
	if p.contents != nil {
		_ = p.contents.closePack() // nothing refers to what was not committed
	}
	_ = p.lock.Close() // the system releases it in any case
}

// folderSize returns the bytes in a project's folder, less the hard links, whose space is the repository's.
func folderSize(dir string) (size int64) {
	entries, _ := readFolder(dir) // another process may have removed it
	for _, e := range entries {
		if filepath.Ext(e.name) != linkSuffix {
			size += e.size
		}
	}
	return size
}
