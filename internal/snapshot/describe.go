package snapshot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// This file puts changes and reverts into words, for the command line and the console.

// Title returns the command that made the change, or else the tool.
func (c Change) Title() string {
	if c.Command == "" {
		return c.Tool
	}
	return c.Command
}

// State returns what to know before reverting the change, or "".
func (c Change) State() string {
	switch {
	case c.RevertedBy != 0:
		return fmt.Sprint("reverted by ", c.RevertedBy)
	case slices.ContainsFunc(c.Files, func(f File) bool { return f.Unsaved != "" }):
		return "not all saved"
	case c.Unconfirmed:
		return "may hold your edits"
	}
	return ""
}

// Brief returns the files that a person wants named: each .git folder stands for
// all in it, and a folder that comes or goes with its files is not named.
func Brief(files []File) (named []File) {
	var repositories []File
	hasFiles := map[string]bool{}
	for _, f := range files {
		hasFiles[f.Path[:strings.LastIndexAny(f.Path, `/\`)+1]] = true
	}
	for _, f := range files {
		isParent := hasFiles[f.Path+"/"] || hasFiles[f.Path+`\`] || f.Path == "." && len(files) > 1
		switch {
		case f.GitDir == "" && f.IsFolder && f.Action != Modified && isParent:
		case f.GitDir == "":
			named = append(named, f)
		case f.Path == f.GitDir:
			repositories = append(repositories, f)
		case !slices.ContainsFunc(repositories, func(r File) bool { return r.Path == f.GitDir }):
			repositories = append(repositories, File{Path: f.GitDir, Action: Modified, IsFolder: true})
		}
	}
	return append(named, repositories...)
}

// Name returns the path as one line, with a slash after a folder.
func (f File) Name() string {
	if f.IsFolder {
		return terminal.Line(f.Path) + "/"
	}
	return terminal.Line(f.Path)
}

// Summary names the first few files, those that were lost first.
func (c Change) Summary() string {
	const maxNames, maxWidth = 3, 40
	signs := map[Action]string{Deleted: "-", Modified: "~", Created: "+"}
	files := Brief(c.Files)

	var names []string
	for _, action := range [...]Action{Deleted, Modified, Created} {
		for _, f := range files {
			if f.Action == action && len(names) < maxNames && len(strings.Join(names, " ")) < maxWidth {
				names = append(names, signs[action]+f.Name())
			}
		}
	}
	if len(files) > len(names) {
		names = append(names, fmt.Sprintf("and %d more", len(files)-len(names)))
	}
	return strings.Join(names, " ")
}

// Describe says what the revert did, or in a dry run would do, to each file.
func (o Outcome) Describe(isDryRun bool) string {
	oldest := o.Changes[len(o.Changes)-1]
	what := fmt.Sprintf("change %d: %s", oldest.ID, terminal.Line(oldest.Title()))
	if len(o.Changes) > 1 {
		what = fmt.Sprintf("changes %d to %d:", oldest.ID, o.Changes[0].ID)
	}
	var heading string
	switch {
	case len(o.Files)+len(o.Left) == 0:
		heading = "The files are already as they were before "
	case len(o.Files) == 0:
		heading = "Nothing can be taken back of "
	case isDryRun:
		heading = "Would revert "
	case len(o.Left) > 0:
		heading = "Reverted part of "
	default:
		heading = "Reverted "
	}
	lines := []string{heading + what}

	const maxLines = 50
	files := Brief(o.Files)
	for _, f := range files[:min(len(files), maxLines)] {
		verb := "restored"
		if f.Action == Deleted {
			verb = "removed"
		}
		lines = append(lines, fmt.Sprintf("  %-9s %s", verb, f.Name()))
	}
	if len(files) > maxLines {
		lines = append(lines, fmt.Sprintf("  and %d more", len(files)-maxLines))
	}

	for _, left := range o.Left {
		lines = append(lines, fmt.Sprintf("  %-9s %s: %s", "left", terminal.Line(left.Path), left.Reason))
	}
	return strings.Join(lines, "\n")
}
