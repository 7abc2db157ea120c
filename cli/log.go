package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/store"
)

func (h *host) logCommand() *cobra.Command {
	var query store.LogQuery
	var asJSON bool
	command := &cobra.Command{
		Use:   "log",
		Short: "Show what was called, by whom and with what outcome",
		Args:  cobra.NoArgs,
		RunE: h.run(func(ctx context.Context, _ []string) error {
			if query.Limit < 1 {
				return usagef("--limit must be at least 1")
			}
			entries, err := h.activity(ctx, query)
			if err != nil {
				return err
			}
			slices.Reverse(entries) // the newest nearest to the prompt
			if asJSON {
				return h.printJSON(entries)
			}
			var rows [][]string
			for _, e := range entries {
				rows = append(rows, []string{e.Time.In(h.owner.Location()).Format(time.DateTime), strings.TrimSpace(e.Member + " " + e.Via), e.Tool, string(e.Outcome), undoColumn(e), e.Args})
			}
			return h.printTable([]string{"TIME", "CALLER", "TOOL", "OUTCOME", "UNDO", "ARGUMENTS"}, rows, "No call is in the log.")
		}),
	}
	command.Flags().IntVarP(&query.Limit, "limit", "n", 50, "show the newest `N` calls")
	command.Flags().StringVar(&query.Tool, "tool", "", "show only the calls of the tool with this `NAME`")
	jsonFlag(command, &asJSON)
	return command
}

// activity returns the newest entries of the log, newest first.
func (h *host) activity(ctx context.Context, query store.LogQuery) ([]store.Entry, error) {
	entries, err := h.store.Log(ctx, query)
	if err != nil {
		return nil, err
	}
	return withDenials(entries, query)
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

func (h *host) undoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "undo [ID]",
		Short: "Take a change back",
		Long:  "Take back the newest change that is not yet undone, or the one with that id in the log's UNDO column.",
		Args:  cobra.MaximumNArgs(1),
		RunE: h.run(func(ctx context.Context, args []string) error {
			var id int64
			if len(args) == 1 {
				var err error
				if id, err = strconv.ParseInt(args[0], 10, 64); err != nil || id < 1 {
					return usagef("%q is no change's id; the log shows them", args[0])
				}
			}
			return h.printResult(h.asking(ctx, miniclaw.Request{Caller: h.caller("cli")}, func(ctx context.Context, req miniclaw.Request) miniclaw.Result {
				return h.store.Undo(ctx, h.registry, req, id)
			}), false)
		}),
	}
}
