package cli

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/assistant"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/internal/lib/lineedit"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

type chatFlags struct {
	assistant.Options
	attach []string
	asJSON bool

	list   bool
	show   string
	delete []string
}

func (p *program) chatCommand() *cobra.Command {
	var f chatFlags
	command := &cobra.Command{
		Use:   "chat [PROMPT]",
		Short: "Talk to an assistant that has your tools",
		Long:  "Talk to an assistant that has your tools. With a prompt or piped input, print one answer.",
		Example: "  " + p.name() + ` chat "add a task: send the report by next Friday"` + "\n" +
			"  " + p.name() + ` chat --attach invoice.pdf "when is this due?"` + "\n" +
			"  git diff | " + p.name() + ` chat --model ollama/qwen3 "note down what this changes"`,
	}
	flags := command.Flags()
	command.RunE = p.runUntil(func(ctx context.Context, r *host.Runtime, args []string) error {
		switch {
		case flags.Changed("resume") && f.Resume == "":
			return usagef("--resume needs an id, which --list shows")
		case !f.list && !flags.Changed("show") && !flags.Changed("delete"):
			f.RootsAreNamed = len(p.options.Files.Roots) > 0
			return p.chat(ctx, r, f, strings.Join(args, " "))
		case len(args) > 0:
			return usagef("--list, --show and --delete take no prompt")
		}
		return p.manageConversations(ctx, r, f, flags.Changed("show"))
	}, syscall.SIGTERM) // Ctrl-C ends only a turn

	flags.StringVarP(&f.Model, "model", "m", "", "the model, as `PROVIDER/NAME`")
	flags.StringVar(&f.BaseURL, "base-url", "", "reach the model's provider at this `URL`")
	flags.StringVar(&f.System, "system", "", "use this `TEXT` in place of the system prompt")
	flags.StringArrayVarP(&f.attach, "attach", "a", nil, "send this `FILE` too: text, a document or an image (repeats)")
	flags.BoolVar(&f.NoTools, "no-tools", false, "offer no tools, as for a model that cannot call them")
	flags.StringSliceVar(&f.Allow, "allow", nil,
		"run the irreversible tools that match this `PATTERN` without asking (repeats)")
	flags.IntVar(&f.MaxSteps, "max-steps", 10, "stop after `N` turns of the model")
	flags.BoolVarP(&f.Continue, "continue", "c", false, "go on with the last conversation")
	flags.StringVarP(&f.Resume, "resume", "r", "", "go on with the conversation that has this `ID`")
	flags.BoolVar(&f.list, "list", false, "list the conversations")
	flags.StringVar(&f.show, "show", "", "print the conversation that has this `ID`")
	flags.StringSliceVar(&f.delete, "delete", nil, "delete the conversation that has this `ID` (repeats)")
	flags.BoolVar(&f.NoStream, "no-stream", false, "print the answer only when it has ended, as plain text")
	flags.BoolVar(&f.asJSON, "json", false, "print one JSON event a line; with --list or --show, print JSON")
	command.MarkFlagsMutuallyExclusive("continue", "resume", "list", "show", "delete")
	return command
}

func (p *program) chat(ctx context.Context, r *host.Runtime, f chatFlags, prompt string) error {
	switch {
	case f.MaxSteps < 1:
		return usagef("--max-steps must be at least 1")
	case !utf8.ValidString(prompt):
		return usagef("the prompt is not UTF-8")
	case f.NoTools && len(p.options.Only) > 0:
		return usagef("--no-tools and --tools exclude each other")
	}
	if err := r.CheckPatterns(f.Allow...); err != nil {
		return usagef("--allow: %w", err)
	}

	roots, err := p.chatRoots(r)
	if err != nil {
		return usagef("--root: %w", err)
	}
	f.Roots = roots

	session, err := assistant.Start(ctx, p.chatOptions(r, f.Options))
	if other, ok := errors.AsType[*assistant.OtherRootsError](err); ok {
		return p.resumeWithRoots(ctx, r, f, prompt, other)
	}
	if errors.Is(err, assistant.ErrNoSuchTool) {
		return usagef("--tools: %w", err)
	}
	if err != nil {
		return err
	}
	if err := p.attachAll(ctx, session, f.attach); err != nil {
		if ctx.Err() != nil {
			return err
		}
		return usagef("%w", err)
	}

	hasPrompt := strings.TrimSpace(prompt) != ""
	switch {
	case !hasPrompt && !f.asJSON && terminal.Is(p.stdin):
		err := session.Interact(ctx)
		if other, ok := errors.AsType[*assistant.OtherRootsError](err); ok {
			f.Model, f.BaseURL, f.attach = "", "", nil // these were for the conversation that /resume has left
			return p.resumeWithRoots(ctx, r, f, "", other)
		}
		return err
	case !hasPrompt && !session.HasAttachments():
		return usagef("give a prompt, as an argument or on stdin")
	case f.asJSON:
		return session.AnswerJSON(ctx, prompt)
	}
	return session.Answer(ctx, prompt)
}

// chatRoots returns the folders that this run reads beside those of the config.
func (p *program) chatRoots(r *host.Runtime) ([]string, error) {
	var folders []string
	for _, root := range append(slices.Clip(p.options.Files.Roots), r.Roots.WorkDir()) {
		if root == "" {
			continue
		}
		folder, err := home.Abs(root)
		if err != nil {
			return nil, err
		}
		folders = append(folders, folder)
	}
	return folders, nil
}

// resumeWithRoots goes on with a conversation in a new runtime, which reads that conversation's folders.
func (p *program) resumeWithRoots(
	ctx context.Context, old *host.Runtime, f chatFlags, prompt string, other *assistant.OtherRootsError,
) error {
	p.close(old)
	if len(other.Roots) == 0 {
		p.options.Files.Roots = []string{""} // an empty list would mean the working directory
		p.notef("This conversation began without the working directory. `--root .` lets it read that.")
	} else {
		p.options.Files.Roots = other.Roots
		p.notef("This conversation reads %s, as before. --root names other folders.", strings.Join(other.Roots, ", "))
	}
	r, err := p.open()
	if err != nil {
		return err
	}
	defer p.close(r)

	f.Continue, f.Resume = false, other.ID
	return p.chat(ctx, r, f, prompt)
}

// chatOptions adds the runtime's parts to what the flags have set.
func (p *program) chatOptions(r *host.Runtime, options assistant.Options) assistant.Options {
	options.Registry = r.Registry
	options.Store = r.Store
	options.Secrets = p.options.Secrets
	options.Caller = r.Owner("chat")
	options.Tools = p.options.Only
	options.Choose = r.ChooseModel
	options.Instructions = r.Config.Instructions
	options.History = chatHistory(r)
	options.Stdin, options.Stdout, options.Stderr = p.stdin, p.stdout, p.stderr
	return options
}

func chatHistory(r *host.Runtime) lineedit.HistoryFile {
	return lineedit.HistoryFile(filepath.Join(r.Config.Home, "chat_history"))
}

// attachAll gives a session the files, and then any piped input.
func (p *program) attachAll(ctx context.Context, session *assistant.Session, paths []string) error {
	for _, path := range paths {
		if err := session.AttachFile(ctx, path); err != nil {
			return err
		}
	}
	if terminal.Is(p.stdin) {
		return nil
	}
	return session.AttachInput(ctx, p.stdin)
}

// manageConversations lists, shows or deletes. It needs no model.
func (p *program) manageConversations(ctx context.Context, r *host.Runtime, f chatFlags, shows bool) error {
	caller := r.Owner("chat")
	archive := assistant.Archive{DB: r.Store.DB(), Owner: caller.Owner, Secrets: p.options.Secrets, History: chatHistory(r)}
	switch {
	case f.list:
		conversations, err := archive.List(ctx, caller.Location())
		if err != nil {
			return err
		}
		return p.printConversations(conversations, f.asJSON)
	case shows:
		transcript, err := archive.Transcript(ctx, f.show)
		if err != nil {
			return err
		}
		_, _ = r.ChooseModel(transcript.Model, "") // only so that its key, if it has one, is a known secret
		if f.asJSON {
			transcript.Redact(p.options.Secrets)
			return p.printJSON(transcript)
		}
		return transcript.Print(p.stdout, p.options.Secrets)
	case len(f.delete) == 0:
		return usagef("--delete needs an id, which --list shows")
	}

	var errs []error
	for _, id := range f.delete {
		_, err := archive.Delete(ctx, id)
		if err == nil {
			p.notef("Deleted %s.", id)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (p *program) printConversations(conversations []assistant.Summary, asJSON bool) error {
	switch {
	case asJSON:
		return p.printJSON(append([]assistant.Summary{}, conversations...))
	case len(conversations) == 0:
		p.notef("There are no conversations.")
		return nil
	}
	return p.printText(assistant.Table(conversations, terminal.Width(p.stdout)))
}
