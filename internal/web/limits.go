package web

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

const (
	maxOpenPerToken = 128
	maxOpen         = 1024

	// A request costs several times its size in memory, so large ones take turns.
	largeBody        = 64 << 10
	maxBytesPerToken = 8 << 20
	maxBytes         = 32 << 20

	headerTimeout  = 5 * time.Second
	requestTimeout = 15 * time.Second
	queueTimeout   = time.Minute
	writeTimeout   = 30 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
)

// limits keeps one busy token from starving the rest.
type limits struct {
	perSecond int
	bytes     *semaphore.Weighted

	mu      sync.Mutex
	open    int
	byOwner map[string]*usage
}

func newLimits(perSecond int) *limits {
	return &limits{perSecond: perSecond, bytes: semaphore.NewWeighted(maxBytes), byOwner: map[string]*usage{}}
}

// A usage is what one token has open.
type usage struct {
	open   int
	bytes  *semaphore.Weighted
	recent *rate.Limiter
}

// A refusal is an answer that is given before any work is done.
type refusal struct {
	status int
	reason string
}

func refusef(status int, format string, args ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// enter admits a request, which then calls leave, or refuses it. The rate does
// not bind the machine's owner, who sets it.
func (l *limits) enter(owner string) (*usage, *refusal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	u := l.byOwner[owner]
	if u == nil {
		u = &usage{
			bytes:  semaphore.NewWeighted(maxBytesPerToken),
			recent: rate.NewLimiter(rate.Limit(l.perSecond), 2*l.perSecond),
		}
		l.byOwner[owner] = u
	}
	switch {
	case u.open >= maxOpenPerToken:
		return nil, refusef(http.StatusTooManyRequests, "this token has %d requests open already; wait for one to end",
			u.open)
	case l.open >= maxOpen:
		return nil, refusef(http.StatusServiceUnavailable, "the server has %d requests open already; try again", l.open)
	case owner != "" && !u.recent.Allow():
		return nil, refusef(http.StatusTooManyRequests, "this token may send %d requests a second; slow down", l.perSecond)
	}
	u.open++
	l.open++
	return u, nil
}

func (l *limits) leave(u *usage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	u.open--
	l.open--
}

// awaitMemory makes a large request wait, unread, until there is room for it.
func (l *limits) awaitMemory(w http.ResponseWriter, r *http.Request, u *usage) (release func(), refused *refusal) {
	size := min(bodySize(r), maxBytesPerToken)
	if size < largeBody {
		return func() {}, nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), queueTimeout)
	defer cancel()
	if u.bytes.Acquire(ctx, size) != nil {
		return nil, refusef(http.StatusTooManyRequests, "this token has too many large requests open; wait for one to end")
	}
	if l.bytes.Acquire(ctx, size) != nil {
		u.bytes.Release(size)
		return nil, refusef(http.StatusServiceUnavailable, "the server has too many large requests open; try again")
	}
	// The time spent waiting is not the client's fault.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(requestTimeout)) // our own server supports it
	return func() {
		l.bytes.Release(size)
		u.bytes.Release(size)
	}, nil
}

// bodySize returns the size to reckon with. Of a body that is sent in chunks, it
// reads enough to tell a small one from a large one.
func bodySize(r *http.Request) int64 {
	if r.ContentLength >= 0 {
		return r.ContentLength
	}
	body := bufio.NewReaderSize(r.Body, largeBody)
	start, _ := body.Peek(largeBody) // the handler's own read meets any error again
	r.Body = struct {
		io.Reader
		io.Closer
	}{body, r.Body}
	if len(start) < largeBody {
		return int64(len(start))
	}
	return maxBytesPerToken / 2
}

// timeoutListener drops a client that stops reading. The server's own write
// timeout would count from the request, and so also cut long calls.
type timeoutListener struct{ net.Listener }

func (l timeoutListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return timeoutConn{conn.(*net.TCPConn)}, nil
}

type timeoutConn struct{ *net.TCPConn }

func (c timeoutConn) Write(data []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return 0, err
	}
	return c.TCPConn.Write(data)
}
