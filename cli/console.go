package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/host"
)

func (p *program) consoleCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "console",
		Short: "Print a link that signs the owner in to the console",
		Long:  "Print a link that signs the owner in to this config's console. It works once, for 15 minutes.",
		Args:  cobra.NoArgs,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, _ []string) error {
			address, err := r.ConsoleURL(ctx)
			if err != nil {
				return err
			}
			if address == "" {
				return fmt.Errorf("no console has been served with this config; `%s serve --http 8080` starts one", p.name())
			}
			link, err := signInLink(ctx, r, address)
			if err != nil {
				return err
			}
			return p.printText(link)
		}),
	}
}

// signInLink returns the owner's link to the console at address, and remembers that address for other processes.
func signInLink(ctx context.Context, r *host.Runtime, address string) (string, error) {
	code, err := r.Access.NewLink(ctx)
	if err != nil {
		return "", err
	}
	return address + "/signin?code=" + code, r.SetConsoleURL(ctx, address)
}
