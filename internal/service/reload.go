// Package service runs miniclaw for as long as it is wanted: on stdio, over HTTP
// or as a worker. It replaces the runtime whenever the config changes.
//
// Begin with [Stdio], [HTTP] or [Worker].
package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/store"
)

const (
	pollInterval = 250 * time.Millisecond
	// settleTime is how long the files must stay as they are, so that half of one is not taken for the whole.
	settleTime = time.Second
)

// A reloader keeps one way in on the latest config.
type reloader struct {
	current *host.Runtime
	works   bool // the current runtime has a worker
	// use moves the way in to the next runtime. Wait returns when no request uses the one before.
	use func(next *host.Runtime) (wait func(), err error)

	stopWorker func()
	retiring   sync.WaitGroup
}

// serve runs the way in until it returns, and meanwhile reloads on a change and on each hangup.
func (l *reloader) serve(ctx context.Context, hangups <-chan os.Signal, wayIn func() error) error {
	ctx, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { l.watch(ctx, hangups) })
	err := wayIn()

	stop()
	watcher.Wait()
	if l.current.IsReloaded() { // the first is its opener's to close
		l.current.Retire(ctx)
	}
	l.retiring.Wait()
	return err
}

func (l *reloader) watch(ctx context.Context, hangups <-chan os.Signal) {
	l.startWorker(ctx)
	defer func() { l.stopWorker() }()

	// A file that changed while the first runtime was being opened counts as changed.
	seen := stateOf(l.current.Files())
	loaded := seen
	changed := time.Now()
	if changedSince(l.current.Files(), l.current.Opened) {
		loaded = ""
	}
	for polls := time.Tick(pollInterval); ; {
		isAsked := false
		select {
		case <-ctx.Done():
			return
		case <-hangups:
			isAsked = true
		case <-polls:
		}
		if state := stateOf(l.current.Files()); state != seen {
			seen = state
			changed = time.Now()
		}
		if isAsked || seen != loaded && time.Since(changed) >= settleTime {
			loaded = seen
			l.reload(ctx)
		}
	}
}

// stateOf returns a text that changes when one of the files does. It follows links, as a mounted config map is one.
func stateOf(files []string) string {
	var state strings.Builder
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			target, _ := filepath.EvalSymlinks(file)
			fmt.Fprint(&state, target, info.Size(), info.ModTime().UnixNano(), info.Mode())
		}
		state.WriteString("\n")
	}
	return state.String()
}

func changedSince(files []string, moment time.Time) bool {
	return slices.ContainsFunc(files, func(file string) bool {
		info, err := os.Stat(file)
		return err == nil && info.ModTime().After(moment)
	})
}

func (l *reloader) startWorker(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var worker sync.WaitGroup
	if l.works {
		runtime := l.current
		worker.Go(func() { runtime.Work(ctx) })
	}
	l.stopWorker = func() {
		cancel()
		worker.Wait()
	}
}

func (l *reloader) reload(ctx context.Context) {
	old := l.current
	next, wait, err := l.replace()
	if err != nil {
		slog.Error("the config was not reloaded, and the earlier one stays in force", "error", err)
		record(old, miniclaw.Failed, map[string]any{"error": err.Error()})
		return
	}
	l.stopWorker()
	l.current = next
	l.startWorker(ctx)
	l.retiring.Go(func() {
		wait()
		old.Retire(ctx)
	})

	details := map[string]any{"config": next.Config.File.Path}
	logger := slog.With("config", next.Config.File.Path)
	if removed := next.RemovedRules(old); removed != nil {
		details["removed_rules"] = removed
		logger = logger.With("removed_rules", removed)
	}
	logger.Info("reloaded")
	if next.NeedRestart != nil {
		details["need_restart"] = next.NeedRestart
		slog.Warn("these keys keep their earlier values until a restart", "keys", next.NeedRestart)
	}
	record(next, miniclaw.OK, details)
}

// replace moves the way in to a runtime of the files as they are now.
func (l *reloader) replace() (next *host.Runtime, wait func(), err error) {
	next, err = l.current.Reload()
	if err != nil {
		return nil, nil, err
	}
	wait, err = l.use(next)
	if err != nil {
		return nil, nil, errors.Join(err, next.Close())
	}
	return next, wait, nil
}

func record(r *host.Runtime, outcome miniclaw.Outcome, details map[string]any) {
	args, _ := exactjson.Marshal(details) // plain values always encode
	entry := store.Entry{Via: "config", Tool: "reload", Outcome: outcome, Args: r.Options.Secrets.Mask(string(args))}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if err := r.Store.DB().Update(ctx, func(tx *db.Tx) error { return store.LogEvent(tx, entry) }); err != nil {
		slog.Warn("a reload is missing from the audit log", "error", err)
	}
}
