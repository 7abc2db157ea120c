package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// A shownNote is a note as the tools give it: with an excerpt, or with its content and version.
type shownNote struct {
	ID                                 int64
	Tags                               []string
	Created, Excerpt, Content, Version string
}

func (p *program) noteCommand() *cobra.Command {
	command := p.noteListCommand("note", "List your newest notes", cobra.NoArgs)
	command.AddCommand(
		p.noteListCommand("list", "List your newest notes", cobra.NoArgs),
		p.noteListCommand("search [WORDS…]", "List the notes that have all the words", cobra.ArbitraryArgs),
		p.noteAddCommand(),
		p.noteShowCommand(),
		p.noteEditCommand(),
		p.noteRemoveCommand(),
	)
	return command
}

func (p *program) noteListCommand(use, short string, accepts cobra.PositionalArgs) *cobra.Command {
	var tags []string
	var limit int
	var asJSON bool
	command := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  accepts,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, words []string) error {
			var result json.RawMessage
			args := toolArgs{"keyword": strings.Join(words, " "), "tag": strings.Join(tags, ","), "limit": limit}
			if err := p.callTool(ctx, r, "search_notes", args, asJSON, &result); err != nil {
				return err
			}
			if asJSON {
				return p.printJSON(result)
			}
			return p.printNotes(result)
		}),
	}
	command.Flags().StringArrayVar(&tags, "tag", nil, "only those with this `TAG` (repeats)")
	command.Flags().IntVar(&limit, "limit", 20, "list at most `N`")
	jsonFlag(command, &asJSON)
	return command
}

func (p *program) printNotes(result json.RawMessage) error {
	var listing struct {
		Notes      []shownNote
		NextOffset int `json:"next_offset"`
	}
	if err := json.Unmarshal(result, &listing); err != nil {
		return err
	}

	var rows [][]string
	for _, n := range listing.Notes {
		day, _, _ := strings.Cut(n.Created, "T")
		excerpt := strings.Join(strings.Fields(n.Excerpt), " ")
		rows = append(rows, []string{fmt.Sprint(n.ID), day, excerpt, strings.Join(n.Tags, ",")})
	}
	if err := p.printList([]string{"ID", "CREATED", "NOTE", "TAGS"}, rows, "No notes."); err != nil {
		return err
	}
	if listing.NextOffset > 0 {
		p.notef("There are more than these %d; search for words, or raise --limit.", len(rows))
	}
	return nil
}

func (p *program) noteAddCommand() *cobra.Command {
	var tags []string
	command := &cobra.Command{
		Use:   "add [TEXT…]",
		Short: "Add a note from the arguments, a pipe or your editor",
		RunE: p.run(func(ctx context.Context, r *host.Runtime, words []string) error {
			save := func(content string) error {
				return p.changeNote(ctx, r, "Added", "add_note", toolArgs{"content": content, "tags": tags})
			}
			if len(words) > 0 {
				return save(strings.Join(words, " "))
			}
			if terminal.Is(p.stdin) {
				return p.editText("", save)
			}
			content, err := p.readInput()
			if err != nil {
				return err
			}
			return save(content)
		}),
	}
	command.Flags().StringArrayVar(&tags, "tag", []string{}, "give it this `TAG` (repeats)")
	command.SetFlagErrorFunc(explainDash)
	return command
}

func (p *program) noteShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show ID",
		Short: "Print a note's whole text",
		Args:  oneArg,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			n, err := p.getNote(ctx, r, args[0])
			if err != nil {
				return err
			}
			return p.printText(n.Content)
		}),
	}
}

func (p *program) noteEditCommand() *cobra.Command {
	var tags []string
	command := &cobra.Command{
		Use:   "edit ID [TEXT…]",
		Short: "Replace a note's tags, or its text from the arguments, a pipe or your editor",
		Args:  someArgs,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, words []string) error {
			n, err := p.getNote(ctx, r, words[0])
			if err != nil {
				return err
			}
			args := toolArgs{"note_id": n.ID, "version": n.Version}
			if len(tags) > 0 {
				args["tags"] = tags
			}
			save := func(content string) error {
				args["content"] = content
				return p.changeNote(ctx, r, "Changed", "update_note", args)
			}

			text := strings.Join(words[1:], " ")
			if len(words) == 1 && len(tags) == 0 && !terminal.Is(p.stdin) {
				text, err = p.readInput()
				if err != nil {
					return err
				}
			}
			switch {
			case len(words) > 1 || text != "":
				return save(text)
			case len(tags) > 0:
				return p.changeNote(ctx, r, "Changed", "update_note", args)
			case strings.Contains(n.Content, miniclaw.Masked):
				return fmt.Errorf("note %d is shown with a secret masked, which saving would lose; "+
					"give its new text as arguments", n.ID)
			}
			return p.editText(n.Content, save)
		}),
	}
	command.Flags().StringArrayVar(&tags, "tag", nil, "replace its tags with this `TAG` (repeats); \"\" for none")
	return command
}

func (p *program) noteRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rm ID…",
		Short: "Delete notes",
		Args:  someArgs,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			ids, err := parseIDs(args)
			if err != nil {
				return err
			}
			return p.forEachID(ids, func(id int64) error {
				return p.changeNote(ctx, r, "Deleted", "delete_note", toolArgs{"note_id": id})
			})
		}),
	}
}

func (p *program) getNote(ctx context.Context, r *host.Runtime, id string) (shownNote, error) {
	ids, err := parseIDs([]string{id})
	if err != nil {
		return shownNote{}, err
	}
	var n shownNote
	err = p.callTool(ctx, r, "get_note", toolArgs{"note_id": ids[0]}, true, &n)
	return n, err
}

// changeNote calls a tool that changes one note, and says what it did.
func (p *program) changeNote(ctx context.Context, r *host.Runtime, verb, tool string, args toolArgs) error {
	var result struct {
		ID      int64
		Deleted *shownNote
	}
	if err := p.callTool(ctx, r, tool, args, false, &result); err != nil {
		return err
	}
	if result.Deleted != nil {
		result.ID = result.Deleted.ID
	}
	return p.printText(fmt.Sprintf("%s note %d", verb, result.ID))
}
