package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/store"
)

func (p *program) logCommand() *cobra.Command {
	var query store.LogQuery
	var asJSON bool
	command := &cobra.Command{
		Use:   "log",
		Short: "Show what was called, by whom and with what outcome",
		Args:  cobra.NoArgs,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, _ []string) error {
			if query.Limit < 1 {
				return usagef("--limit must be at least 1")
			}
			entries, err := r.Activity(ctx, query)
			if err != nil {
				return err
			}
			slices.Reverse(entries) // the newest nearest to the prompt
			if asJSON {
				return p.printJSON(entries)
			}
			return p.printLog(entries, r.Owner("cli").Location())
		}),
	}
	command.Flags().IntVarP(&query.Limit, "limit", "n", 50, "show the newest `N` calls")
	command.Flags().StringVar(&query.Tool, "tool", "", "show only the calls of the tool with this `NAME`")
	jsonFlag(command, &asJSON)
	return command
}

func (p *program) printLog(entries []store.Entry, zone *time.Location) error {
	var rows [][]string
	for _, e := range entries {
		caller := strings.TrimSpace(e.Member + " " + e.Via)
		rows = append(rows, []string{
			e.Time.In(zone).Format(time.DateTime), caller, e.Tool, string(e.Outcome), undoColumn(e), e.Args,
		})
	}
	return p.printTable([]string{"TIME", "CALLER", "TOOL", "OUTCOME", "UNDO", "ARGUMENTS"}, rows, "No call is in the log.")
}

func undoColumn(e store.Entry) string {
	switch {
	case e.Undone:
		return "undone"
	case e.Change == 0 || e.Owner != "": // a member's change is theirs to undo
		return ""
	}
	return strconv.FormatInt(e.Change, 10)
}

func (p *program) undoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "undo [ID]",
		Short: "Take a change back",
		Long:  "Take back the newest change that is not yet undone, or the one with that id in the log's UNDO column.",
		Args:  cobra.MaximumNArgs(1),
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			var id int64
			if len(args) == 1 {
				var err error
				id, err = strconv.ParseInt(args[0], 10, 64)
				if err != nil || id < 1 {
					return usagef("%q is no change's id; the log shows them", args[0])
				}
			}
			undo := func(ctx context.Context, req miniclaw.Request) miniclaw.Result {
				return r.Store.Undo(ctx, r.Registry, req, id)
			}
			return p.printResult(p.callAsking(ctx, miniclaw.Request{Caller: r.Owner("cli")}, undo), false)
		}),
	}
}
