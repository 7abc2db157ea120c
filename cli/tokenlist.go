package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/host"
)

// A listedMember is a member, or the owner, with their connected clients.
type listedMember struct {
	access.Member
	Clients []access.Connection `json:"clients,omitempty"`
}

func (p *program) listTokensCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the members who have access, and the connected clients",
		Args:  cobra.NoArgs,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, _ []string) error {
			listed, err := listMembers(ctx, r.Access)
			if err != nil {
				return err
			}
			if asJSON {
				return p.printJSON(listed)
			}
			return p.printMembers(listed, r.Owner("cli").Location())
		}),
	}
	jsonFlag(command, &asJSON)
	return command
}

// listMembers has the owner only if they have connected a client.
func listMembers(ctx context.Context, a *access.Access) ([]listedMember, error) {
	members, err := a.Members(ctx)
	if err != nil {
		return nil, err
	}
	connections, err := a.Connections(ctx)
	if err != nil {
		return nil, err
	}

	listed := []listedMember{}
	for _, member := range append(members, access.Member{Name: miniclaw.OwnerName}) {
		isAnothers := func(c access.Connection) bool { return c.Owner != member.Owner }
		clients := slices.DeleteFunc(slices.Clone(connections), isAnothers)
		if member.Token != "" || len(clients) > 0 {
			listed = append(listed, listedMember{member, clients})
		}
	}
	return listed, nil
}

func (p *program) printMembers(listed []listedMember, zone *time.Location) error {
	var members, clients [][]string
	for _, m := range listed {
		for _, c := range m.Clients {
			clients = append(clients, []string{
				c.ID, m.Name, c.ClientName, c.Created.In(zone).Format(time.DateTime), c.Renewed.In(zone).Format(time.DateTime),
			})
		}
		expires := m.Expires.In(zone).Format(time.DateTime)
		if m.Expires.IsZero() {
			expires = "never"
		} else if !m.Active() {
			expires = "expired"
		}
		if m.Owner != "" {
			members = append(members, []string{m.Name, describeRights(m.Member), m.Timezone, expires})
		}
	}

	err := p.printTable([]string{"NAME", "TOOLS", "TIME ZONE", "EXPIRES"}, members, "Nobody has a token.")
	if err != nil || clients == nil {
		return err
	}
	fmt.Fprintln(p.stdout)
	return p.printTable([]string{"CLIENT", "ACTS AS", "CALLS ITSELF", "CONNECTED", "RENEWED"}, clients, "")
}
