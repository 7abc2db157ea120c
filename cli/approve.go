package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

func (p *program) approveCommand() *cobra.Command {
	var repeat, skip bool
	command := p.answerCommand("approve", "Let a waiting call or run go on", func() workflow.Action {
		switch {
		case repeat:
			return workflow.Repeat
		case skip:
			return workflow.Skip
		}
		return workflow.Approve
	})
	command.Flags().BoolVar(&repeat, "repeat", false, "do again a run's step that may have happened")
	command.Flags().BoolVar(&skip, "skip", false, "go on without a run's step that may have happened")
	command.MarkFlagsMutuallyExclusive("repeat", "skip")
	return command
}

func (p *program) rejectCommand() *cobra.Command {
	return p.answerCommand("reject", "Refuse a waiting call, or stop a waiting run",
		func() workflow.Action { return workflow.Reject })
}

// answerCommand returns a command whose answer, once its flags are read, is what chosen returns.
func (p *program) answerCommand(verb, short string, chosen func() workflow.Action) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   verb + " [ID]",
		Short: short,
		Long:  short + ". Without an id, list what is waiting.",
		Args:  cobra.MaximumNArgs(1),
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			switch {
			case len(args) == 0:
				return p.listWaiting(ctx, r, asJSON)
			case strings.HasPrefix(args[0], workflow.RunPrefix):
				return p.decide(ctx, r, args[0], chosen(), asJSON)
			}
			return p.answerCall(ctx, r, args[0], chosen())
		}),
	}
	jsonFlag(command, &asJSON)
	return command
}

func (p *program) answerCall(ctx context.Context, r *host.Runtime, id string, answer workflow.Action) error {
	if answer != workflow.Approve && answer != workflow.Reject {
		return usagef("--repeat and --skip are for a run's id")
	}
	approval, err := r.Store.Approvals().Answer(ctx, miniclaw.Answer{ID: id, Yes: answer == workflow.Approve})
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", id, err)
	case approval.Granted:
		return p.printText(fmt.Sprintf("Approved %s %s. It passes once, when it is called again.",
			approval.Tool, approval.Args))
	}
	return p.printText(fmt.Sprintf("Rejected %s %s.", approval.Tool, approval.Args))
}

func (p *program) listWaiting(ctx context.Context, r *host.Runtime, asJSON bool) error {
	waiting, err := r.Store.Waiting(ctx, "")
	if err != nil {
		return err
	}
	const maxRuns = 1000
	runs, err := r.Engine.Runs(ctx, "", workflow.Waiting, maxRuns)
	if err != nil {
		return err
	}
	for _, run := range runs {
		if run.Asks() {
			waiting = append(waiting, miniclaw.Approval{
				ID: run.ID, Owner: run.Owner, Via: "workflow", Tool: run.Workflow, Args: run.Pause.Text,
				Expires: run.Pause.Until,
			})
		}
	}

	if asJSON {
		return p.printJSON(waiting)
	}
	var rows [][]string
	for _, a := range waiting {
		rows = append(rows, []string{a.ID, a.Via, a.Tool, strings.TrimSpace(a.Args + " " + a.Reason)})
	}
	return p.printTable([]string{"ID", "VIA", "TOOL", "ASKS"}, rows, "Nothing is waiting.")
}
