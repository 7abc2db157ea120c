package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
	"github.com/miniclaw/miniclaw/internal/snapshot"
)

// A snapshotCommand is one run of changes or revert. Like the guard, it never reads miniclaw.yaml.
type snapshotCommand struct {
	*program
	dir    string
	asJSON bool

	store *snapshot.Store
	root  string
	isOff bool
}

func (c *snapshotCommand) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&c.dir, "dir", ".", "use the project at or above this `DIR`")
	jsonFlag(command, &c.asJSON)
}

// open finds the project.
func (c *snapshotCommand) open() error {
	dir, err := home.Abs(c.dir)
	if err != nil {
		return err
	}
	g := guard.Load(dir)
	if g.Err() != nil { // with limits that are not the user's, this could erase what they want kept
		return g.Err()
	}
	c.isOff = g.Snapshots().Off
	c.store, err = snapshot.Open(g.Snapshots())
	if err != nil {
		return err
	}
	c.root = c.store.Find(dir)
	return nil
}

func (p *program) changesCommand() *cobra.Command {
	c := &snapshotCommand{program: p}
	var forget bool
	var limit int
	command := &cobra.Command{
		Use:   "changes [ID]",
		Short: "List what coding agents changed in this project, or show one change",
		Args:  cobra.MaximumNArgs(1),
		RunE: plain(func(ctx context.Context, args []string) error {
			switch {
			case limit < 1:
				return usagef("--limit must be at least 1")
			case forget && len(args) > 0:
				return usagef("--forget erases all of the project's snapshots, and takes no id")
			}
			if err := c.open(); err != nil {
				return err
			}

			switch {
			case forget:
				return c.forget(ctx)
			case len(args) == 0:
				return c.list(ctx, limit)
			}
			id, ok := changeID(args[0])
			if !ok {
				return usagef("%q is no change's id; `%s changes` lists them", args[0], c.name())
			}
			return c.show(ctx, id)
		}),
	}
	command.Flags().BoolVar(&forget, "forget", false, "erase all that is saved of this project")
	command.Flags().IntVarP(&limit, "limit", "n", 50, "list the newest `N` changes")
	c.addFlags(command)
	return command
}

func changeID(text string) (id int, ok bool) {
	id, err := strconv.Atoi(text)
	return id, err == nil && id > 0
}

func (c *snapshotCommand) forget(ctx context.Context) error {
	if err := c.store.Forget(ctx, c.root); err != nil {
		return err
	}
	return c.printText("Nothing is saved of " + c.root + " any more.")
}

func (c *snapshotCommand) list(ctx context.Context, limit int) error {
	changes, err := c.store.Changes(ctx, c.root, limit+1)
	if err != nil {
		return err
	}
	if len(changes) > limit {
		changes = changes[:limit]
		c.notef("These are the newest %d; --limit shows more.", limit)
	}
	slices.Reverse(changes) // the newest nearest to the prompt

	if c.asJSON {
		err = c.printJSON(changes)
	} else {
		err = c.printChanges(changes)
	}
	if err != nil {
		return err
	}
	return c.noteGaps()
}

func (c *snapshotCommand) printChanges(changes []snapshot.Change) error {
	const maxCommand = 60
	var rows [][]string
	for _, change := range changes {
		command := terminal.Line(change.Title())
		if start := fmt.Sprintf("%.*s", maxCommand, command); start != command {
			command = start + "…"
		}
		rows = append(rows, []string{
			strconv.Itoa(change.ID), change.Time.Local().Format(time.DateTime), agentOf(change), command,
			change.Summary(), change.State(),
		})
	}
	return c.printTable([]string{"ID", "TIME", "AGENT", "COMMAND", "FILES", "STATE"}, rows,
		"No change is recorded in "+c.root+".")
}

func (c *snapshotCommand) noteGaps() error {
	gaps, err := c.store.Gaps(c.root)
	for _, gap := range gaps {
		c.notef("Not saved: %s", terminal.Line(gap.String()))
	}
	switch {
	case c.isOff:
		c.notef("Snapshots are switched off in guard.yaml.")
	case len(gaps) == 0 && c.store.DiskIsFull():
		c.notef("The disk is full, or nearly, so new work is not saved.")
	}
	return err
}

func agentOf(change snapshot.Change) string {
	if change.Agent == "" {
		return "-"
	}
	return change.Agent
}

func (c *snapshotCommand) show(ctx context.Context, id int) error {
	change, diffs, err := c.store.Diff(ctx, c.root, id)
	if err != nil {
		return err
	}
	if c.asJSON {
		return c.printJSON(struct {
			snapshot.Change
			Files []snapshot.FileDiff `json:"files"`
		}{change, diffs})
	}

	var text strings.Builder
	fmt.Fprintf(&text, "Change %d, %s", change.ID, change.Time.Local().Format(time.DateTime))
	for _, part := range [...]string{change.Agent, change.State()} {
		if part != "" {
			text.WriteString(", " + part)
		}
	}
	fmt.Fprintf(&text, "\n%s\n\n", change.Title())

	notes := map[string]string{}
	var patches []string
	for _, d := range diffs {
		notes[d.Path] = d.Note
		if d.Unsaved != "" {
			notes[d.Path] = "not saved: " + d.Unsaved
		}
		if d.Patch != "" {
			patches = append(patches, d.Patch)
		}
	}
	for _, f := range snapshot.Brief(change.Files) {
		fmt.Fprintf(&text, "%-9s %s", f.Action, f.Name())
		if notes[f.Path] != "" {
			fmt.Fprintf(&text, " (%s)", notes[f.Path])
		}
		text.WriteString("\n")
	}
	for _, patch := range patches {
		text.WriteString("\n" + patch)
	}
	return c.printText(text.String())
}
