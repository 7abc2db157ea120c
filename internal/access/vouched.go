package access

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

// A Vouched is a person whom a single sign-on provider has just vouched for.
type Vouched struct {
	Subject string // who they are at that provider, for good
	Name    string // their name here, if they are new

	// Their rights, which end at Until unless they sign in again.
	Tools    []string
	ReadOnly bool
	Timezone string
	Until    time.Time
}

// ErrNotAdmitted matches the error for a person whom the provider vouches for, but who may not come in.
var ErrNotAdmitted = errors.New("ask whoever runs this server")

// SignInVouched makes the person a member with those rights, and returns the secret of a new session.
func (a *Access) SignInVouched(ctx context.Context, person Vouched) (secret string, err error) {
	err = a.db.UpdateAs(ctx, "", func(tx *db.Tx) error {
		member, err := person.member(tx)
		if err != nil {
			return err
		}
		member.Tools, member.ReadOnly, member.Timezone = person.Tools, person.ReadOnly, person.Timezone
		member.Issued, member.Expires = time.Now(), person.Until
		if err := saveMember(tx, &member); err != nil {
			return err
		}
		if secret, err = startSession(tx, member.Key, false, SessionLifetime); err != nil {
			return err
		}
		details := map[string]any{"with": "sso", "tools": member.Tools, "read_only": member.ReadOnly}
		return logEvent(tx, member.Owner, "console", "sign in", details)
	})
	return secret, err
}

func (v Vouched) member(tx *db.Tx) (Member, error) {
	known, err := db.First(db.Query(tx, scanMember, `SELECT `+memberColumns+` FROM members WHERE subject = $1`, v.Subject))
	switch {
	case err != nil:
		return Member{}, err
	case known != nil && known.Token == "":
		return Member{}, fmt.Errorf("the access of %s was revoked; %w", known.Name, ErrNotAdmitted)
	case known != nil:
		return *known, nil
	}

	// Rules and rows follow the name, and a provider may hand an address on to a new person.
	err = Application{Name: v.Name}.checkNameIsFree(tx)
	if errors.As(err, new(nameError)) {
		return Member{}, fmt.Errorf("another member has or had the name %s; %w to run `token revoke %[1]s --free-name`",
			v.Name, ErrNotAdmitted)
	}
	// Nobody is shown this token or this key. They only mark the member as not revoked.
	token, key := HashToken(NewToken()), HashToken(newKey())
	return Member{Owner: "m_" + db.NewUID(), Name: v.Name, Subject: v.Subject, Token: token, Key: key}, err
}

// EndVouched ends, at once, the rights of someone whom the provider's latest word gives none.
func (a *Access) EndVouched(ctx context.Context, subject string) error {
	return a.db.UpdateAs(ctx, "", func(tx *db.Tx) error {
		var owner string
		found, err := tx.Get(`UPDATE members SET expires = $2 WHERE subject = $1 RETURNING owner`,
			subject, time.Now().UnixMicro()).Into(&owner)
		if err != nil || !found {
			return err
		}
		details := map[string]string{"reason": "they match none of sso's members"}
		return logEvent(tx, owner, "console", "access end", details)
	})
}
