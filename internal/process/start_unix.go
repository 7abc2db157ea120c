//go:build unix

package process

import (
	"os/exec"
	"sync"
	"syscall"
)

// Start starts command, and returns a function that kills it and all that it
// has started. That function must be called, and may be called again.
func Start(command *exec.Cmd) (kill func(), err error) {
	// In a session of its own, it cannot stop to ask something on our terminal.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	dieWithParent(command.SysProcAttr)
	if err := command.Start(); err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }), nil // it may have ended
}
