package access

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
)

const (
	// maxRosterAge is how long a revoked token can still work.
	maxRosterAge = time.Second
	storeTimeout = 5 * time.Second
)

// A Visitor is whoever sent a request with a valid token or session.
type Visitor struct {
	Name   string // "" for the machine's owner
	Caller miniclaw.Caller
	// InPerson says that the credential is a person's own, which no agent holds. Only that answers a question.
	InPerson bool
	// OnlyMCP says that it is a client's OAuth token, which is good for nothing else.
	OnlyMCP bool
}

// A Door turns the tokens and sessions that a server is sent into visitors.
type Door struct {
	access     *Access
	ownerToken TokenHash
	resource   string

	loading sync.Mutex
	roster  atomic.Pointer[roster]
}

// NewDoor returns a door that lets in the members, the machine's owner by
// ownerToken, and the clients that were connected to the server at the URL resource.
func (a *Access) NewDoor(ownerToken, resource string) *Door {
	return &Door{access: a, ownerToken: HashToken(ownerToken), resource: resource}
}

// A roster is the credentials that work at one moment, or why they could not be read.
type roster struct {
	asked   time.Time
	err     error
	entries map[TokenHash]rosterEntry
}

type rosterEntry struct {
	visitor *Visitor
	expires time.Time // zero for never
}

// visitor returns nil for a credential that does not work.
func (r *roster) visitor(credential TokenHash) *Visitor {
	entry := r.entries[credential]
	if !entry.expires.IsZero() && !time.Now().Before(entry.expires) {
		return nil
	}
	return entry.visitor
}

// rosterSince returns a roster no older than the given moment. One query serves
// all the requests that wait, so wrong tokens cannot flood the database.
func (d *Door) rosterSince(moment time.Time) *roster {
	if r := d.roster.Load(); r != nil && !r.asked.Before(moment) {
		return r
	}
	d.loading.Lock()
	defer d.loading.Unlock()
	if r := d.roster.Load(); r != nil && !r.asked.Before(moment) {
		return r
	}

	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	r := &roster{asked: time.Now(), entries: map[TokenHash]rosterEntry{}}
	if err := d.access.db.View(ctx, func(tx *db.Tx) error { return d.fill(tx, r) }); err != nil {
		r = &roster{asked: time.Now(), err: err} // those who waited share this failure
	}
	d.roster.Store(r)
	return r
}

func (d *Door) fill(tx *db.Tx, r *roster) error {
	clients := map[string]rosterEntry{"": {visitor: &Visitor{Caller: d.access.policy.Owner, OnlyMCP: true}}} // by owner
	for member, err := range db.Query(tx, scanMember, allMembers) {
		if err != nil {
			return err
		}
		if !member.Active() {
			continue
		}
		name, rights := member.Name, d.access.rightsOf(member)
		r.entries[member.Token] = rosterEntry{&Visitor{Name: name, Caller: rights}, member.Expires}
		r.entries[member.Key] = rosterEntry{&Visitor{Name: name, Caller: rights, InPerson: true}, member.Expires}
		clients[member.Owner] = rosterEntry{&Visitor{Name: name, Caller: rights, OnlyMCP: true}, member.Expires}
	}

	tokens, err := accessTokens(tx, d.resource)
	for _, token := range tokens {
		entry := clients[token.owner]
		if entry.expires.IsZero() || token.expires.Before(entry.expires) {
			entry.expires = token.expires
		}
		r.entries[token.hash] = entry
	}
	return err
}

func (d *Door) recentRoster() *roster { return d.rosterSince(time.Now().Add(-maxRosterAge)) }

// Health returns why the store could not be read within the last second, or nil.
func (d *Door) Health() error { return d.recentRoster().err }

// Readiness returns why the store cannot be read now, or nil.
func (d *Door) Readiness() error { return d.rosterSince(time.Now()).err }

// ByToken returns whose token it is, or nil if it is not valid. A sign-in key is not, so that no agent is given one.
func (d *Door) ByToken(token string) (*Visitor, error) {
	visitor, err := d.byHash(HashToken(token))
	if visitor != nil && visitor.InPerson {
		return nil, nil
	}
	return visitor, err
}

// IsOwnerToken reports whether token is the machine's owner's. It needs no store.
func (d *Door) IsOwnerToken(token string) bool { return HashToken(token) == d.ownerToken }

func (d *Door) byHash(credential TokenHash) (*Visitor, error) {
	switch credential {
	case "":
		return nil, nil
	case ownerInPerson:
		return &Visitor{Caller: d.access.policy.Owner, InPerson: true}, nil
	case d.ownerToken: // comparing hashes gives away nothing of the token
		return &Visitor{Caller: d.access.policy.Owner}, nil
	}
	arrived := time.Now()
	r := d.recentRoster()
	if r.visitor(credential) == nil { // it may have been made a moment ago
		r = d.rosterSince(arrived)
	}
	return r.visitor(credential), r.err
}
