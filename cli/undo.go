package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
)

func (p *program) undoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "undo [ID]",
		Short: "Take back a change that one of the tools made",
		Long: "Take back the newest change that is not yet undone, or the one with that id in the log's UNDO column. " +
			"That may be a member's change to your files.",
		Args: cobra.MaximumNArgs(1),
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			var id int64
			if len(args) == 1 {
				var err error
				id, err = strconv.ParseInt(args[0], 10, 64)
				if err != nil || id < 1 {
					return usagef("%q is no change's id; the log shows them", args[0])
				}
			}
			undo := func(ctx context.Context, req miniclaw.Request) miniclaw.Result {
				return r.Store.Undo(ctx, r.Registry, req, id)
			}
			return p.printResult(p.callAsking(ctx, miniclaw.Request{Caller: r.Owner("cli")}, undo), false)
		}),
	}
}
