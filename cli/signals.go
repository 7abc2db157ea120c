package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// A serviceAction is the body of a command that runs until it is stopped, and reloads on each hangup.
type serviceAction func(ctx context.Context, r *host.Runtime, hangups <-chan os.Signal) error

// runService is [program.run], except that SIGHUP asks for a reload. One that comes
// of a closing terminal still ends the program, unless that runs under nohup.
func (p *program) runService(do serviceAction) cobraFunc {
	return func(command *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop)
		command.SetContext(ctx)

		endsWithTerminal := terminal.Is(p.stderr) && !signal.Ignored(syscall.SIGHUP)
		signals, hangups := make(chan os.Signal, 1), make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGHUP)
		defer close(signals)
		defer signal.Stop(signals)
		go func() {
			for hangup := range signals {
				if endsWithTerminal && !terminal.Is(p.stderr) {
					stop()
					return
				}
				select {
				case hangups <- hangup:
				default: // a reload is due already
				}
			}
		}()
		return p.withRuntime(func(ctx context.Context, r *host.Runtime, _ []string) error {
			return do(ctx, r, hangups)
		})(command, args)
	}
}
