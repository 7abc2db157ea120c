//go:build linux || darwin

package lineedit

import "golang.org/x/sys/unix"

// HideTyping keeps what is typed off the screen, where it would break into other
// output, until restore is called. The next read still gets it.
func (e *Editor) HideTyping() (restore func()) {
	fd := int(e.in.Fd())
	before, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return func() {}
	}
	quiet := *before
	quiet.Lflag &^= unix.ECHO
	_ = unix.IoctlSetTermios(fd, setTermios, &quiet) // these fail only if the terminal is gone
	return func() { _ = unix.IoctlSetTermios(fd, setTermios, before) }
}
