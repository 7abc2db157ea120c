package cli

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/when"
	"github.com/miniclaw/miniclaw/internal/lib/zone"
)

func (p *program) tokenCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "token",
		Short: "Give members of a team access over HTTP",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return usagef("token needs create, key, list or revoke") },
	}
	command.AddCommand(p.createTokenCommand(), p.keyCommand(), p.listTokensCommand(), p.revokeCommand())
	return command
}

func (p *program) revokeCommand() *cobra.Command {
	var freeName bool
	command := &cobra.Command{
		Use:   "revoke NAME|CLIENT",
		Short: "End the access of a member, or of one connected client; their data stays",
		Args:  oneArg,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			connections, err := r.Access.Connections(ctx)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(connections, func(c access.Connection) bool { return c.ID == args[0] }) {
				if err := r.Access.Disconnect(ctx, args[0], "cli"); err != nil {
					return err
				}
				return p.printText("Disconnected " + args[0] + ".")
			}
			if err := r.Access.Revoke(ctx, args[0], "cli", freeName); err != nil {
				return err
			}
			return p.printText("Revoked the token of " + args[0] + ".")
		}),
	}
	command.Flags().BoolVar(&freeName, "free-name", false,
		"let someone else have the name, such as a new holder of that e-mail address")
	return command
}

func (p *program) createTokenCommand() *cobra.Command {
	var application access.Application
	var readOnly bool
	var timezone, expires string
	command := &cobra.Command{
		Use:   "create NAME",
		Short: "Print a new member's token",
		Long: "Print a new member's token, for their agents, and on stderr their sign-in key, for them alone. " +
			"The token allows the built-in todo, note and utility tools or, with --tools, those that match.",
		Args: oneArg,
	}
	given := command.Flags().Changed
	command.RunE = p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
		name := args[0]
		if !isMemberName(name) {
			return usagef("a name is one word of at most 100 bytes")
		}
		if _, err := zone.Load(timezone); timezone != "" && err != nil {
			return usagef("--timezone: %w", err)
		}
		expiry, err := expiryOf(expires)
		if err != nil {
			return err
		}
		application.Name, application.Via = name, "cli"
		application.Set = func(m *access.Member) {
			setIf(given("read-only"), &m.ReadOnly, readOnly)
			setIf(given("tools"), &m.Tools, p.options.Only)
			setIf(given("timezone"), &m.Timezone, timezone)
			setIf(given("expires"), &m.Expires, expiry)
		}
		credentials, member, err := r.Access.Issue(ctx, application)
		if err != nil {
			return err
		}
		p.notef("%s may use %s. The token (mc_…) is for their agents. The key is for them alone: "+
			"it signs in to the console, and answers questions. Both are shown only this once.",
			name, member.Rights())
		p.notef("Sign-in key: %s", credentials.Key)
		return p.printText(credentials.Token)
	})
	flags := command.Flags()
	flags.BoolVar(&readOnly, "read-only", false, "allow only the tools that change nothing")
	flags.StringVar(&timezone, "timezone", "", "the member's IANA time `ZONE`; the server's if left out")
	flags.StringVar(&expires, "expires", "never", "end the token after this `DURATION`, such as 12h or 30d")
	flags.BoolVar(&application.Rotate, "rotate", false,
		"replace NAME's token and key, keeping their data and the settings not given again")
	flags.BoolVar(&application.ReuseName, "reuse-name", false,
		"give a revoked member's name, and so the rules and rows that follow it, to someone else")
	command.MarkFlagsMutuallyExclusive("rotate", "reuse-name")
	return command
}

func (p *program) keyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "key NAME",
		Short: "Print a new sign-in key for a member, and keep their token",
		Args:  oneArg,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, args []string) error {
			key, err := r.Access.IssueKey(ctx, args[0], "cli")
			if err != nil {
				return err
			}
			p.notef("This key is for %s alone, and for no agent. It is shown only this once.", args[0])
			return p.printText(key)
		}),
	}
}

func isMemberName(name string) bool {
	const maxLength = 100
	breaksWord := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }
	return name != "" && len(name) <= maxLength && !strings.ContainsFunc(name, breaksWord)
}

// setIf sets a field only if its flag was given, so that --rotate keeps the other settings.
func setIf[T any](given bool, field *T, value T) {
	if given {
		*field = value
	}
}

func expiryOf(lifetime string) (time.Time, error) {
	if lifetime == "never" {
		return time.Time{}, nil
	}
	duration, err := when.ParseDuration(lifetime)
	if err != nil || duration == 0 {
		return time.Time{}, usagef("--expires takes a duration such as 12h or 30d, or never")
	}
	return time.Now().Add(duration), nil
}
