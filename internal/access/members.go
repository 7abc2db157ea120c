package access

import (
	"context"
	"encoding/json"
	"errors"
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
	Subject  string    `json:"subject,omitempty"` // who they are at a single sign-on provider

	Token TokenHash `json:"-"` // empty once revoked
	Key   TokenHash `json:"-"` // of their sign-in key; empty if they have none

	nameFreed bool // someone else may have the name of this revoked member
}

// Active reports whether the member's token works now.
func (m Member) Active() bool {
	return m.Token != "" && (m.Expires.IsZero() || time.Now().Before(m.Expires))
}

const memberColumns = `owner, name, token, read_only, tools, zone, issued, expires, sign_in_key, subject, name_freed`

func scanMember(row db.Row) (m Member, err error) {
	var tools []byte
	var issued, expires int64
	err = row.Scan(&m.Owner, &m.Name, &m.Token, &m.ReadOnly, &tools, &m.Timezone, &issued, &expires, &m.Key,
		&m.Subject, &m.nameFreed)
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
	_, err := tx.Exec(`INSERT INTO members (`+memberColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
		m.Owner, m.Name, string(m.Token), m.ReadOnly, string(tools), m.Timezone, m.Issued.UnixMicro(),
		m.Expires.UnixMicro(), string(m.Key), m.Subject, m.nameFreed)
	return err
}

func deleteMember(tx *db.Tx, m *Member) error {
	_, err := tx.Exec(`DELETE FROM members WHERE owner = $1`, m.Owner)
	return err
}

func saveMember(tx *db.Tx, m *Member) error {
	if err := deleteMember(tx, m); err != nil {
		return err
	}
	return insertMember(tx, m)
}

const allMembers = `SELECT ` + memberColumns + ` FROM members ORDER BY name, issued`

// Members returns every member, revoked ones too, by name.
func (a *Access) Members(ctx context.Context) ([]Member, error) {
	return db.Select(ctx, a.db, scanMember, allMembers)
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
