//go:build unix

package process

import (
	"os/exec"
	"syscall"
	"time"
)

// startTree starts command as the leader of a new session. That tells its
// descendants from other processes, and keeps it from asking on our terminal.
func startTree(command *exec.Cmd) (*tree, error) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	dieWithParent(command.SysProcAttr)
	if err := command.Start(); err != nil {
		return nil, err
	}
	return &tree{leader: command.Process.Pid}, nil
}

func (t *tree) stop() {
	// The leader's group must not survive, even if a look at the tree has missed one of it.
	defer func() { _ = syscall.Kill(-t.leader, syscall.SIGKILL) }()

	running := t.signal(syscall.SIGTERM)
	if !running {
		return
	}
	t.signal(syscall.SIGCONT) // a stopped process cannot act on SIGTERM

	const maxPause = 100 * time.Millisecond
	deadline := time.Now().Add(termGrace)
	for pause := time.Millisecond; time.Now().Before(deadline); pause = min(2*pause, maxPause) {
		time.Sleep(pause)
		running = t.signal(0) // which only checks
		if !running {
			return
		}
	}
	t.signal(syscall.SIGKILL)
}
