package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/home"
)

func (p *program) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the SQLite store to a new file, also while servers run",
		Args:  oneArg,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			path, err := home.Abs(args[0])
			if err != nil {
				return err
			}
			if err := r.Store.DB().Backup(ctx, path); err != nil {
				return err
			}
			return p.printText("Backed up the store to " + path + ", and checked the copy.")
		}),
	}
}

func (p *program) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup in the SQLite store's place, and keep the store as it was",
		Args:  oneArg,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			path, err := home.Abs(args[0])
			if err != nil {
				return err
			}
			kept, err := r.Restore(ctx, path)
			if err != nil {
				return err
			}
			if kept == "" {
				return p.printText("Restored " + path + ".")
			}
			return p.printText("Restored " + path + ". The store as it was is in " + kept + ".")
		}),
	}
}
