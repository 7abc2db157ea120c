package remote

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

const (
	maxPingWait = 2 * time.Second
	// maxTimeouts is how many calls in a row may time out on a server that still answers pings.
	maxTimeouts = 3
)

// A watchdog notices that a server on stdio hangs, from the calls that it leaves unanswered.
type watchdog struct {
	checking sync.Mutex // held during a check, so that new calls wait for its outcome

	mu       sync.Mutex
	pending  map[*time.Timer]time.Time // the deadline of each unanswered call
	timeouts int                       // since the last answer
}

// expect notes a call, and returns the function to call when the server answers it.
// If it has not by the deadline, onOverdue runs.
func (w *watchdog) expect(deadline time.Time, onOverdue func()) (answered func()) {
	w.mu.Lock()
	defer w.mu.Unlock()

	timer := time.AfterFunc(time.Until(deadline), onOverdue)
	if w.pending == nil {
		w.pending = map[*time.Timer]time.Time{}
	}
	w.pending[timer] = deadline

	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()

		timer.Stop()
		delete(w.pending, timer)
		w.timeouts = 0
	}
}

// collectOverdue forgets the calls that are past their deadlines. If there were
// any, timeouts is how often that has happened in a row, and otherwise 0.
// BusyUntil is the last deadline of the other calls, or else the present.
func (w *watchdog) collectOverdue() (timeouts int, busyUntil time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()

	now := time.Now()
	busyUntil = now
	anyOverdue := false
	for timer, deadline := range w.pending {
		if !deadline.After(now) {
			anyOverdue = true
			delete(w.pending, timer)
		} else if deadline.After(busyUntil) {
			busyUntil = deadline
		}
	}

	if !anyOverdue {
		return 0, busyUntil
	}
	w.timeouts++
	return w.timeouts, busyUntil
}

// stopIfHung stops a run whose server has let a call time out and answers no ping.
// The next call then starts the server again.
func (s *server) stopIfHung(r *run) {
	r.watchdog.checking.Lock()
	defer r.watchdog.checking.Unlock()

	timeouts, busyUntil := r.watchdog.collectOverdue()
	if timeouts == 0 || r.ctx.Err() != nil {
		return
	}

	// A server that does one thing at a time answers the ping after the calls before it.
	pingWait := min(maxPingWait, s.entry.timeout()/2)
	ctx, cancel := context.WithDeadline(r.ctx, busyUntil.Add(pingWait))
	defer cancel()

	isIdle := !busyUntil.After(time.Now())
	keepsTimingOut := timeouts >= maxTimeouts && isIdle
	if !keepsTimingOut {
		answered := r.link.ping(ctx)
		if answered || r.ctx.Err() != nil {
			return
		}
	}

	slog.Warn("a server hangs, and is ended; the next call starts it again", "server", s.name)
	r.link.child.hung.Store(true)
	r.stop()
}
