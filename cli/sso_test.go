package cli_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/miniclaw/miniclaw/internal/storetest"
)

type claims = map[string]any

// newIssuer returns the URL of a provider whose code is the claims that it then signs.
func newIssuer(t *testing.T) string {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	mux := http.NewServeMux()
	mux.Handle("/", keys)
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		signed := oidctest.SignIDToken(key, "k", oidc.RS256, r.FormValue("code"))
		fmt.Fprintf(w, `{"access_token":"a","token_type":"Bearer","id_token":%q}`, signed)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	keys.SetIssuer(server.URL)
	return server.URL
}

// signInAs begins on this replica, and finishes on last.
func (r replica) signInAs(last replica, person claims) reply {
	begun := r.send("", "/sso?next=/questions", "").want(r.t, 303, "")
	address, _ := url.Parse(begun.header.Get("Location"))
	all := claims{
		"iss": "http://" + address.Host, "aud": "miniclaw", "nonce": address.Query().Get("nonce"),
		"exp": time.Now().Add(time.Hour).Unix(),
	}
	maps.Copy(all, person)
	code, _ := json.Marshal(all)
	query := url.Values{"state": {address.Query().Get("state")}, "code": {string(code)}}
	finished := last.send("", "/sso/callback?"+query.Encode(), "", cookieOf(begun)...)
	finished.header["Set-Cookie"] = finished.header["Set-Cookie"][1:] // the first ends the attempt
	return finished
}

func TestSingleSignOnGivesRightsAnewEachTime(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		m := newTeam(t, fmt.Sprintf(`store: %q
sso:
  issuer: %s
  client_id: miniclaw
  members: [{group: support, tools: [note]}, {email: "*@Example.com", read_only: true}]`, source, newIssuer(t)))
		one, two := m.serve(), m.serve()
		signIn := func(person claims) reply { return one.signInAs(two, person) }
		ana := func(groups ...string) claims {
			return claims{"sub": "1", "email": "Ana@example.com", "email_verified": true, "groups": groups}
		}

		one.send("", "/", "").want(t, 401, "Sign in with 127.0.0.1")
		signedIn := signIn(ana("support")).want(t, 303, "/questions")
		token := one.register(callback).connect(cookieOf(signedIn)).Access
		one.call(token, "add_note", `{"content":"hers"}`).want(t, 200, `"id"`)
		if list := m.run("token", "list"); strings.Count(list, "ana@example.com") != 2 {
			t.Error(list)
		}

		signIn(ana()).want(t, 303, "")
		eventually(t, func() bool {
			return strings.Contains(one.call(token, "delete_note", `{"note_id":9}`).body, "may only read")
		})
		one.call(token, "get_note", `{"note_id":1}`).want(t, 200, "hers")
		signIn(claims{"sub": "1", "email": "ana@elsewhere.example", "email_verified": true}).want(t, 401, "not among")
		one.awaitRefusal(token)
		log := m.run("log", "--member", "ana@example.com", "--tool", "access end")
		if !strings.Contains(log, "match none") {
			t.Error(log)
		}

		signIn(ana())
		one.call(token, "get_time", "{}").want(t, 200, "")
		storetest.Exec(t, source, `UPDATE members SET expires = expires - 24 * CAST(3600000000 AS BIGINT)`)
		one.awaitRefusal(token)

		for want, person := range map[string]claims{
			"has not verified":  {"sub": "2", "email": "bo@example.com", "email_verified": false},
			"not verified the":  {"sub": "2", "email": "bo@example.com"},
			"not among":         {"sub": "2", "email": "bo@example.com.evil.example", "email_verified": true},
			"another sign-in":   {"sub": "2", "groups": "support", "nonce": "replayed"},
			"expected audience": {"sub": "2", "groups": "support", "aud": "another app"},
			"has or had":        {"sub": "2", "email": "ana@example.com", "email_verified": true},
		} {
			signIn(person).want(t, 401, want)
		}
		two.send("", "/sso/callback?state=&code=x", "").want(t, 401, "not begun in this browser")

		m.run("token", "revoke", "ana@example.com", "--free-name")
		signIn(ana("support")).want(t, 401, "was revoked")
		successor := signIn(claims{"sub": "2", "email": "ana@example.com", "email_verified": true}).want(t, 303, "")
		if page := two.send("", "/notes", "", cookieOf(successor)...).want(t, 200, ""); strings.Contains(page.body, "hers") {
			t.Error("the new holder of an address sees the last one's notes")
		}
	})
}
