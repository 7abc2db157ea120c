package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

func (p *program) secretCommand() *cobra.Command {
	command := &cobra.Command{Use: "secret", Short: "Keep credentials for ${NAME} in the config", Args: cobra.NoArgs}
	command.RunE = plain(func(context.Context, []string) error { return usagef("use `%s secret set NAME`", p.name()) })
	command.AddCommand(&cobra.Command{
		Use:     "set NAME",
		Short:   "Store a value, typed without echo or read from stdin",
		Example: "  " + p.name() + " secret set POST_TOKEN",
		RunE:    plain(p.setSecret),
	})
	return command
}

func (p *program) setSecret(ctx context.Context, args []string) error {
	if len(args) != 1 || !config.ValidName(args[0]) { // neither is quoted: it may be the value
		return usagef("give only a name, such as POST_TOKEN; " +
			"the value is asked for, so that it stays out of the shell's history")
	}
	dir, err := home.Dir()
	if err != nil {
		return err
	}
	name := args[0]
	value, err := p.readSecret(ctx, name)
	if err != nil {
		return err
	}
	value = strings.TrimSpace(value)
	if value == "" {
		return usagef("the value is empty, so nothing was stored")
	}
	if err := config.StoreVar(ctx, dir, name, value); err != nil {
		return err
	}
	if inShell := os.Getenv(name); inShell != "" && inShell != value {
		p.notef("This shell has another value for %s, which comes first here.", name)
	}
	return p.printText(fmt.Sprintf("Stored %s. Running servers and workers pick it up by themselves.", name))
}

func (p *program) readSecret(ctx context.Context, name string) (string, error) {
	if !terminal.Is(p.stdin) {
		return p.readInput()
	}
	fd := int(p.stdin.(*os.File).Fd())
	echoing, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	fmt.Fprintf(p.stderr, "Value of %s (not shown): ", name)
	defer fmt.Fprintln(p.stderr)
	var value []byte
	typed := make(chan error, 1)
	go func() {
		var err error
		value, err = term.ReadPassword(fd)
		typed <- err
	}()
	select {
	case err := <-typed:
		return string(value), err
	case <-ctx.Done(): // ending at once would leave the terminal mute
		_ = term.Restore(fd, echoing)
		return "", exitError{status: 1}
	}
}
