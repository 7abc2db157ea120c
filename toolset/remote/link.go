package remote

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/miniclaw/miniclaw/internal/config"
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
}

// expanded returns a copy of the entry with its variables filled in.
func (s Server) expanded(vars *config.Vars) (Server, error) {
	var firstErr error
	expand := func(text string) string {
		expanded, err := vars.Expand(text)
		if firstErr == nil {
			firstErr = err
		}
		return expanded
	}

	s.Command = expand(s.Command)
	s.URL = expand(s.URL)

	s.Args = slices.Clone(s.Args)
	for i, arg := range s.Args {
		s.Args[i] = expand(arg)
	}

	s.Env = maps.Clone(s.Env)
	for name, value := range s.Env {
		s.Env[name] = expand(value)
	}

	s.Headers = maps.Clone(s.Headers)
	for name, value := range s.Headers {
		s.Headers[name] = expand(value)
		vars.ProtectHeader(name, s.Headers[name])
	}
	return s, firstErr
}

// dial connects to a server. It signals toolsChanged, if that has room, whenever
// the server's tools change.
//
// The older handshake comes first: old servers may hang or crash on the newer
// one, whereas a server that has only the newer one says so.
func dial(ctx context.Context, entry Server, options Options, toolsChanged chan<- struct{}) (*link, error) {
	client := newClient(options, toolsChanged)

	var failure error
	for _, revision := range []string{"2025-11-25", ""} { // "" is the SDK's newest
		l := &link{}
		transport, err := l.open(entry, options)
		if err != nil {
			return nil, err
		}

		l.session, err = client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
		if err == nil {
			return l, nil
		}
		l.abort()
		failure = l.explain(err)

		_, refused := errors.AsType[*jsonrpc.Error](err)
		childFailed := l.child != nil && (!refused || l.child.crashed.Load())
		if childFailed || ctx.Err() != nil {
			break
		}
	}
	return nil, failure
}

func newClient(options Options, toolsChanged chan<- struct{}) *mcp.Client {
	clientOptions := &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}
	if toolsChanged != nil {
		clientOptions.ToolListChangedHandler = func(context.Context, *mcp.ToolListChangedRequest) {
			select {
			case toolsChanged <- struct{}{}:
			default:
			}
		}
	}

	us := &mcp.Implementation{Name: options.Name, Version: cmp.Or(options.Version, "dev")}
	client := mcp.NewClient(us, clientOptions)
	client.AddSendingMiddleware(sendEmptyCursor)
	return client
}

// open returns the transport to the server, after starting it if it is a program.
func (l *link) open(entry Server, options Options) (mcp.Transport, error) {
	if entry.URL != "" {
		return overHTTP(entry, &l.cursors)
	}

	child, err := startChild(entry, options, &l.cursors)
	if err != nil {
		return nil, err
	}
	l.child = child
	return child, nil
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
