package cli

import (
	"context"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/assistant"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

func (p *program) chatCommand() *cobra.Command {
	var options assistant.Options
	var asJSON bool
	command := &cobra.Command{
		Use:   "chat [PROMPT]",
		Short: "Talk to an assistant that has your tools",
		Long:  "Talk to an assistant that has your tools. With a prompt or piped input, print one answer.",
		Example: "  " + p.name() + ` chat "add a task: send the report by next Friday"` + "\n" +
			"  git diff | " + p.name() + ` chat --model ollama/qwen3 "note down what this changes"`,
		RunE: p.runUntil(func(ctx context.Context, r *host.Runtime, args []string) error {
			return p.chat(ctx, r, options, strings.Join(args, " "), asJSON)
		}, syscall.SIGTERM), // Ctrl-C ends only a turn
	}
	flags := command.Flags()
	flags.StringVarP(&options.Model, "model", "m", "", "the model, as `PROVIDER/NAME`")
	flags.StringVar(&options.BaseURL, "base-url", "", "reach the model's provider at this `URL`")
	flags.StringVar(&options.System, "system", "", "use this `TEXT` in place of the system prompt")
	flags.StringSliceVar(&options.Allow, "allow", nil,
		"run the irreversible tools that match this `PATTERN` without asking (repeats)")
	flags.IntVar(&options.MaxSteps, "max-steps", 10, "stop after `N` turns of the model")
	flags.BoolVarP(&options.Continue, "continue", "c", false, "go on with the last conversation")
	flags.BoolVar(&asJSON, "json", false, "print one JSON event a line")
	return command
}

func (p *program) chat(ctx context.Context, r *host.Runtime, options assistant.Options, prompt string, asJSON bool) error {
	switch {
	case options.MaxSteps < 1:
		return usagef("--max-steps must be at least 1")
	case !utf8.ValidString(prompt):
		return usagef("the prompt is not UTF-8")
	}
	if err := r.CheckPatterns(options.Allow...); err != nil {
		return usagef("--allow: %w", err)
	}
	options.Registry = r.Registry
	options.Store = r.Store
	options.Secrets = p.options.Secrets
	options.Caller = r.Owner("chat")
	options.Choose = r.ChooseModel
	options.Instructions = r.Config.Instructions
	options.Stdin, options.Stdout, options.Stderr = p.stdin, p.stdout, p.stderr
	session, err := assistant.Start(ctx, options)
	if err != nil {
		return err
	}
	input := ""
	if !terminal.Is(p.stdin) {
		input, err = p.awaitInput(ctx)
		if err != nil {
			return err
		}
	}
	prompt = assistant.WithInput(prompt, p.options.Secrets.MaskResult(input))
	if prompt == "" && (asJSON || !terminal.Is(p.stdin)) {
		return usagef("give a prompt, as an argument or on stdin")
	}
	switch {
	case prompt == "":
		return session.Interact(ctx)
	case asJSON:
		return session.AnswerJSON(ctx, prompt)
	}
	return session.Answer(ctx, prompt)
}

// awaitInput is readInput, except that it gives up when ctx ends: a pipe may stay open for ever.
func (p *program) awaitInput(ctx context.Context) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = p.readInput()
		done <- err
	}()

	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
