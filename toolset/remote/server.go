package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

const (
	startTimeout = time.Minute     // npx and uvx may have to download the server
	restartPause = 2 * time.Second // after a start that failed
)

// A server is one entry, through all its restarts.
type server struct {
	name    string
	entry   Server
	options Options
	setCtx  context.Context // ends when the Set is closed
	source  *miniclaw.Source

	mu      sync.Mutex
	current *run
}

// A run is one connection, from its start to its end.
type run struct {
	ctx   context.Context // ends when the run is told to stop
	stop  context.CancelFunc
	ready chan struct{} // closed when it has started, or failed to
	ended chan struct{} // closed when nothing of it is left

	// Set before ready is closed.
	link    *link
	err     error
	readyAt time.Time

	watchdog watchdog
}

// isOver reports whether it is time for another run.
func (r *run) isOver() bool {
	select {
	case <-r.ready:
	default:
		return false
	}

	if r.err != nil {
		return time.Since(r.readyAt) > restartPause
	}
	return r.ctx.Err() != nil
}

// currentRun returns the current run, after beginning one if need be.
func (s *server) currentRun() *run {
	s.mu.Lock()
	defer s.mu.Unlock()

	previous := s.current
	if previous != nil && !previous.isOver() {
		return previous
	}

	ctx, stop := context.WithCancel(s.setCtx)
	s.current = &run{ctx: ctx, stop: stop, ready: make(chan struct{}), ended: make(chan struct{})}
	go s.serve(s.current, previous)
	return s.current
}

// readyRun returns a run that is ready for calls.
func (s *server) readyRun(ctx context.Context) (*run, error) {
	r := s.currentRun()
	select {
	case <-r.ready:
		return r, r.err
	case <-ctx.Done():
		return nil, fmt.Errorf("server %s is still starting, or hangs", s.name)
	}
}

// serve takes a run from its start to its end, once the previous one has ended.
func (s *server) serve(r, previous *run) {
	defer close(r.ended)
	defer r.stop()
	if previous != nil {
		<-previous.ended
	}

	toolsChanged := make(chan struct{}, 1) // a burst of notices leads to one listing
	link, err := s.start(r.ctx, toolsChanged)
	r.link = link
	r.readyAt = time.Now()
	if err != nil {
		r.err = s.options.File.Locate(yamlfile.At(err, "servers", s.name))
		close(r.ready)
		return
	}
	close(r.ready)

	go func() {
		_ = link.session.Wait() // the next call says what happened
		r.stop()
	}()
	s.followChanges(r.ctx, link, toolsChanged)
	link.close()
}

// start connects and registers the tools. It signals toolsChanged when the server says so.
func (s *server) start(ctx context.Context, toolsChanged chan<- struct{}) (*link, error) {
	entry, err := s.entry.expanded(s.options.Vars)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	link, err := dial(ctx, entry, s.options, toolsChanged)
	if err != nil {
		return nil, explainSlowStart(err)
	}

	if err := s.registerTools(ctx, link); err != nil {
		link.abort()
		return nil, explainSlowStart(link.explain(err))
	}
	return link, nil
}

func explainSlowStart(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("it did not answer within %s: %w", startTimeout, err)
	}
	return err
}

// followChanges registers the tools again after each change, until ctx ends.
func (s *server) followChanges(ctx context.Context, link *link, toolsChanged <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-toolsChanged:
			listCtx, cancel := context.WithTimeout(ctx, startTimeout)
			_ = s.registerTools(listCtx, link) // if it fails, the old list stands
			cancel()
		}
	}
}

// load starts the server, and waits for its tools as long as a call may take. A
// slower server goes on starting.
func (s *server) load(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.entry.timeout())
	defer cancel()

	_, err := s.readyRun(ctx)
	return err
}

// waitForEnd waits for the last run, which has been told to stop.
func (s *server) waitForEnd() {
	s.mu.Lock()
	last := s.current
	s.mu.Unlock()

	if last != nil {
		<-last.ended
	}
}
