// Package access knows who a caller is and what they may do: the members of a
// team, their tokens and connected clients, and the sessions of browsers.
//
// Begin with [New]. A server then asks a [Door] who has sent each request.
package access

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/zone"
)

// A Policy says what this process offers.
type Policy struct {
	// Owner holds the rights of the machine's owner, which no member's exceed.
	Owner miniclaw.Caller
	// DefaultTools are the names of the tools of a member whose token names none.
	DefaultTools []string
	// Implied, if not nil, returns the tools that come with those that a caller has.
	Implied func(miniclaw.Caller) []string
}

// Access keeps the members, and gives them their rights.
type Access struct {
	db     *db.DB
	policy Policy
}

// New returns the access to a database's members.
func New(database *db.DB, policy Policy) *Access { return &Access{database, policy} }

// ErrNoAccess matches the error for someone who may no longer do anything.
var ErrNoAccess = errors.New("the run's owner has no access")

// RightsByName returns what the member with that name, or the machine's owner, may do at this moment.
func (a *Access) RightsByName(ctx context.Context, name string) (miniclaw.Caller, error) {
	if name == miniclaw.OwnerName {
		return a.policy.Owner, nil
	}
	members, err := a.Members(ctx)
	if err != nil {
		return miniclaw.Caller{}, err
	}
	var names []string
	for _, member := range members {
		if member.Active() && member.Name == name {
			return a.rightsOf(member), nil
		}
		if member.Active() {
			names = append(names, member.Name)
		}
	}
	return miniclaw.Caller{}, fmt.Errorf("no member with a working token is named %q%s", name, suggest.Hint(name, names))
}

// Rights returns what the owner of some rows, "" for the machine's, may do at this moment.
func (a *Access) Rights(ctx context.Context, owner string) (miniclaw.Caller, error) {
	if owner == "" {
		return a.policy.Owner, nil
	}
	found, err := db.Select(ctx, a.db, scanMember, `SELECT `+memberColumns+` FROM members WHERE owner = $1`, owner)
	if err != nil {
		return miniclaw.Caller{}, err
	}
	if len(found) == 0 || !found[0].Active() {
		return miniclaw.Caller{}, fmt.Errorf("%w: their token has expired or was revoked", ErrNoAccess)
	}
	return a.rightsOf(found[0]), nil
}

func (a *Access) rightsOf(member Member) miniclaw.Caller {
	caller := a.policy.Owner
	caller.Owner, caller.Name = member.Owner, member.Name
	if strings.EqualFold(member.Name, miniclaw.OwnerName) { // an older store or an import can hold such a member
		caller.Name += " (member)"
	}
	caller.ReadOnly = caller.ReadOnly || member.ReadOnly
	if location, err := zone.Load(member.Timezone); err == nil {
		caller.Zone = location
	}
	caller.Tools = member.Tools
	if len(member.Tools) == 0 || pattern.OnlyExcludes(member.Tools) {
		caller.Tools = append([]string{}, a.policy.DefaultTools...) // never nil, which would allow all
		caller.Tools = append(caller.Tools, member.Tools...)
	}
	if pattern.OnlyExcludes(caller.Tools) { // and so would these
		caller.Tools = []string{}
	}
	if a.policy.Implied != nil {
		caller.Tools = append(slices.Clip(caller.Tools), a.policy.Implied(caller)...)
	}
	return caller
}
