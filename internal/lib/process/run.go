package process

import (
	"context"
	"io"
	"os/exec"
	"time"
)

// outputGrace is how long a descendant may go on printing after the program has exited.
const outputGrace = 2 * time.Second

// Streams are the standard streams of a program that [Run] runs.
type Streams struct {
	Stdin          string
	Stdout, Stderr io.Writer
}

// Run runs command until it exits or ctx ends, and then stops its descendants.
// The error is an [exec.ExitError] if the exit status is not 0.
//
// All that the program itself printed reaches the streams. Complete is false if
// a descendant still held standard output open, and so might have printed more.
func Run(ctx context.Context, command *exec.Cmd, streams Streams) (complete bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}

	stdout, err := NewCapture(streams.Stdout)
	if err != nil {
		return false, err
	}
	defer stdout.Close()

	stderr, err := NewCapture(streams.Stderr)
	if err != nil {
		return false, err
	}
	defer stderr.Close()

	stdin, err := command.StdinPipe()
	if err != nil {
		return false, err
	}
	command.Stdout = stdout.File()
	command.Stderr = stderr.File()

	p, err := Start(command)
	if err != nil {
		return false, err
	}
	defer p.Stop()

	go func() {
		_, _ = io.WriteString(stdin, streams.Stdin) // a program need not read its input
		_ = stdin.Close()
	}()

	select {
	case <-p.Exited():
	case <-ctx.Done():
		return false, ctx.Err()
	}

	graceCtx, cancel := context.WithTimeout(ctx, outputGrace)
	defer cancel()
	complete = stdout.Finish(graceCtx)
	return complete, p.Wait()
}
