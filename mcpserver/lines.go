package mcpserver

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

const maxLineBytes = 16 << 20

var errLongLine = errors.New("the message is over 16 MiB")

// lines reads and writes messages, one to a line. One goroutine at a time reads, and any may write.
type lines struct {
	in        *bufio.Reader
	onFailure func()

	mu  sync.Mutex // guards out and err
	out *bufio.Writer
	err error
}

func newLines(in io.Reader, out io.Writer, onFailure func()) *lines {
	const bufferSize = 64 << 10
	return &lines{in: bufio.NewReaderSize(in, bufferSize), out: bufio.NewWriterSize(out, bufferSize), onFailure: onFailure}
}

// read returns the next line that is not blank, which is valid until the next read.
// Before it waits for the client, it sends what has been buffered.
func (l *lines) read() ([]byte, error) {
	for {
		if waiting, _ := l.in.Peek(l.in.Buffered()); bytes.IndexByte(waiting, '\n') < 0 {
			l.flush()
		}
		line, err := l.readLine()
		line = textio.TrimLine(line)
		if len(line) > 0 {
			return line, nil // any error comes again with the next read
		}
		if err == nil {
			continue
		}
		if !errors.Is(err, io.EOF) && !errors.Is(err, errLongLine) {
			l.fail(fmt.Errorf("reading from the client: %w", err))
		}
		return nil, err
	}
}

// readLine skips a line that is too long without keeping it.
func (l *lines) readLine() ([]byte, error) {
	part, err := l.in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return part, err
	}
	parts := [][]byte{bytes.Clone(part)}
	size := len(part)
	for errors.Is(err, bufio.ErrBufferFull) {
		part, err = l.in.ReadSlice('\n')
		size += len(part)
		if size <= maxLineBytes+len("\r\n") {
			parts = append(parts, bytes.Clone(part))
		}
	}
	if size > maxLineBytes+len("\r\n") {
		return nil, errLongLine
	}
	return bytes.Join(parts, nil), err
}

// write sends a line at once, unless it is nil.
func (l *lines) write(line []byte) {
	l.buffer(line)
	l.flush()
}

// buffer keeps a line, unless it is nil, so that quick replies can share one system call.
func (l *lines) buffer(line []byte) {
	if line == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = l.out.Write(line) // flush reports the error
	_ = l.out.WriteByte('\n')
}

func (l *lines) flush() {
	l.mu.Lock()
	err := l.out.Flush()
	l.mu.Unlock()
	if err != nil {
		l.fail(fmt.Errorf("writing to the client: %w", err))
	}
}

func (l *lines) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = err
		l.onFailure()
	}
}

// finish sends what is still buffered, and returns the first error of either stream.
func (l *lines) finish() error {
	l.flush()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}
