package access

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniclaw/miniclaw"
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
}

// A Door turns the tokens and sessions that a server is sent into visitors.
type Door struct {
	access     *Access
	ownerToken TokenHash

	loading sync.Mutex
	roster  atomic.Pointer[roster]
}

// NewDoor returns a door that lets in the members, and the machine's owner by ownerToken.
func (a *Access) NewDoor(ownerToken string) *Door {
	return &Door{access: a, ownerToken: HashToken(ownerToken)}
}

// A roster is the members at one moment, or why they could not be read.
type roster struct {
	asked   time.Time
	err     error
	members map[TokenHash]rosterEntry // by token, and by key
}

type rosterEntry struct {
	member  Member
	visitor *Visitor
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
	r := d.loadRoster()
	d.roster.Store(r)
	return r
}

func (d *Door) loadRoster() *roster {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	asked := time.Now()
	members, err := d.access.Members(ctx)
	if err != nil {
		return &roster{asked: time.Now(), err: err} // those who waited share this failure
	}
	r := &roster{asked: asked, members: map[TokenHash]rosterEntry{}}
	for _, member := range members {
		rights := d.access.rightsOf(member)
		r.members[member.Token] = rosterEntry{member, &Visitor{Name: member.Name, Caller: rights}}
		r.members[member.Key] = rosterEntry{member, &Visitor{Name: member.Name, Caller: rights, InPerson: true}}
	}
	return r
}

func (d *Door) recentRoster() *roster { return d.rosterSince(time.Now().Add(-maxRosterAge)) }

// Health returns why the members could not be read within the last second, or nil.
func (d *Door) Health() error { return d.recentRoster().err }

// ByToken returns whose token it is, or nil if it is not valid. A sign-in key is not, so that no agent is given one.
func (d *Door) ByToken(token string) (*Visitor, error) {
	visitor, err := d.byHash(HashToken(token))
	if visitor != nil && visitor.InPerson {
		return nil, nil
	}
	return visitor, err
}

func (d *Door) byHash(token TokenHash) (*Visitor, error) {
	switch token {
	case "":
		return nil, nil
	case ownerInPerson:
		return &Visitor{Caller: d.access.policy.Owner, InPerson: true}, nil
	case d.ownerToken: // comparing hashes gives away nothing of the token
		return &Visitor{Caller: d.access.policy.Owner}, nil
	}
	arrived := time.Now()
	r := d.recentRoster()
	if _, ok := r.members[token]; !ok { // it may have been made a moment ago
		r = d.rosterSince(arrived)
	}
	if entry := r.members[token]; entry.member.Active() {
		return entry.visitor, nil
	}
	return nil, r.err
}
