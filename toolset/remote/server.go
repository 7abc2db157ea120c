package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

const (
	startTimeout = time.Minute     // npx and uvx may have to download the server
	restartPause = 2 * time.Second // after a start that failed
)

// A server is one entry, through all its restarts.
type server struct {
	key     string // in the config
	name    string // in its tools' names
	entry   Server
	options Options
	setCtx  context.Context // ends when the Set is closed
	source  *miniclaw.Source
	login   *login

	recalled sync.Once
	offering sync.Mutex // orders the changes of offered
	offered  atomic.Pointer[memory]

	mu      sync.Mutex
	current *run
}

// newServer checks an entry, and starts nothing. The server ends with ctx.
func newServer(ctx context.Context, key string, entry Server, options Options) (*server, error) {
	name := Name(key)
	if err := entry.check(name, options.Name); err != nil {
		return nil, err
	}

	s := &server{key: key, name: name, entry: entry, options: options, setCtx: ctx}
	s.login = &login{server: name, options: options}
	s.source = miniclaw.NewSource(pattern.ServerPrefix(name), Category, s.load)
	s.source.Refresh = s.refresh
	entry.Apply(s.source, name)
	return s, nil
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
		// Finding out whether someone has signed in since costs one request.
		return errors.Is(r.err, ErrNeedsLogin) || time.Since(r.readyAt) > restartPause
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

	changed := make(chan struct{}, 1) // a burst of notices leads to one listing
	link, err := s.start(r.ctx, changed)
	r.link = link
	r.readyAt = time.Now()
	if err != nil {
		r.err = err
		if !errors.Is(err, ErrNeedsLogin) { // which is no fault of the entry
			r.err = s.options.File.Locate(yamlfile.At(err, "servers", s.key))
		}
		close(r.ready)
		return
	}
	close(r.ready)

	go func() {
		_ = link.session.Wait() // the next call says what happened
		r.stop()
	}()
	s.followChanges(r.ctx, link, changed)
	link.close()
}

// start connects and registers the tools. It signals changed when the server says that its lists have.
func (s *server) start(ctx context.Context, changed chan<- struct{}) (*link, error) {
	entry, err := s.entry.expanded(s.options)
	if err != nil {
		return nil, err
	}
	stamp := s.stamp(entry) // first, so that an upgrade during the start is seen at the next

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	link, err := dial(ctx, target{s.name, entry, s.options, s.login, changed})
	if err != nil {
		return nil, explainSlowStart(err)
	}

	link.stamp = stamp
	if err := s.learn(ctx, link); err != nil {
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
func (s *server) followChanges(ctx context.Context, link *link, changed <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
			listCtx, cancel := context.WithTimeout(ctx, startTimeout)
			_ = s.learn(listCtx, link) // if it fails, the old list stands
			cancel()
		}
	}
}

// load offers the tools that are remembered or else, after starting the server, its present ones.
func (s *server) load(ctx context.Context) error {
	if s.entry.IsDisabled() {
		return s.source.Set()
	}

	s.recalled.Do(s.recall)
	s.offering.Lock() // an offer that has begun has then reached the source
	isKnown := s.offered.Load() != nil
	s.offering.Unlock()
	if isKnown {
		return nil
	}
	return s.refresh(ctx)
}

// refresh starts the server unless it runs, and waits for its tools as long as a call
// may take. A slower server goes on starting.
func (s *server) refresh(ctx context.Context) error {
	if s.entry.IsDisabled() {
		return s.options.File.Locate(yamlfile.At(errors.New("it is disabled"), "servers", s.key))
	}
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

// endRun ends the current run, so that the next call connects anew at once.
func (s *server) endRun() {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.current != nil {
		s.current.stop()
		<-s.current.ended
		s.current = nil
	}
}
