// Package sqldb reaches a user's SQLite, PostgreSQL or MySQL database, and writes
// its rows as exact JSON. Declared tools and exploring share it.
//
// Begin with [ParseAddress]. Each kind of database then has a pool, which connects
// on first use, and puts the rows of a statement in a [Table].
package sqldb

import (
	"errors"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

const (
	maxConnections = 8
	connectTimeout = 5 * time.Second
)

// A Kind is a kind of database.
type Kind string

// The kinds. MySQL stands for MariaDB too.
const (
	SQLite   Kind = "SQLite"
	Postgres Kind = "PostgreSQL"
	MySQL    Kind = "MySQL"
)

// errUnescapedPassword stops a driver from taking part of a password for the
// host or the database, which it would look up and quote in its errors.
var errUnescapedPassword = errors.New("write a @ / ? # or % in the password as %40 %2F %3F %23 or %25, " +
	"or give the password as ${NAME}")

// An Address says where a database is.
type Address struct {
	Kind     Kind
	Location string // the absolute path of a file, or the URL of a server
}

// A Login takes the place of the user and the password in a server's URL.
type Login struct{ User, Password string }

// ParseAddress reads a source's address. A relative path starts at file's folder.
func ParseAddress(text string, file *yamlfile.File) (Address, error) {
	text = strings.TrimPrefix(text, "jdbc:")
	scheme, rest, _ := strings.Cut(text, ":")
	rest = strings.TrimPrefix(rest, "//")
	place, _, _ := strings.Cut(rest, "?")
	authority, name, _ := strings.Cut(place, "/")

	switch scheme {
	case "sqlite":
		path, err := file.Abs(rest)
		return Address{SQLite, path}, err
	case "postgres", "postgresql":
		if strings.Count(authority, "@") > 1 || strings.Contains(name, "@") {
			return Address{}, errUnescapedPassword
		}
		return Address{Postgres, text}, nil
	case "mysql", "mariadb":
		if strings.Contains(name, "@") {
			return Address{}, errUnescapedPassword
		}
		return Address{MySQL, text}, nil
	}
	return Address{}, errors.New("use sqlite:FILE, postgres://USER:PASSWORD@HOST/DATABASE " +
		"or mysql://USER:PASSWORD@HOST/DATABASE")
}
