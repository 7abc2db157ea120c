package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/doctor"
)

func (p *program) doctorCommand() *cobra.Command {
	var project, asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to mend it",
		Long: "Check the config, store, roots, sources, servers, variables and installed clients. " +
			"Send nothing and change nothing.",
		Args: cobra.NoArgs,
		RunE: plain(func(ctx context.Context, _ []string) error {
			p.maskLog()
			findings := doctor.Examine(ctx, p.options, project)
			if err := p.printFindings(findings, asJSON); err != nil {
				return err
			}
			if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Status == doctor.Fail }) {
				return exitError{status: 1}
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&project, "project", false,
		"start what this folder's client settings register, in place of the user's")
	jsonFlag(command, &asJSON)
	return command
}

func (p *program) printFindings(findings []doctor.Finding, asJSON bool) error {
	width := 0
	for i, f := range findings {
		findings[i].Detail = p.options.Secrets.Mask(f.Detail)
		width = max(width, len(f.Check))
	}
	if asJSON {
		return p.printJSON(findings)
	}
	var text strings.Builder
	for _, f := range findings { // not a table, which would cut the cure
		fmt.Fprintf(&text, "%-4s  %-*s  %s\n", f.Status, width, f.Check, f.Detail)
	}
	return p.printText(text.String())
}
