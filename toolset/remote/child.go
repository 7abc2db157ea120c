package remote

import (
	"bufio"
	"bytes"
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

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/process"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

// parentsVar lists the configs of the miniclaws that led to a server's start.
const parentsVar = "MINICLAW_PARENTS"

// A child is a server on stdio. It stands in for the SDK's transport, which ends
// at the first stray line that a server prints, and leaves its descendants running.
type child struct {
	command  *exec.Cmd
	process  *process.Process
	secrets  *miniclaw.Secrets
	preview  func(message []byte) []byte
	throttle throttle

	stdin   io.WriteCloser
	writing chan struct{} // holds a token while a message is being written
	stdout  *os.File
	lines   *bufio.Scanner
	stderr  *process.Capture
	said    process.Tail // its standard error, and its lines that were no messages

	closing   atomic.Bool
	closeOnce sync.Once
	crashed   atomic.Bool // its output ended before we closed its input
	hung      atomic.Bool // it would not notice that its input is closed
}

func startChild(entry Server, options Options, preview func([]byte) []byte) (*child, error) {
	command, err := childCommand(entry, options)
	if err != nil {
		return nil, err
	}

	c := &child{
		command:  command,
		secrets:  options.Secrets,
		preview:  preview,
		throttle: newThrottle(),
		writing:  make(chan struct{}, 1),
	}
	c.stderr, err = process.NewCapture(&c.said)
	if err != nil {
		return nil, err
	}
	if err := c.start(); err != nil {
		c.stderr.Close()
		return nil, err
	}

	c.lines = bufio.NewScanner(c.stdout)
	c.lines.Buffer(make([]byte, 64<<10), maxMessageBytes)
	go func() {
		<-c.process.Exited()
		c.process.Stop() // a descendant would keep its output from ending
	}()
	return c, nil
}

func childCommand(entry Server, options Options) (*exec.Cmd, error) {
	parents := os.Getenv(parentsVar)
	if slices.Contains(filepath.SplitList(parents), options.File.Path) {
		return nil, errors.New("this config starts miniclaw on itself; give that server another --config")
	}
	folder, err := entry.folder(options.File)
	if err != nil {
		return nil, err
	}
	path, err := process.Find(entry.Command, folder.Abs)
	if err != nil {
		return nil, err
	}

	command := exec.Command(path, entry.Args...)
	command.Dir = filepath.Dir(folder.Path)
	if _, err := os.Stat(command.Dir); err != nil && entry.Cwd == "" {
		command.Dir = os.TempDir() // `add` checks a server before the first config is written
	}
	command.Env = process.Environ(parentsVar + "=" + parents + string(filepath.ListSeparator) + options.File.Path)
	for name, value := range entry.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command, nil
}

// start connects the program's standard streams and starts it.
func (c *child) start() (err error) {
	// StdoutPipe would close its pipe at the program's exit, perhaps with a reply unread.
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childStdout.Close() // the program has its own copy

	c.command.Stdout = childStdout
	c.command.Stderr = c.stderr.File()
	c.stdin, err = c.command.StdinPipe()
	if err == nil {
		c.process, err = process.Start(c.command)
	}
	if err != nil {
		_ = stdout.Close()
		return err
	}

	c.stdout = stdout
	return nil
}

func (c *child) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *child) SessionID() string { return "" }

func (c *child) Read(context.Context) (jsonrpc.Message, error) {
	for c.lines.Scan() {
		line := textio.TrimLine(c.lines.Bytes())
		message, err := jsonrpc.DecodeMessage(bytes.Clone(c.preview(line)))
		if err != nil {
			_, _ = c.said.Write(line)
			_, _ = c.said.Write([]byte("\n"))
			continue
		}

		req, isRequest := message.(*jsonrpc.Request)
		if !isRequest {
			return message, nil
		}
		if !isChatter(req) && !c.closing.Load() {
			c.throttle.wait()
			return req, nil
		}
	}

	if errors.Is(c.lines.Err(), bufio.ErrTooLong) {
		c.hung.Store(true) // on the rest of that line
		return nil, errTooLong
	}
	c.noteEnd()
	return nil, io.EOF
}

// isChatter reports whether a notice is one that the SDK has no use for.
func isChatter(req *jsonrpc.Request) bool {
	return req.Method == "notifications/message" || req.Method == "notifications/progress"
}

// Write returns when ctx ends, even if the server has stopped reading. The rest
// of the message is then still written, so that the next one is not garbled.
func (c *child) Write(ctx context.Context, message jsonrpc.Message) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}

	select {
	case c.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}

	written := make(chan error, 1)
	go func() {
		_, err := c.stdin.Write(append(data, '\n'))
		if err != nil {
			c.noteEnd()
		}
		<-c.writing
		written <- err
	}()

	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// noteEnd records that a pipe has ended, which is a crash unless we asked for it.
func (c *child) noteEnd() {
	if !c.closing.Load() {
		c.crashed.Store(true)
	}
}

// Close ends the server and all that it has started.
func (c *child) Close() error {
	c.closeOnce.Do(func() {
		c.closing.Store(true)
		if c.hung.Load() {
			c.process.Stop()
		} else {
			c.process.Shutdown(c.stdin)
		}
		_ = c.stdout.Close()
		c.stderr.Close()
	})
	return nil
}

// explain is for a child that has been closed.
func (c *child) explain(err error) error {
	if c.crashed.Load() {
		err = fmt.Errorf("the server ended (%s)", c.command.ProcessState)
	}
	if said := c.said.Excerpt(c.secrets.Mask); said != "" {
		return fmt.Errorf("%w; it last said: %s", err, said)
	}
	return err
}
