package roots

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// WalkOptions narrow a walk.
type WalkOptions struct {
	// Shallow visits only what lies directly in the folder.
	Shallow bool
	// GitIgnore leaves out .git and what .gitignore files exclude.
	GitIgnore bool
	// Skip, if not nil, is asked before entering a folder.
	Skip func(Entry) bool
}

// Walked says how complete a walk was.
type Walked struct {
	Unreadable int  // folders that could not be read
	Stopped    bool // the context ended first
}

// An Entry is a file, folder or link that a walk has met. Size and Open work
// only until the visit returns.
type Entry struct {
	Name string
	Type fs.FileMode
	in   *place
}

// A place is a folder that a walk has open.
type place struct {
	folder
	set      *Set
	abs, rel string // each empty or ending in a separator
}

// Path returns the entry's path from the walk's folder, with forward slashes.
func (e Entry) Path() string { return e.in.rel + e.Name }

// IsFile reports whether the entry is a regular file.
func (e Entry) IsFile() bool { return regular(e.Type) }

// Size returns the size in bytes.
func (e Entry) Size() (int64, error) { return e.in.size(e.Name) }

// Open opens a regular file that is not secret.
func (e Entry) Open() (io.ReadCloser, error) {
	if e.in.set.secrets().Secret(e.in.abs + e.Name) {
		return nil, ErrSecret
	}
	return e.in.file(e.Name)
}

// Walk visits everything under p, or p itself if it is a file. It follows no
// link. Visit is called from several goroutines at once, in no set order.
func (p Path) Walk(ctx context.Context, options WalkOptions, visit func(Entry)) (Walked, error) {
	info, err := os.Lstat(p.abs)
	if err != nil {
		return Walked{}, p.named(err)
	}
	start := p.abs
	if !info.IsDir() {
		f, _, err := p.Open()
		if err != nil {
			return Walked{}, err
		}
		f.Close()
		start = filepath.Dir(p.abs)
	}
	dir, err := descend(p.base, start, false)
	if err != nil {
		return Walked{}, p.named(err)
	}
	top, err := newFolder(dir)
	if err != nil {
		return Walked{}, p.named(err)
	}
	here := &place{folder: top, set: p.set, abs: start + string(filepath.Separator)}
	if !info.IsDir() {
		defer here.close()
		visit(Entry{Name: p.Name(), in: here})
		return Walked{Stopped: ctx.Err() != nil}, nil
	}
	w := &walk{WalkOptions: options, ctx: ctx, visit: visit, workers: make(chan struct{}, 2*runtime.GOMAXPROCS(0))}
	var rules *ignoreRules
	if options.GitIgnore {
		rules = rulesAbove(p)
	}
	w.enter(here, rules)
	w.running.Wait()
	return Walked{int(w.unreadable.Load()), ctx.Err() != nil}, nil
}

type walk struct {
	WalkOptions
	ctx        context.Context
	visit      func(Entry)
	workers    chan struct{}
	running    sync.WaitGroup
	unreadable atomic.Int64
}

// share gives a job to a free worker, or does it now. Never queueing bounds the
// open folders by the tree's depth.
func (w *walk) share(group *sync.WaitGroup, job func()) {
	select {
	case w.workers <- struct{}{}:
		group.Go(func() {
			job()
			<-w.workers
		})
	default:
		job()
	}
}

func (w *walk) enter(here *place, rules *ignoreRules) {
	const batch = 512
	defer here.close()
	entries, err := here.entries()
	if err != nil {
		w.unreadable.Add(1)
	}
	if w.GitIgnore && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ignoreFile }) {
		if f, err := here.file(ignoreFile); err == nil {
			rules = rules.with(f, "", here.rel)
		}
	}
	var batches sync.WaitGroup
	for len(entries) > batch {
		some := entries[:batch]
		w.share(&batches, func() { w.visitAll(here, some, rules) })
		entries = entries[batch:]
	}
	w.visitAll(here, entries, rules)
	batches.Wait()
}

func (w *walk) visitAll(here *place, entries []fs.DirEntry, rules *ignoreRules) {
	for _, found := range entries {
		e := Entry{found.Name(), found.Type(), here}
		if w.ctx.Err() != nil {
			return
		}
		if w.GitIgnore && (e.Name == ".git" || rules.exclude(e)) {
			continue
		}
		w.visit(e)
		if !e.Type.IsDir() || w.Shallow || w.Skip != nil && w.Skip(e) {
			continue
		}
		sub, err := here.sub(e.Name)
		if err != nil {
			w.unreadable.Add(1)
			continue
		}
		next := &place{sub, here.set, here.abs + e.Name + string(filepath.Separator), here.rel + e.Name + "/"}
		w.share(&w.running, func() { w.enter(next, rules) })
	}
}
