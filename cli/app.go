// Package cli is miniclaw's command line, and the one place where its parts are
// wired together. A program that runs an [App] gets every command, with its own
// tools beside the built-in ones.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/terminal"
)

// An App is a program with miniclaw's commands.
type App struct {
	Name    string // of the program and its MCP server; "miniclaw" if empty
	Version string // the module's version if empty
	Tools   []miniclaw.Tool
}

// Main runs the command in os.Args, and exits.
func (a App) Main() {
	os.Exit(a.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run runs one command and returns its exit status: 0 if it is done, 1 if it
// failed and 2 for wrong usage. Results go to stdout, and all else to stderr.
func (a App) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a.Name, a.Version = cmp.Or(a.Name, "miniclaw"), cmp.Or(a.Version, moduleVersion())
	h := &host{app: a, stdin: stdin, stdout: stdout, stderr: stderr, secrets: &miniclaw.Secrets{}}
	root := h.rootCommand()
	root.SetArgs(append([]string{}, args...)) // never nil, which would mean os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok { // it is cobra's own, and so about the command line
		exit = exitError{2, fmt.Errorf("%w\nRun '%s --help' for usage", err, command.CommandPath())}
	}
	if exit.cause != nil {
		h.notef("%s: %v", a.Name, exit.cause)
	}
	return exit.status
}

func (h *host) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           h.app.Name,
		Short:         "Give any AI agent your own tools, safely",
		Version:       h.app.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetHelpFunc(func(command *cobra.Command, _ []string) {
		const noise = "[=true|false]" // what pflag puts after every switch
		usage := strings.ReplaceAll(command.UsageString(), noise, strings.Repeat(" ", len(noise)))
		fmt.Fprintf(h.stdout, "%s\n\n%s", strings.TrimSpace(cmp.Or(command.Long, command.Short)), usage)
	})
	h.flags.register(root)
	root.AddCommand(
		h.serveCommand(),
		h.toolsCommand(),
		h.callCommand(),
		h.chatCommand(),
		withHomeFlag(h.guardCommand()),
		h.installCommand(),
		h.uninstallCommand(),
		h.initCommand(),
		h.secretCommand(),
		h.doctorCommand(),
		h.runCommand(),
		h.runsCommand(),
		withHomeFlag(h.workerCommand()),
		h.logCommand(),
		h.undoCommand(),
		h.answerCommand("approve", "Let a waiting call or run go on", true),
		h.answerCommand("reject", "Refuse a waiting call, or stop a waiting run", false),
		h.exportCommand(),
		h.importCommand(),
		h.tokenCommand(),
	)
	return root
}

// An exitError ends the program with a status. A nil cause has been told already.
type exitError struct {
	status int
	cause  error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

func usagef(format string, args ...any) error { return exitError{2, fmt.Errorf(format, args...)} }

// An action is the body of a command.
type action func(ctx context.Context, args []string) error

// plain makes a command's function of an action that needs no config.
func plain(do action) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		err := do(command.Context(), args)
		if _, ok := errors.AsType[exitError](err); ok || err == nil {
			return err
		}
		return exitError{1, err}
	}
}

// wired runs an action with the config read and the tools ready.
func (h *host) wired(do action) action {
	return func(ctx context.Context, args []string) error {
		defer h.close()
		if err := h.open(); err != nil {
			return err
		}
		return do(ctx, args)
	}
}

// run is what most commands need: they are wired, and Ctrl-C ends their
// context, so that they can finish in order. A second Ctrl-C ends the program.
func (h *host) run(do action) func(*cobra.Command, []string) error {
	return plain(h.wired(func(ctx context.Context, args []string) error {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop)
		return do(ctx, args)
	}))
}

// notef writes a line for the user to stderr.
func (h *host) notef(format string, args ...any) {
	fmt.Fprintln(h.stderr, terminal.Clean(h.secrets.Mask(fmt.Sprintf(format, args...))))
}

func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
