// Package reminder delivers todos' reminders, and the news that a run waits for an
// answer: through the config's `reminders` tool or else on the desktop.
//
// A [Service] is the notifier of a worker. A reminder that it cannot deliver stays due.
package reminder

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/desktop"
	"github.com/miniclaw/miniclaw/internal/workflow"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset/todo"
)

// logTool is what the log calls a delivery that failed.
const logTool = "reminder"

const desktopCure = "install notify-send, or name a tool under `reminders` in the config"

var (
	errNoChannel = errors.New("a member does not sit at this machine; name a tool under `reminders` in the config")
	errClaimed   = errors.New("another worker is showing it")
)

// Options are what a [Service] works with.
type Options struct {
	Program  string
	Store    *store.Store
	Registry *miniclaw.Registry
	Engine   *workflow.Engine
	Channel  *workflow.Channel // nil for the desktop
	Secrets  *miniclaw.Secrets
}

// A Service delivers texts to people.
type Service struct {
	options  Options
	reported map[string]bool // the keys of the reminders whose failure is in the log; only the worker uses it
	pruned   time.Time
}

// New returns a service.
func New(options Options) *Service { return &Service{options: options, reported: map[string]bool{}} }

// EachMinute delivers the reminders that are due. It implements [workflow.Notifier].
func (s *Service) EachMinute(ctx context.Context) error {
	due, err := todo.DueReminders(ctx, s.options.Store)
	if err != nil {
		return err
	}
	var desktopErr error // after one failure, the rest wait for the next minute
	for _, r := range due {
		err := desktopErr
		if err == nil {
			err = s.deliver(ctx, r.Owner, r.Key, r.Text)
		}
		failure, undelivered := errors.AsType[deliveryError](err)
		switch {
		case undelivered:
			s.report(r.Owner, r.Key, r.Text, failure)
			if r.Owner == "" {
				desktopErr = failure
			}
		case errors.Is(err, errClaimed):
		case err != nil:
			return err
		default:
			if err := r.MarkDelivered(ctx, s.options.Store); err != nil {
				return err
			}
		}
	}
	return s.pruneDaily(ctx)
}

// pruneDaily applies the store's retention for a worker that has nothing else to write.
func (s *Service) pruneDaily(ctx context.Context) error {
	if time.Since(s.pruned) < 24*time.Hour {
		return nil
	}
	s.pruned = time.Now()
	return s.options.Store.Prune(ctx)
}

// Announce implements [workflow.Notifier]. It tries once, since `approve` lists the run anyway.
// It acts as the machine's owner, who may answer every run, whatever its member's rights.
func (s *Service) Announce(ctx context.Context, run workflow.Run) error {
	// What is asked is left out: it may be the very message that is not to be sent until someone says yes.
	text := fmt.Sprintf("The workflow %s is waiting for an answer. To see it: miniclaw runs %s", run.Workflow, run.ID)
	key := "announcement " + run.ID + " " + run.Pause.Key
	err := s.deliver(ctx, "", key, text)
	if failure, undelivered := errors.AsType[deliveryError](err); undelivered {
		s.report("", key, text, failure)
		return nil
	}
	if errors.Is(err, errClaimed) {
		return nil
	}
	return err
}

// A deliveryError says why a text did not reach its person. Any other error is the store's.
type deliveryError struct{ error }

func (s *Service) deliver(ctx context.Context, owner, key, text string) error {
	switch {
	case s.options.Channel != nil:
		return s.options.Engine.SendNotice(ctx, owner, key, text)
	case owner != "":
		return deliveryError{errNoChannel}
	case !desktop.Available():
		return deliveryError{errors.New("this machine cannot show notifications; " + desktopCure)}
	}
	return s.showOnDesktop(ctx, key, text)
}

// showOnDesktop claims the key for this minute, so that two workers show a text
// once, and one that dies first does not lose it.
func (s *Service) showOnDesktop(ctx context.Context, key, text string) error {
	database := s.options.Store.DB()
	now := time.Now()
	claim := fmt.Sprint("showing ", key, " ", now.Unix()/60)
	claimed, err := database.Exec(ctx, `INSERT INTO keyed_results VALUES ('', $1, '', $2) ON CONFLICT DO NOTHING`,
		claim, now.UnixMicro())
	if err != nil {
		return err
	}
	if claimed == 0 {
		return errClaimed
	}
	shown := desktop.Notify(ctx, s.options.Program, s.options.Secrets.MaskResult(text))
	if shown == nil {
		return nil
	}
	if _, err := database.Exec(ctx, `DELETE FROM keyed_results WHERE owner = '' AND key = $1`, claim); err != nil {
		return err
	}
	return deliveryError{fmt.Errorf("the desktop did not take it (%w); start the worker inside your desktop session, "+
		"or name a tool under `reminders` in the config", shown)}
}

// report puts a failure in both logs, once for each key.
func (s *Service) report(owner, key, text string, failure error) {
	if s.reported[owner+" "+key] {
		return
	}
	s.reported[owner+" "+key] = true
	slog.Warn("not delivered", "text", text, "error", failure)
	s.options.Store.AddEntry(store.Entry{
		Time: time.Now(), Owner: owner, Via: "worker", Tool: logTool, Outcome: miniclaw.Failed,
		Args: s.options.Secrets.Mask("not delivered: " + failure.Error()),
	})
}
