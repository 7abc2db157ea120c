package mcpserver

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/miniclaw/miniclaw"
)

// In the stateless revision a server asks by returning, and the client calls again with
// the answer. A tool that shows a form is in the middle of its work, though, so its call
// stays open here, and the client's next request takes it up. It passes the gate once.

const (
	// pausedMark tells the requestState of a form from that of an approval.
	pausedMark = "form-"
	// maxPausedCalls is how many forms may wait for one caller.
	maxPausedCalls = 64
	// maxPause is a little over the time that the gate gives a user.
	maxPause = 11 * time.Minute
)

// A pausableCall is one call of a tool, through all the requests that it takes.
type pausableCall struct {
	owner, tool string
	cancel      context.CancelFunc
	outcomes    chan outcome  // one for each request: a question, or the end
	abandoned   chan struct{} // closed when no further request will come

	mu       sync.Mutex
	progress func(miniclaw.Progress) // of the request that is waiting, if any
}

type outcome struct {
	result  *callResult
	failure *jsonrpc.Error
}

// A pausedCall waits for the reply to one form.
type pausedCall struct {
	*pausableCall
	reply chan miniclaw.FormReply
}

// pausedCalls holds the calls that wait for a form, by their requestState.
type pausedCalls struct {
	mu      sync.Mutex
	byState map[string]*pausedCall
}

// add returns "" if the call's owner has too many.
func (p *pausedCalls) add(call *pausedCall) (state string) {
	p.mu.Lock()
	defer p.mu.Unlock()

	count := 0
	for _, other := range p.byState {
		if other.owner == call.owner {
			count++
		}
	}
	if count >= maxPausedCalls {
		return ""
	}

	if p.byState == nil {
		p.byState = map[string]*pausedCall{}
	}
	state = pausedMark + rand.Text()
	p.byState[state] = call
	return state
}

// take removes a call and returns it, or nil if that owner has no such call of that tool.
func (p *pausedCalls) take(state, owner, tool string) *pausedCall {
	p.mu.Lock()
	defer p.mu.Unlock()

	call := p.byState[state]
	if call == nil || call.owner != owner || call.tool != tool {
		return nil
	}
	delete(p.byState, state)
	return call
}

// owner tells one client's calls from another's.
func (c client) owner() string {
	if c.caller == nil {
		return ""
	}
	return c.caller.Via + " " + c.caller.Owner
}

// startPausable begins a call that can outlast its request.
func (s *Server) startPausable(
	ctx context.Context, c client, p *params, req miniclaw.Request,
) (*callResult, *jsonrpc.Error) {
	callCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	call := &pausableCall{
		owner:     c.owner(),
		tool:      p.Name,
		cancel:    cancel,
		outcomes:  make(chan outcome),
		abandoned: make(chan struct{}),
		progress:  req.OnProgress,
	}
	if req.OnProgress != nil {
		req.OnProgress = call.report
	}
	req.OnForm = func(ctx context.Context, form miniclaw.Form) miniclaw.FormReply {
		return s.pause(ctx, c, p, call, form)
	}

	go func() {
		defer cancel()
		result, failure := s.callApproved(callCtx, c, p, req)
		select {
		case call.outcomes <- outcome{result, failure}:
		case <-call.abandoned:
		}
	}()
	return call.await(ctx)
}

// pause ends the waiting request with a form, and returns the reply that a later one brings.
func (s *Server) pause(
	ctx context.Context, c client, p *params, call *pausableCall, form miniclaw.Form,
) miniclaw.FormReply {
	paused := &pausedCall{call, make(chan miniclaw.FormReply, 1)}
	state := s.paused.add(paused)
	if state == "" {
		return miniclaw.FormReply{}
	}
	question := map[string]inputRequest{formKey: {"elicitation/create", elicitationOf(form)}}
	select {
	case call.outcomes <- outcome{result: s.inRevision(p, &callResult{InputRequests: question, RequestState: state})}:
	case <-ctx.Done():
		s.paused.take(state, call.owner, call.tool)
		return miniclaw.FormReply{}
	}

	abandon := func() {
		if s.paused.take(state, call.owner, call.tool) != nil {
			call.cancel()
			close(call.abandoned)
		}
	}
	expiry := time.AfterFunc(maxPause, abandon)
	select {
	case reply := <-paused.reply:
		expiry.Stop()
		return reply
	case <-c.gone:
		abandon()
	case <-ctx.Done(): // the tool goes on without, and a late reply still collects its result
	}
	return miniclaw.FormReply{}
}

// resume gives a paused call the reply to its form.
func (s *Server) resume(ctx context.Context, c client, p *params, req miniclaw.Request) (*callResult, *jsonrpc.Error) {
	call := s.paused.take(p.RequestState, c.owner(), p.Name)
	if call == nil {
		return nil, invalidParams("no call waits here for that answer; it may have come too late, or to another replica")
	}

	call.setProgress(req.OnProgress)
	call.reply <- p.InputResponses[formKey]
	return call.await(ctx)
}

// await returns what the waiting request is answered with. Cancelling that request cancels the call.
func (c *pausableCall) await(ctx context.Context) (*callResult, *jsonrpc.Error) {
	defer context.AfterFunc(ctx, c.cancel)()
	defer c.setProgress(nil)

	next := <-c.outcomes
	return next.result, next.failure
}

func (c *pausableCall) setProgress(report func(miniclaw.Progress)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress = report
}

func (c *pausableCall) report(progress miniclaw.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.progress != nil {
		c.progress(progress)
	}
}
