package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// A watchdog cancels a request's context when its timer runs out.
type watchdog struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	patience time.Duration
}

// newWatchdog returns a watchdog whose timer is running.
func newWatchdog(parent context.Context, patience time.Duration) *watchdog {
	ctx, cancel := context.WithCancelCause(parent)
	timer := time.AfterFunc(patience, func() { cancel(fmt.Errorf("nothing came for %s", patience)) })
	return &watchdog{ctx: ctx, cancel: cancel, timer: timer, patience: patience}
}

// explain returns the reason why the request was cancelled, or err if it was not.
func (w *watchdog) explain(err error) error {
	if cause := context.Cause(w.ctx); cause != nil {
		return cause
	}
	return err
}

// A watchedBody ends its request when one read waits too long. A stream that
// keeps coming has no time limit.
type watchedBody struct {
	body  io.ReadCloser
	watch *watchdog
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.watch.timer.Reset(b.watch.patience)
	defer b.watch.timer.Stop()

	n, err := b.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.watch.explain(err)
	}
	return n, err
}

// Close gives the stream a moment to end, so that its connection can be reused.
func (b watchedBody) Close() error {
	defer b.watch.cancel(nil)
	b.watch.timer.Reset(50 * time.Millisecond)
	defer b.watch.timer.Stop()

	_, _ = io.Copy(io.Discard, b.body) // on an error the connection is closed instead
	return b.body.Close()
}
