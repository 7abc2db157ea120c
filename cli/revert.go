package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
	"github.com/miniclaw/miniclaw/internal/snapshot"
)

func (p *program) revertCommand() *cobra.Command {
	c := &snapshotCommand{program: p}
	var o snapshot.RevertOptions
	command := &cobra.Command{
		Use:   "revert [ID] [PATH…]",
		Short: "Take back what a coding agent changed",
		Long: "Take back the newest change that is not yet reverted, or the one with that id; with paths, only those. " +
			"What it replaces is saved first, so a revert can be reverted by its own id. " +
			"Exit with 1 if a file had to be left as it is.",
		Example: "  " + p.name() + " revert\n  " + p.name() + " revert 12 notes.md\n  " + p.name() + " revert 12 --since",
		RunE: plain(func(ctx context.Context, args []string) error {
			if err := parseRevert(&o, args); err != nil {
				return err
			}
			if err := c.open(); err != nil {
				return err
			}
			return c.revert(ctx, o)
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&o.Since, "since", false, "take back that change and all after it")
	flags.BoolVar(&o.DryRun, "dry-run", false, "say what would happen, and change nothing")
	flags.BoolVarP(&o.Confirmed, "yes", "y", false, "do not ask about a change that may hold your own edits")
	flags.BoolVar(&o.Force, "force", false, "also replace files that have changed since, after saving them")
	c.addFlags(command)
	return command
}

func parseRevert(o *snapshot.RevertOptions, args []string) error {
	if len(args) > 0 {
		if id, ok := changeID(args[0]); ok {
			o.ID = id
			args = args[1:]
		}
	}
	if o.Since && o.ID == 0 {
		return usagef("--since needs the id of the first change to take back")
	}
	for _, arg := range args {
		if arg == "" {
			return usagef("a path is empty")
		}
		path, err := home.Abs(arg)
		if err != nil {
			return err
		}
		o.Paths = append(o.Paths, path)
	}
	return nil
}

func (c *snapshotCommand) revert(ctx context.Context, o snapshot.RevertOptions) error {
	outcome, err := c.store.Revert(ctx, c.root, o)
	if errors.Is(err, snapshot.ErrUnconfirmed) {
		c.notef("%s", outcome.Describe(true))
		if !c.confirms(ctx, "This may hold your own edits, since the end of a call was not seen. Revert it?") {
			return fmt.Errorf("nothing was reverted: %w; --yes confirms it", err)
		}
		o.ID = outcome.Changes[len(outcome.Changes)-1].ID // a newer change may have come meanwhile
		o.Confirmed = true
		outcome, err = c.store.Revert(ctx, c.root, o)
	}
	if errors.Is(err, snapshot.ErrNothingToRevert) {
		return errors.Join(fmt.Errorf("%w in %s", err, c.root), c.noteGaps())
	}
	if err != nil {
		return err
	}

	if c.asJSON {
		err = c.printJSON(outcome)
	} else {
		err = c.printText(outcome.Describe(o.DryRun) + c.adviceAfter(outcome, o))
	}
	if err == nil && len(outcome.Left) > 0 {
		return exitError{status: 1}
	}
	return err
}

// confirms puts a question to the person at the terminal. With nobody there, the answer is no.
func (c *snapshotCommand) confirms(ctx context.Context, question string) bool {
	if !terminal.Is(c.stdin) {
		return false
	}
	reply, _ := c.ask(ctx, question+" [y/N]")
	return reply == "y" || reply == "yes"
}

func (c *snapshotCommand) adviceAfter(outcome snapshot.Outcome, o snapshot.RevertOptions) (advice string) {
	if outcome.CanForce && !o.Force {
		first := outcome.Changes[len(outcome.Changes)-1].ID
		advice += fmt.Sprintf("\nTo replace a file that has changed since, after saving it: %s revert %d PATH --force",
			c.name(), first)
	}
	if outcome.ID != 0 {
		advice += fmt.Sprintf("\nTo undo this: %s revert %d", c.name(), outcome.ID)
	}
	return advice
}
