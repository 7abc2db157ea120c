package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/doctor"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/install"
	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
)

// An installation is one run of install or uninstall.
type installation struct {
	*program
	runtime                             *host.Runtime // nil if no server or worker is being installed
	home                                string
	removes                             bool
	serverName                          string
	project, noGuard, guardOnly, dryRun bool
}

func (p *program) installCommand() *cobra.Command {
	in := &installation{program: p}
	command := in.command("install", "Connect a client, or start a worker at login", "worker", "json")
	command.Example = "  " + p.name() + " install claude-desktop --root ~/luogu --output ~/blog\n" +
		"  " + p.name() + " install codex --name orders --config shop.yaml --tools custom"
	command.Flags().BoolVar(&p.options.ReadOnly, "read-only", false, "offer only the tools that change nothing")
	return command
}

func (p *program) uninstallCommand() *cobra.Command {
	return (&installation{program: p, removes: true}).command("uninstall", "Take back what install did", "worker")
}

func (in *installation) command(verb, short string, otherTargets ...string) *cobra.Command {
	var targets []string
	for _, client := range (install.Machine{Getenv: os.Getenv}).Clients() {
		targets = append(targets, client.Name)
	}
	targets = append(targets, otherTargets...)
	command := &cobra.Command{
		Use:       verb + " CLIENT",
		Short:     short,
		Long:      short + ". CLIENT is one of " + strings.Join(targets, ", ") + ".",
		ValidArgs: targets,
		RunE: plain(func(ctx context.Context, args []string) error {
			switch {
			case len(args) != 1:
				return usagef("name one of %s", strings.Join(targets, ", "))
			case !slices.Contains(targets, args[0]):
				return usagef("unknown client %q%s", args[0], suggest.Hint(args[0], targets))
			}
			return in.run(ctx, args[0])
		}),
	}
	flags := command.Flags()
	flags.StringVar(&in.serverName, "name", in.name(), "the server's `NAME` in the client, to have several side by side")
	flags.BoolVar(&in.project, "project", false, "use this folder's settings in place of the user's")
	flags.BoolVar(&in.noGuard, "no-guard", false, "leave the hooks alone")
	flags.BoolVar(&in.guardOnly, "guard-only", false, "leave the servers alone")
	flags.BoolVar(&in.dryRun, "dry-run", false, "show what would change, and change nothing")
	command.MarkFlagsMutuallyExclusive("no-guard", "guard-only")
	return command
}

func (in *installation) run(ctx context.Context, target string) (err error) {
	switch {
	case !regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,31}$`).MatchString(in.serverName):
		return usagef("--name takes up to 32 letters, digits, _ and -")
	case (target == "worker" || target == "json") && (in.project || in.guardOnly),
		target == "worker" && in.options.ReadOnly:
		return usagef("%s takes no --project or --guard-only, and a worker no --read-only", target)
	}
	if in.home, err = home.Dir(); err != nil {
		return err
	}
	if !in.removes && !in.guardOnly { // so that no client gets a server that cannot start
		if in.runtime, err = in.open(); err != nil {
			return err
		}
		defer in.close(in.runtime)
	}
	launch, err := install.NewLaunch(in.name(), install.LaunchFlags{
		Config: host.NamedConfig(in.options.Config), Tools: in.options.Only,
		Roots: in.options.Files.Roots, WriteRoots: in.options.Files.WriteRoots, Output: in.options.Files.Output,
	})
	if err != nil {
		return err
	}
	if launch.IsTemporary() && !in.removes {
		return fmt.Errorf("`go run` will delete this copy of the program; "+
			"build one that stays, with `go install` or `go build`, and run its `install %s`", target)
	}
	machine, err := install.ThisMachine(in.project)
	if err != nil {
		return err
	}
	switch target {
	case "json":
		return in.printJSON(map[string]any{"mcpServers": map[string]any{in.serverName: launch.Server(in.options.ReadOnly)}})
	case "worker":
		service := machine.Service(in.serverName+"-worker", launch.Worker(), in.home)
		in.preview("worker", service.Command)
		return in.worker(ctx, service)
	}
	client, _ := machine.Client(target) // the command has checked it
	return in.client(client, launch)
}

func (in *installation) client(client install.Client, launch install.Launch) error {
	switch {
	case client.ServerFile == "":
		return usagef("%s has no settings for one project; leave out --project", client.Title)
	case client.HookFile == "" && in.guardOnly:
		return usagef("%s has no hooks for the guard", client.Title)
	}
	setup := install.Setup{
		Program: launch.Program,
		Name:    in.serverName,
		Server:  launch.Server(in.options.ReadOnly),
		Guard:   launch.Guard(),
	}
	parts, next := []string{"the server " + in.serverName}, client.Next
	if in.guardOnly {
		setup.Name, parts = "", nil
	}
	if in.noGuard || client.HookFile == "" {
		setup.Guard = nil
	} else {
		parts = append(parts, "the guard")
		next = strings.TrimSpace(next + " " + client.NextForHook)
	}
	plan := client.Install
	if in.removes {
		plan = client.Uninstall
	}
	changes, err := plan(setup)
	if err != nil {
		return err
	}
	if setup.Name != "" {
		in.preview("server", append([]string{setup.Server.Command}, setup.Server.Args...))
	}
	in.preview("guard", setup.Guard)
	in.noteReplacedFlags(client, setup)
	if err := in.apply(changes); err != nil || in.dryRun {
		return err
	}
	if in.removes {
		if hook, _ := client.Hook(launch.Program); hook != nil && setup.Guard != nil {
			in.notef("The guard stays while %s has another of our servers; --guard-only removes it.", client.Title)
		}
		if changes != nil {
			in.notef("Restart %s. Your todos, notes and config stay in %s.", client.Title, in.home)
		}
		return nil
	}
	if !in.guardOnly {
		in.noteGaps()
	}
	if in.project {
		next += " If it asks whether to trust this project's settings, say yes."
	}
	return in.printText(fmt.Sprintf("%s has %s.\nNext: %s", client.Title, strings.Join(parts, " and "), next))
}

// noteReplacedFlags keeps a second install from silently taking away the roots
// or the limits of the first.
func (in *installation) noteReplacedFlags(client install.Client, setup install.Setup) {
	servers, _ := client.Servers(setup.Program) // planning has read the same file
	old, found := servers[setup.Name]
	if found && !in.removes && slices.ContainsFunc(old.Args, func(arg string) bool {
		return !slices.Contains(setup.Server.Args, arg)
	}) {
		in.notef("Note: this replaces the flags that %s had; to keep them, install again with: %s", setup.Name, old.Flags())
	}
}

// noteGaps says what the program will lack when something else starts it.
func (in *installation) noteGaps() {
	for _, f := range doctor.Gaps(context.Background(), in.runtime) {
		in.notef("Note: %s", f.Detail)
	}
}

func (in *installation) worker(ctx context.Context, service install.Service) error {
	plan := service.Install
	if in.removes {
		plan = service.Uninstall
	}
	changes, err := plan()
	if err != nil {
		return err
	}
	if in.dryRun || in.removes && changes == nil {
		return in.apply(changes)
	}
	service.Stop(ctx)
	if err := in.apply(changes); err != nil || in.removes {
		return err
	}
	if err := service.Start(ctx); err != nil {
		return fmt.Errorf("%wMend that and install again, or start `%s worker` yourself", err, in.name())
	}
	in.noteGaps()
	for _, f := range doctor.WorkerGaps(ctx, in.runtime) {
		in.notef("Note: %s: %s", f.Check, f.Detail)
	}
	return in.printText("The worker has been started, and will start at each login.")
}

// preview shows a command line, and never the settings around it, which may hold keys.
func (in *installation) preview(part string, argv []string) {
	if in.dryRun && !in.removes && argv != nil {
		fmt.Fprintf(in.stdout, "The %s: %q\n", part, argv)
	}
}

func (in *installation) apply(changes []install.Change) error {
	if changes == nil {
		return in.printText("Nothing to change.")
	}
	for _, change := range changes {
		report := "Would change " + change.Path
		if !in.dryRun {
			backup, err := change.Apply(filepath.Join(in.home, "backups", "settings"))
			if err != nil {
				return err
			}
			report = "Created " + change.Path
			if backup != "" {
				report = "Changed " + change.Path + " (the old file is " + backup + ")"
			}
			if change.After == nil {
				report = "Removed " + change.Path
			}
		}
		if err := in.printText(report); err != nil {
			return err
		}
	}
	return nil
}
