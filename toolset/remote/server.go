package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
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
	life    context.Context // ends at Close
	source  *miniclaw.Source

	mu      sync.Mutex
	current *run

	listing sync.Mutex
}

// A run is one connection, from its start to its end.
type run struct {
	ready, ended chan struct{}
	stop         context.CancelFunc
	stopped      <-chan struct{}

	// Set before ready is closed.
	link    *link
	err     error
	readyAt time.Time
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// over reports whether it is time for another run.
func (r *run) over() bool {
	switch {
	case !isClosed(r.ready):
		return false
	case r.err != nil:
		return time.Since(r.readyAt) > restartPause
	}
	return isClosed(r.stopped)
}

// running returns the current run, after beginning one if need be.
func (s *server) running() *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || s.current.over() {
		ctx, stop := context.WithCancel(s.life)
		next := &run{ready: make(chan struct{}), ended: make(chan struct{}), stop: stop, stopped: ctx.Done()}
		go s.serve(ctx, next, s.current)
		s.current = next
	}
	return s.current
}

func (s *server) serve(ctx context.Context, r, previous *run) {
	defer close(r.ended)
	defer r.stop()
	if previous != nil {
		<-previous.ended
	}
	r.link, r.err = s.start(ctx)
	if r.readyAt = time.Now(); r.err != nil {
		r.err = s.options.File.Locate(config.At(r.err, "servers", s.name))
		close(r.ready)
		return
	}
	close(r.ready)
	go func() {
		_ = r.link.session.Wait() // the next call says what happened
		r.stop()
	}()
	<-ctx.Done()
	r.link.close()
}

func (s *server) start(ctx context.Context) (*link, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	entry, err := s.entry.expanded(s.options.Vars)
	if err != nil {
		return nil, err
	}
	link, err := dial(ctx, entry, s.options, func(ctx context.Context, req *mcp.ToolListChangedRequest) {
		go func() { // the connection waits for this handler
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), startTimeout)
			defer cancel()
			_ = s.list(ctx, req.Session) // if it fails, the old list stands
		}()
	})
	if err == nil {
		if err = s.list(ctx, link.session); err != nil {
			link.close()
			err = link.explain(err)
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("it did not answer within %s: %w", startTimeout, err)
	}
	return link, err
}

// session returns a run that is ready for calls.
func (s *server) session(ctx context.Context) (*run, error) {
	r := s.running()
	select {
	case <-r.ready:
		return r, r.err
	case <-ctx.Done():
		return nil, fmt.Errorf("server %s is still starting, or hangs", s.name)
	}
}

// load starts the server, and waits for its tools as long as a call may take. A
// slower server goes on starting.
func (s *server) load(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(s.entry.Timeout, 30*time.Second))
	defer cancel()
	_, err := s.session(ctx)
	return err
}
