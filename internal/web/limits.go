package web

import (
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	openPerToken = 128
	openInAll    = 1024

	headerTimeout  = 5 * time.Second
	requestTimeout = 15 * time.Second
	writeTimeout   = 30 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
)

// limits keeps one busy token from starving the rest.
type limits struct {
	perSecond int

	mu      sync.Mutex
	open    int
	byOwner map[string]*usage
}

type usage struct {
	open   int
	recent *rate.Limiter
}

// A refusal is an answer that is given before any work is done.
type refusal struct {
	status int
	reason string
}

// enter admits a request, which then calls leave, or refuses it. The rate does
// not bind the machine's owner, who sets it.
func (l *limits) enter(owner string) *refusal {
	l.mu.Lock()
	defer l.mu.Unlock()
	u := l.byOwner[owner]
	if u == nil {
		u = &usage{recent: rate.NewLimiter(rate.Limit(l.perSecond), 2*l.perSecond)}
		l.byOwner[owner] = u
	}
	switch {
	case u.open >= openPerToken:
		return &refusal{http.StatusTooManyRequests, fmt.Sprintf("this token has %d requests open already; wait for one to end", openPerToken)}
	case l.open >= openInAll:
		return &refusal{http.StatusServiceUnavailable, fmt.Sprintf("the server has %d requests open already; try again", openInAll)}
	case owner != "" && !u.recent.Allow():
		return &refusal{http.StatusTooManyRequests, fmt.Sprintf("this token may send %d requests a second; slow down", l.perSecond)}
	}
	u.open++
	l.open++
	return nil
}

func (l *limits) leave(owner string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.byOwner[owner].open--
	l.open--
}

// impatientListener drops a client that stops reading. The server's own write
// timeout would count from the request, and so also cut long calls.
type impatientListener struct{ net.Listener }

func (l impatientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return impatientConn{conn.(*net.TCPConn)}, nil
}

type impatientConn struct{ *net.TCPConn }

func (c impatientConn) Write(data []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return 0, err
	}
	return c.TCPConn.Write(data)
}
