//go:build unix

package process

import (
	"errors"
	"syscall"
	"time"
)

// maxPipeBytes is the most that a pipe holds.
const maxPipeBytes = 1 << 20

// drain stops the copying, takes what is left in the pipe without waiting for
// more, and reports whether it met the end of the output.
func (c *Capture) drain() (complete bool) {
	_ = c.reader.SetReadDeadline(time.Now()) // a pipe always takes one
	<-c.copied
	if c.copyErr == nil {
		return true
	}

	pipe, err := c.reader.SyscallConn()
	if err != nil {
		return false
	}
	_ = pipe.Control(func(fd uintptr) { complete = c.copyAvailable(int(fd)) })
	return complete
}

// copyAvailable reads the non-blocking fd until it is empty. It reports whether
// every writer has closed it.
func (c *Capture) copyAvailable(fd int) bool {
	buffer := make([]byte, 32<<10)
	for total := 0; total <= maxPipeBytes; {
		n, err := syscall.Read(fd, buffer)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if n <= 0 {
			return err == nil
		}
		if _, err := c.to.Write(buffer[:n]); err != nil {
			return false
		}
		total += n
	}
	return false
}
