package access

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

// The kinds of a connection's secrets.
const (
	codeSecret    = "code"
	refreshSecret = "refresh"
	accessSecret  = "access"
)

const (
	// AccessLifetime is how long a client's access token works.
	AccessLifetime = time.Hour
	// renewalGrace is how long a refresh token still works after its use, since
	// several processes of one client may renew at the same moment.
	renewalGrace = 15 * time.Second
	// keptGenerations is how far back a spent refresh token is still recognised as one.
	keptGenerations = 20
)

// ErrBadGrant matches the error for a code or a refresh token that gives no tokens.
var ErrBadGrant = errors.New("sign in again")

func badGrant(reason string) error { return fmt.Errorf("%s; %w", reason, ErrBadGrant) }

// Tokens are what a client gets for a code or a refresh token.
type Tokens struct{ Access, Refresh string }

// Redeem exchanges a code, once, unless check refuses the connection that it is for.
func (a *Access) Redeem(ctx context.Context, code string, check func(Connection) error) (Tokens, error) {
	return a.exchange(ctx, codeSecret, code, check)
}

// Renew exchanges a refresh token, unless check refuses its connection.
func (a *Access) Renew(ctx context.Context, token string, check func(Connection) error) (Tokens, error) {
	return a.exchange(ctx, refreshSecret, token, check)
}

func (a *Access) exchange(ctx context.Context, kind, secret string, check func(Connection) error) (Tokens, error) {
	var tokens Tokens
	var spent error // it is returned only after the commit, which ends the connection
	err := a.db.UpdateAs(ctx, "", func(tx *db.Tx) error {
		found, err := findSecret(tx, secret)
		if err != nil {
			return err
		}
		if found == nil || found.kind != kind {
			return badGrant("it is not valid, has expired or was revoked")
		}
		c := found.Connection
		if err := check(c); err != nil {
			return err
		}
		if err := checkActive(tx, c.Owner); err != nil {
			return err
		}

		isRepeatInGrace := kind == refreshSecret && found.of == c.generation-1 && time.Since(c.Renewed) < renewalGrace
		switch {
		case isRepeatInGrace:
		case found.of == c.generation:
			c.generation++
			err = recordRenewal(tx, c)
		default: // either its user or the earlier one has stolen it, and we cannot tell which
			spent = badGrant("it has been used already, so this client's access has ended")
			return disconnect(tx, c, c.Owner, "oauth", "a spent "+kind+" was presented")
		}
		if err != nil {
			return err
		}
		tokens, err = addTokens(tx, c)
		return err
	})
	if err != nil {
		return Tokens{}, err
	}
	return tokens, spent
}

// A foundSecret is a connection, with what one of its secrets is.
type foundSecret struct {
	Connection
	kind string
	of   int64 // the generation that it belongs to
}

func findSecret(tx *db.Tx, secret string) (*foundSecret, error) {
	scan := func(row db.Row) (f foundSecret, err error) {
		f.Connection, err = scanConnection(row, &f.kind, &f.of)
		return f, err
	}
	return db.First(db.Query(tx, scan, `
		SELECT `+connectionColumns+`, s.kind, s.generation
		FROM connection_secrets s JOIN connections c ON c.id = s.connection
		WHERE s.hash = $1 AND s.expires >= $2`, string(HashToken(secret)), time.Now().UnixMicro()))
}

func checkActive(tx *db.Tx, owner string) error {
	if owner == "" {
		return nil
	}
	member, err := db.First(db.Query(tx, scanMember, `SELECT `+memberColumns+` FROM members WHERE owner = $1`, owner))
	if err == nil && (member == nil || !member.Active()) {
		return badGrant("the member's access has expired or was revoked")
	}
	return err
}

func recordRenewal(tx *db.Tx, c Connection) error {
	now := time.Now()
	_, err := tx.Exec(`UPDATE connections SET generation = $2, renewed = $3, expires = $4 WHERE id = $1`,
		c.ID, c.generation, now.UnixMicro(), now.Add(idleLifetime).UnixMicro())
	if err != nil {
		return err
	}
	_, err = tx.Exec(`DELETE FROM connection_secrets WHERE connection = $1 AND (generation < $2 OR expires < $3)`,
		c.ID, c.generation-keptGenerations, now.UnixMicro())
	return err
}

func addTokens(tx *db.Tx, c Connection) (tokens Tokens, err error) {
	if tokens.Access, err = addSecret(tx, c, accessSecret, AccessLifetime); err != nil {
		return Tokens{}, err
	}
	tokens.Refresh, err = addSecret(tx, c, refreshSecret, idleLifetime)
	return tokens, err
}

func addSecret(tx *db.Tx, c Connection, kind string, lifetime time.Duration) (string, error) {
	secret := "mc" + kind[:1] + "_" + rand.Text() + rand.Text()
	_, err := tx.Exec(`INSERT INTO connection_secrets VALUES ($1, $2, $3, $4, $5)`,
		string(HashToken(secret)), c.ID, kind, c.generation, time.Now().Add(lifetime).UnixMicro())
	return secret, err
}

// GiveUp ends the connection that a client's token belongs to, if there is one.
func (a *Access) GiveUp(ctx context.Context, token string) error {
	return a.db.UpdateAs(ctx, "", func(tx *db.Tx) error {
		found, err := findSecret(tx, token)
		if err != nil || found == nil {
			return err
		}
		return disconnect(tx, found.Connection, found.Owner, "oauth", "the client signed out")
	})
}

// An accessToken is one that works now, if its owner is active.
type accessToken struct {
	hash    TokenHash
	owner   string
	expires time.Time
}

// accessTokens returns those that were issued for a resource.
func accessTokens(tx *db.Tx, resource string) ([]accessToken, error) {
	scan := func(row db.Row) (t accessToken, err error) {
		var expires int64
		err = row.Scan(&t.hash, &t.owner, &expires)
		t.expires = time.UnixMicro(expires)
		return t, err
	}
	return db.All(db.Query(tx, scan, `
		SELECT s.hash, c.owner, s.expires FROM connection_secrets s JOIN connections c ON c.id = s.connection
		WHERE s.kind = $1 AND s.expires >= $2 AND c.resource = $3`, accessSecret, time.Now().UnixMicro(), resource))
}
