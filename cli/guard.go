package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/internal/snapshot"
)

// The guard's commands never read miniclaw.yaml, so a slip there cannot stop a coding agent.
func (p *program) guardCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "guard",
		Short: "Answer a coding agent's hook",
		Long: "Read one hook event on standard input, and pass the call, ask or deny it in the client's own way. " +
			"Save what the call could destroy, and record what it changed.",
		Args: cobra.NoArgs,
		RunE: plain(func(context.Context, []string) error {
			if status := guard.HookWithSaver(snapshot.Saver{}, p.stdin, p.stdout, p.stderr); status != 0 {
				return exitError{status: status}
			}
			return nil
		}),
	}
	command.AddCommand(p.explainCommand(), p.allowCommand())
	return command
}

func (p *program) allowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "allow ID",
		Short: "Let one call through that the guard could not ask you about",
		Long: "Where a coding agent cannot put the guard's question to you, the denial gives an id. " +
			"This lets exactly that call through once, within an hour. Run it in a terminal of your own.",
		Args: oneArg,
		RunE: plain(func(_ context.Context, args []string) error {
			call, err := guard.Load("").Allow(args[0])
			if err != nil {
				return err
			}
			return p.printText("Allowed once, within an hour: " + call + "\nTell the agent to try again.")
		}),
	}
}

func (p *program) explainCommand() *cobra.Command {
	var powerShell, asJSON bool
	command := &cobra.Command{
		Use:   "explain COMMAND",
		Short: "Say whether the guard allows a command, and why not",
		Long: "Judge a command as the hook would in this folder, without running it or saving anything. " +
			"Exit with 2 if it is denied or needs a yes.",
		Example: "  " + p.name() + " guard explain 'git fetch && git reset --hard'",
		Args:    someArgs,
		RunE: plain(func(_ context.Context, args []string) error {
			g := guard.Load("")
			var denial *guard.Denial
			switch {
			case powerShell:
				denial = g.PowerShell(strings.Join(args, " "))
			case len(args) == 1:
				denial = g.Command(args[0])
			default: // the user's shell has split it already
				denial = g.Argv(args)
			}
			if err := p.printVerdict(denial, asJSON); err != nil || denial == nil {
				return err
			}
			return exitError{status: 2}
		}),
	}
	command.Flags().SetInterspersed(false)
	command.Flags().BoolVar(&powerShell, "powershell", false, "judge it as PowerShell or cmd")
	jsonFlag(command, &asJSON)
	return command
}

func (p *program) printVerdict(denial *guard.Denial, asJSON bool) error {
	switch {
	case asJSON:
		return p.printJSON(struct {
			Allowed bool `json:"allowed"`
			*guard.Denial
		}{denial == nil, denial})
	case denial == nil:
		return p.printText("Allowed: no rule denies it.")
	}
	return p.printText(denial.Error())
}
