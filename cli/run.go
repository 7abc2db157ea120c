package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

func (p *program) runCommand() *cobra.Command {
	var argsJSON string
	var asJSON bool
	command := &cobra.Command{
		Use:   "run WORKFLOW [key=value…]",
		Short: "Run a workflow",
		Long: "Run a workflow, and print its last step's result. " +
			"If it has to wait and nobody is at the terminal, print its id and leave it waiting.",
		Args: someArgs,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			arguments, err := p.arguments(argsJSON, args[1:])
			if err != nil {
				return err
			}
			id, err := p.startRun(ctx, r, miniclaw.Request{Caller: r.Owner("cli"), Tool: args[0], Args: arguments})
			if err != nil {
				return err
			}
			return p.follow(ctx, r, id, asJSON)
		}),
	}
	command.Flags().StringVar(&argsJSON, "args", "", "the parameters as one `JSON` object, or - to read it from stdin")
	jsonFlag(command, &asJSON)
	return command
}

func (p *program) startRun(ctx context.Context, r *host.Runtime, req miniclaw.Request) (id string, err error) {
	workflows := r.Config.Flows.Workflows
	if _, ok := workflows[req.Tool]; !ok {
		hint := suggest.Hint(req.Tool, slices.Sorted(maps.Keys(workflows)))
		return "", fmt.Errorf("%s has no workflow %q%s", r.Config.File.Path, req.Tool, hint)
	}
	r.Engine.Follow(p.follower())
	started := p.callAsking(ctx, req, func(ctx context.Context, req miniclaw.Request) miniclaw.Result {
		return r.Registry.Call(context.WithoutCancel(ctx), req) // Ctrl-C must not lose the id of a run that has started
	})
	return started.Text, started.Err()
}

// follower shows each step as it ends.
func (p *program) follower() workflow.Follower {
	showStep := func(step workflow.Checkpoint) {
		if step.Outcome != miniclaw.Waiting {
			p.notef("%s %.100s", summarizeStep(step), terminal.Line(fmt.Sprintf("%.1000s", step.Output)))
		}
	}
	return workflow.Follower{OnStep: showStep, Attended: terminal.Is(p.stdin)}
}

func summarizeStep(step workflow.Checkpoint) string {
	return fmt.Sprintf("%s: %s %s (%s)", step.Step, step.Action, step.Outcome, step.Took.Round(100*time.Microsecond))
}

// follow stays with a run while this process runs it, asks its questions at the
// terminal, and says how it ended.
func (p *program) follow(ctx context.Context, r *host.Runtime, id string, asJSON bool) error {
	for {
		run, err := r.Engine.Wait(ctx, id)
		if err != nil {
			return err
		}
		answer := p.askAbout(ctx, run)
		if answer == "" {
			return p.printEnd(ctx, r, run, asJSON)
		}
		_, err = r.Engine.Decide(ctx, workflow.Decision{
			Person: r.Owner("cli"), Run: id, Action: answer, Pause: run.Pause.Key, Here: true,
		})
		switch {
		case errors.Is(err, workflow.ErrWrongState):
			p.notef("Someone else has answered that already.")
		case errors.Is(err, workflow.ErrExpired):
			p.notef("Too late: %s.", err)
		case err != nil:
			return err
		}
	}
}

// askAbout returns "" if the run asks nothing, or nobody answers.
func (p *program) askAbout(ctx context.Context, run workflow.Run) workflow.Action {
	if !run.Asks() || run.NeedsApprover() || !terminal.Is(p.stdin) {
		return ""
	}
	prompt := " [y/n]"
	answers := map[string]workflow.Action{
		"y": workflow.Approve, "yes": workflow.Approve, "n": workflow.Reject, "no": workflow.Reject,
	}
	if run.Pause.Kind == workflow.Uncertain {
		prompt = "\nType repeat, skip or stop:"
		answers = map[string]workflow.Action{"repeat": workflow.Repeat, "skip": workflow.Skip, "stop": workflow.Reject}
	}
	for {
		reply, answered := p.ask(ctx, run.Pause.Text+prompt)
		if !answered || answers[reply] != "" {
			return answers[reply]
		}
	}
}

// printEnd prints a run's result or, if it has not ended, its id. It fails if the run has.
func (p *program) printEnd(ctx context.Context, r *host.Runtime, run workflow.Run, asJSON bool) (err error) {
	goesOn := run.Status == workflow.Running || run.Status == workflow.Waiting
	switch {
	case asJSON:
		err = p.printJSON(run)
	case run.Status == workflow.Done:
		err = p.printValue(run.Result)
	case goesOn:
		err = p.printText(run.ID)
	}

	switch {
	case err != nil:
		return err
	case run.Status == workflow.Running && ctx.Err() != nil:
		p.notef("Stopping after the step that is running; Ctrl-C again stops at once.")
		return exitError{status: 1}
	case goesOn || run.Status == workflow.Done:
		p.notef("%s", r.Engine.Describe(ctx, run))
		return nil
	}
	return errors.New(r.Engine.Describe(ctx, run))
}
