package access

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/records"
)

// A Member is someone who reaches the server with a token of their own.
type Member struct {
	Owner    string    `json:"owner"` // of their rows; never reused
	Name     string    `json:"name"`
	ReadOnly bool      `json:"read_only,omitempty"`
	Tools    []string  `json:"tools,omitempty"` // patterns; nil for the default tools
	Timezone string    `json:"timezone,omitempty"`
	Issued   time.Time `json:"issued,omitzero"`
	Expires  time.Time `json:"expires,omitzero"`

	Token TokenHash `json:"-"` // empty once revoked
}

// Active reports whether the member's token works now.
func (m Member) Active() bool {
	return m.Token != "" && (m.Expires.IsZero() || time.Now().Before(m.Expires))
}

const memberColumns = `owner, name, token, read_only, tools, zone, issued, expires`

func scanMember(row db.Row) (m Member, err error) {
	var tools []byte
	var issued, expires int64
	err = row.Scan(&m.Owner, &m.Name, &m.Token, &m.ReadOnly, &tools, &m.Timezone, &issued, &expires)
	if err != nil {
		return m, err
	}
	m.Issued = time.UnixMicro(issued).UTC()
	m.Expires = time.UnixMicro(expires).UTC()
	err = json.Unmarshal(tools, &m.Tools)
	return m, err
}

// memberTable has one row for each owner, so its ids mean nothing.
var memberTable = records.Table[Member]{Kind: "member", Find: findMember, Insert: insertMember, Delete: deleteMember}

func findMember(tx *db.Tx, _ int64) (*Member, error) {
	return db.First(db.Query(tx, scanMember, `SELECT `+memberColumns+` FROM members WHERE owner = $1`, tx.Owner))
}

func insertMember(tx *db.Tx, m *Member) error {
	tools, _ := json.Marshal(m.Tools) // strings always encode
	_, err := tx.Exec(`INSERT INTO members (`+memberColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		m.Owner, m.Name, string(m.Token), m.ReadOnly, string(tools), m.Timezone, m.Issued.UnixMicro(),
		m.Expires.UnixMicro())
	return err
}

func deleteMember(tx *db.Tx, m *Member) error {
	_, err := tx.Exec(`DELETE FROM members WHERE owner = $1`, m.Owner)
	return err
}

const allMembers = `SELECT ` + memberColumns + ` FROM members ORDER BY name, issued`

// Members returns every member, revoked ones too, by name.
func (a *Access) Members(ctx context.Context) ([]Member, error) {
	return db.Select(ctx, a.db, scanMember, allMembers)
}

// IssueToken returns a token for a new member of that name or, with rotate, a
// new one for the latest member of that name, whose old token stops working and
// whose lifetime starts again. Then set may change the member's rights.
func (a *Access) IssueToken(ctx context.Context, name string, rotate bool, set func(*Member)) (string, Member, error) {
	token := NewToken()
	var member Member
	err := a.db.UpdateAs(ctx, "", func(tx *db.Tx) (err error) {
		if member, err = memberToIssue(tx, name, rotate); err != nil {
			return err
		}
		member.Token = HashToken(token)
		set(&member)
		if err := deleteMember(tx, &member); err != nil {
			return err
		}
		return insertMember(tx, &member)
	})
	return token, member, err
}

// memberToIssue returns who is to get a token under that name, with a lifetime that starts now.
func memberToIssue(tx *db.Tx, name string, rotate bool) (Member, error) {
	latest, err := db.First(db.Query(tx, scanMember,
		`SELECT `+memberColumns+` FROM members WHERE name = $1 ORDER BY token = '', issued DESC LIMIT 1`, name))
	now := time.Now()
	switch {
	case err != nil:
		return Member{}, err
	case rotate && latest == nil:
		return Member{}, fmt.Errorf("there is no member %q to rotate a token for", name)
	case !rotate && latest != nil && latest.Token != "":
		return Member{}, fmt.Errorf("%s has a token already; --rotate replaces it and keeps their data", name)
	case !rotate:
		return Member{Owner: "m_" + db.NewUID(), Name: name, Issued: now}, nil
	}
	if !latest.Expires.IsZero() {
		latest.Expires = now.Add(latest.Expires.Sub(latest.Issued))
	}
	latest.Issued = now
	return *latest, nil
}

// RevokeToken ends a member's access. Their rows stay.
func (a *Access) RevokeToken(ctx context.Context, name string) error {
	return a.db.UpdateAs(ctx, "", func(tx *db.Tx) error {
		revoked, err := tx.Exec(`UPDATE members SET token = '' WHERE name = $1 AND token <> ''`, name)
		if err == nil && revoked == 0 {
			return fmt.Errorf("no token is named %q", name)
		}
		return err
	})
}

// A memberLine is a member in an export.
type memberLine struct {
	Type string `json:"type"`
	Member
}

// Collection exports and imports who owns the other rows. No token travels with
// them, so an imported file can let nobody in.
func Collection() records.Collection {
	return records.Collection{Rows: memberTable, Export: exportMembers, Import: importMember}
}

func exportMembers(tx *db.Tx) iter.Seq2[any, error] {
	scan := func(row db.Row) (any, error) {
		member, err := scanMember(row)
		return memberLine{memberTable.Kind, member}, err
	}
	return db.Query(tx, scan, allMembers)
}

func importMember(tx *db.Tx, decode func(any) error) (id int64, added bool, err error) {
	var line memberLine
	if err := decode(&line); err != nil {
		return 0, false, err
	}
	if line.Owner == "" || line.Name == "" {
		return 0, false, errors.New(`a member needs "owner" and "name"`)
	}
	if known, err := findMember(tx, 0); known != nil || err != nil {
		return 0, false, err
	}
	return 0, true, insertMember(tx, &line.Member)
}
