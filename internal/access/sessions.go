package access

import (
	"context"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

// A session lets a browser act as the credential that it signed in with, for a
// while and on any replica. A sign-in link is a short session that can only be
// traded for a real one, once.

// SessionLifetime is how long a browser stays signed in.
const SessionLifetime = 12 * time.Hour

const linkLifetime = 15 * time.Minute

// ownerInPerson is what the owner's link stands for. It is no hash, so no credential can pass for it.
const ownerInPerson TokenHash = "owner"

// liveSession takes the secret's hash, whether it is a link, and the time.
const liveSession = ` FROM sessions WHERE hash = $1 AND is_link = $2 AND expires >= $3`

// NewLink returns the code of a link that signs the machine's owner in, in person.
func (a *Access) NewLink(ctx context.Context) (code string, err error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	err = a.db.UpdateAs(ctx, "", func(tx *db.Tx) error {
		code, err = startSession(tx, ownerInPerson, true, linkLifetime)
		return err
	})
	return code, err
}

// SignInByLink returns the secret of a new session, or "" if the link is not valid.
func (d *Door) SignInByLink(ctx context.Context, code string) (secret string, err error) {
	credential, err := d.endSession(ctx, code, true)
	if err != nil {
		return "", err
	}
	return d.signIn(ctx, credential)
}

// SignIn returns the secret of a new session for a sign-in key or a token, or "" if that is not valid.
func (d *Door) SignIn(ctx context.Context, credential string) (secret string, err error) {
	return d.signIn(ctx, HashToken(credential))
}

func (d *Door) signIn(ctx context.Context, credential TokenHash) (secret string, err error) {
	visitor, err := d.byHash(credential)
	if visitor == nil || visitor.OnlyMCP {
		return "", err
	}
	with := "token"
	if credential == ownerInPerson {
		with = "link"
	} else if visitor.InPerson {
		with = "key"
	}

	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	err = d.access.db.UpdateAs(ctx, "", func(tx *db.Tx) error {
		if secret, err = startSession(tx, credential, false, SessionLifetime); err != nil {
			return err
		}
		return logEvent(tx, visitor.Caller.Owner, "console", "sign in", map[string]string{"with": with})
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// BySession returns whose session it is, or nil if it is not valid.
func (d *Door) BySession(ctx context.Context, secret string) (*Visitor, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	credentials, err := db.Select(ctx, d.access.db, db.ScanValue[TokenHash], `SELECT token`+liveSession,
		string(HashToken(secret)), false, time.Now().UnixMicro())
	if len(credentials) == 0 {
		return nil, err
	}
	return d.byHash(credentials[0])
}

// SignOut ends a session.
func (d *Door) SignOut(ctx context.Context, secret string) error {
	_, err := d.endSession(ctx, secret, false)
	return err
}

func startSession(tx *db.Tx, credential TokenHash, isLink bool, lifetime time.Duration) (secret string, err error) {
	now := time.Now()
	if _, err := tx.Exec(`DELETE FROM sessions WHERE expires < $1`, now.UnixMicro()); err != nil {
		return "", err
	}
	secret = db.NewUID()
	_, err = tx.Exec(`INSERT INTO sessions VALUES ($1, $2, $3, $4)`,
		string(HashToken(secret)), string(credential), isLink, now.Add(lifetime).UnixMicro())
	return secret, err
}

// endSession forgets a session or a link, and returns the credential that it stood for, or "".
func (d *Door) endSession(ctx context.Context, secret string, isLink bool) (credential TokenHash, err error) {
	err = d.access.db.Update(ctx, func(tx *db.Tx) error {
		_, err := tx.Get(`DELETE`+liveSession+` RETURNING token`,
			string(HashToken(secret)), isLink, time.Now().UnixMicro()).
			Into(&credential)
		return err
	})
	return credential, err
}
