package access

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/fold"
	"github.com/miniclaw/miniclaw/store"
)

// An Application asks for a member's credentials.
type Application struct {
	Name string
	Via  string // the way in, for the log

	// Rotate is for the latest member of that name, in place of a new one. Their old
	// credentials and connected clients stop working, and their lifetime starts again.
	Rotate bool
	// ReuseName lets a new member have the name of one who was revoked.
	ReuseName bool
	// Set, if not nil, changes the member's rights.
	Set func(*Member)
}

// Credentials are shown once; only their hashes are kept.
type Credentials struct {
	Token string // for the member's agents, which call tools with it
	Key   string // for the member in person, who signs in with it and answers questions
}

// Issue returns a member with new credentials.
func (a *Access) Issue(ctx context.Context, application Application) (Credentials, Member, error) {
	credentials := Credentials{Token: NewToken(), Key: newKey()}
	var member Member
	err := a.db.UpdateAs(ctx, "", func(tx *db.Tx) (err error) {
		if member, err = application.member(tx); err != nil {
			return err
		}
		member.Token, member.Key = HashToken(credentials.Token), HashToken(credentials.Key)
		if application.Set != nil {
			application.Set(&member)
		}
		if err := disconnectAll(tx, member.Owner); err != nil {
			return err
		}
		if err := saveMember(tx, &member); err != nil {
			return err
		}
		if application.Rotate {
			return logEvent(tx, "", application.Via, "token rotate", member)
		}
		return logEvent(tx, "", application.Via, "token create", member)
	})
	return credentials, member, err
}

// member returns who is to get the credentials, with a lifetime that starts now.
func (a Application) member(tx *db.Tx) (Member, error) {
	now := time.Now()
	if !a.Rotate {
		return Member{Owner: "m_" + db.NewUID(), Name: a.Name, Issued: now}, a.checkNameIsFree(tx)
	}
	latest, err := db.First(db.Query(tx, scanMember,
		`SELECT `+memberColumns+` FROM members WHERE name = $1 ORDER BY token = '', issued DESC LIMIT 1`, a.Name))
	if err != nil {
		return Member{}, err
	}
	if latest == nil {
		return Member{}, fmt.Errorf("there is no member %q to rotate a token for", a.Name)
	}
	if latest.Token == "" { // someone else may since have been given the name, in another spelling
		if err := checkNoHolder(tx, a.Name); err != nil {
			return Member{}, err
		}
	}
	if !latest.Expires.IsZero() {
		latest.Expires = now.Add(latest.Expires.Sub(latest.Issued))
	}
	latest.Issued, latest.nameFreed = now, false
	return *latest, nil
}

// A nameError says why a new member cannot have a name.
type nameError struct{ error }

// checkNameIsFree fails unless a new member may have the name.
func (a Application) checkNameIsFree(tx *db.Tx) error {
	if fold.String(a.Name) == miniclaw.OwnerName {
		return nameError{fmt.Errorf("%q is the name of this machine's owner; choose another", a.Name)}
	}
	if err := checkNoHolder(tx, a.Name); err != nil || a.ReuseName {
		return err
	}

	revoked, err := namesakes(tx, a.Name)
	if err != nil {
		return err
	}
	for _, member := range revoked {
		if !member.nameFreed {
			return nameError{fmt.Errorf("there was a member named %s, and rules and rows follow the name; --rotate "+
				"lets them back in, and --reuse-name gives the name to someone else", member.Name)}
		}
	}
	return nil
}

// checkNoHolder fails if a member who has a token goes by that name.
func checkNoHolder(tx *db.Tx, name string) error {
	members, err := namesakes(tx, name)
	if err != nil {
		return err
	}
	for _, member := range members {
		if member.Token != "" {
			return nameError{fmt.Errorf("%s has a token already; --rotate replaces it and keeps their data", member.Name)}
		}
	}
	return nil
}

// namesakes returns the members who have or had a name. It ignores case and
// accents, as a database may when it matches rows to {{caller.name}}.
func namesakes(tx *db.Tx, name string) ([]Member, error) {
	members, err := db.All(db.Query(tx, scanMember, allMembers))
	folded := fold.String(name)
	return slices.DeleteFunc(members, func(m Member) bool { return fold.String(m.Name) != folded }), err
}

// IssueKey returns a new sign-in key for a member, whose token goes on working.
func (a *Access) IssueKey(ctx context.Context, name, via string) (string, error) {
	key := newKey()
	err := a.db.UpdateAs(ctx, "", func(tx *db.Tx) error {
		changed, err := tx.Exec(`UPDATE members SET sign_in_key = $2 WHERE name = $1 AND token <> ''`,
			name, string(HashToken(key)))
		if err != nil {
			return err
		}
		if changed == 0 {
			return fmt.Errorf("no token is named %q", name)
		}
		return logEvent(tx, "", via, "token key", map[string]string{"name": name})
	})
	return key, err
}

// Revoke ends the access of a member and of their clients. Their rows stay. With
// freeName, which also works once they are revoked, someone else may have their name.
func (a *Access) Revoke(ctx context.Context, name, via string, freeName bool) error {
	return a.db.UpdateAs(ctx, "", func(tx *db.Tx) error {
		owners, err := db.All(db.Query(tx, db.ScanValue[string], `
			UPDATE members SET token = '', sign_in_key = '', name_freed = $2
			WHERE name = $1 AND (token <> '' OR $2) RETURNING owner`, name, freeName))
		if err != nil {
			return err
		}
		if len(owners) == 0 {
			return fmt.Errorf("no token is named %q", name)
		}
		for _, owner := range owners {
			if err := disconnectAll(tx, owner); err != nil {
				return err
			}
		}
		return logEvent(tx, "", via, "token revoke", map[string]any{"name": name, "free_name": freeName})
	})
}

// logEvent records what owner has done.
func logEvent(tx *db.Tx, owner, via, event string, details any) error {
	args, _ := json.Marshal(details) // plain values always encode
	return store.LogEvent(tx, store.Entry{Owner: owner, Via: via, Tool: event, Args: string(args)})
}
