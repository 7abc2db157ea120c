package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

func (p *program) callCommand() *cobra.Command {
	var argsJSON, member string
	var asJSON, dryRun bool
	command := &cobra.Command{
		Use:   "call TOOL [key=value…]",
		Short: "Call one tool",
		Example: "  " + p.name() +
			` call add_todo content="Send the report" deadline="next friday" priority=high`,
		Args:              someArgs,
		ValidArgsFunction: p.completeCall,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			arguments, err := p.arguments(argsJSON, args[1:])
			if err != nil {
				return err
			}
			req := miniclaw.Request{Caller: r.Owner("cli"), Tool: args[0], Args: arguments}
			if dryRun {
				return p.dryRun(ctx, r, req, member, asJSON)
			}
			if member != "" {
				return usagef("--as goes with --dry-run; only a member's own token makes calls as them")
			}
			return p.printResult(p.callAsking(ctx, req, r.Registry.Call), asJSON)
		}),
	}
	command.Flags().StringVar(&argsJSON, "args", "", "the arguments as one `JSON` object, or - to read it from stdin")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "say whether the call would pass, ask or be denied, and run nothing")
	command.Flags().StringVar(&member, "as", "", "with --dry-run, judge the call as this `MEMBER`'s")
	jsonFlag(command, &asJSON)
	command.SetHelpFunc(p.printCallHelp)
	return command
}

// printCallHelp describes the tool that the command line names or, without one, the command.
func (p *program) printCallHelp(command *cobra.Command, _ []string) {
	names := command.Flags().Args()
	if len(names) == 0 {
		p.printHelp(command, nil)
		return
	}
	describe := p.run(func(ctx context.Context, r *host.Runtime, _ []string) error {
		tool, err := r.Registry.Get(ctx, r.Owner("cli"), names[0])
		if err != nil {
			return err
		}
		return p.printText(p.describeTool(tool))
	})
	p.helpErr = describe(command, nil)
}

func (p *program) printResult(result miniclaw.Result, asJSON bool) error {
	failed := result.Err()
	switch {
	case asJSON && result.Structured != nil:
		return p.printJSON(result.Structured)
	case asJSON && failed == nil:
		return p.printJSON(map[string]any{"text": result.Text})
	case asJSON:
		report := map[string]any{"outcome": result.Outcome, "error": result.Text}
		if result.Approval != nil {
			report["approval"] = result.Approval.ID
		}
		if err := p.printJSON(report); err != nil {
			return err
		}
		return failed
	case failed != nil:
		return failed
	case string(result.Structured) == result.Text && len(result.Text) > len("{}"):
		return p.printText(terminal.Object(result.Structured, terminal.Width(p.stdout)))
	}
	for _, image := range result.Images {
		p.notef("The result holds an image (%s, %d bytes), which only an MCP client can show.",
			image.MIMEType, len(image.Data))
	}
	return p.printText(result.Text)
}

// completeCall completes a tool's name, and then its parameters and their choices.
func (p *program) completeCall(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp
	r, err := p.open()
	if err != nil {
		return nil, directive
	}
	defer p.close(r)
	var options []string
	if len(args) == 0 {
		for _, tool := range r.Registry.Loaded(r.Owner("cli")) {
			options = append(options, cobra.CompletionWithDesc(tool.Name, terminal.Line(tool.Title)))
		}
		return options, directive
	}
	tool, err := r.Registry.Get(command.Context(), r.Owner("cli"), args[0])
	if err != nil || command.Name() == "tools" {
		return nil, directive
	}
	for _, param := range paramsForPeople(tool) {
		if strings.HasPrefix(typed, param.Name+"=") {
			var choices []string
			for _, choice := range param.Choices {
				choices = append(choices, param.Name+"="+choice)
			}
			return choices, directive
		}
		options = append(options, cobra.CompletionWithDesc(param.Name+"=", terminal.Line(param.Description)))
	}
	return options, directive | cobra.ShellCompDirectiveNoSpace
}
