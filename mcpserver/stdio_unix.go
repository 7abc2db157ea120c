//go:build unix

package mcpserver

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// claimStdio points descriptor 1 at standard error, which also catches loggers
// that kept the old os.Stdout.
func claimStdio() (in io.Reader, out io.Writer, release func(), err error) {
	stdout, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, nil, nil, err
	}
	if err := unix.Dup2(unix.Stderr, unix.Stdout); err != nil {
		return nil, nil, nil, err
	}
	file := os.NewFile(uintptr(stdout), "stdout")
	return os.Stdin, file, func() { _ = file.Close() }, nil
}
