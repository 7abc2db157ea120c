package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/when"
	"github.com/miniclaw/miniclaw/internal/zone"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/workflow"
)

// shareWithMembers makes the tools added so far a token's default. It takes
// their names, since a declared tool could claim one of their categories.
func (h *host) shareWithMembers() error {
	for _, tool := range h.registry.Loaded(miniclaw.Caller{}) {
		h.memberTools = append(h.memberTools, tool.Name)
	}
	return nil
}

// rightsOf returns what a member may do, which is never more than this server offers.
func (h *host) rightsOf(member store.Member) miniclaw.Caller {
	caller := h.caller("http")
	caller.Owner, caller.ReadOnly = member.Owner, caller.ReadOnly || member.ReadOnly
	if location, err := zone.Load(member.Timezone); err == nil {
		caller.Zone = location
	}
	if caller.Tools = member.Tools; len(member.Tools) == 0 {
		caller.Tools = h.memberTools
	}
	if len(h.registry.Loaded(caller.Narrow(workflow.Category))) > 0 { // whoever can start a run can ask after it
		caller.Tools = append(slices.Clip(caller.Tools), workflow.StatusTool)
	}
	return caller
}

func (h *host) tokenCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "token",
		Short: "Give members of a team access over HTTP",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return usagef("token needs create, list or revoke") },
	}
	command.AddCommand(h.createTokenCommand(), h.listTokensCommand(), &cobra.Command{
		Use:   "revoke NAME",
		Short: "End a member's access; their data stays",
		Args:  cobra.ExactArgs(1),
		RunE: h.run(func(ctx context.Context, args []string) error {
			if err := h.store.RevokeToken(ctx, args[0]); err != nil {
				return err
			}
			return h.printText("Revoked the token of " + args[0] + ".")
		}),
	})
	return command
}

func (h *host) createTokenCommand() *cobra.Command {
	var readOnly, rotate bool
	var timezone, expires string
	command := &cobra.Command{
		Use:   "create NAME",
		Short: "Print a new member's token",
		Long:  "Print a new member's token. It allows the built-in todo, note and utility tools or, with --tools, those that match.",
		Args:  cobra.ExactArgs(1),
	}
	given := command.Flags().Changed
	command.RunE = h.run(func(ctx context.Context, args []string) error {
		name := args[0]
		if name == "" || len(name) > 100 || strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }) {
			return usagef("a name is one word of at most 100 bytes")
		}
		if _, err := zone.Load(timezone); timezone != "" && err != nil {
			return usagef("--timezone: %w", err)
		}
		expiry, err := expiryOf(expires)
		if err != nil {
			return err
		}
		token, member, err := h.store.IssueToken(ctx, name, rotate, func(m *store.Member) {
			setIf(given("read-only"), &m.ReadOnly, readOnly)
			setIf(given("tools"), &m.Tools, h.flags.tools)
			setIf(given("timezone"), &m.Timezone, timezone)
			setIf(given("expires"), &m.Expires, expiry)
		})
		if err != nil {
			return err
		}
		h.notef("%s may use %s. The token is shown only this once.", name, describeRights(member))
		return h.printText(token)
	})
	flags := command.Flags()
	flags.BoolVar(&readOnly, "read-only", false, "allow only the tools that change nothing")
	flags.StringVar(&timezone, "timezone", "", "the member's IANA time `ZONE`; the server's if left out")
	flags.StringVar(&expires, "expires", "never", "end the token after this `DURATION`, such as 12h or 30d")
	flags.BoolVar(&rotate, "rotate", false, "replace NAME's token, keeping their data and the settings not given again")
	return command
}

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

func describeRights(member store.Member) string {
	rights := cmp.Or(strings.Join(member.Tools, ", "), "todo, note, utility")
	if member.ReadOnly {
		rights += " (read-only)"
	}
	return rights
}

func (h *host) listTokensCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the members who have a token",
		Args:  cobra.NoArgs,
		RunE: h.run(func(ctx context.Context, _ []string) error {
			members, err := h.store.Members(ctx)
			if err != nil {
				return err
			}
			members = slices.DeleteFunc(members, func(m store.Member) bool { return m.Token == "" })
			if asJSON {
				return h.printJSON(members)
			}
			var rows [][]string
			for _, m := range members {
				expires := m.Expires.In(h.owner.Location()).Format(time.DateTime)
				if m.Expires.IsZero() {
					expires = "never"
				} else if !m.Active() {
					expires = "expired"
				}
				rows = append(rows, []string{m.Name, describeRights(m), m.Timezone, expires})
			}
			return h.printTable([]string{"NAME", "TOOLS", "TIME ZONE", "EXPIRES"}, rows, "Nobody has a token.")
		}),
	}
	jsonFlag(command, &asJSON)
	return command
}
