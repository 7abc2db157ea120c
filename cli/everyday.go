package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// This file holds what the todo and note commands share.

// defaultListWidth is for a list that does not go to a terminal.
const defaultListWidth = 80

// toolArgs are the arguments of a call.
type toolArgs map[string]any

// callTool calls a tool as the owner, and decodes its result into out. Whole is as in [miniclaw.Request].
func (p *program) callTool(ctx context.Context, r *host.Runtime, tool string, args toolArgs, whole bool, out any) error {
	for name, value := range args {
		if text, ok := value.(string); ok && !utf8.ValidString(text) {
			return usagef("the %s is not UTF-8", name)
		}
	}
	encoded, err := json.Marshal(args)
	if err != nil {
		return err
	}

	req := miniclaw.Request{Caller: r.Owner("cli"), Tool: tool, Args: encoded, Whole: whole}
	result := p.callAsking(ctx, req, r.Registry.Call)
	if result.Outcome == miniclaw.Failed || result.Outcome == miniclaw.Invalid {
		result.Text = p.rewordForShell(result.Text)
	}
	if err := result.Err(); err != nil {
		return err
	}
	return json.Unmarshal(result.Structured, out)
}

// printList is printTable for rows that are cut to fit, even in a pipe.
func (p *program) printList(header []string, rows [][]string, ifEmpty string) error {
	if len(rows) == 0 {
		p.notef("%s", ifEmpty)
		return nil
	}
	width := cmp.Or(terminal.Width(p.stdout), defaultListWidth)
	return p.printText(terminal.Table(append([][]string{header}, rows...), width))
}

// explainDash is for commands that take free text, in which a word such as -5 is taken for a flag.
func explainDash(_ *cobra.Command, err error) error {
	if _, ok := errors.AsType[*pflag.NotExistError](err); ok {
		return fmt.Errorf("%w; if that is part of the text, put -- before the text", err)
	}
	return err
}

// parseIDs returns the distinct ids in args, or a usage error if one is no id.
func parseIDs(args []string) ([]int64, error) {
	var ids []int64
	for _, arg := range args {
		id, err := strconv.ParseInt(arg, 10, 64)
		if err != nil || id < 1 {
			return nil, usagef("%q is not an id; the list shows them", arg)
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// forEachID tries every id, and fails if any did, naming those.
func (p *program) forEachID(ids []int64, do func(id int64) error) error {
	if len(ids) == 1 {
		return do(ids[0])
	}

	var failed []string
	for _, id := range ids {
		if err := do(id); err != nil {
			p.notef("%s: %d: %v", p.name(), id, err)
			failed = append(failed, fmt.Sprint(id))
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("%d of %d failed: %s", len(failed), len(ids), strings.Join(failed, ", "))
	}
	return nil
}
