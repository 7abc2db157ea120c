package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/terminal"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/workflow"
)

func (h *host) runsCommand() *cobra.Command {
	var limit int
	var status string
	var asJSON bool
	command := &cobra.Command{
		Use:   "runs [ID]",
		Short: "List the runs of workflows, or show the steps of one",
		Args:  cobra.MaximumNArgs(1),
		RunE: h.run(func(ctx context.Context, args []string) error {
			if len(args) == 1 {
				return h.showRun(ctx, args[0], asJSON)
			}
			switch store.RunStatus(status) {
			case "", store.RunRunning, store.RunWaiting, store.RunFailed, store.RunDone, store.RunRejected, store.RunCancelled:
			default:
				return usagef("--status is one of running, waiting, failed, done, rejected and cancelled")
			}
			if limit < 1 {
				return usagef("--limit must be at least 1")
			}
			return h.listRuns(ctx, store.RunStatus(status), limit, asJSON)
		}),
	}
	command.Flags().IntVarP(&limit, "limit", "n", 1000, "list the newest `N` runs")
	command.Flags().StringVar(&status, "status", "", "list only the runs with this `STATUS`")
	jsonFlag(command, &asJSON)
	for action, short := range map[workflow.Action]string{
		workflow.Cancel: "End a run before its next step",
		workflow.Retry:  "Go on with a failed or abandoned run, from the step where it stopped",
	} {
		command.AddCommand(&cobra.Command{
			Use: string(action) + " ID", Short: short, Args: cobra.ExactArgs(1),
			RunE: h.run(func(ctx context.Context, args []string) error { return h.decide(ctx, args[0], action, false) }),
		})
	}
	return command
}

// decide acts on a run, and follows it if it then goes on in this process.
func (h *host) decide(ctx context.Context, id string, action workflow.Action, asJSON bool) error {
	h.onStep = h.showStep
	seen, err := h.store.Run(ctx, "", id)
	if err != nil {
		return err
	}
	decision := workflow.Decision{Run: id, Action: action}
	if action == workflow.Approve && slices.Contains(workflow.Actions(seen), action) {
		// A run may ask several things, and a yes goes to the one that it asks now.
		decision.Pause = seen.Pause.Key
		h.notef("Approving: %s", seen.Pause.Text)
	}
	run, err := h.engine.Decide(ctx, decision)
	switch {
	case errors.Is(err, workflow.ErrWrongState):
		return fmt.Errorf("cannot %s it: %s", action, h.engine.Describe(ctx, run))
	case err != nil:
		return err
	case run.Status != store.RunRunning && !asJSON:
		return h.printText(h.engine.Describe(ctx, run))
	case run.Status != store.RunRunning:
		return h.printJSON(run)
	}
	return h.follow(ctx, id, asJSON)
}

func (h *host) listRuns(ctx context.Context, status store.RunStatus, limit int, asJSON bool) error {
	runs, err := h.store.Runs(ctx, "", status, limit)
	if err != nil {
		return err
	}
	if asJSON {
		return h.printJSON(runs)
	}
	present, err := h.engine.Presence(ctx)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, run := range runs {
		detail := ""
		if present.Abandoned(run) {
			detail = "no process has it; it needs a worker, or `runs retry`"
		} else if run.Pause != nil {
			detail = strings.TrimPrefix(run.Pause.Step+": "+run.Pause.Text, ": ")
		}
		rows = append(rows, []string{run.ID, run.Workflow, string(run.Status), run.Created.In(h.owner.Location()).Format(time.DateTime), detail})
	}
	return h.printTable([]string{"ID", "WORKFLOW", "STATUS", "STARTED", "DETAIL"}, rows, "There are no runs.")
}

func (h *host) showRun(ctx context.Context, id string, asJSON bool) error {
	run, err := h.store.Run(ctx, "", id)
	if err != nil {
		return err
	}
	steps, err := h.engine.History(ctx, run)
	if err != nil {
		return err
	}
	if asJSON {
		return h.printJSON(struct {
			store.Run
			Steps []workflow.Checkpoint `json:"steps"`
		}{run, steps})
	}
	text := run.Workflow + ": " + h.engine.Describe(ctx, run) + "\n"
	for _, step := range steps {
		text += fmt.Sprintf("\n%s  %s: %s %s (%s)\n", step.Started.In(h.owner.Location()).Format(time.DateTime), step.Step, step.Action, step.Outcome, step.Took.Round(100*time.Microsecond))
		for _, part := range [][2]string{{"in ", step.Input}, {"out", step.Output}} {
			if part[1] != "" {
				text += "  " + part[0] + "  " + terminal.Line(part[1]) + "\n"
			}
		}
	}
	return h.printText(text)
}

// printValue shows a run's result: plain text as it is, and an object laid out.
func (h *host) printValue(value json.RawMessage) error {
	var fields map[string]any
	if json.Unmarshal(value, &fields) != nil {
		return h.printText(string(value))
	}
	if text, ok := fields["text"].(string); ok && len(fields) == 1 {
		return h.printText(text)
	}
	if len(fields) == 0 {
		return nil
	}
	return h.printText(terminal.Object(value, terminal.Width(h.stdout)))
}
