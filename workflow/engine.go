// Package workflow runs multi-step workflows that survive a crash, on DBOS.
//
// DBOS keeps each finished step and replays a run from them. A run that has to
// wait, for a person or for long, is suspended, so that it costs nothing, and is
// resumed once its answer is in the store. A failure is such a wait too.
// So a run's history only ever grows, and an approval, a retry and a takeover
// after a crash are one operation: claim the run, and resume it.
package workflow

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite" // DBOS's reading of SQLite's errors

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/store"
)

const (
	// historyFormat is pinned, since DBOS would otherwise resume a run only in
	// the very binary that began it. Each release must take the same checkpoints.
	historyFormat = "1"
	queuePolling  = 100 * time.Millisecond
	// closingTime is how long a process that is ending waits for its open calls.
	closingTime = 35 * time.Second
)

// Options configure an [Engine].
type Options struct {
	Store *store.Store
	// Scope names the config. A process runs only the runs of its own scope.
	Scope string
	// Setting returns what a run keeps of the place where it starts, such as the
	// roots, and Gate returns the gate for a run that started there.
	Setting func() json.RawMessage
	Gate    func(ctx context.Context, setting json.RawMessage) (*miniclaw.Registry, error)
	// Rights returns what the owner of a run may do at this moment.
	Rights func(ctx context.Context, owner string) (miniclaw.Caller, error)
	// Keyed reports whether a tool makes its change once for each [miniclaw.Request.Key].
	Keyed func(tool string) bool
	// Model returns the model of that name, or the default one for "".
	Model func(name string) (agent.Model, error)
	// Secrets are masked in what is kept of a step.
	Secrets *miniclaw.Secrets
	// OnStep is told of each step as this process finishes it.
	OnStep func(Checkpoint)
	// Attended reports whether a person is at this process to answer its runs'
	// questions, which then need no announcement.
	Attended func() bool
}

// An Engine starts and continues runs. It opens nothing until it has to.
type Engine struct {
	options Options
	scope   string // a hash, short enough for a process's name

	schedules []*schedule
	channel   *Step // delivers reminders; nil for the desktop
	chores    Chores
	working   atomic.Bool // this process is a worker

	stopping context.Context // done once no further step may start
	stop     func()
	drivers  sync.WaitGroup

	starting sync.Mutex // guards what follows
	dbos     dbos.Context
	sqlite   *sql.DB
	process  string // this process's name, once DBOS is launched
	leave    func()

	mu      sync.Mutex
	active  map[string]*activeRun
	waiters map[string]chan outcome // by DBOS workflow id
	letGo   []error                 // a notice for each run that Close stopped midway
}

// New returns an engine, which its user closes.
func New(options Options) *Engine {
	scope := sha256.Sum256([]byte(options.Scope))
	e := &Engine{options: options, scope: hex.EncodeToString(scope[:8]), active: map[string]*activeRun{}, waiters: map[string]chan outcome{}}
	e.stopping, e.stop = context.WithCancel(context.Background())
	return e
}

// open returns DBOS, ready to be read but running nothing.
func (e *Engine) open(ctx context.Context) (dbos.Context, error) {
	e.starting.Lock()
	defer e.starting.Unlock()
	if e.dbos != nil {
		return e.dbos, nil
	}
	url, sqlite, err := e.options.Store.Beside(ctx)
	if err != nil {
		return nil, err
	}
	// These are meant for some other program on DBOS. They would override our
	// names, letting one process take a live one's runs, or call a cloud service.
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "DBOS__") {
			_ = os.Unsetenv(name) // it is set, so it can be unset
		}
	}
	e.sqlite = sqlite
	e.dbos, err = dbos.NewContext(context.Background(), dbos.Config{
		AppName: "miniclaw", ApplicationVersion: historyFormat, ExecutorID: store.NewUID()[:12],
		DatabaseURL: url, SQLiteSystemDB: sqlite, Logger: slog.New(quietLog{slog.Default().Handler(), e.stopping}),
	})
	if err != nil {
		e.dbos = nil
		return nil, fmt.Errorf("starting the workflow engine: %w", err)
	}
	return e.dbos, nil
}

// launch makes this process able to run workflows, and returns its name.
func (e *Engine) launch(ctx context.Context) (process string, err error) {
	d, err := e.open(ctx)
	if err != nil {
		return "", err
	}
	e.starting.Lock()
	defer e.starting.Unlock()
	if e.process != "" {
		return e.process, nil
	}
	// SQLite cannot use DBOS's partial indexes for its poll, which would read every run ever made.
	if e.sqlite != nil {
		if _, err := e.sqlite.ExecContext(ctx, `CREATE INDEX IF NOT EXISTS workflows_by_queue ON workflow_status (queue_name, status)`); err != nil {
			return "", fmt.Errorf("starting the workflow engine: %w", err)
		}
	}
	name := e.scope + "-" + dbos.GetExecutorID(d)
	// Each process has a queue of its own and hears no other, so that a brief
	// command cannot pick up a worker's run and exit in the middle of it.
	if _, err := dbos.RegisterQueue(d, name, dbos.WithQueueBasePollingInterval(queuePolling)); err != nil {
		return "", err
	}
	if e.leave, err = e.options.Store.Appear(ctx, name); err != nil {
		return "", err
	}
	dbos.ListenQueues(d, name)
	dbos.RegisterWorkflow(d, e.interpret, dbos.WithWorkflowName("miniclaw"))
	if err := dbos.Launch(d); err != nil {
		e.leave()
		e.dbos, e.leave = nil, nil
		return "", fmt.Errorf("starting the workflow engine: %w", err)
	}
	e.process = name
	return name, nil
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
	case <-time.After(closingTime):
	}
	e.starting.Lock()
	defer e.starting.Unlock()
	e.mu.Lock()
	errs := slices.Clone(e.letGo)
	e.mu.Unlock()
	if e.process != "" {
		e.dropQueue(e.process)
		defer e.leave()
	}
	if e.dbos != nil {
		errs = append(errs, dbos.Shutdown(e.dbos, 2*time.Second))
	}
	if e.sqlite != nil {
		errs = append(errs, e.sqlite.Close())
	}
	return errors.Join(errs...)
}

// dropQueue tidies up after a process. A queue that stays behind does no harm.
func (e *Engine) dropQueue(process string) {
	ctx, cancel := dbos.WithTimeout(e.dbos, 2*time.Second)
	defer cancel()
	_ = dbos.DeleteQueue(ctx, process)
}

const workerMark = "-worker-"

// Presence says which processes are alive on a store.
type Presence struct {
	Worker    bool // of this scope
	AnyWorker bool // of any scope, which is all that reminders need
	names     []string
}

// Presence looks at who is alive now.
func (e *Engine) Presence(ctx context.Context) (Presence, error) {
	names, err := e.options.Store.Present(ctx)
	p := Presence{names: names}
	p.Worker, p.AnyWorker = p.hasWorker(e.scope), p.hasWorker("")
	return p, err
}

func (p Presence) hasWorker(scope string) bool {
	return slices.ContainsFunc(p.names, func(name string) bool { return strings.Contains(name, scope+workerMark) })
}

// Abandoned reports whether a run should be running, but no live process has it.
func (p Presence) Abandoned(run store.Run) bool {
	return run.Status == store.RunRunning && !slices.Contains(p.names, run.Process)
}

// quietLog passes on DBOS's errors, but not its account of each resumed run,
// nor what it says of the queries that a shutdown cancels.
type quietLog struct {
	slog.Handler
	stopping context.Context
}

func (q quietLog) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelError && q.stopping.Err() == nil
}

func (q quietLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return quietLog{q.Handler.WithAttrs(attrs), q.stopping}
}
