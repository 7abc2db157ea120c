// Package workflow runs multi-step workflows that survive a crash.
//
// Each finished step is kept as a checkpoint, and a run is replayed from them. A
// run that has to wait, for a person or for long, is suspended, so that it costs
// nothing, and is resumed once its answer is in the store. A failure is such a
// wait too. So a run's history only ever grows, and an approval, a retry and a
// takeover after a crash are one operation: claim the run, and resume it.
//
// Begin with [New] and [Engine.Load], which turns each workflow into a tool.
// To follow a run, read tools.go, drive.go and execution.go, in that order.
package workflow

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
)

// closeTimeout is how long a process that is ending waits for its open calls.
const closeTimeout = 35 * time.Second

// A Host is what the steps of runs act on.
type Host interface {
	// Setting returns what a run keeps of the place where it starts, such as the roots.
	Setting() json.RawMessage
	// Gate returns the tools of a run that started with that setting.
	Gate(setting json.RawMessage) (*miniclaw.Registry, error)
	// Rights returns what the owner of a run may do at this moment. After any
	// error but access.ErrNoAccess, it is asked again.
	Rights(ctx context.Context, owner string) (miniclaw.Caller, error)
	// Model returns the model of that name, or the default one for "".
	Model(name string) (agent.Model, error)
}

// Options configure an [Engine].
type Options struct {
	Host Host
	DB   *db.DB
	// Scope names the config. A process runs only the runs of its own scope.
	Scope string
	// Secrets are masked in what is kept of a step.
	Secrets *miniclaw.Secrets
	// OnAsk, if not nil, is told at once of a run that begins to wait for a person in
	// this process. A worker's [Notifier] hears of it too.
	OnAsk func(Run)
	// Tracer, if not nil, is given a span for each run and step.
	Tracer tracing.Tracer
}

// An Engine starts and continues runs. It opens nothing until it has to.
type Engine struct {
	host    Host
	db      *db.DB
	runs    runTable
	secrets *miniclaw.Secrets
	onAsk   func(Run)
	tracer  tracing.Tracer
	scope   string // a hash, short enough for a process's name

	// Set by Load.
	schedules []*schedule
	channel   *Step // delivers notices; nil if the config names no tool for that

	follower atomic.Pointer[Follower]
	isWorker atomic.Bool

	stopping context.Context // done once no further step may start
	stop     func()
	drivers  sync.WaitGroup

	starting   sync.Mutex // guards the next three fields
	history    *history
	process    string // this process's name, once it can run jobs
	unregister func()

	mu          sync.Mutex
	active      map[string]*activeRun   // by run id
	waiters     map[string]chan outcome // by job id; the history runs each job in a goroutine of its own
	interrupted []error                 // a notice for each run that Close stopped midway
}

// New returns an engine, which its user closes.
func New(options Options) *Engine {
	scope := sha256.Sum256([]byte(options.Scope))
	e := &Engine{
		host: options.Host, db: options.DB, runs: runTable{options.DB}, secrets: options.Secrets,
		onAsk: options.OnAsk, tracer: options.Tracer,
		scope: hex.EncodeToString(scope[:8]), active: map[string]*activeRun{}, waiters: map[string]chan outcome{},
	}
	e.stopping, e.stop = context.WithCancel(context.Background())
	return e
}

// A Follower is a command that stays with the runs of its process.
type Follower struct {
	// OnStep is told of each step as this process finishes it.
	OnStep func(Checkpoint)
	// Attended says that a person is there to answer questions, which then need no announcement.
	Attended bool
}

// Follow sets the follower. From then on a workflow's tool returns as soon as its
// run has started, with the run's id as its text, for [Engine.Wait].
func (e *Engine) Follow(f Follower) { e.follower.Store(&f) }

// openHistory returns the history, which can then be read.
func (e *Engine) openHistory(ctx context.Context) (*history, error) {
	e.starting.Lock()
	defer e.starting.Unlock()
	return e.openHistoryLocked(ctx)
}

func (e *Engine) openHistoryLocked(ctx context.Context) (_ *history, err error) {
	if e.history == nil {
		e.history, err = openHistory(ctx, e.stopping, e.db)
	}
	return e.history, err
}

// launch makes this process able to run workflows, and returns its name.
func (e *Engine) launch(ctx context.Context) (process string, err error) {
	e.starting.Lock()
	defer e.starting.Unlock()
	if e.process != "" {
		return e.process, nil
	}
	history, err := e.openHistoryLocked(ctx)
	if err != nil {
		return "", err
	}
	name := e.scope + "-" + db.NewUID()[:12]
	unregister, err := e.db.RegisterProcess(ctx, name)
	if err != nil {
		return "", err
	}
	if err := history.launch(ctx, name, e.runJob); err != nil {
		unregister()
		e.history = nil // a history can be launched only once
		return "", errors.Join(fmt.Errorf("starting the workflow engine: %w", err), history.close())
	}
	e.process, e.unregister = name, unregister
	return name, nil
}

// AwaitIdle returns when this engine has no run going, or ctx is done.
func (e *Engine) AwaitIdle(ctx context.Context) {
	e.mu.Lock()
	active := slices.Collect(maps.Values(e.active))
	e.mu.Unlock()
	for _, run := range active {
		select {
		case <-run.settled:
		case <-ctx.Done():
		}
	}
}

// Close lets the calls that are running finish, and hands their runs to a worker.
// Its error names those runs.
func (e *Engine) Close() error {
	e.mu.Lock()
	e.stop()
	e.mu.Unlock()
	finished := make(chan struct{})
	go func() {
		e.drivers.Wait()
		close(finished)
	}()
	select {
	case <-finished:
	case <-time.After(closeTimeout):
	}

	e.mu.Lock()
	errs := slices.Clone(e.interrupted)
	e.mu.Unlock()
	e.starting.Lock()
	defer e.starting.Unlock()
	if e.history != nil {
		errs = append(errs, e.history.close())
	}
	if e.unregister != nil {
		e.unregister()
	}
	return errors.Join(errs...)
}

// workerMark follows the scope in the name that a worker registers.
const workerMark = "-worker-"

// Presence says which processes are alive on a store.
type Presence struct {
	Worker    bool // of this scope
	AnyWorker bool // of any scope, which is all that reminders need
	names     []string
}

// Presence looks at who is alive now.
func (e *Engine) Presence(ctx context.Context) (Presence, error) {
	names, err := e.db.LiveProcesses(ctx)
	p := Presence{names: names}
	p.Worker = p.hasWorker(e.scope)
	p.AnyWorker = p.hasWorker("")
	return p, err
}

func (p Presence) hasWorker(scope string) bool {
	return slices.ContainsFunc(p.names, func(name string) bool { return strings.Contains(name, scope+workerMark) })
}

// Stalled reports whether a run can go on only with a worker, and its config has none.
func (p Presence) Stalled(run Run) bool {
	sleeps := run.Status == Waiting && !run.Asks()
	return (sleeps || p.Abandoned(run)) && !p.hasWorker(run.scope)
}

// Abandoned reports whether a run should be running, but no live process has it.
func (p Presence) Abandoned(run Run) bool {
	return run.Status == Running && !slices.Contains(p.names, run.process)
}
