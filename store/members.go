package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"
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

// A TokenHash is all that is kept of a token.
type TokenHash string

// HashToken needs no salt or slowness, since tokens are long and random.
func HashToken(token string) TokenHash {
	sum := sha256.Sum256([]byte(token))
	return TokenHash(hex.EncodeToString(sum[:]))
}

// NewToken returns a random token.
func NewToken() string { return "mc_" + rand.Text() + rand.Text() }

const memberColumns = `owner, name, token, read_only, tools, zone, issued, expires`

func scanMember(row Row) (m Member, err error) {
	var tools []byte
	var issued, expires int64
	if err := row.Scan(&m.Owner, &m.Name, &m.Token, &m.ReadOnly, &tools, &m.Timezone, &issued, &expires); err != nil {
		return m, err
	}
	m.Issued, m.Expires = time.UnixMicro(issued).UTC(), time.UnixMicro(expires).UTC()
	return m, json.Unmarshal(tools, &m.Tools)
}

func (tx *Tx) putMember(m Member) error {
	tools, _ := json.Marshal(m.Tools) // strings always encode
	if _, err := tx.Exec(`DELETE FROM members WHERE owner = $1`, m.Owner); err != nil {
		return err
	}
	_, err := tx.Exec(`INSERT INTO members (`+memberColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		m.Owner, m.Name, string(m.Token), m.ReadOnly, string(tools), m.Timezone, m.Issued.UnixMicro(), m.Expires.UnixMicro())
	return err
}

func (tx *Tx) members() iter.Seq2[Member, error] {
	return Query(tx, scanMember, `SELECT `+memberColumns+` FROM members ORDER BY name, issued`)
}

// Members returns every member, revoked ones too, by name.
func (s *Store) Members(ctx context.Context) ([]Member, error) {
	return Read(ctx, s, func(tx *Tx) ([]Member, error) { return All(tx.members()) })
}

// IssueToken returns a token for a new member of that name or, with rotate, a
// new one for the latest member of that name, whose old token stops working and
// whose lifetime starts again. Then set may change the member's rights.
func (s *Store) IssueToken(ctx context.Context, name string, rotate bool, set func(*Member)) (token string, member Member, err error) {
	token = NewToken()
	err = s.writeAs(ctx, "", func(tx *Tx) error {
		latest, err := First(Query(tx, scanMember, `SELECT `+memberColumns+` FROM members WHERE name = $1 ORDER BY token = '', issued DESC LIMIT 1`, name))
		now := time.Now()
		switch {
		case err != nil:
			return err
		case rotate && latest == nil:
			return fmt.Errorf("there is no member %q to rotate a token for", name)
		case rotate:
			if member = *latest; !member.Expires.IsZero() {
				member.Expires = now.Add(member.Expires.Sub(member.Issued))
			}
		case latest != nil && latest.Token != "":
			return fmt.Errorf("%s has a token already; --rotate replaces it and keeps their data", name)
		default:
			member = Member{Owner: "m_" + NewUID(), Name: name}
		}
		member.Token, member.Issued = HashToken(token), now
		set(&member)
		return tx.putMember(member)
	})
	return token, member, err
}

// RevokeToken ends a member's access. Their rows stay.
func (s *Store) RevokeToken(ctx context.Context, name string) error {
	return s.writeAs(ctx, "", func(tx *Tx) error {
		revoked, err := tx.Exec(`UPDATE members SET token = '' WHERE name = $1 AND token <> ''`, name)
		if err == nil && revoked == 0 {
			return fmt.Errorf("no token is named %q", name)
		}
		return err
	})
}

// MemberCollection exports and imports who owns the other rows. No token
// travels with them, so an imported file can let nobody in.
func MemberCollection() Collection {
	type line struct {
		Type string `json:"type"`
		Member
	}
	return Collection{
		Type: "member",
		Export: func(tx *Tx) iter.Seq2[any, error] {
			return func(yield func(any, error) bool) {
				for member, err := range tx.members() {
					if !yield(line{"member", member}, err) {
						return
					}
				}
			}
		},
		Import: func(tx *Tx, decode func(any) error) (bool, error) {
			var l line
			if err := decode(&l); err != nil {
				return false, err
			}
			if l.Owner == "" || l.Name == "" {
				return false, errors.New(`a member needs "owner" and "name"`)
			}
			if found, err := tx.Get(`SELECT name FROM members WHERE owner = $1`, l.Owner).Into(new(string)); found || err != nil {
				return false, err
			}
			return true, tx.putMember(l.Member)
		},
	}
}
