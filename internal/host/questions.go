package host

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/internal/notify"
	"github.com/miniclaw/miniclaw/internal/reminder"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

// A Question is a call or a run that waits for an answer.
type Question struct {
	miniclaw.Approval
	Run *workflow.Run `json:"-"` // nil for a call; else the question's ID is the run's
}

// QuestionOf returns what a run that waits for an answer asks.
func QuestionOf(run workflow.Run) Question {
	question := Question{run.Question(), &run}
	question.ID = run.ID
	if run.Pause.Question == nil {
		question.Args = run.Pause.Text
	}
	return question
}

// A QuestionQuery chooses among the questions that a person has asked or may answer.
type QuestionQuery struct {
	Person   miniclaw.Caller // the zero value is the machine's owner, who may answer all
	ID       string          // only this one, if not empty
	OnlyRuns bool
	Limit    int // all if 0
}

// Questions returns those that match, oldest first.
func (r *Runtime) Questions(ctx context.Context, q QuestionQuery) ([]Question, error) {
	limit := cmp.Or(q.Limit, math.MaxInt32)
	runs, err := r.Engine.Asking(ctx, q.Person, q.ID, limit)
	if err != nil {
		return nil, err
	}
	questions := []Question{}
	for _, run := range runs {
		questions = append(questions, QuestionOf(run))
	}
	if q.OnlyRuns {
		return questions, nil
	}

	calls, err := r.Store.Waiting(ctx, q.Person)
	for _, call := range calls {
		if q.ID == "" || q.ID == call.ID {
			questions = append(questions, Question{Approval: call})
		}
	}
	slices.SortStableFunc(questions, func(a, b Question) int { return a.Asked.Compare(b.Asked) })
	return questions[:min(len(questions), limit)], err
}

// openNotify comes after every tool that `notify` can name.
func (r *Runtime) openNotify() error {
	channel := r.Config.Notify
	if channel == nil {
		return nil
	}
	if err := channel.Check(r.catalog, notify.Params...); err != nil {
		return yamlfile.At(err, "notify")
	}
	r.notify = notify.New(notify.Options{
		Program: r.Options.Name, Scope: r.Scope(), DB: r.Store.DB(),
		Channel: *channel, Call: r.Registry.Call, ConsoleURL: r.ConsoleURL,
	})
	return nil
}

// announceCall is the Done of a hook.
func (r *Runtime) announceCall(ctx context.Context, call *miniclaw.Call, result miniclaw.Result) {
	if r.notify != nil {
		r.notify.CallDone(ctx, call, result)
	}
}

// announceRun is for the process in which a run begins to wait, which need not be a worker.
func (r *Runtime) announceRun(run workflow.Run) {
	if r.notify == nil {
		return
	}
	if err := r.notify.AnnounceRun(context.Background(), run); err != nil {
		slog.Warn("a worker will have to tell people that a run waits", "run", run.ID, "error", err)
	}
}

// notifiers is the workflow.Notifier of a config that has `notify`.
type notifiers struct {
	reminders *reminder.Service
	notify    *notify.Service
}

func (n notifiers) Announce(ctx context.Context, run workflow.Run) error {
	return n.notify.AnnounceRun(ctx, run)
}

func (n notifiers) EachMinute(ctx context.Context) error {
	if err := n.notify.Retry(ctx); err != nil {
		return err
	}
	return n.reminders.EachMinute(ctx)
}

// consoleSetting begins the name of the setting that holds a config's console's address.
const consoleSetting = "console "

// SetConsoleURL tells other processes where this config's console is served.
func (r *Runtime) SetConsoleURL(ctx context.Context, url string) error {
	return r.Store.DB().Update(ctx, func(tx *db.Tx) error {
		return tx.SetSetting(consoleSetting+r.Scope(), strings.TrimSuffix(url, "/"))
	})
}

// ConsoleURL returns where this config's console was served last, or "" if it never was.
func (r *Runtime) ConsoleURL(ctx context.Context) (url string, err error) {
	err = r.Store.DB().View(ctx, func(tx *db.Tx) error {
		url, err = tx.Setting(consoleSetting + r.Scope())
		return err
	})
	return url, err
}
