package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/clip"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

const (
	// maxQueuedProgress is how far a slow client may fall behind before it misses reports.
	maxQueuedProgress = 64
	// abandonedLifetime is how long a server may be taken to work on a call that was given up.
	abandonedLifetime = time.Minute
)

// openCalls takes a server's progress and questions to the calls that they belong to.
type openCalls struct {
	server string

	mu    sync.Mutex
	calls []*openCall
	count int
	// abandoned has when each user last gave a call up.
	abandoned map[string]time.Time
}

// An openCall is a request that the server has not answered.
type openCall struct {
	ctx   context.Context // the handler's
	token string          // of its progress

	progress chan miniclaw.Progress // nil if nobody wants it
	reported chan struct{}          // closed when progress is closed and empty

	// These are guarded by the lock of openCalls.
	watch     func() (answered func()) // has the watchdog expect an answer
	answered  func()
	questions int // that are open
	unasked   string
}

// user tells one person at one way in from another.
func (c *openCall) user() string {
	caller := miniclaw.CallerFrom(c.ctx)
	return caller.Via + " " + caller.Owner
}

func (c *openCall) meta() mcp.Meta {
	if c.progress == nil {
		return nil
	}
	return mcp.Meta{"progressToken": c.token}
}

func (o *openCalls) begin(ctx context.Context, watch func() (answered func())) *openCall {
	call := &openCall{ctx: ctx, watch: watch, answered: watch()}
	if miniclaw.WantsProgress(ctx) {
		call.progress = make(chan miniclaw.Progress, maxQueuedProgress)
		call.reported = make(chan struct{})
		go func() { // so that one slow client does not hold up the server's other calls
			defer close(call.reported)
			for progress := range call.progress {
				miniclaw.ReportProgress(ctx, progress)
			}
		}()
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	o.count++
	call.token = "call-" + strconv.Itoa(o.count)
	o.calls = append(o.calls, call)
	return call
}

// end returns when the call's progress has been passed on. Unasked is a question that reached nobody.
func (o *openCalls) end(call *openCall, isAbandoned bool) (unasked string) {
	o.mu.Lock()
	o.calls = slices.DeleteFunc(o.calls, func(other *openCall) bool { return other == call })
	if isAbandoned {
		if o.abandoned == nil {
			o.abandoned = map[string]time.Time{}
		}
		o.abandoned[call.user()] = time.Now()
	} else {
		call.answered()
	}
	unasked = call.unasked
	o.mu.Unlock()

	if call.progress != nil {
		close(call.progress)
		<-call.reported
	}
	return unasked
}

// seeProgress passes on a message that reports progress. The SDK would let the result overtake it.
func (o *openCalls) seeProgress(message []byte) {
	const maxNoticeBytes = 64 << 10
	if len(message) > maxNoticeBytes || !bytes.Contains(message, []byte(`"progressToken"`)) {
		return
	}
	var notice struct {
		Method string
		Params mcp.ProgressNotificationParams
	}
	if json.Unmarshal(message, &notice) != nil || notice.Method != "notifications/progress" {
		return
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	for _, call := range o.calls {
		if call.token != notice.Params.ProgressToken {
			continue
		}
		select {
		case call.progress <- miniclaw.Progress{
			Done: notice.Params.Progress, Total: notice.Params.Total, Message: notice.Params.Message,
		}:
		default:
		}
	}
}

// answerQuestions is middleware that puts the server's questions to the user. It
// stands in for the SDK's handler, which refuses many forms that clients can show.
func (o *openCalls) answerQuestions(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		question, ok := req.GetParams().(*mcp.ElicitParams)
		if !ok || question == nil {
			return next(ctx, method, req)
		}

		reply := o.ask(ctx, question)
		answer := &mcp.ElicitResult{Action: "cancel"}
		switch reply.Action {
		case "decline":
			answer.Action = reply.Action
		case "accept":
			if reply.Content == nil || exactjson.Unmarshal(reply.Content, &answer.Content) == nil {
				answer.Action = reply.Action
			}
		}
		return answer, nil
	}
}

// ask returns the zero reply if the question reaches nobody. Ctx ends if the server takes it back.
func (o *openCalls) ask(ctx context.Context, question *mcp.ElicitParams) (reply miniclaw.FormReply) {
	call := o.claim(ctx)
	if call == nil {
		return reply
	}
	defer func() { o.release(call, question, reply) }()
	if question.URL != "" { // we have declared only forms
		return reply
	}

	// The name keeps a server's question from passing for one of the gate's.
	form := miniclaw.Form{Message: "The server " + o.server + " asks: " + question.Message}
	if question.RequestedSchema != nil {
		form.Schema, _ = exactjson.Marshal(question.RequestedSchema) // it was decoded from JSON
	}
	asking, cancel := context.WithCancel(call.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	return miniclaw.AskUser(asking, form)
}

// claim returns the call that a question belongs to, or nil if it might be someone else's.
//
// In the newest revision a question is part of a reply, and ctx is that call's. In the
// older ones nothing ties it to a call, so all that the server works on must be one user's.
func (o *openCalls) claim(ctx context.Context) *openCall {
	o.mu.Lock()
	defer o.mu.Unlock()

	own := miniclaw.CallFrom(ctx)
	i := slices.IndexFunc(o.calls, func(call *openCall) bool {
		if own != nil {
			return miniclaw.CallFrom(call.ctx) == own
		}
		return call.questions == 0
	})
	if own == nil && i < 0 && len(o.calls) > 0 {
		i = 0
	}
	if i < 0 || own == nil && o.hasUserBeside(o.calls[i].user()) {
		return nil
	}

	call := o.calls[i]
	call.questions++
	call.answered() // the server does not hang while it waits for a person
	return call
}

func (o *openCalls) hasUserBeside(user string) bool {
	for other, when := range o.abandoned {
		if other != user && time.Since(when) < abandonedLifetime {
			return true
		}
	}
	return slices.ContainsFunc(o.calls, func(call *openCall) bool { return call.user() != user })
}

// release ends what claim began.
func (o *openCalls) release(call *openCall, question *mcp.ElicitParams, reply miniclaw.FormReply) {
	const maxExcerpt = 300
	o.mu.Lock()
	defer o.mu.Unlock()

	call.questions--
	if reply.Action == "" {
		call.unasked = clip.Text(miniclaw.SecretsFrom(call.ctx).MaskResult(question.Message), maxExcerpt)
	}
	if call.questions == 0 && slices.Contains(o.calls, call) {
		call.answered = call.watch()
	}
}
