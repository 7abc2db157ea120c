package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/records"
)

func (p *program) exportCommand() *cobra.Command {
	var format string
	command := &cobra.Command{
		Use:   "export [DIR]",
		Short: "Print all todos and notes as JSON Lines, or write your notes to a folder",
		Args:  cobra.MaximumNArgs(1),
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			switch {
			case format == "jsonl" && len(args) == 0:
				return r.Export(ctx, p.stdout)
			case format == "markdown" && len(args) == 1:
				return p.exportMarkdown(ctx, r, args[0])
			}
			return usagef("use `export > FILE` for JSON Lines, or `export --format markdown DIR`")
		}),
	}
	command.Flags().StringVar(&format, "format", "jsonl", "jsonl, or markdown for a file for each note in DIR")
	return command
}

func (p *program) exportMarkdown(ctx context.Context, r *host.Runtime, dir string) error {
	count, err := records.Folder{Path: dir}.Export(func(w io.Writer) error { return r.Export(ctx, w) })
	if err != nil {
		return err
	}
	return p.printText(fmt.Sprintf("Wrote %d to %s; %d already there.", count.Written, dir, count.Present))
}

func (p *program) importCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "import FILE|DIR",
		Short: "Add todos and notes from JSON Lines, or a folder of Markdown notes",
		Long: `Add todos and notes from JSON Lines or a JSON array, all or none. ` +
			`A line can be as short as {"type":"note","content":"…"}. FILE may be - for stdin. ` +
			`DIR is a folder of Markdown notes.`,
		Args: oneArg,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			count, err := p.importFile(ctx, r, args[0])
			switch {
			case err != nil:
				return err
			case asJSON:
				return p.printJSON(count)
			}
			if count.Differing > 0 {
				p.notef("Skipped %d whose text differs from the store's, the first being %s. "+
					"To add one as new, remove its uid.", count.Differing, count.FirstDiffering)
			}
			return p.printText(fmt.Sprintf("Imported %d; %d already present.", count.Added, count.Present))
		}),
	}
	jsonFlag(command, &asJSON)
	return command
}

func (p *program) importFile(ctx context.Context, r *host.Runtime, name string) (records.Imported, error) {
	outcome := miniclaw.Refused
	call := func(ctx context.Context, req miniclaw.Request) miniclaw.Result {
		req.Caller = r.Owner("cli")
		req.OnProgress = func(progress miniclaw.Progress) { p.notef("%.0f lines…", progress.Done) }
		result := p.callAsking(ctx, req, r.Registry.Call)
		outcome = result.Outcome
		return result
	}

	var count records.Imported
	info, err := os.Stat(name)
	switch {
	case name == "-":
		count, err = records.Import(ctx, name, p.stdin, call)
	case err == nil && info.IsDir():
		folder := records.Folder{Path: name, Location: r.Owner("cli").Location(), Warn: p.notef}
		count, err = folder.Import(ctx, call)
	case err == nil && records.IsMarkdown(name):
		return count, usagef("Markdown notes are imported by the folder; add one note with `%s note add < FILE`", p.name())
	default:
		file, openErr := os.Open(name)
		if openErr != nil {
			return records.Imported{}, openErr
		}
		defer file.Close()
		count, err = records.Import(ctx, name, file, call)
	}
	if err != nil && outcome != miniclaw.Interrupted { // that message says itself what may have happened
		err = fmt.Errorf("%s: %w; nothing was imported", name, err)
	}
	return count, err
}
