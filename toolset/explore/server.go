package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/toolset/internal/sqldb"
)

// maxCheckAge is how long a check of the login holds. Its rights may be widened at any time.
const maxCheckAge = time.Minute

// ErrNeedsLogin matches a refusal to explore that [Database.ApplyGrants] may cure.
var ErrNeedsLogin = errors.New("exploring is refused")

// A session is the connections of one login to a server.
type session interface {
	// readCatalog returns what the login can see, and marks what it can read.
	readCatalog(ctx context.Context) (*catalog, error)
	// powers returns what the login can do beside reading this database, each as "is a superuser".
	powers(ctx context.Context) ([]string, error)
	// hazards returns what no login of our making would be kept from, each with its cure.
	hazards(ctx context.Context, source Source, c *catalog) ([]string, error)
	query(ctx context.Context, text string, result *sqldb.Table) error

	// grants returns the statements that make login able to read what is not hidden in c, and no more.
	grants(ctx context.Context, c *catalog, login sqldb.Login) ([]string, error)
	run(ctx context.Context, statements []string) error
	close()
}

// A server explores PostgreSQL or MySQL. It uses the login from `grants` if its password is set and
// the server knows it, and otherwise that of the source's URL. Either has to pass the same check.
type server struct {
	*Database
	address sqldb.Address

	turn      chan struct{} // a lock on the fields below, for which a call waits only until its deadline
	session   session
	password  string // that session was opened with
	foreign   string // a password that the server has refused, while the source's own login does
	checked   *catalog
	checkedAt time.Time
}

func newServer(d *Database, address sqldb.Address) *server {
	return &server{Database: d, address: address, turn: make(chan struct{}, 1)}
}

// open returns a session of login or, for nil, of the source's own.
func (s *server) open(login *sqldb.Login) (session, error) {
	if s.kind == sqldb.Postgres {
		return newPostgres(s.address.Location, login), nil
	}
	pool, err := sqldb.NewMySQLPool(s.address.Location, s.options.File, login)
	return mysqlSession{pool}, err
}

func (s *server) close() {
	if s.session != nil {
		s.session.close()
	}
}

func (s *server) catalog(ctx context.Context, fresh bool) (*catalog, error) {
	_, c, err := s.checkedSession(ctx, fresh)
	return c, err
}

func (s *server) query(ctx context.Context, text string, result *sqldb.Table) error {
	session, c, err := s.checkedSession(ctx, false)
	if err != nil {
		return err
	}
	if s.kind == sqldb.MySQL && implicitJoin().MatchString(text) && c.mayUseHidden(text) {
		return errImplicitJoin
	}
	result.Note = c.rowSecurityNote(text)
	return session.query(ctx, text, result)
}

func (s *server) checkedSession(ctx context.Context, fresh bool) (session, *catalog, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	if s.checked != nil && !fresh && time.Since(s.checkedAt) < maxCheckAge {
		return s.session, s.checked, nil
	}

	s.checked = nil
	c, err := s.connectAndCheck(ctx)
	if err != nil {
		s.foreign = ""
		return nil, nil, err
	}
	s.checked = c
	s.checkedAt = time.Now()
	return s.session, c, nil
}

// connectAndCheck leaves a session that may explore, and returns its catalog.
func (s *server) connectAndCheck(ctx context.Context) (*catalog, error) {
	password, err := s.options.Vars.Latest(s.PasswordVariable())
	if err != nil {
		return nil, err
	}
	if password == s.foreign {
		password = ""
	}
	if err := s.connect(password); err != nil {
		return nil, err
	}
	c, err := s.check(ctx)
	if password == "" || !isPostgresLoginError(err) && !isMySQLLoginError(err) {
		return c, err
	}
	refusal := s.needsLogin(fmt.Sprintf("the login %s does not work (%v)", s.loginName(), errors.Unwrap(err)))

	// The password may be meant for another config's source of this name.
	s.foreign = password
	if err := s.connect(""); err != nil {
		return nil, err
	}
	c, err = s.check(ctx)
	if errors.Is(err, ErrNeedsLogin) {
		return nil, refusal
	}
	return c, err
}

// connect opens the session, or replaces it if that has another password. For "" it is of the source's own login.
func (s *server) connect(password string) error {
	if s.session != nil && password == s.password {
		return nil
	}

	var login *sqldb.Login
	if password != "" {
		login = &sqldb.Login{User: s.loginName(), Password: password}
	}
	session, err := s.open(login)
	if err != nil {
		return err
	}
	s.close()
	s.session = session
	s.password = password
	return nil
}

// check returns the catalog, or why the session may not explore.
func (s *server) check(ctx context.Context) (*catalog, error) {
	c, err := s.session.readCatalog(ctx)
	if err != nil {
		return nil, fmt.Errorf("source %s: %w", s.name, err)
	}

	powers, err := s.session.powers(ctx)
	if err != nil {
		return nil, fmt.Errorf("source %s: %w", s.name, err)
	}
	if len(powers) > 0 {
		return nil, s.needsLogin(fmt.Sprintf("the login %s %s", c.login, listSome(powers, 3)))
	}

	if c.isPartial && s.password != "" {
		c, err = s.completed(ctx, c)
		if err != nil {
			return nil, fmt.Errorf("source %s: %w", s.name, err)
		}
	}
	c.isPartial = c.isPartial && len(s.source.Hide) > 0
	if err := c.hide(s.source); err != nil {
		return nil, fmt.Errorf("exploring is refused: %w", err)
	}
	if err := s.checkHidden(c); err != nil {
		return nil, err
	}

	hazards, err := s.session.hazards(ctx, s.source, c)
	if err != nil {
		return nil, fmt.Errorf("source %s: %w", s.name, err)
	}
	if len(hazards) > 0 {
		return nil, fmt.Errorf("exploring is refused: %s", strings.Join(hazards, "; and "))
	}
	return c, nil
}

// completed returns the catalog as the source's own login sees it, which shows the
// hidden names and how views are defined, with what the exploring login can read.
func (s *server) completed(ctx context.Context, partial *catalog) (*catalog, error) {
	owner, err := s.open(nil)
	if err != nil {
		return nil, err
	}
	defer owner.close()
	c, err := owner.readCatalog(ctx)
	if err != nil {
		return nil, err
	}

	unmatched := map[string]*relation{}
	for _, r := range partial.relations {
		unmatched[r.name] = r
	}
	for _, r := range c.relations {
		r.takeGrants(unmatched[r.name])
		delete(unmatched, r.name)
	}
	for _, r := range partial.relations {
		if unmatched[r.name] != nil {
			c.relations = append(c.relations, r)
		}
	}
	c.login = partial.login
	c.isPartial = false
	return c, nil
}

// takeGrants marks as granted just the columns that are so in seen, which may be nil.
func (r *relation) takeGrants(seen *relation) {
	for _, col := range r.columns {
		col.granted = false
	}
	if seen == nil {
		return
	}
	for _, theirs := range seen.columns {
		if own := r.column(theirs.name); own != nil {
			own.granted = theirs.granted
		} else {
			r.columns = append(r.columns, theirs)
		}
	}
}

// checkHidden refuses a login that can read something hidden.
func (s *server) checkHidden(c *catalog) error {
	var exposed []string
	for _, r := range c.relations {
		isGranted := slices.ContainsFunc(r.columns, func(col *column) bool { return col.granted })
		switch {
		case r.derived && isGranted:
			exposed = append(exposed, r.name+" (which may show what is hidden; if it does not, add it to `trust`)")
		case r.hidden && isGranted:
			exposed = append(exposed, r.name)
		default:
			for _, col := range r.columns {
				if col.hidden && col.granted {
					exposed = append(exposed, r.name+"."+col.name)
				}
			}
		}
	}

	if exposed == nil {
		return nil
	}
	return s.needsLogin(fmt.Sprintf("the login %s can read %s", c.login, listSome(exposed, 5)))
}

func (s *server) needsLogin(reason string) error {
	cure := fmt.Sprintf("run `%s grants %s --apply`, which makes a login for exploring only", s.options.Program, s.name)
	if s.password != "" {
		cure += ", and revoke any such right that PUBLIC or a role gives it"
	}
	return fmt.Errorf("%w: %s; %s", ErrNeedsLogin, reason, cure)
}
