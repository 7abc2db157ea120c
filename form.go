package miniclaw

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"
)

// maxFormWait is how long a user has to fill in a form.
const maxFormWait = 10 * time.Minute

// A Form is a question that a running tool puts to the caller's user.
type Form struct {
	Message string
	Schema  json.RawMessage // of the values that are asked for: a flat object; nil for none
}

// A FormReply is what the user did with a [Form]. The zero value means that nobody could be asked.
type FormReply struct {
	Action  string          `json:"action"`  // accept, decline or cancel
	Content json.RawMessage `json:"content"` // the values, which nothing has checked
}

// AskUser shows a form to the user of the running handler's caller, and waits up to
// 10 minutes. The tool's time limit starts anew afterwards. The tool must set
// [Tool.AsksUser], and the way in [Request.OnForm].
func AskUser(ctx context.Context, form Form) FormReply {
	call := CallFrom(ctx)
	if call == nil || call.limit == nil || ctx.Err() != nil {
		return FormReply{}
	}

	secrets := call.registry.options.Secrets
	schema, err := secrets.maskJSON(form.Schema)
	if err != nil {
		return FormReply{}
	}

	defer call.limit.pause()()
	ctx, cancel := context.WithTimeout(ctx, maxFormWait)
	defer cancel()
	return call.onForm(ctx, Form{Message: secrets.MaskResult(form.Message), Schema: schema})
}

// Deadline returns when the call ends, unless its handler asks the user first. Ctx is the handler's.
func (c *Call) Deadline(ctx context.Context) time.Time {
	deadline, ok := ctx.Deadline()
	if c.limit == nil {
		return deadline
	}
	if own := *c.limit.deadline.Load(); !ok || own.Before(deadline) {
		return own
	}
	return deadline
}

// withLimit returns a context that ends, with the cause errOwnLimit, when the tool's time is up.
func (c *Call) withLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	if !c.Tool.AsksUser || c.onForm == nil {
		return context.WithTimeoutCause(ctx, c.Tool.Timeout, errOwnLimit)
	}

	ctx, cancel := context.WithCancelCause(ctx)
	c.limit = &pausableLimit{length: c.Tool.Timeout}
	c.limit.deadline.Store(new(time.Now().Add(c.Tool.Timeout)))
	c.limit.timer = time.AfterFunc(c.Tool.Timeout, func() { cancel(errOwnLimit) })
	return ctx, func() {
		c.limit.timer.Stop()
		cancel(nil)
	}
}

// A pausableLimit is a time limit that does not run while a user is being asked.
type pausableLimit struct {
	length   time.Duration
	timer    *time.Timer
	deadline atomic.Pointer[time.Time]
	asking   sync.Mutex // a call shows one form at a time
}

func (l *pausableLimit) pause() (restart func()) {
	l.asking.Lock()
	l.timer.Stop()
	return func() {
		l.deadline.Store(new(time.Now().Add(l.length)))
		l.timer.Reset(l.length)
		l.asking.Unlock()
	}
}
