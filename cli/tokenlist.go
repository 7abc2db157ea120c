package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/host"
)

func (p *program) listTokensCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List the members who have access, and the connected clients",
		Args:  cobra.NoArgs,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, _ []string) error {
			listed, err := r.Access.Holders(ctx)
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

func (p *program) printMembers(listed []access.Holder, zone *time.Location) error {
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
			members = append(members, []string{m.Name, m.Rights(), m.Timezone, expires})
		}
	}

	err := p.printTable([]string{"NAME", "TOOLS", "TIME ZONE", "EXPIRES"}, members, "Nobody has a token.")
	if err != nil || clients == nil {
		return err
	}
	fmt.Fprintln(p.stdout)
	return p.printTable([]string{"CLIENT", "ACTS AS", "CALLS ITSELF", "CONNECTED", "RENEWED"}, clients, "")
}
