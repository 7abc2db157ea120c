//go:build unix

package mcpserver

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// claimStdout returns the real standard output, and points descriptor 1 at
// standard error, which also catches loggers that kept the old os.Stdout.
func claimStdout() (io.WriteCloser, error) {
	descriptor, err := unix.FcntlInt(uintptr(unix.Stdout), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), "stdout"), unix.Dup2(unix.Stderr, unix.Stdout)
}
