// Package process starts the programs that a config names. It gives them a small
// environment, loses none of their output, and ends all that they have started.
//
// Begin with [Run] for a command that runs to its end, and [Start] for a server.
package process

import (
	"io"
	"os/exec"
	"sync"
	"time"
)

const (
	// inputGrace is how long a server has to end by itself once its input is closed.
	inputGrace = 2 * time.Second
	// termGrace is how long a program has between SIGTERM and SIGKILL.
	termGrace = 3 * time.Second
)

// A Process is a running program and its descendants.
type Process struct {
	tree     *tree
	stopOnce sync.Once

	exited chan struct{}
	err    error // set before exited is closed
}

// Start starts command, whose standard streams must be files or nil. The caller
// must call [Process.Stop] or [Process.Shutdown], even if the program has exited.
func Start(command *exec.Cmd) (*Process, error) {
	tree, err := startTree(command)
	if err != nil {
		return nil, err
	}

	p := &Process{tree: tree, exited: make(chan struct{})}
	go func() {
		p.err = command.Wait()
		close(p.exited)
	}()
	return p, nil
}

// Exited is closed when the program has exited. Its descendants may still run.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait waits for the program to exit, and returns what [exec.Cmd.Wait] does.
func (p *Process) Wait() error {
	<-p.exited
	return p.err
}

// Shutdown ends a server as MCP asks: it closes the server's input, gives it
// time to exit, and then calls [Process.Stop].
func (p *Process) Shutdown(input io.Closer) {
	p.tree.track() // once the server exits, nothing shows whose its children were
	_ = input.Close()

	select {
	case <-p.exited:
	case <-time.After(inputGrace):
	}
	p.Stop()
}

// Stop ends the program and its descendants, and returns when the program has
// exited. They get SIGTERM and, after a grace period, SIGKILL; on Windows they
// are ended at once. Stop may be called again, also from another goroutine.
func (p *Process) Stop() {
	p.stopOnce.Do(p.tree.stop)
	<-p.exited
}
