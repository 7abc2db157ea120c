package process

import (
	"context"
	"io"
	"os"
	"sync"
)

// A Capture copies what a program prints to a writer. The copying that
// [exec.Cmd] offers either waits for every descendant that inherits the pipe,
// or gives up after a delay and drops what a busy machine has not yet read.
type Capture struct {
	to             io.Writer
	reader, writer *os.File

	copied  chan struct{}
	copyErr error // set before copied is closed; nil at the end of the output

	finishOnce sync.Once
	complete   bool
}

// NewCapture returns a Capture that writes to w. The caller must close it.
func NewCapture(w io.Writer) (*Capture, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}

	c := &Capture{to: w, reader: reader, writer: writer, copied: make(chan struct{})}
	go func() {
		_, c.copyErr = io.Copy(w, reader)
		close(c.copied)
	}()
	return c, nil
}

// File returns the file to give the program as its output.
func (c *Capture) File() *os.File { return c.writer }

// Finish is for a program that has exited. It copies until no process holds the
// pipe open, and reports whether that happened before ctx ended. Either way,
// what is already in the pipe is copied.
func (c *Capture) Finish(ctx context.Context) (complete bool) {
	c.finishOnce.Do(func() {
		defer c.reader.Close()
		_ = c.writer.Close()

		select {
		case <-c.copied:
			c.complete = c.copyErr == nil
		case <-ctx.Done():
			c.complete = c.drain()
		}
	})
	return c.complete
}

// Close is Finish with no time to wait.
func (c *Capture) Close() {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	c.Finish(ctx)
}
