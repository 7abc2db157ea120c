package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/terminal"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/workflow"
)

func (h *host) answerCommand(verb, short string, yes bool) *cobra.Command {
	var asJSON, repeat, skip bool
	command := &cobra.Command{
		Use:   verb + " [ID]",
		Short: short,
		Long:  short + ". Without an id, list what is waiting.",
		Args:  cobra.MaximumNArgs(1),
		RunE: h.run(func(ctx context.Context, args []string) error {
			if len(args) == 0 {
				return h.listApprovals(ctx, asJSON)
			}
			if strings.HasPrefix(args[0], workflow.RunPrefix) {
				action := workflow.Action(verb)
				setIf(repeat, &action, workflow.Repeat)
				setIf(skip, &action, workflow.Skip)
				return h.decide(ctx, args[0], action, asJSON)
			}
			if repeat || skip {
				return usagef("--repeat and --skip are for a run's id")
			}
			approval, err := h.store.Approvals().Answer(ctx, miniclaw.Answer{ID: args[0], Yes: yes})
			switch {
			case err != nil:
				return fmt.Errorf("%s: %w", args[0], err)
			case yes:
				return h.printText(fmt.Sprintf("Approved %s %s. It passes once, when it is called again.", approval.Tool, approval.Args))
			}
			return h.printText(fmt.Sprintf("Rejected %s %s.", approval.Tool, approval.Args))
		}),
	}
	if yes {
		command.Flags().BoolVar(&repeat, "repeat", false, "do again a run's step that may have happened")
		command.Flags().BoolVar(&skip, "skip", false, "go on without a run's step that may have happened")
		command.MarkFlagsMutuallyExclusive("repeat", "skip")
	}
	jsonFlag(command, &asJSON)
	return command
}

func (h *host) listApprovals(ctx context.Context, asJSON bool) error {
	waiting, err := h.store.Approvals().Waiting(ctx, "")
	if err != nil {
		return err
	}
	const mostRuns = 1000
	runs, err := h.store.Runs(ctx, "", store.RunWaiting, mostRuns)
	if err != nil {
		return err
	}
	for _, run := range runs {
		if run.Pause.Kind != workflow.Sleep {
			waiting = append(waiting, miniclaw.Approval{ID: run.ID, Owner: run.Owner, Via: "workflow", Tool: run.Workflow, Args: run.Pause.Text, Expires: run.Pause.Until})
		}
	}
	if asJSON {
		return h.printJSON(waiting)
	}
	var rows [][]string
	for _, a := range waiting {
		rows = append(rows, []string{a.ID, a.Via, a.Tool, a.Args})
	}
	return h.printTable([]string{"ID", "VIA", "TOOL", "ASKS"}, rows, "Nothing is waiting.")
}

// asking makes a call and, if it needs an approval and a person is at the
// terminal, asks them and calls again.
func (h *host) asking(ctx context.Context, req miniclaw.Request, call func(context.Context, miniclaw.Request) miniclaw.Result) miniclaw.Result {
	result := call(ctx, req)
	if result.Outcome != miniclaw.Waiting || !terminal.Is(h.stdin) {
		return result
	}
	reply, answered := h.ask(ctx, fmt.Sprintf("Allow %s %s? [y/N]", result.Approval.Tool, result.Approval.Args))
	if !answered {
		return result
	}
	req.Answer = miniclaw.Answer{ID: result.Approval.ID, Yes: reply == "y" || reply == "yes"}
	return call(ctx, req)
}

// ask returns the line that the user types, in lower case. Ctrl-C and Ctrl-D are no answer.
func (h *host) ask(ctx context.Context, question string) (reply string, answered bool) {
	fmt.Fprint(h.stderr, terminal.Clean(question), " ")
	typed := make(chan string, 1)
	go func() {
		defer close(typed)
		if line, err := bufio.NewReader(h.stdin).ReadString('\n'); err == nil {
			typed <- line
		}
	}()
	select {
	case reply, answered = <-typed:
	case <-ctx.Done():
	}
	if !answered {
		fmt.Fprintln(h.stderr)
	}
	return strings.ToLower(strings.TrimSpace(reply)), answered
}
