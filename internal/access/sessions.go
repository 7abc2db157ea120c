package access

import (
	"context"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

// A session lets a browser act as a token for a while, on any replica. A sign-in
// link is a short session that can only be traded for a real one, once.

// SessionLifetime is how long a browser stays signed in.
const SessionLifetime = 12 * time.Hour

const linkLifetime = 15 * time.Minute

// liveSession takes the secret's hash, whether it is a link, and the time.
const liveSession = ` FROM sessions WHERE hash = $1 AND is_link = $2 AND expires >= $3`

// NewLink returns the code of a link that signs the machine's owner in.
func (d *Door) NewLink(ctx context.Context) (code string, err error) {
	return d.startSession(ctx, d.ownerToken, true, linkLifetime)
}

// SignInByLink returns the secret of a new session, or "" if the link is not valid.
func (d *Door) SignInByLink(ctx context.Context, code string) (secret string, err error) {
	token, err := d.endSession(ctx, code, true)
	if err != nil {
		return "", err
	}
	return d.signIn(ctx, token)
}

// SignInByToken returns the secret of a new session, or "" if the token is not valid.
func (d *Door) SignInByToken(ctx context.Context, token string) (secret string, err error) {
	return d.signIn(ctx, HashToken(token))
}

func (d *Door) signIn(ctx context.Context, token TokenHash) (secret string, err error) {
	if visitor, err := d.byHash(token); visitor == nil {
		return "", err
	}
	return d.startSession(ctx, token, false, SessionLifetime)
}

// BySession returns whose session it is, or nil if it is not valid.
func (d *Door) BySession(ctx context.Context, secret string) (*Visitor, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	tokens, err := db.Select(ctx, d.access.db, db.ScanValue[TokenHash], `SELECT token`+liveSession,
		string(HashToken(secret)), false, time.Now().UnixMicro())
	if len(tokens) == 0 {
		return nil, err
	}
	return d.byHash(tokens[0])
}

// SignOut ends a session.
func (d *Door) SignOut(ctx context.Context, secret string) error {
	_, err := d.endSession(ctx, secret, false)
	return err
}

func (d *Door) startSession(ctx context.Context, token TokenHash, isLink bool, lifetime time.Duration) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	secret := db.NewUID()
	now := time.Now()
	err := d.access.db.UpdateAs(ctx, "", func(tx *db.Tx) error {
		if _, err := tx.Exec(`DELETE FROM sessions WHERE expires < $1`, now.UnixMicro()); err != nil {
			return err
		}
		_, err := tx.Exec(`INSERT INTO sessions VALUES ($1, $2, $3, $4)`,
			string(HashToken(secret)), string(token), isLink, now.Add(lifetime).UnixMicro())
		return err
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// endSession forgets a session or a link, and returns the token that it stood for, or "".
func (d *Door) endSession(ctx context.Context, secret string, isLink bool) (token TokenHash, err error) {
	err = d.access.db.Update(ctx, func(tx *db.Tx) error {
		_, err := tx.Get(`DELETE`+liveSession+` RETURNING token`,
			string(HashToken(secret)), isLink, time.Now().UnixMicro()).
			Into(&token)
		return err
	})
	return token, err
}
