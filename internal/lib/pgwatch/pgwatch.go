// Package pgwatch gets a process over the failover of a PostgreSQL primary that
// hangs. Such a server closes no connection and refuses none, so each old
// connection would hold up one call, and each new one would wait for it first.
//
// Give [Watch] the config that connections are made from.
package pgwatch

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	pingEvery   = 2 * time.Second
	pingTimeout = 3 * time.Second
	// maxPings makes the watcher try a host that it has passed over again, every five minutes.
	maxPings = 150
)

// A Watcher keeps one connection of its own, to notice when another server has taken over.
type Watcher struct {
	config *pgconn.Config // the watcher's own, with the original dial function
	start  func()
	stop   context.CancelFunc

	mu      sync.Mutex
	open    map[*watchedConn]time.Time // when each connection was made
	skipped []string                   // addresses that did not answer, while another one does
}

// Watch makes config dial through the returned watcher, which starts with the first
// connection and runs until it is closed.
func Watch(config *pgconn.Config) *Watcher {
	ctx, stop := context.WithCancel(context.Background())
	w := &Watcher{config: config.Copy(), stop: stop, open: map[*watchedConn]time.Time{}}
	w.start = sync.OnceFunc(func() { go w.run(ctx) })
	config.DialFunc = w.Dial
	return w
}

// Close ends the watching, and leaves the watched connections open.
func (w *Watcher) Close() { w.stop() }

// Dial is a [pgconn.DialFunc], for any further config of the same server.
func (w *Watcher) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	w.start()
	w.mu.Lock()
	skipped := slices.Contains(w.skipped, address)
	w.mu.Unlock()
	if skipped {
		return nil, fmt.Errorf("%s did not answer a moment ago", address)
	}
	conn, err := w.config.DialFunc(ctx, network, address)
	if err != nil {
		return nil, err
	}

	watched := &watchedConn{conn, w}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open[watched] = time.Now()
	return watched, nil
}

type watchedConn struct {
	net.Conn
	watcher *Watcher
}

func (c *watchedConn) Close() error {
	c.watcher.mu.Lock()
	delete(c.watcher.open, c)
	c.watcher.mu.Unlock()
	return c.Conn.Close()
}

func (w *Watcher) run(ctx context.Context) {
	lastServer := ""
	for ctx.Err() == nil {
		attempt := time.Now()
		conn, server, err := w.connect(ctx)
		if err != nil {
			pause(ctx)
			continue
		}
		if lastServer != "" && lastServer != server {
			w.closeOlderThan(attempt)
		}
		lastServer = server
		pingUntilSilent(ctx, conn)
		goodbye, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		_ = conn.Close(goodbye) // the server may be gone
		cancel()
		w.setSkipped(nil)
	}
}

// connect tries each host in turn. It returns what tells this server from any other.
func (w *Watcher) connect(ctx context.Context) (conn *pgconn.PgConn, server string, err error) {
	var mu sync.Mutex // a request to cancel dials from another goroutine
	var dialed []string
	config := w.config.Copy()
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		mu.Lock()
		dialed = append(dialed, address)
		mu.Unlock()
		return w.config.DialFunc(ctx, network, address)
	}
	conn, err = pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, "", err
	}

	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	result := conn.ExecParams(ctx, "SELECT pg_postmaster_start_time()", nil, nil, nil, nil).Read()
	if result.Err != nil {
		_ = conn.Conn().Close()
		return nil, "", result.Err
	}
	mu.Lock()
	defer mu.Unlock()
	answered := dialed[len(dialed)-1]
	w.setSkipped(slices.DeleteFunc(slices.Clone(dialed), func(address string) bool { return address == answered }))
	return conn, fmt.Sprintf("%s", result.Rows), nil
}

func pingUntilSilent(ctx context.Context, conn *pgconn.PgConn) {
	for range maxPings {
		if !pause(ctx) {
			return
		}
		ping, cancel := context.WithTimeout(ctx, pingTimeout)
		err := conn.Ping(ping)
		cancel()
		if err != nil {
			return
		}
	}
}

// pause reports whether to go on.
func pause(ctx context.Context) bool {
	select {
	case <-time.After(pingEvery):
		return true
	case <-ctx.Done():
		return false
	}
}

func (w *Watcher) setSkipped(addresses []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.skipped = addresses
}

// closeOlderThan breaks the connections to the server that has been replaced.
func (w *Watcher) closeOlderThan(moment time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for conn, made := range w.open {
		if made.Before(moment) {
			_ = conn.Conn.Close() // its user gets the error
		}
	}
}
