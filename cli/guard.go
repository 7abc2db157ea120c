package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/guard"
)

// The guard's commands never read miniclaw.yaml, so a slip there cannot stop a coding agent.
func (p *program) guardCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "guard",
		Short: "Answer a coding agent's pre-tool hook",
		Long:  "Read one hook event on standard input. Exit with 2 and the reason to deny the call, or else with 0.",
		Args:  cobra.NoArgs,
		RunE: plain(func(context.Context, []string) error {
			if status := guard.Hook(p.stdin, p.stdout, p.stderr); status != 0 {
				return exitError{status: status}
			}
			return nil
		}),
	}
	command.AddCommand(p.explainCommand())
	return command
}

func (p *program) explainCommand() *cobra.Command {
	var powerShell, asJSON bool
	command := &cobra.Command{
		Use:     "explain COMMAND",
		Short:   "Say whether the guard allows a command, and why not",
		Long:    "Judge a command as the hook would in this folder, without running it. Exit with 2 if it is denied.",
		Example: "  " + p.name() + " guard explain 'git fetch && git reset --hard'",
		Args:    cobra.MinimumNArgs(1),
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
