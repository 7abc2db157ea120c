package oauth

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/clip"
)

// Anyone may register a client, so one that nobody has consented to is soon forgotten.
const (
	unusedLifetime = 24 * time.Hour
	usedLifetime   = 400 * 24 * time.Hour
	maxUnused      = 1000
	maxRedirects   = 10
	maxURLLength   = 1000
	maxNameLength  = 100
)

// A Client is a program that asks for access, in its own words.
type Client struct {
	ID        string   `json:"client_id"`
	Name      string   `json:"client_name,omitempty"`
	Redirects []string `json:"redirect_uris"`

	// Publisher is the host that its metadata document came from, which it cannot
	// make up. It is empty for a client that has only registered itself.
	Publisher string `json:"-"`
}

func (s *Server) register(r *http.Request) (any, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	client, err := parseClient(body)
	if err != nil {
		return nil, err
	}
	client.ID = db.NewUID()
	if err := s.db.Update(r.Context(), func(tx *db.Tx) error { return insertClient(tx, client) }); err != nil {
		return nil, err
	}
	return struct {
		Client
		Issued     int64    `json:"client_id_issued_at"`
		AuthMethod string   `json:"token_endpoint_auth_method"`
		Grants     []string `json:"grant_types"`
		Responses  []string `json:"response_types"`
	}{client, time.Now().Unix(), "none", grantTypes, []string{"code"}}, nil
}

func parseClient(metadata []byte) (Client, error) {
	var client Client
	if err := json.Unmarshal(metadata, &client); err != nil {
		return Client{}, &Error{"invalid_client_metadata", "the client's metadata is not a JSON object of the usual fields"}
	}
	if len(client.Redirects) == 0 || len(client.Redirects) > maxRedirects {
		return Client{}, &Error{"invalid_redirect_uri", fmt.Sprintf("redirect_uris holds 1 to %d addresses", maxRedirects)}
	}
	if slices.ContainsFunc(client.Redirects, func(redirect string) bool { return !isSafeRedirect(redirect) }) {
		const rule = "a redirect is https, http on loopback, or an app's own scheme, with no login and no fragment"
		return Client{}, &Error{"invalid_redirect_uri", rule}
	}
	// A person decides by this name, so it may hold nothing that is unseen or reorders text.
	words := strings.FieldsFunc(client.Name, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' })
	client.Name = clip.Text(strings.Join(words, " "), maxNameLength)
	return client, nil
}

func isSafeRedirect(redirect string) bool {
	u, err := url.Parse(redirect)
	if err != nil || len(redirect) > maxURLLength || u.User != nil || strings.Contains(redirect, "#") {
		return false
	}
	switch u.Scheme {
	case "https":
		return u.Hostname() != ""
	case "http":
		return isLoopback(u)
	case "", "javascript", "vbscript", "data", "blob", "file", "filesystem", "about", "ftp", "ws", "wss":
		return false
	}
	return true
}

func isLoopback(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return u.Scheme == "http" && (u.Hostname() == "localhost" || err == nil && address.IsLoopback())
}

// mayRedirectTo ignores the port on loopback, since a program there takes whichever is free.
func (c Client) mayRedirectTo(redirect string) bool {
	return isSafeRedirect(redirect) && slices.ContainsFunc(c.Redirects, func(registered string) bool {
		return withoutLoopbackPort(registered) == withoutLoopbackPort(redirect)
	})
}

func withoutLoopbackPort(redirect string) string {
	u, err := url.Parse(redirect)
	if err != nil || !isLoopback(u) {
		return redirect
	}
	u.Host = strings.TrimSuffix(u.Host, ":"+u.Port())
	return u.String()
}

func insertClient(tx *db.Tx, client Client) error {
	if err := tx.Lock("oauth clients"); err != nil {
		return err
	}
	now := time.Now()
	_, err := tx.Exec(`
		DELETE FROM oauth_clients WHERE expires < $1 OR NOT used AND id NOT IN (
			SELECT id FROM oauth_clients WHERE NOT used ORDER BY expires DESC LIMIT $2)`, now.UnixMicro(), maxUnused-1)
	if err != nil {
		return err
	}
	metadata, _ := json.Marshal(client) // strings always encode
	_, err = tx.Exec(`INSERT INTO oauth_clients VALUES ($1, $2, FALSE, $3)`,
		client.ID, string(metadata), now.Add(unusedLifetime).UnixMicro())
	return err
}

// keepClient is for one that a person has consented to.
func (s *Server) keepClient(ctx context.Context, id string) error {
	_, err := s.db.Exec(ctx, `UPDATE oauth_clients SET used = TRUE, expires = $2 WHERE id = $1`,
		id, time.Now().Add(usedLifetime).UnixMicro())
	return err
}

// findClient returns a client that has registered, or whose id is the URL of its metadata.
func (s *Server) findClient(ctx context.Context, id string) (Client, error) {
	unknown := &Error{"invalid_client",
		"this server does not know that client; remove the server in the client, and add it again"}
	if strings.HasPrefix(id, "https://") {
		return s.fetchClient(ctx, id)
	}
	if strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsPrint(r) || r > unicode.MaxASCII }) {
		return Client{}, unknown
	}
	found, err := db.Select(ctx, s.db, db.ScanValue[[]byte],
		`SELECT metadata FROM oauth_clients WHERE id = $1 AND expires >= $2`, id, time.Now().UnixMicro())
	if err != nil {
		return Client{}, err
	}
	if len(found) == 0 {
		return Client{}, unknown
	}
	return parseClient(found[0])
}
