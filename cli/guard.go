package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset/declared"
)

// The guard's commands never read miniclaw.yaml, so a slip there cannot stop a coding agent.
func (h *host) guardCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "guard",
		Short: "Answer a coding agent's pre-tool hook",
		Long:  "Read one hook event on standard input. Exit with 2 and the reason to deny the call, or else with 0.",
		Args:  cobra.NoArgs,
		RunE: plain(func(context.Context, []string) error {
			if status := guard.Hook(h.stdin, h.stdout, h.stderr); status != 0 {
				return exitError{status: status}
			}
			return nil
		}),
	}
	command.AddCommand(h.explainCommand())
	return command
}

func (h *host) explainCommand() *cobra.Command {
	var powerShell, asJSON bool
	command := &cobra.Command{
		Use:     "explain COMMAND",
		Short:   "Say whether the guard allows a command, and why not",
		Long:    "Judge a command as the hook would in this folder, without running it. Exit with 2 if it is denied.",
		Example: "  " + h.app.Name + " guard explain 'git fetch && git reset --hard'",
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
			if err := h.printVerdict(denial, asJSON); err != nil || denial == nil {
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

func (h *host) printVerdict(denial *guard.Denial, asJSON bool) error {
	switch {
	case asJSON:
		return h.printJSON(struct {
			Allowed bool `json:"allowed"`
			*guard.Denial
		}{denial == nil, denial})
	case denial == nil:
		return h.printText("Allowed: no rule denies it.")
	}
	return h.printText(denial.Error())
}

// guardHook applies the guard's rules in the gate, whose own audit logs the refusals.
// It goes by the names of a call's arguments, so it leaves out the declared tools:
// they know what each argument is for, and have the guard judge the final command.
func guardHook(g *guard.Guard, declaredTools map[string]declared.Tool) miniclaw.Hook {
	return miniclaw.Hook{Check: func(_ context.Context, call *miniclaw.Call) error {
		if _, isDeclared := declaredTools[call.Tool.Name]; isDeclared {
			return nil
		}
		if denial := g.Call(call.Tool.Name, call.Args); denial != nil {
			return denial
		}
		return nil
	}}
}

// withDenials merges the guard's log, which only the machine's owner may see,
// into entries. Both are newest first.
func withDenials(entries []store.Entry, query store.LogQuery) ([]store.Entry, error) {
	if query.Owner != "" || query.Outcome != "" && query.Outcome != miniclaw.Refused {
		return entries, nil
	}
	denials, err := guard.ReadLog()
	if err != nil {
		return nil, err
	}
	for _, d := range slices.Backward(denials) {
		if query.Tool == "" || query.Tool == d.Program {
			entries = append(entries, store.Entry{Time: d.Time, Via: "guard", Tool: d.Program, Outcome: miniclaw.Refused, Args: d.Rule + " in " + d.Folder})
		}
	}
	slices.SortStableFunc(entries, func(a, b store.Entry) int { return b.Time.Compare(a.Time) })
	return entries[:min(len(entries), query.Limit)], nil
}
