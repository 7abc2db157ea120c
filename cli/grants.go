package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/toolset/explore"
)

func (p *program) grantsCommand() *cobra.Command {
	var apply bool
	command := &cobra.Command{
		Use:     "grants SOURCE",
		Short:   "Print, or create, a database login that can read only what is not hidden",
		Example: "  " + p.name() + " grants shop --apply",
		Args:    oneArg,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			database, err := r.OpenDatabase(args[0])
			if err != nil {
				return err
			}
			defer database.Close()

			if apply {
				return p.applyGrants(ctx, r, database)
			}
			return p.printGrants(ctx, database)
		}),
	}
	command.Flags().BoolVar(&apply, "apply", false, "create or update the login, and store its password as a secret")
	return command
}

func (p *program) printGrants(ctx context.Context, database *explore.Database) error {
	statements, err := database.Grants(ctx)
	if err != nil {
		return err
	}
	if err := p.printText(strings.Join(statements, ";\n") + ";"); err != nil {
		return err
	}
	p.notef("Nothing was changed. Add --apply, or have these run with a password in place of %s, "+
		"and store that with `%s secret set %s`.", explore.PasswordPlaceholder, p.name(), database.PasswordVariable())
	return nil
}

func (p *program) applyGrants(ctx context.Context, r *host.Runtime, database *explore.Database) error {
	store := func(name, value string) error { return config.StoreVar(ctx, r.Config.Home, name, value) }
	if err := database.ApplyGrants(ctx, store); err != nil {
		return err
	}

	summary, err := database.Check(ctx)
	if err != nil {
		return fmt.Errorf("the login is made, but %w", err)
	}
	return p.printText(fmt.Sprintf("Ready to explore: %s.\nIts password is the secret %s.",
		summary, database.PasswordVariable()))
}
