package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/install"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
	"github.com/miniclaw/miniclaw/internal/telemetry"
)

// A program is one run of an [App]. The flags that every command takes fill in its options.
type program struct {
	options        host.Options
	stdin          io.Reader
	stdout, stderr io.Writer
	logsJSON       bool
	helpErr        error // why --help failed, which cobra has no way to return
}

func (p *program) name() string { return p.options.Name }

// An exitError ends the program with a status. A nil cause has been told already.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

func usagef(format string, args ...any) error { return exitError{2, fmt.Errorf(format, args...)} }

type (
	// A cobraFunc is the RunE of a command.
	cobraFunc = func(*cobra.Command, []string) error
	// An action is the body of a command that uses the config.
	action func(ctx context.Context, r *host.Runtime, args []string) error
)

// plain makes a command's function of a body that needs no config.
func plain(do func(ctx context.Context, args []string) error) cobraFunc {
	return func(command *cobra.Command, args []string) error {
		err := do(command.Context(), args)
		if _, ok := errors.AsType[exitError](err); ok || err == nil {
			return err
		}
		return exitError{1, err}
	}
}

// withRuntime opens the runtime for an action, and closes it afterwards.
func (p *program) withRuntime(do action) cobraFunc {
	return plain(func(ctx context.Context, args []string) error {
		defer p.startTracing(ctx)()
		r, err := p.open()
		if err != nil {
			return err
		}
		defer p.close(r)
		return do(tracing.With(ctx, p.options.Tracer), r, args)
	})
}

// startTracing has every call traced, if the environment asks for that. A fault in it stops nothing else.
func (p *program) startTracing(ctx context.Context) (stop func()) {
	tracer, err := telemetry.NewTracer(ctx, p.name(), p.options.Version)
	if err != nil {
		p.notef("%s: no traces are sent: %v", p.name(), err)
	}
	if tracer == nil {
		return func() {}
	}
	p.options.Tracer = tracer
	p.options.Hooks = append([]miniclaw.Hook{tracer.Hook()}, p.options.Hooks...)
	return func() {
		if err := tracer.Close(); err != nil {
			p.notef("%s: some traces were not sent: %v", p.name(), err)
		}
	}
}

// run is withRuntime for most commands: Ctrl-C, or a signal to end, cancels their
// context, so that they can finish in order. A second Ctrl-C ends the program.
func (p *program) run(do action) cobraFunc { return p.runUntil(do, os.Interrupt, syscall.SIGTERM) }

// runUntil is withRuntime with a context that the given signals, or a closing terminal, cancel.
func (p *program) runUntil(do action, signals ...os.Signal) cobraFunc {
	return func(command *cobra.Command, args []string) error {
		if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
			signals = append(signals, syscall.SIGHUP)
			// A closing terminal can send two, and the second must not end the program.
			hangups := make(chan os.Signal, 1)
			signal.Notify(hangups, syscall.SIGHUP)
			defer signal.Stop(hangups)
		}
		ctx, stop := signal.NotifyContext(command.Context(), signals...)
		defer stop()
		context.AfterFunc(ctx, stop)
		command.SetContext(ctx)
		return p.withRuntime(do)(command, args)
	}
}

func (p *program) open() (*host.Runtime, error) {
	p.maskLog()
	r, err := host.Open(p.options)
	if errors.Is(err, host.ErrFlag) {
		return nil, usagef("%w", err)
	}
	return r, err
}

func (p *program) close(r *host.Runtime) {
	if err := r.Close(); err != nil {
		p.notef("%s: %v", p.name(), err)
	}
}

// withEnvFileFlag is for the worker, whose service manager cannot hold every variable.
func withEnvFileFlag(command *cobra.Command) *cobra.Command {
	command.Flags().Func(install.EnvFileFlag, "set the variables in this `FILE` of NAME=value lines", install.LoadEnvFile)
	return command
}

// withHomeFlag is for commands that start from places which can set no variable.
func withHomeFlag(command *cobra.Command) *cobra.Command {
	setHome := func(dir string) error { return os.Setenv(install.HomeVar, dir) }
	command.Flags().Func("home", "use this `DIR` as "+install.HomeVar, setHome)
	return command
}
