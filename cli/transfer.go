package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset/note"
	"github.com/miniclaw/miniclaw/toolset/todo"
)

func (h *host) collections() []store.Collection {
	return []store.Collection{store.MemberCollection(), todo.Collection(h.owner.Now()), note.Collection()}
}

func (h *host) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export",
		Short: "Print all todos and notes as JSON Lines",
		Args:  cobra.NoArgs,
		RunE: h.run(func(ctx context.Context, _ []string) error {
			return h.store.Export(ctx, h.stdout, h.collections()...)
		}),
	}
}

func (h *host) importCommand() *cobra.Command {
	const progressEvery = 10_000
	var asJSON bool
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Add todos and notes from JSON Lines, all or none",
		Long:  `Add todos and notes from JSON Lines, all or none. A line can be as short as {"type":"note","content":"…"}. FILE may be - for stdin.`,
		Args:  cobra.ExactArgs(1),
		RunE: h.run(func(ctx context.Context, args []string) error {
			input := h.stdin
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer file.Close()
				input = file
			}
			count, err := h.store.Import(ctx, input, func(count store.Imported) {
				if read := count.Added + count.Present; read%progressEvery == 0 {
					h.notef("%d lines…", read)
				}
			}, h.collections()...)
			switch {
			case err != nil:
				return fmt.Errorf("%s: %w; nothing was imported", args[0], err)
			case asJSON:
				return h.printJSON(count)
			}
			return h.printText(fmt.Sprintf("Imported %d; %d already present.", count.Added, count.Present))
		}),
	}
	jsonFlag(command, &asJSON)
	return command
}
