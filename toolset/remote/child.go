package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/process"
)

const (
	longestLine = 16 << 20
	exitGrace   = 500 * time.Millisecond

	// parentsVar lists the configs of the miniclaws that led to a server's start.
	parentsVar = "MINICLAW_PARENTS"
)

// A child is a server on stdio. It stands in for the SDK's transport, which ends
// at the first stray line that a server prints, and leaves its descendants running.
type child struct {
	command *exec.Cmd
	kill    func()
	exited  chan struct{}
	crashed atomic.Bool // its output ended before we closed its input
	closing atomic.Bool
	stderr  process.Tail
	secrets *miniclaw.Secrets

	lines         *bufio.Scanner
	stdin, stdout *os.File
	writing       sync.Mutex
}

func startChild(entry Server, options Options) (*child, error) {
	parents := os.Getenv(parentsVar)
	if slices.Contains(filepath.SplitList(parents), options.File.Path) {
		return nil, errors.New("this config starts miniclaw on itself; give that server another --config")
	}
	path, err := process.Find(entry.Command, options.File.Abs)
	if err != nil {
		return nil, err
	}
	c := &child{command: exec.Command(path, entry.Args...), exited: make(chan struct{}), secrets: options.Secrets}
	c.command.Dir, c.command.WaitDelay = filepath.Dir(options.File.Path), 100*time.Millisecond
	c.command.Env = process.Environ(parentsVar + "=" + parents + string(filepath.ListSeparator) + options.File.Path)
	for name, value := range entry.Env {
		c.command.Env = append(c.command.Env, name+"="+value)
	}
	input, stdin, inErr := os.Pipe()
	stdout, output, outErr := os.Pipe()
	c.stdin, c.stdout = stdin, stdout
	c.command.Stdin, c.command.Stdout, c.command.Stderr = input, output, &c.stderr
	if err = cmp.Or(inErr, outErr); err == nil {
		c.kill, err = process.Start(c.command)
	}
	_, _ = input.Close(), output.Close() // the child has its own copies
	if err != nil {
		_, _ = stdin.Close(), stdout.Close()
		return nil, err
	}
	c.lines = bufio.NewScanner(stdout)
	c.lines.Buffer(make([]byte, 64<<10), longestLine)
	go func() {
		_ = c.command.Wait() // explain reads its state
		c.kill()
		close(c.exited)
	}()
	return c, nil
}

func (c *child) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *child) SessionID() string { return "" }

func (c *child) Read(context.Context) (jsonrpc.Message, error) {
	for c.lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(c.lines.Bytes(), []byte("\uFEFF")))
		if message, err := jsonrpc.DecodeMessage(bytes.Clone(line)); err == nil {
			return message, nil
		}
		_, _ = fmt.Fprintf(&c.stderr, "%s\n", line)
	}
	if errors.Is(c.lines.Err(), bufio.ErrTooLong) {
		return nil, errors.New("the server sent a message of over 16 MiB")
	}
	c.crashed.CompareAndSwap(false, !c.closing.Load())
	return nil, io.EOF
}

func (c *child) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, err = c.stdin.Write(append(data, '\n')); err != nil {
		c.crashed.CompareAndSwap(false, !c.closing.Load())
	}
	return err
}

// Close asks the server to end by closing its input, and soon insists.
func (c *child) Close() error {
	c.closing.Store(true)
	_ = c.stdin.Close()
	select {
	case <-c.exited:
	case <-time.After(exitGrace):
		c.kill()
		<-c.exited
	}
	_ = c.stdout.Close()
	return nil
}

// explain is for a child that has been closed.
func (c *child) explain(err error) error {
	if c.crashed.Load() {
		err = fmt.Errorf("the server ended (%s)", c.command.ProcessState)
	}
	if said := c.stderr.Excerpt(c.secrets.Mask); said != "" {
		return fmt.Errorf("%w; it last said: %s", err, said)
	}
	return err
}
