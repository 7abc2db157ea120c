package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/connect"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/install"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// An addition is one run of add or remove.
type addition struct {
	*program
	request         connect.Request
	oauth           remote.OAuth
	headers, env    []string
	from            string
	project, grants bool
}

func (p *program) addCommand() *cobra.Command {
	a := &addition{program: p}
	command := &cobra.Command{
		Use:   "add NAME TARGET | NAME -- COMMAND… | --from CLIENT",
		Short: "Connect a database, an API or an MCP server",
		Long: "Connect a database, an API or an MCP server. TARGET is a postgres:// or mysql:// address, a SQLite file, " +
			"an OpenAPI description's file or URL, or an MCP server's URL. COMMAND starts a server on stdio.",
		Example: "  " + p.name() + " add shop postgres://me:secret@db/shop --hide customer.email\n" +
			"  " + p.name() + " add tickets openapi.json --header 'Authorization: Bearer TOKEN'\n" +
			"  " + p.name() + " add git -- uvx mcp-server-git\n" +
			"  " + p.name() + " add --from claude-desktop",
	}
	command.RunE = a.changing(func(ctx context.Context, args []string) error {
		if a.from != "" {
			return a.moveFrom(ctx, command, args)
		}
		return a.add(ctx, args, command.ArgsLenAtDash())
	})

	flags := command.Flags()
	flags.StringSliceVar(&a.request.Hide, "hide", nil,
		"keep this `COLUMN` or table of a database from being read (repeats)")
	flags.BoolVar(&a.grants, "grants", false, "make a database login for exploring if one is needed, without asking")
	flags.StringVar(&a.request.BaseURL, "base-url", "", "send an API's requests to this `URL`")
	flags.StringArrayVar(&a.headers, "header", nil, "send this `'NAME: VALUE'` with each request (repeats)")
	flags.StringArrayVar(&a.env, "env", nil, "give a command this `NAME=VALUE` (repeats)")
	flags.StringSliceVar(&a.request.Include, "include", nil,
		"take only the operations, tools or, with --from, servers that match this `PATTERN`; ! leaves out (repeats)")
	flags.StringVar(&a.oauth.ClientID, "client-id", "", "sign in to a server as the OAuth client with this `ID`")
	flags.StringVar(&a.oauth.ClientSecret, "client-secret", "", "that client's `SECRET`")
	flags.IntVar(&a.oauth.CallbackPort, "callback-port", 0, "come back from signing in to this `PORT` of localhost")
	a.clientFlags(command, "move the servers of this `CLIENT` behind the gate")
	return command
}

func (p *program) removeCommand() *cobra.Command {
	a := &addition{program: p}
	command := &cobra.Command{
		Use:   "remove NAME | --from CLIENT",
		Short: "Disconnect a database, an API or an MCP server",
		RunE:  a.changing(a.remove),
	}
	a.clientFlags(command, "give this `CLIENT` back the servers that add --from took")
	return command
}

func (a *addition) clientFlags(command *cobra.Command, usage string) {
	command.Flags().StringVar(&a.from, "from", "", usage)
	command.Flags().BoolVar(&a.project, "project", false, "with --from, use this folder's settings in place of the user's")
}

// changing makes a command's function of a body that changes the config, or else fails and changes nothing.
func (a *addition) changing(do func(context.Context, []string) error) cobraFunc {
	return plain(func(ctx context.Context, args []string) error {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		a.maskLog()
		if a.project && a.from == "" {
			return usagef("--project goes with --from")
		}
		return do(ctx, args)
	})
}

// unchanged returns the error of a change that failed.
func unchanged(err error) error {
	if errors.Is(err, connect.ErrUsage) {
		return usagef("%w", err)
	}
	return fmt.Errorf("%w\nNothing was written", err)
}

// add takes the place of -- among args, or -1.
func (a *addition) add(ctx context.Context, args []string, dash int) (err error) {
	req := a.request
	switch {
	case dash == 1 && len(args) > 1:
		req.Command = args[1:]
	case dash < 0 && len(args) == 2:
		req.Target = args[1]
	default:
		return usagef("give a name and a target, as in `%s add shop shop.db`, or a name, -- and a server's command",
			a.name())
	}
	req.Name = args[0]

	req.Headers, err = parsePairs(a.headers, ":", "--header takes 'NAME: VALUE'")
	if err != nil {
		return err
	}
	req.Env, err = parsePairs(a.env, "=", "--env takes NAME=VALUE")
	if err != nil {
		return err
	}
	if a.oauth.ClientID != "" || a.oauth.CallbackPort != 0 {
		req.OAuth = &a.oauth
	}

	result, err := connect.Add(ctx, a.options, req, a.user(ctx))
	if err != nil {
		return unchanged(err)
	}
	return a.printMasked(a.describeAdded(result))
}

// parsePairs returns nil for none. Its error quotes nothing, since a value may be a secret.
func parsePairs(pairs []string, separator, usage string) (map[string]string, error) {
	if pairs == nil {
		return nil, nil
	}

	values := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, separator)
		if !ok || name == "" || strings.ContainsAny(name, " =") {
			return nil, usagef("%s", usage)
		}
		values[name] = strings.TrimSpace(value)
	}
	return values, nil
}

func (a *addition) user(ctx context.Context) connect.User {
	confirm := func(reason string) bool {
		if a.grants || !terminal.Is(a.stdin) {
			return a.grants
		}
		reply, _ := a.ask(ctx, fmt.Sprintf("Exploring needs a login that can only read, and %s.\n"+
			"Make one in the database, as `%s grants --apply` does? [y/N]", reason, a.name()))
		return reply == "y" || reply == "yes"
	}
	return connect.User{ConfirmGrants: confirm, SignIn: a.showSignIn}
}

func (a *addition) moveFrom(ctx context.Context, command *cobra.Command, args []string) error {
	isForOne := slices.ContainsFunc(strings.Fields("hide grants base-url header env client-id"), command.Flags().Changed)
	if len(args) > 0 || isForOne {
		return usagef("--from takes no name or target, and only --include and --project")
	}
	client, err := a.client()
	if err != nil {
		return err
	}

	launch, err := install.NewLaunch(a.name(), install.LaunchFlags{Config: host.NamedConfig(a.options.Config)})
	if err != nil {
		return err
	}
	if launch.IsTemporary() {
		return errors.New("`go run` will delete this copy of the program, which the client starts; build one that stays")
	}
	client.Setup = install.Setup{Program: launch.Program, Name: a.name(), Server: launch.Server(false)}

	result, err := connect.MoveFrom(ctx, a.options, client, a.request.Include, a.user(ctx))
	if err != nil {
		return unchanged(err)
	}
	wayBack := fmt.Sprintf("%s remove --from %s", a.name(), client.Name)
	if a.project {
		wayBack += " --project"
	}
	return a.printMasked(fmt.Sprintf("%s\nNext: %s\nThe way back: %s", a.describeAdded(result), client.Next, wayBack))
}

// client returns the one that --from names.
func (a *addition) client() (connect.Client, error) {
	machine, err := install.ThisMachine(a.project)
	if err != nil {
		return connect.Client{}, err
	}

	client, ok := machine.Client(a.from)
	if !ok {
		var names []string
		for _, known := range machine.Clients() {
			names = append(names, known.Name)
		}
		return connect.Client{}, usagef("unknown client %q%s", a.from, suggest.Hint(a.from, names))
	}
	if client.ServerFile == "" {
		return connect.Client{}, usagef("%s has no settings for one project; leave out --project", client.Title)
	}
	return connect.Client{Client: client, Machine: machine}, nil
}

func (a *addition) remove(ctx context.Context, args []string) error {
	if a.from == "" && len(args) == 1 {
		result, err := connect.Remove(ctx, a.options, args[0])
		if err != nil {
			return unchanged(err)
		}
		return a.printMasked(describeRemoved(result))
	}
	if a.from == "" || len(args) > 0 {
		return usagef("give one name, or --from CLIENT")
	}

	client, err := a.client()
	if err != nil {
		return err
	}
	result, err := connect.MoveBack(ctx, a.options, client)
	if err != nil {
		return unchanged(err)
	}
	return a.printMasked(describeRemoved(result) + "\nNext: " + client.Next)
}

func (p *program) printMasked(text string) error {
	return p.printText(p.options.Secrets.MaskResult(text))
}
