package access

import (
	"context"
	"fmt"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
)

const (
	codeLifetime = 5 * time.Minute
	// idleLifetime is how long a connection lasts if its client never renews its tokens.
	idleLifetime = 30 * 24 * time.Hour
	// maxConnections is for one person. A further one takes the place of the one that has been idle longest.
	maxConnections = 100
)

// A Connection is a person's consent that a client may act for them, with OAuth.
type Connection struct {
	ID         string    `json:"id"`
	Owner      string    `json:"-"`
	Client     string    `json:"client_id"`
	ClientName string    `json:"name"` // as the client gave it
	Created    time.Time `json:"created"`
	Renewed    time.Time `json:"renewed"`

	Resource  string `json:"-"` // the URL of the server that its tokens are for
	Redirect  string `json:"redirect_uri"`
	Challenge string `json:"-"` // of PKCE

	generation int64
}

const connectionColumns = `c.id, c.owner, c.client, c.client_name, c.resource, c.redirect, c.challenge, c.generation,
	c.created, c.renewed`

func scanConnection(row db.Row, more ...any) (Connection, error) {
	var c Connection
	var created, renewed int64
	columns := []any{
		&c.ID, &c.Owner, &c.Client, &c.ClientName, &c.Resource, &c.Redirect, &c.Challenge,
		&c.generation, &created, &renewed,
	}
	err := row.Scan(append(columns, more...)...)
	c.Created, c.Renewed = time.UnixMicro(created).UTC(), time.UnixMicro(renewed).UTC()
	return c, err
}

// Connect records a consent, and returns the code that the client exchanges for its first tokens.
func (a *Access) Connect(ctx context.Context, c Connection) (code string, err error) {
	c.ID = "c-" + db.NewUID()[:10]
	now := time.Now()
	err = a.db.UpdateAs(ctx, "", func(tx *db.Tx) error {
		if err := makeRoom(tx, c.Owner); err != nil {
			return err
		}
		_, err := tx.Exec(`INSERT INTO connections VALUES ($1, $2, $3, $4, $5, $6, $7, 0, $8, $8, $9)`,
			c.ID, c.Owner, c.Client, c.ClientName, c.Resource, c.Redirect, c.Challenge,
			now.UnixMicro(), now.Add(codeLifetime).UnixMicro())
		if err != nil {
			return err
		}
		if code, err = addSecret(tx, c, codeSecret, codeLifetime); err != nil {
			return err
		}
		return logEvent(tx, c.Owner, "console", "client connect", c.summary())
	})
	return code, err
}

func (c Connection) summary() map[string]string {
	return map[string]string{"connection": c.ID, "name": c.ClientName, "redirect_uri": c.Redirect}
}

// makeRoom deletes what has expired, and the connections of owner that leave no room for one more.
func makeRoom(tx *db.Tx, owner string) error {
	now := time.Now().UnixMicro()
	_, err := tx.Exec(`
		DELETE FROM connections WHERE expires < $2 OR owner = $1 AND id NOT IN (
			SELECT id FROM connections WHERE owner = $1 ORDER BY renewed DESC LIMIT $3)`, owner, now, maxConnections-1)
	if err != nil {
		return err
	}
	_, err = tx.Exec(`
		DELETE FROM connection_secrets WHERE expires < $1 OR connection NOT IN (SELECT id FROM connections)`, now)
	return err
}

// Connections returns everyone's clients that have finished signing in, oldest first.
func (a *Access) Connections(ctx context.Context) ([]Connection, error) {
	scan := func(row db.Row) (Connection, error) { return scanConnection(row) }
	return db.Select(ctx, a.db, scan,
		`SELECT `+connectionColumns+` FROM connections c WHERE generation > 0 AND expires >= $1 ORDER BY created`,
		time.Now().UnixMicro())
}

// Disconnect ends one client's access, as the machine's owner.
func (a *Access) Disconnect(ctx context.Context, id, via string) error {
	return a.db.UpdateAs(ctx, "", func(tx *db.Tx) error {
		scan := func(row db.Row) (Connection, error) { return scanConnection(row) }
		c, err := db.First(db.Query(tx, scan, `SELECT `+connectionColumns+` FROM connections c WHERE id = $1`, id))
		if err != nil {
			return err
		}
		if c == nil {
			return fmt.Errorf("no client is connected as %q; `token list` shows those that are", id)
		}
		return disconnect(tx, *c, "", via, "")
	})
}

// disconnect logs the end of a connection as the deed of by. Its secrets then lead nowhere.
func disconnect(tx *db.Tx, c Connection, by, via, reason string) error {
	if _, err := tx.Exec(`DELETE FROM connections WHERE id = $1`, c.ID); err != nil {
		return err
	}
	details := c.summary()
	if reason != "" {
		details["reason"] = reason
	}
	return logEvent(tx, by, via, "client revoke", details)
}

func disconnectAll(tx *db.Tx, owner string) error {
	_, err := tx.Exec(`DELETE FROM connections WHERE owner = $1`, owner)
	return err
}
