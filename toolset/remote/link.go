package remote

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"
)

// maxMessageBytes is the most that is read of one message from a server.
const maxMessageBytes = 16 << 20

var errTooLong = errors.New("the server sent a message of over 16 MiB; ask it for less")

// A throttle paces the notices and requests that a server sends of its own
// accord, since the SDK would queue a flood of them without limit.
type throttle struct{ limiter *rate.Limiter }

func newThrottle() throttle {
	const perSecond, burst = 200, 5000
	return throttle{rate.NewLimiter(perSecond, burst)}
}

// wait returns when another message may be read, which is within milliseconds.
func (t throttle) wait() { time.Sleep(t.limiter.Reserve().Delay()) }

// A link is an open connection to a server.
type link struct {
	session *mcp.ClientSession
	child   *child // nil over HTTP
	cursors cursorWatch
	calls   openCalls
	large   sideStore
	// refusal is the last error that asked for a login.
	refusal atomic.Pointer[error]
	stamp   string // of what was started; see [server.stamp]
}

// A target is a server to connect to.
type target struct {
	name    string
	entry   Server // with its variables filled in
	options Options
	login   *login // nil to send no token
	// changed is signalled, if it has room, whenever the server's lists change.
	changed chan<- struct{}
}

// newestRevision stands for the SDK's newest, from which the SDK falls back by itself.
const newestRevision = ""

// dial connects to a server.
//
// The older handshake comes first: old servers may hang or crash on the newer
// one, whereas a server that has only the newer one says so.
func dial(ctx context.Context, to target) (*link, error) {
	l, tryAnother, err := connect(ctx, to, "2025-11-25")
	if err == nil {
		return l.upgraded(ctx, to), nil
	}
	if !tryAnother {
		return nil, err
	}

	l, tryAnother, err = connect(ctx, to, newestRevision)
	if tryAnother && to.entry.Type == "" && isSSEAddress(to.entry.URL) {
		to.entry.Type = sse
		l, _, err = connect(ctx, to, "2025-11-25")
	}
	return l, err
}

// upgraded returns a link in the newest revision, in place of l, if l's server keeps
// no sessions: in the older revisions, such a server cannot ask the user.
func (l *link) upgraded(ctx context.Context, to target) *link {
	const maxWait = 3 * time.Second
	if l.child != nil || to.entry.Type == sse || l.session.ID() != "" {
		return l
	}

	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	newer, _, err := connect(ctx, to, newestRevision)
	if err != nil {
		return l
	}
	l.close()
	return newer
}

// connect makes one handshake. If that fails, tryAnother says whether a different one may succeed.
func connect(ctx context.Context, to target, revision string) (_ *link, tryAnother bool, err error) {
	l := &link{}
	l.calls.server = to.name
	transport, err := l.open(to)
	if err != nil {
		return nil, false, err
	}

	l.session, err = l.newClient(to).Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err == nil {
		return l, false, nil
	}
	l.abort()
	if refusal := l.refusal.Load(); refusal != nil { // the SDK has gone on to another handshake, and reports that
		return nil, false, *refusal
	}

	_, refused := errors.AsType[*jsonrpc.Error](err)
	childFailed := l.child != nil && (!refused || l.child.crashed.Load())
	return nil, !childFailed && ctx.Err() == nil, l.explain(err)
}

func (l *link) newClient(to target) *mcp.Client {
	options := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{
		Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}},
	}}
	if to.changed != nil {
		signal := func() {
			select {
			case to.changed <- struct{}{}:
			default:
			}
		}
		options.ToolListChangedHandler = func(context.Context, *mcp.ToolListChangedRequest) { signal() }
		options.ResourceListChangedHandler = func(context.Context, *mcp.ResourceListChangedRequest) { signal() }
		options.PromptListChangedHandler = func(context.Context, *mcp.PromptListChangedRequest) { signal() }
	}

	us := &mcp.Implementation{Name: to.options.Name, Version: cmp.Or(to.options.Version, "dev")}
	client := mcp.NewClient(us, options)
	client.AddSendingMiddleware(sendEmptyCursor)
	client.AddReceivingMiddleware(l.calls.answerQuestions)
	return client
}

// open returns the transport to the server, after starting it if it is a program.
func (l *link) open(to target) (mcp.Transport, error) {
	if to.entry.URL != "" {
		return overHTTP(to, l)
	}

	child, err := startChild(to.entry, to.options, l.preview)
	if err != nil {
		return nil, err
	}
	l.child = child
	return child, nil
}

// preview sees each message of the server before the SDK does, and returns what the SDK is to get.
func (l *link) preview(message []byte) []byte {
	l.cursors.see(message)
	l.calls.seeProgress(message)
	return l.large.setAside(message)
}

// capabilities is never nil.
func (l *link) capabilities() *mcp.ServerCapabilities {
	return cmp.Or(l.session.InitializeResult().Capabilities, &mcp.ServerCapabilities{})
}

func (l *link) close() {
	if l.child != nil {
		_ = l.child.Close() // first, since a session waits for its open calls
	}
	if l.session != nil {
		_ = l.session.Close()
	}
}

// abort is close for a server that failed to start, and so has no work to finish.
func (l *link) abort() {
	if l.child != nil {
		l.child.hung.Store(true)
	}
	l.close()
}

// ping reports whether the server answers a request before ctx ends. An error is an answer too.
func (l *link) ping(ctx context.Context) (answered bool) {
	err := l.session.Ping(ctx, nil)
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok && e.Code == jsonrpc.CodeMethodNotFound {
		_, _ = l.session.ListTools(ctx, nil) // the newest revision has no ping
	}
	return ctx.Err() == nil
}

// isLost reports whether err is the connection's, and not the server's answer.
func (l *link) isLost(err error) bool {
	_, answered := errors.AsType[*jsonrpc.Error](err)
	_, unreachable := errors.AsType[*url.Error](err)
	crashed := l.child != nil && l.child.crashed.Load()
	return !answered || unreachable || crashed || errors.Is(err, mcp.ErrSessionMissing)
}

// explain is for a link that is closed. It adds what a program said before it
// failed, and drops a URL, which may hold a key.
func (l *link) explain(err error) error {
	if l.child != nil {
		return l.child.explain(err)
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}
