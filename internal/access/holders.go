package access

import (
	"context"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
)

// A Holder is a member who is not revoked, or the machine's owner, with their connected clients.
type Holder struct {
	Member
	Clients []Connection `json:"clients,omitempty"`
}

// Holders returns them by name. The owner comes last, and only if they have connected a client.
func (a *Access) Holders(ctx context.Context) ([]Holder, error) {
	members, err := a.Members(ctx)
	if err != nil {
		return nil, err
	}
	connections, err := a.Connections(ctx)
	if err != nil {
		return nil, err
	}
	clients := map[string][]Connection{}
	for _, c := range connections {
		clients[c.Owner] = append(clients[c.Owner], c)
	}

	holders := []Holder{}
	for _, member := range append(members, Member{Name: miniclaw.OwnerName}) {
		if member.Token != "" || clients[member.Owner] != nil {
			holders = append(holders, Holder{member, clients[member.Owner]})
		}
	}
	return holders, nil
}

// Rights says, for people, which tools the member may use.
func (m Member) Rights() string {
	patterns := m.Tools
	if len(patterns) == 0 || pattern.OnlyExcludes(patterns) {
		patterns = append([]string{"todo", "note", "utility"}, patterns...)
	}
	rights := strings.Join(patterns, ", ")
	if m.ReadOnly {
		rights += " (read-only)"
	}
	return rights
}
