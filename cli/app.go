// Package cli is miniclaw's command line: flags and printing.
//
// Begin with [App], which gives any program all of the commands, with its own
// tools beside the built-in ones.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/markdown"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// An App is a program with miniclaw's commands.
type App struct {
	Name    string // of the program and its MCP server; "miniclaw" if empty
	Version string // the module's version if empty
	Tools   []miniclaw.Tool
	// Hooks see every call, after the guard and before the config's rules.
	Hooks []miniclaw.Hook
}

// Main runs the command in os.Args, and exits.
func (a App) Main() {
	os.Exit(a.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run runs one command and returns its exit status: 0 if it is done, 1 if it
// failed and 2 for wrong usage. Results go to stdout, and all else to stderr.
func (a App) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	p := &program{stdin: stdin, stdout: stdout, stderr: stderr, options: host.Options{
		Name:    cmp.Or(a.Name, "miniclaw"),
		Version: cmp.Or(a.Version, moduleVersion()),
		Tools:   a.Tools,
		Hooks:   a.Hooks,
		Secrets: &miniclaw.Secrets{},
	}}
	root := p.rootCommand()
	root.SetArgs(append([]string{}, args...)) // never nil, which would mean os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		err = p.helpErr
	}
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok { // it is cobra's own, and so about the command line
		exit = exitError{2, fmt.Errorf("%w\nRun '%s --help' for usage", err, command.CommandPath())}
	}
	if exit.cause != nil {
		p.note(slog.LevelError, fmt.Sprintf("%s: %v", p.name(), exit.cause))
	}
	return exit.status
}

func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

func (p *program) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           p.name(),
		Short:         "Give any AI agent your own tools, safely",
		Version:       p.options.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetHelpFunc(p.printHelp)

	flags, o := root.PersistentFlags(), &p.options
	flags.StringVar(&o.Config, "config", "", "read this `FILE` in place of miniclaw.yaml in miniclaw's home")
	flags.StringSliceVar(&o.Only, "tools", nil,
		"offer only the tools that match this `PATTERN`: a name, category or glob (repeats)")
	flags.StringArrayVar(&o.Files.Roots, "root", nil,
		"let the tools read this `DIR`, in place of the working directory (repeats)")
	flags.StringArrayVar(&o.Files.WriteRoots, "write-root", nil, "let the tools read and write this `DIR` (repeats)")
	flags.StringVar(&o.Files.Output, "output", "",
		"save Markdown in this `DIR`, or in this one FILE.md (default outputs in miniclaw's home)")

	addGroup(root, "Set up",
		p.installCommand(), p.uninstallCommand(), p.addCommand(), p.removeCommand(), p.loginCommand(),
		p.grantsCommand(), p.initCommand(), p.secretCommand(), p.doctorCommand())
	addGroup(root, "Use the tools",
		p.serveCommand(), p.toolsCommand(), p.callCommand(), p.chatCommand(), p.todoCommand(), p.noteCommand(),
		p.logCommand(), p.undoCommand())
	addGroup(root, "Coding agents", withHomeFlag(p.guardCommand()), p.changesCommand(), p.revertCommand())
	addGroup(root, "Approvals and teams", p.approveCommand(), p.rejectCommand(), p.tokenCommand(), p.consoleCommand())
	addGroup(root, "Workflows", p.runCommand(), p.runsCommand(), withEnvFileFlag(withHomeFlag(p.workerCommand())))
	addGroup(root, "Your data", p.exportCommand(), p.importCommand(), p.backupCommand(), p.restoreCommand())
	return root
}

// addGroup adds commands that the help lists together, under title.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// someArgs wants at least one argument, and names it as the usage line does.
func someArgs(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("an argument is missing: %s", command.UseLine())
	}
	return nil
}

// oneArg is someArgs for exactly one.
func oneArg(command *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("give one argument, not %d: %s", len(args), command.UseLine())
	}
	return someArgs(command, args)
}

func (p *program) printHelp(command *cobra.Command, _ []string) {
	const noise = "[=true|false]" // what pflag puts after every switch
	usage := command.UsageString()
	width := terminal.Width(p.stdout) // 0 in a pipe, which wraps nothing
	for _, flags := range []*pflag.FlagSet{command.LocalFlags(), command.InheritedFlags()} {
		wrapped := strings.TrimSpace(flags.FlagUsagesWrapped(width))
		usage = strings.Replace(usage, strings.TrimSpace(flags.FlagUsages()), wrapped, 1)
	}
	usage = strings.ReplaceAll(usage, noise, strings.Repeat(" ", len(noise)))
	about := strings.TrimSpace(cmp.Or(command.Long, command.Short))
	fmt.Fprintf(p.stdout, "%s\n\n%s", markdown.Wrap(about, width), usage)
}
