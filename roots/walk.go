package roots

import (
	"context"
	"io/fs"
	"os"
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
	// SlowVisits says that a visit reads its file, so that even a small folder is worth sharing among the cores.
	SlowVisits bool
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

// Path returns the entry's path from the walk's folder, with forward slashes.
func (e Entry) Path() string { return e.in.rel + e.Name }

// IsFile reports whether the entry is a regular file.
func (e Entry) IsFile() bool { return isRegular(e.Type) }

// Size returns the size in bytes.
func (e Entry) Size() (int64, error) { return e.in.size(e.Name) }

// Open opens a regular file that is not secret.
func (e Entry) Open() (File, error) { return e.in.open(e.Name) }

// Walk visits everything under p, or p itself if it is a file. It follows no
// link. Visit is called from several goroutines at once, in no set order.
func (p Path) Walk(ctx context.Context, options WalkOptions, visit func(Entry)) (Walked, error) {
	info, err := os.Lstat(p.abs)
	if err != nil {
		return Walked{}, p.named(err)
	}
	if !info.IsDir() {
		err := p.visitFile(visit)
		return Walked{Stopped: ctx.Err() != nil}, err
	}

	top, err := p.openPlace(true)
	if err != nil {
		return Walked{}, err
	}
	var rules *ignoreRules
	if options.GitIgnore {
		rules = rulesAbove(p, "")
	}

	// Two workers to a core, since each may be waiting for the disk.
	w := &walk{WalkOptions: options, ctx: ctx, visit: visit, workers: make(chan struct{}, 2*runtime.GOMAXPROCS(0))}
	w.visitFolder(top, rules)
	w.running.Wait()
	return Walked{Unreadable: int(w.unreadable.Load()), Stopped: ctx.Err() != nil}, nil
}

// visitFile is the walk of a single file. It fails if that is not one that may be read.
func (p Path) visitFile(visit func(Entry)) error {
	file, _, err := p.Open()
	if err != nil {
		return err
	}
	file.Close()

	parent, err := p.openPlace(false)
	if err != nil {
		return err
	}
	defer parent.close()
	visit(Entry{Name: p.Name(), in: parent})
	return nil
}

// maxBatch is how many entries of one folder a worker takes at a time.
const maxBatch = 512

// A walk is one call of [Path.Walk] on a folder.
type walk struct {
	WalkOptions
	ctx        context.Context
	visit      func(Entry)
	workers    chan struct{} // holds a token for each that is busy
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

// visitFolder visits what lies under here, and closes it.
func (w *walk) visitFolder(here *place, rules *ignoreRules) {
	defer here.close()
	entries, err := here.entries()
	if err != nil {
		w.unreadable.Add(1)
	}
	if w.GitIgnore && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ignoreFile }) {
		if file, err := here.file(ignoreFile); err == nil {
			rules = rules.with(file, "", here.rel)
			file.Close()
		}
	}

	size := w.batchSize(len(entries))
	var batches sync.WaitGroup
	for len(entries) > size {
		batch := entries[:size]
		entries = entries[size:]
		w.share(&batches, func() { w.visitEntries(here, batch, rules) })
	}
	w.visitEntries(here, entries, rules)
	batches.Wait()
}

// batchSize divides a folder of slow visits among the workers, when most of them have nothing else to do.
func (w *walk) batchSize(entries int) int {
	mostlyIdle := len(w.workers) < cap(w.workers)/2
	if !w.SlowVisits || !mostlyIdle {
		return maxBatch
	}
	return min(entries/(2*cap(w.workers))+1, maxBatch)
}

func (w *walk) visitEntries(here *place, entries []fs.DirEntry, rules *ignoreRules) {
	for _, found := range entries {
		if w.ctx.Err() != nil {
			return
		}
		e := Entry{found.Name(), found.Type(), here}
		if w.GitIgnore && (e.Name == ".git" || rules.exclude(e)) {
			continue
		}
		w.visit(e)
		if !w.shouldEnter(e) {
			continue
		}

		sub, err := here.enter(e.Name)
		if err != nil {
			w.unreadable.Add(1)
			continue
		}
		w.share(&w.running, func() { w.visitFolder(sub, rules) })
	}
}

func (w *walk) shouldEnter(e Entry) bool {
	return e.Type.IsDir() && !w.Shallow && (w.Skip == nil || !w.Skip(e))
}
