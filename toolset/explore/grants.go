package explore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"net/url"
	"strings"

	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
)

// PasswordPlaceholder stands for the password in the statements of [Database.Grants].
const PasswordPlaceholder = "CHOOSE-A-PASSWORD"

// PasswordVariable returns the name of the variable that holds the exploring login's password.
func (d *Database) PasswordVariable() string {
	return strings.ToUpper(strings.ReplaceAll(d.name, "-", "_")) + "_EXPLORE_PASSWORD"
}

// loginName differs by database, since a server's logins are common to all of them. MySQL allows 32 characters.
func (s *server) loginName() string {
	database := ""
	if u, err := url.Parse(s.address.Location); err == nil {
		database = u.Path + u.Query().Get("dbname")
	}
	name := strings.ToLower(strings.ReplaceAll(s.name, "-", "_"))
	return fmt.Sprintf("miniclaw_%.14s_%08x", name, crc32.ChecksumIEEE([]byte(s.name+database)))
}

// Grants returns the statements that make the exploring login, with [PasswordPlaceholder] for its password.
func (d *Database) Grants(ctx context.Context) (statements []string, err error) {
	err = d.withGrants(ctx, PasswordPlaceholder, func(_ session, planned []string) error {
		statements = planned
		return nil
	})
	return statements, err
}

// ApplyGrants makes the exploring login, or brings its rights up to date, as the login
// of the source's URL. If it has no password yet, store is given a new one to keep.
func (d *Database) ApplyGrants(ctx context.Context, store func(variable, password string) error) error {
	password, err := d.options.Vars.Latest(d.PasswordVariable())
	if err != nil {
		return err
	}
	isNew := password == ""
	if isNew {
		password = rand.Text() + "-a1" // for servers that demand every class of character
		d.options.Vars.Protect(password)
	}

	return d.withGrants(ctx, password, func(owner session, statements []string) error {
		if err := owner.run(ctx, statements); err != nil {
			return fmt.Errorf("the login was not made: %w; without --apply, `%s grants %s` prints "+
				"the statements, for an administrator to run", err, d.options.Program, d.name)
		}
		if isNew {
			return store(d.PasswordVariable(), password)
		}
		return nil
	})
}

// withGrants gives use the statements for a login with that password, and a session of the source's own login.
func (d *Database) withGrants(ctx context.Context, password string, use func(session, []string) error) error {
	if d.unusable != nil {
		return d.unusable
	}
	s, isServer := d.engine.(*server)
	if !isServer {
		return errors.New("SQLite has no logins, and needs none to be explored")
	}
	owner, err := s.open(nil)
	if err != nil {
		return err
	}
	defer owner.close()

	c, err := owner.readCatalog(ctx)
	if err != nil {
		return fmt.Errorf("source %s: %w", d.name, err)
	}
	c.isPartial = false // this login can grant only what it sees
	if err := c.hide(d.source); err != nil {
		return err
	}
	statements, err := owner.grants(ctx, c, sqldb.Login{User: s.loginName(), Password: password})
	if err != nil {
		return err
	}
	return use(owner, statements)
}

// selectRight returns the right to read what is not hidden of r, or "" if nothing is left.
func selectRight(r *relation, mark string) string {
	columns := r.readable()
	if len(columns) == 0 {
		return ""
	}
	if len(columns) == len(r.columns) {
		return "SELECT"
	}

	names := make([]string, len(columns))
	for i, col := range columns {
		names[i] = quote(col.name, mark)
	}
	return "SELECT (" + strings.Join(names, ", ") + ")"
}
