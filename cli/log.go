package cli

import (
	"bufio"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/clip"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
	"github.com/miniclaw/miniclaw/internal/lib/when"
	"github.com/miniclaw/miniclaw/store"
)

const maxRuleColumn = 30

// logFlags are those of `log`.
type logFlags struct {
	query                 store.LogQuery
	since, until, outcome string
	before                string
	all, follow           bool
	asJSON, asLines       bool
}

func (p *program) logCommand() *cobra.Command {
	var f logFlags
	command := &cobra.Command{
		Use:     "log",
		Short:   "Show what was called, by whom and with what outcome",
		Example: "  " + p.name() + " log --since 7d --tool refund --member ana --all --jsonl",
		Args:    cobra.NoArgs,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, _ []string) error {
			if err := f.complete(r.Owner("cli").Now()); err != nil {
				return err
			}
			err := p.showLog(ctx, r, f)
			if errors.Is(err, host.ErrBadCursor) {
				return usagef("--before: %w", err)
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.IntVarP(&f.query.Limit, "limit", "n", 50, "show the newest `N` entries")
	flags.StringVar(&f.since, "since", "",
		"show only what came from this `TIME` on, such as 2h, 7d, yesterday or 2027-03-01")
	flags.StringVar(&f.until, "until", "", "show only what came before this `TIME`, or on that day")
	flags.StringVar(&f.query.Member, "member", "", "show only the calls of the member with this `NAME`, or of owner")
	flags.StringVar(&f.query.Tool, "tool", "", "show only the calls of the tool with this `NAME`")
	flags.StringVar(&f.outcome, "outcome", "", "show only the entries with this `OUTCOME`, such as refused")
	flags.StringVar(&f.query.Search, "search", "",
		"show only the entries whose tool, caller, rule or arguments hold these `WORDS`")
	flags.StringVar(&f.before, "before", "", "show the older page that begins at this `PLACE`, which the newer page names")
	flags.BoolVar(&f.all, "all", false, "show every entry that matches")
	flags.BoolVarP(&f.follow, "follow", "f", false, "go on to show new entries, until Ctrl-C")
	flags.BoolVar(&f.asLines, "jsonl", false,
		"print JSON Lines, of every entry that matches unless --limit or --follow is given")
	jsonFlag(command, &f.asJSON)
	command.MarkFlagsMutuallyExclusive("json", "jsonl")
	command.MarkFlagsMutuallyExclusive("all", "limit")
	command.MarkFlagsMutuallyExclusive("all", "before")
	command.PreRun = func(*cobra.Command, []string) {
		isExport := f.asLines && !f.follow && !flags.Changed("limit") && f.before == ""
		f.all = f.all || isExport
	}
	return command
}

// complete checks the flags, and puts them into the query.
func (f *logFlags) complete(now time.Time) (err error) {
	if f.query.Limit < 1 {
		return usagef("--limit must be at least 1; --all shows every entry")
	}
	f.query.Outcome = miniclaw.Outcome(strings.ToLower(f.outcome))
	if f.outcome != "" && !slices.Contains(store.Outcomes(), f.query.Outcome) {
		return usagef("--outcome is one of %v", store.Outcomes())
	}
	if f.since != "" {
		if f.query.Since, _, err = when.ParsePast(f.since, now); err != nil {
			return usagef("--since: %w", err)
		}
	}
	if f.until != "" {
		if _, f.query.Until, err = when.ParsePast(f.until, now); err != nil {
			return usagef("--until: %w", err)
		}
	}
	f.asLines = f.asLines || f.asJSON && f.follow // a list would never end
	return nil
}

func (p *program) showLog(ctx context.Context, r *host.Runtime, f logFlags) error {
	out := &logPrinter{program: p, flags: f, zone: r.Owner("cli").Location(), collected: []store.Entry{}}
	if !f.follow {
		if err := p.readLog(ctx, r, f, out.print); err != nil {
			return err
		}
		return out.finish()
	}

	watch, err := r.WatchActivity(ctx, f.query) // first, so that nothing falls between the two
	if err != nil {
		return err
	}
	err = p.readLog(ctx, r, f, func(entries []store.Entry) error {
		watch.Skip(entries)
		return out.print(entries)
	})
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(300 * time.Millisecond):
		}
		var entries []store.Entry
		if entries, err = watch.Next(context.WithoutCancel(ctx)); err == nil {
			err = out.print(entries)
		}
	}
	return err
}

// readLog gives emit the entries that are there now, the newest last and so nearest to the prompt.
func (p *program) readLog(ctx context.Context, r *host.Runtime, f logFlags, emit func([]store.Entry) error) error {
	if f.all {
		return r.AllActivity(ctx, f.query, emit)
	}
	entries, older, err := r.Activity(ctx, f.query, f.before)
	if err != nil {
		return err
	}
	if older != "" {
		p.notef("There are older entries: add --before %s for the next page, or --all.", older)
	}
	slices.Reverse(entries)
	return emit(entries)
}

// A logPrinter prints entries as they come, except that one JSON list has to wait for all of them.
type logPrinter struct {
	*program
	flags     logFlags
	zone      *time.Location
	printed   int
	collected []store.Entry
}

func (l *logPrinter) print(entries []store.Entry) error {
	isFirst := l.printed == 0
	l.printed += len(entries)
	switch {
	case len(entries) == 0:
		return nil
	case l.flags.asLines:
		return l.printLines(entries)
	case l.flags.asJSON:
		l.collected = append(l.collected, entries...)
		return nil
	}

	hasVerdicts := l.flags.all || l.flags.follow || slices.ContainsFunc(entries, func(e store.Entry) bool {
		return e.Rule != "" && e.Via != host.GuardVia || len(e.Answers) > 0
	})
	rows := [][]string{{"TIME", "CALLER", "TOOL", "OUTCOME", "UNDO", "RULE", "ANSWER", "ARGUMENTS"}}
	for _, e := range entries {
		rows = append(rows, []string{
			e.Time.In(l.zone).Format(time.DateTime), strings.TrimSpace(e.Member + " " + e.Via), e.Tool,
			string(e.Outcome), undoColumn(e), clip.Text(e.Rule, maxRuleColumn), answerColumn(e), e.Summary,
		})
	}
	if !hasVerdicts {
		for i, row := range rows {
			rows[i] = slices.Delete(row, 5, 7) // RULE and ANSWER
		}
	}
	table := terminal.Table(rows, terminal.Width(l.stdout))
	if !isFirst {
		_, table, _ = strings.Cut(table, "\n")
	}
	return l.printText(table)
}

func (l *logPrinter) printLines(entries []store.Entry) error {
	buffer := bufio.NewWriter(l.stdout)
	encoder := exactjson.NewEncoder(buffer)
	for _, e := range entries {
		if err := encoder.Encode(e); err != nil {
			return err
		}
	}
	return buffer.Flush()
}

func (l *logPrinter) finish() error {
	if l.flags.asJSON {
		return l.printJSON(l.collected)
	}
	if l.printed == 0 {
		l.notef("No such call is in the log.")
	}
	return nil
}

func answerColumn(e store.Entry) string {
	switch {
	case e.RejectedBy != "":
		return "no: " + e.RejectedBy
	case e.ApprovedBy != "":
		return "yes: " + e.ApprovedBy
	}
	return ""
}

func undoColumn(e store.Entry) string {
	switch {
	case e.Undone:
		return "undone"
	case e.Change == 0 || e.Owner != "" && !e.Shared: // a member's own data is theirs to undo
		return ""
	}
	return strconv.FormatInt(e.Change, 10)
}
