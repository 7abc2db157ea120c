package pgwatch_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/miniclaw/miniclaw/internal/lib/pgwatch"
)

// startPostgres returns the address of a server of the test's own.
func startPostgres(t *testing.T) string {
	dir, err := os.MkdirTemp("", "pgwatch")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = exec.Command("../../../.ci/services", "stop", dir).Run()
		_ = os.RemoveAll(dir)
	})
	variables, err := exec.Command("../../../.ci/services", "start", dir, "postgres").Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(regexp.MustCompile(`127\.0\.0\.1:\d+`).Find(variables))
}

// relay passes connections on to address. Once hung is set, it goes on accepting them and says nothing.
func relay(t *testing.T, address string, hung *atomic.Bool) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", address)
			if err != nil {
				return
			}
			context.AfterFunc(t.Context(), func() {
				_ = client.Close()
				_ = server.Close()
			})
			go func() { _, _ = io.Copy(server, client) }()
			go func() { _, _ = io.Copy(mutable{client, hung}, server) }()
		}
	}()
	return listener.Addr().String()
}

type mutable struct {
	io.Writer
	muted *atomic.Bool
}

func (m mutable) Write(data []byte) (int, error) {
	if m.muted.Load() {
		return len(data), nil
	}
	return m.Writer.Write(data)
}

func TestFailoverFromAPrimaryThatHangs(t *testing.T) {
	if os.Getenv("MINICLAW_TEST_POSTGRES") == "" {
		t.Skip("MINICLAW_TEST_POSTGRES does not say that PostgreSQL is installed")
	}
	var hung atomic.Bool
	primary := relay(t, startPostgres(t), &hung)
	standby := startPostgres(t)
	config, err := pgxpool.ParseConfig(fmt.Sprintf("postgres://miniclaw@%s,%s/postgres?connect_timeout=3&sslmode=disable", primary, standby))
	if err != nil {
		t.Fatal(err)
	}
	defer pgwatch.Watch(&config.ConnConfig.Config).Close()
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	old, err := pool.Acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	time.Sleep(time.Second) // the watcher connects by itself

	hung.Store(true)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := old.Ping(ctx); err == nil || ctx.Err() != nil {
		t.Errorf("a query on the old connection ended with %v", err)
	}
	old.Release()
	// This is less than the wait for the first host would take.
	ctx, cancel = context.WithTimeout(t.Context(), 2900*time.Millisecond)
	defer cancel()
	if err := pool.Ping(ctx); err != nil {
		t.Error(err)
	}
}
