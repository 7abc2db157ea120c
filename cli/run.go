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
	"github.com/miniclaw/miniclaw/internal/suggest"
	"github.com/miniclaw/miniclaw/internal/terminal"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/workflow"
)

func (h *host) runCommand() *cobra.Command {
	var argsJSON string
	var asJSON bool
	command := &cobra.Command{
		Use:   "run WORKFLOW [key=value…]",
		Short: "Run a workflow",
		Long:  "Run a workflow, and print its last step's result. If it has to wait and nobody is at the terminal, print its id and leave it waiting.",
		Args:  cobra.MinimumNArgs(1),
		RunE: h.run(func(ctx context.Context, args []string) error {
			arguments, err := h.arguments(argsJSON, args[1:])
			if err != nil {
				return err
			}
			if _, ok := h.settings.Flows.Workflows[args[0]]; !ok {
				names := slices.Sorted(maps.Keys(h.settings.Flows.Workflows))
				return fmt.Errorf("%s has no workflow %q%s", h.file.Path, args[0], suggest.Hint(args[0], names))
			}
			h.onStep = h.showStep
			started := h.asking(ctx, miniclaw.Request{Caller: h.caller("cli"), Tool: args[0], Args: arguments},
				func(ctx context.Context, req miniclaw.Request) miniclaw.Result {
					return h.registry.Call(workflow.Follow(context.WithoutCancel(ctx)), req)
				})
			if err := started.Err(); err != nil {
				return err
			}
			return h.follow(ctx, started.Text, asJSON)
		}),
	}
	command.Flags().StringVar(&argsJSON, "args", "", "the parameters as one `JSON` object, or - to read it from stdin")
	jsonFlag(command, &asJSON)
	return command
}

func (h *host) showStep(step workflow.Checkpoint) {
	if step.Outcome != miniclaw.Waiting {
		h.notef("%s: %s %s (%s) %.100s", step.Step, step.Action, step.Outcome, step.Took.Round(100*time.Microsecond), terminal.Line(step.Output))
	}
}

// follow stays with a run while this process runs it, asks its questions at the
// terminal, and says how it ended.
func (h *host) follow(ctx context.Context, id string, asJSON bool) error {
	for {
		run, err := h.engine.Wait(ctx, id)
		if err != nil {
			return err
		}
		action := h.askAbout(ctx, run)
		if action == "" {
			return h.printEnd(ctx, run, asJSON)
		}
		_, err = h.engine.Decide(ctx, workflow.Decision{Run: id, Action: action, Pause: run.Pause.Key, Here: true})
		if errors.Is(err, workflow.ErrWrongState) {
			h.notef("Someone else has answered that already.")
		} else if err != nil {
			return err
		}
	}
}

// askAbout returns "" if the run asks nothing, or nobody answers.
func (h *host) askAbout(ctx context.Context, run store.Run) workflow.Action {
	if run.Status != store.RunWaiting || run.Pause.Kind == workflow.Sleep || !terminal.Is(h.stdin) {
		return ""
	}
	prompt, actions := " [y/n]", map[string]workflow.Action{"y": workflow.Approve, "yes": workflow.Approve, "n": workflow.Reject, "no": workflow.Reject}
	if run.Pause.Kind == workflow.Uncertain {
		prompt, actions = "\nType repeat, skip or stop:", map[string]workflow.Action{"repeat": workflow.Repeat, "skip": workflow.Skip, "stop": workflow.Reject}
	}
	for {
		if reply, answered := h.ask(ctx, run.Pause.Text+prompt); !answered || actions[reply] != "" {
			return actions[reply]
		}
	}
}

func (h *host) printEnd(ctx context.Context, run store.Run, asJSON bool) (err error) {
	switch run.Answers = nil; {
	case asJSON:
		err = h.printJSON(run)
	case run.Status == store.RunDone:
		err = h.printValue(run.Result)
	case run.Status == store.RunWaiting || run.Status == store.RunRunning:
		err = h.printText(run.ID)
	}
	switch {
	case err != nil:
		return err
	case run.Status == store.RunRunning && ctx.Err() != nil:
		h.notef("Stopping after the step that is running; Ctrl-C again stops at once.")
		return exitError{status: 1}
	case run.Status == store.RunRunning || run.Status == store.RunWaiting || run.Status == store.RunDone:
		h.notef("%s", h.engine.Describe(ctx, run))
	default:
		return errors.New(h.engine.Describe(ctx, run))
	}
	return nil
}
