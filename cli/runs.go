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

	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

func (p *program) runsCommand() *cobra.Command {
	var limit int
	var status string
	var asJSON bool
	command := &cobra.Command{
		Use:   "runs [ID]",
		Short: "List the runs of workflows, or show the steps of one",
		Args:  cobra.MaximumNArgs(1),
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			if len(args) == 1 {
				return p.showRun(ctx, r, args[0], asJSON)
			}
			if status != "" && !slices.Contains(workflow.Statuses(), workflow.Status(status)) {
				return usagef("--status is one of running, waiting, failed, done, rejected and cancelled")
			}
			if limit < 1 {
				return usagef("--limit must be at least 1")
			}
			return p.listRuns(ctx, r, workflow.Status(status), limit, asJSON)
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
			Use: string(action) + " ID", Short: short, Args: oneArg,
			RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
				return p.decide(ctx, r, args[0], workflow.Decision{Action: action}, false)
			}),
		})
	}
	return command
}

// decide acts on a run, and follows it if it then goes on in this process.
func (p *program) decide(ctx context.Context, r *host.Runtime, id string, decision workflow.Decision, asJSON bool) error {
	r.Engine.Follow(p.follower())
	seen, err := r.Engine.Run(ctx, "", id)
	if err != nil {
		return err
	}
	decision.Person, decision.Run = r.Owner("cli"), id
	action := decision.Action
	if action == workflow.Approve && slices.Contains(seen.Actions(), action) {
		// A run may ask several things, and a yes goes to the one that it asks now.
		decision.Pause = seen.Pause.Key
		p.notef("Approving: %s", seen.Pause.Text)
	}
	run, err := r.Engine.Decide(ctx, decision)
	switch {
	case errors.Is(err, workflow.ErrResultNeeded):
		return fmt.Errorf("it was not skipped: %w; add --force to skip it anyway", err)
	case errors.Is(err, workflow.ErrWrongState):
		return fmt.Errorf("cannot %s it: %s", action, r.Engine.Describe(ctx, run))
	case errors.Is(err, workflow.ErrExpired):
		p.notef("Too late: %s.", err)
	case err != nil:
		return err
	case run.Status != workflow.Running && !asJSON:
		return p.printText(r.Engine.Describe(ctx, run))
	case run.Status != workflow.Running:
		return p.printJSON(run)
	}
	return p.follow(ctx, r, id, asJSON)
}

func (p *program) listRuns(ctx context.Context, r *host.Runtime, status workflow.Status, limit int, asJSON bool) error {
	runs, err := r.Engine.Runs(ctx, workflow.Query{Status: status, Limit: limit})
	if err != nil {
		return err
	}
	if asJSON {
		return p.printJSON(runs)
	}
	present, err := r.Engine.Presence(ctx)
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
		started := run.Created.In(r.Owner("cli").Location()).Format(time.DateTime)
		rows = append(rows, []string{run.ID, run.Workflow, string(run.Status), started, detail})
	}
	return p.printTable([]string{"ID", "WORKFLOW", "STATUS", "STARTED", "DETAIL"}, rows, "There are no runs.")
}

func (p *program) showRun(ctx context.Context, r *host.Runtime, id string, asJSON bool) error {
	run, err := r.Engine.Run(ctx, "", id)
	if err != nil {
		return err
	}
	steps, err := r.Engine.Checkpoints(ctx, run)
	if err != nil {
		return err
	}
	if asJSON {
		return p.printJSON(struct {
			workflow.Run
			Steps []workflow.Checkpoint `json:"steps"`
		}{run, steps})
	}

	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n", run.Workflow, r.Engine.Describe(ctx, run))
	for _, step := range steps {
		fmt.Fprintf(&text, "\n%s  %s\n",
			step.Started.In(r.Owner("cli").Location()).Format(time.DateTime), summarizeStep(step))
		if step.Input != "" {
			fmt.Fprintf(&text, "  in   %s\n", terminal.Line(step.Input))
		}
		if step.Output != "" {
			fmt.Fprintf(&text, "  out  %s\n", terminal.Line(step.Output))
		}
	}
	return p.printText(text.String())
}

// printValue shows a run's result: plain text as it is, and an object laid out.
func (p *program) printValue(value json.RawMessage) error {
	var fields map[string]any
	if json.Unmarshal(value, &fields) != nil {
		return p.printText(string(value))
	}
	if text, ok := fields["text"].(string); ok && len(fields) == 1 {
		return p.printText(text)
	}
	if len(fields) == 0 {
		return nil
	}
	return p.printText(terminal.Object(value, terminal.Width(p.stdout)))
}
