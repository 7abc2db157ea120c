//go:build unix

package mcpserver

import (
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// claimStdio points descriptor 1 at standard error, which also catches loggers
// that kept the old os.Stdout.
func claimStdio() (in io.Reader, out io.Writer, release func(), err error) {
	// A blocking read keeps its thread, so every request would wait for another
	// thread to wake. A terminal is left alone: the shell shares its mode.
	info, err := os.Stdin.Stat()
	polled := err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0 && unix.SetNonblock(unix.Stdin, true) == nil

	stdin, err := duplicate(unix.Stdin, "stdin")
	if err != nil {
		return nil, nil, nil, err
	}
	stdout, err := duplicate(unix.Stdout, "stdout")
	if err != nil {
		return nil, nil, nil, err
	}
	return stdin, stdout, func() {
		if polled {
			_ = stdin.Close() // ends a waiting read
			_ = unix.SetNonblock(unix.Stdin, false)
		}
		_ = stdout.Close()
	}, unix.Dup2(unix.Stderr, unix.Stdout)
}

func duplicate(descriptor int, name string) (*os.File, error) {
	copied, err := unix.FcntlInt(uintptr(descriptor), unix.F_DUPFD_CLOEXEC, 3)
	return os.NewFile(uintptr(copied), name), err
}
