package workflow

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite" // DBOS's reading of SQLite's errors
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/miniclaw/miniclaw/internal/db"
)

// This is the only file that knows DBOS, which keeps the checkpoints of each job.

const (
	// historyFormat is pinned, since DBOS would otherwise resume a run only in
	// the very binary that began it. Each release must take the same checkpoints.
	historyFormat = "1"
	queuePolling  = 100 * time.Millisecond
	dbosTimeout   = 2 * time.Second
)

// A history is the checkpoints of all runs in one database.
type history struct {
	dbos     dbos.Context
	postgres *pgxpool.Pool
	sqlite   *sql.DB
	queue    string // this process's own, once it can run jobs
	workflow dbos.Workflow[job, string]
}

// openHistory returns a history that can be read, but runs nothing. DBOS's log falls silent when quiet is done.
func openHistory(ctx, quiet context.Context, database *db.DB) (*history, error) {
	postgres, sqlite, err := database.EnginePools(ctx)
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
	h := &history{postgres: postgres, sqlite: sqlite}
	h.dbos, err = dbos.NewContext(context.Background(), dbos.Config{
		AppName: "miniclaw", ApplicationVersion: historyFormat, ExecutorID: db.NewUID()[:12],
		SystemDBPool: postgres, SQLiteSystemDB: sqlite, Logger: slog.New(quietLog{slog.Default().Handler(), quiet}),
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the workflow engine: %w", err), h.closePool())
	}
	return h, nil
}

func (h *history) close() error {
	if h.queue != "" {
		h.dropQueue(h.queue)
	}
	err := dbos.Shutdown(h.dbos, dbosTimeout)
	return errors.Join(err, h.closePool())
}

func (h *history) closePool() error {
	if h.sqlite != nil {
		return h.sqlite.Close()
	}
	go h.postgres.Close() // it waits for every connection, and one may hang
	return nil
}

// A stepRunner returns what do returned the first time that its job came to the step with that key.
type stepRunner func(key string, do func() Checkpoint) (Checkpoint, error)

// A jobRunner does or replays the job with that id. If it fails, the job can be resumed.
type jobRunner func(id string, j job, step stepRunner) (json.RawMessage, error)

// launch lets this process run jobs. Each process has a queue of its own and
// hears no other, so that a brief command cannot pick up a worker's run and exit
// in the middle of it.
func (h *history) launch(ctx context.Context, queue string, run jobRunner) error {
	if err := h.addIndex(ctx); err != nil {
		return err
	}
	if err := h.ensureQueue(queue); err != nil {
		return err
	}
	h.queue, h.workflow = queue, asWorkflow(run)
	dbos.ListenQueues(h.dbos, queue)
	dbos.RegisterWorkflow(h.dbos, h.workflow, dbos.WithWorkflowName("miniclaw"))
	return dbos.Launch(h.dbos)
}

// addIndex is for SQLite, which cannot use DBOS's partial indexes for its poll, and would read every run ever made.
func (h *history) addIndex(ctx context.Context) error {
	if h.sqlite == nil {
		return nil
	}
	_, err := h.sqlite.ExecContext(ctx, `CREATE INDEX IF NOT EXISTS workflows_by_queue ON workflow_status (queue_name, status)`)
	return err
}

// ensureQueue registers a queue unless the database has it. A restored backup lacks those of the live processes.
func (h *history) ensureQueue(queue string) error {
	if known, err := dbos.RetrieveQueue(h.dbos, queue); known != nil && err == nil {
		return nil
	}
	_, err := dbos.RegisterQueue(h.dbos, queue, dbos.WithQueueBasePollingInterval(queuePolling))
	return err
}

// asWorkflow returns the one function that DBOS knows. Its value is JSON in a
// string, since DBOS would round big numbers in anything else.
func asWorkflow(run jobRunner) dbos.Workflow[job, string] {
	return func(ctx dbos.Context, j job) (string, error) {
		id, err := dbos.GetWorkflowID(ctx)
		if err != nil {
			return "", err
		}
		value, err := run(id, j, func(key string, do func() Checkpoint) (Checkpoint, error) {
			return dbos.RunAsStep(ctx, func(context.Context) (Checkpoint, error) {
				return do(), nil
			}, dbos.WithStepName(key))
		})
		if err != nil { // DBOS would keep any other error for good, and never resume
			return "", dbos.ErrWorkflowSuspended
		}
		return string(value), nil
	}
}

// dropQueue tidies up after a process. A queue that stays behind does no harm.
func (h *history) dropQueue(queue string) {
	ctx, cancel := dbos.WithTimeout(h.dbos, dbosTimeout)
	defer cancel()
	_ = dbos.DeleteQueue(ctx, queue)
}

// start has this process begin or resume a job. If the job had ended already, it returns its value.
func (h *history) start(id string, j job) (value json.RawMessage, ended bool, err error) {
	found, err := dbos.ListWorkflows(h.dbos,
		dbos.WithFilterWorkflowIDs(id), dbos.WithFilterLoadInput(false), dbos.WithFilterLoadOutput(false))
	if err != nil {
		return nil, false, err
	}
	if len(found) == 0 {
		_, err := dbos.RunWorkflow(h.dbos, h.workflow, j, dbos.WithWorkflowID(id))
		return nil, false, err
	}
	if found[0].Status != dbos.WorkflowStatusSuccess {
		if err := h.ensureQueue(h.queue); err != nil {
			return nil, false, err
		}
		_, err := dbos.ResumeWorkflow[string](h.dbos, id, dbos.WithResumeQueue(h.queue))
		return nil, false, err
	}
	handle, err := dbos.RetrieveWorkflow[string](h.dbos, id)
	if err != nil {
		return nil, false, err
	}
	result, err := handle.GetResult()
	return json.RawMessage(result), true, err
}

// jobsOf returns the ids of the jobs of runs: their own and their items'.
func (h *history) jobsOf(runIDs ...string) ([]string, error) {
	found, err := dbos.ListWorkflows(h.dbos,
		dbos.WithFilterWorkflowIDPrefix(runIDs...), dbos.WithFilterLoadInput(false), dbos.WithFilterLoadOutput(false))
	ids := make([]string, len(found))
	for i, workflow := range found {
		ids[i] = workflow.ID
	}
	return ids, err
}

// cancel stops a run's jobs before their next checkpoint.
func (h *history) cancel(runID string) error {
	ids, err := h.jobsOf(runID)
	if err != nil || len(ids) == 0 {
		return err
	}
	return dbos.CancelWorkflows(h.dbos, ids)
}

func (h *history) delete(runIDs []string) error {
	ids, err := h.jobsOf(runIDs...)
	if err != nil || len(ids) == 0 {
		return err
	}
	return dbos.DeleteWorkflows(h.dbos, ids)
}

// checkpoints returns those of a run, in no order.
func (h *history) checkpoints(runID string) ([]Checkpoint, error) {
	ids, err := h.jobsOf(runID)
	if err != nil {
		return nil, err
	}
	checkpoints := []Checkpoint{}
	for _, id := range ids {
		steps, err := dbos.GetWorkflowSteps(h.dbos, id, dbos.WithStepsLoadOutput(true))
		if err != nil {
			return nil, err
		}
		for _, step := range steps {
			var c Checkpoint
			if err := json.Unmarshal(fmt.Append(nil, step.Output), &c); err != nil {
				return nil, fmt.Errorf("step %s of %s: %w", step.StepName, id, err)
			}
			c.key = step.StepName
			checkpoints = append(checkpoints, c)
		}
	}
	return checkpoints, nil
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
