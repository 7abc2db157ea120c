package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/records"
)

func (p *program) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export",
		Short: "Print all todos and notes as JSON Lines",
		Args:  cobra.NoArgs,
		RunE:  p.run(func(ctx context.Context, r *host.Runtime, _ []string) error { return r.Export(ctx, p.stdout) }),
	}
}

func (p *program) importCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Add todos and notes from JSON Lines, all or none",
		Long: `Add todos and notes from JSON Lines or a JSON array, all or none. ` +
			`A line can be as short as {"type":"note","content":"…"}. FILE may be - for stdin.`,
		Args: cobra.ExactArgs(1),
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			count, err := p.importFile(ctx, r, args[0])
			switch {
			case err != nil:
				return err
			case asJSON:
				return p.printJSON(count)
			}
			return p.printText(fmt.Sprintf("Imported %d; %d already present.", count.Added, count.Present))
		}),
	}
	jsonFlag(command, &asJSON)
	return command
}

func (p *program) importFile(ctx context.Context, r *host.Runtime, name string) (records.Imported, error) {
	input := p.stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return records.Imported{}, err
		}
		defer file.Close()
		input = file
	}

	outcome := miniclaw.Refused
	count, err := records.Import(ctx, name, input, func(ctx context.Context, req miniclaw.Request) miniclaw.Result {
		req.Caller = r.Owner("cli")
		req.OnProgress = func(progress miniclaw.Progress) { p.notef("%.0f lines…", progress.Done) }
		result := p.callAsking(ctx, req, r.Registry.Call)
		outcome = result.Outcome
		return result
	})
	if err != nil && outcome != miniclaw.Interrupted { // that message says itself what may have happened
		err = fmt.Errorf("%s: %w; nothing was imported", name, err)
	}
	return count, err
}
