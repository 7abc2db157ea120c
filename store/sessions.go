package store

import (
	"context"
	"time"
)

// A Session lets a browser act as a token for a while, on any replica.
type Session struct {
	Token   TokenHash
	Link    bool // it is a sign-in link, which can only be traded for a session, once
	Expires time.Time
}

// StartSession keeps session, and returns the secret that stands for it.
func (s *Store) StartSession(ctx context.Context, session Session) (secret string, err error) {
	secret = NewUID()
	return secret, s.writeAs(ctx, "", func(tx *Tx) error {
		if _, err := tx.Exec(`DELETE FROM sessions WHERE expires < $1`, time.Now().UnixMicro()); err != nil {
			return err
		}
		_, err := tx.Exec(`INSERT INTO sessions VALUES ($1, $2, $3, $4)`,
			string(HashToken(secret)), string(session.Token), session.Link, session.Expires.UnixMicro())
		return err
	})
}

const liveSession = ` FROM sessions WHERE hash = $1 AND is_link = $2 AND expires >= $3`

// SessionToken returns the token that a session stands for, or "".
func (s *Store) SessionToken(ctx context.Context, secret string) (TokenHash, error) {
	return s.sessionToken(ctx, false, `SELECT token`+liveSession, secret, false)
}

// EndSession forgets a session or a link, and returns the token that it stood for, or "".
func (s *Store) EndSession(ctx context.Context, secret string, link bool) (TokenHash, error) {
	return s.sessionToken(ctx, true, `DELETE`+liveSession+` RETURNING token`, secret, link)
}

func (s *Store) sessionToken(ctx context.Context, writes bool, query, secret string, link bool) (token TokenHash, err error) {
	err = s.transact(ctx, "", writes, func(tx *Tx) error {
		_, err := tx.Get(query, string(HashToken(secret)), link, time.Now().UnixMicro()).Into(&token)
		return err
	})
	return token, err
}
