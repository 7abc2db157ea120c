package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

func (p *program) approveCommand() *cobra.Command {
	var repeat, skip, force bool
	command := p.answerCommand("approve", "Let a waiting call or run go on", func() workflow.Decision {
		switch {
		case repeat:
			return workflow.Decision{Action: workflow.Repeat}
		case skip:
			return workflow.Decision{Action: workflow.Skip, Force: force}
		}
		return workflow.Decision{Action: workflow.Approve}
	})
	command.Flags().BoolVar(&repeat, "repeat", false, "do again a run's step that may have happened")
	command.Flags().BoolVar(&skip, "skip", false, "go on without a run's step that may have happened")
	command.Flags().BoolVar(&force, "force", false, "with --skip, even if a later step needs that step's result")
	command.MarkFlagsMutuallyExclusive("repeat", "skip")
	return command
}

func (p *program) rejectCommand() *cobra.Command {
	var reason string
	command := p.answerCommand("reject", "Refuse a waiting call, or stop a waiting run",
		func() workflow.Decision { return workflow.Decision{Action: workflow.Reject, Reason: reason} })
	command.Flags().StringVar(&reason, "reason", "", "tell the model why, in this `TEXT`")
	return command
}

// answerCommand returns a command whose answer, once its flags are read, is what chosen returns.
func (p *program) answerCommand(verb, short string, chosen func() workflow.Decision) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   verb + " [ID]",
		Short: short,
		Long:  short + ", as the owner. Without an id, list what is waiting.",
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

func (p *program) answerCall(ctx context.Context, r *host.Runtime, id string, decision workflow.Decision) error {
	if decision.Action != workflow.Approve && decision.Action != workflow.Reject {
		return usagef("--repeat and --skip are for a run's id")
	}
	approval, err := r.Registry.Answer(ctx, miniclaw.Answer{
		ID: id, Yes: decision.Action == workflow.Approve, By: miniclaw.OwnerName, Reason: decision.Reason,
	})
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", id, err)
	case approval.Granted():
		return p.printText(fmt.Sprintf("Approved %s %s. It passes once, when it is called again.",
			approval.Tool, approval.Args))
	}
	return p.printText(fmt.Sprintf("Rejected %s %s.", approval.Tool, approval.Args))
}

// listWaiting prints no table, which would cut the arguments that a person is to judge.
func (p *program) listWaiting(ctx context.Context, r *host.Runtime, asJSON bool) error {
	owner := r.Owner("cli")
	questions, err := r.Questions(ctx, host.QuestionQuery{Person: owner})
	switch {
	case err != nil:
		return err
	case asJSON:
		return p.printJSON(questions)
	case len(questions) == 0:
		p.notef("Nothing is waiting.")
		return nil
	}

	var entries []string
	for _, q := range questions {
		entry := fmt.Sprintf("%s  %s  %s  %s\n    %s asked at %s, and it waits for %s",
			q.ID, q.Via, q.Tool, terminal.Line(q.Args), q.Member, q.Asked.In(owner.Location()).Format(time.DateTime), q.WaitsFor())
		if q.Reason != "" {
			entry += "\n    " + terminal.Line(q.Reason)
		}
		entries = append(entries, entry)
	}
	return p.printText(strings.Join(entries, "\n\n"))
}
