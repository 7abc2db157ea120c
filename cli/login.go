package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/desktop"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

func (p *program) loginCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "login SERVER",
		Short:   "Sign in to another MCP server with OAuth",
		Example: "  " + p.name() + " login crm",
		Args:    oneArg,
		RunE:    p.run(p.login),
	}
}

func (p *program) login(ctx context.Context, r *host.Runtime, args []string) error {
	name := args[0]
	server, err := r.OpenServer(name)
	if err != nil {
		return err
	}
	defer server.Close()

	if err := server.Login(ctx, func(address string) { p.showSignIn(name, address) }); err != nil {
		return err
	}
	report, err := server.Check(ctx)
	if err != nil {
		return fmt.Errorf("you are signed in, but %w", err)
	}
	return p.printText(fmt.Sprintf("Signed in to %s, which has %d tools.", name, len(report.Tools)))
}

// showSignIn opens a browser for a person at the terminal, or if one is named.
func (p *program) showSignIn(server, address string) {
	// A short secret could garble the address, which has none.
	fmt.Fprintf(p.stderr, "To sign in to %s, open:\n%s\n", terminal.Line(server), terminal.Line(address))
	if terminal.Is(p.stdin) || os.Getenv("BROWSER") != "" {
		_ = desktop.Browse(address) // the address is shown
	}
}
