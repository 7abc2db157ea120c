package cli_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"github.com/miniclaw/miniclaw/internal/storetest"
)

const callback = "http://127.0.0.1:4000/callback"

// An app is an OAuth client of a server.
type app struct {
	replica
	id, verifier string
}

func (r replica) register(redirects ...string) app {
	metadata, _ := json.Marshal(map[string]any{"client_name": "Desk <b>\u202e", "redirect_uris": redirects})
	var client struct {
		ID string `json:"client_id"`
	}
	_ = json.Unmarshal([]byte(r.send("", "/oauth/register", string(metadata)).want(r.t, 201, "").body), &client)
	return app{r, client.ID, oauth2.GenerateVerifier()}
}

// with returns values with some replaced, given as names and values in turn. An empty one is removed.
func with(values url.Values, changes ...string) url.Values {
	for i := 0; i < len(changes); i += 2 {
		values.Set(changes[i], changes[i+1])
		if changes[i+1] == "" {
			values.Del(changes[i])
		}
	}
	return values
}

func (a app) consentPath(changes ...string) string {
	return "/oauth/authorize?" + with(url.Values{
		"response_type": {"code"}, "client_id": {a.id}, "redirect_uri": {callback}, "state": {"a b&c"},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(a.verifier)}, "code_challenge_method": {"S256"},
	}, changes...).Encode()
}

// consent says yes, and returns what the client is told.
func (a app) consent(person browser, changes ...string) url.Values {
	answer, _ := url.Parse(a.send("", a.consentPath(changes...), "answer=yes", person...).header.Get("Location"))
	return answer.Query()
}

type grant struct {
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
	Error   string `json:"error"`
}

func (a app) exchange(form url.Values) (g grant) {
	_ = json.Unmarshal([]byte(a.send("", "/oauth/token", form.Encode()).body), &g)
	return g
}

func (a app) redeem(code string, changes ...string) grant {
	return a.exchange(with(url.Values{
		"grant_type": {"authorization_code"}, "client_id": {a.id}, "code": {code},
		"redirect_uri": {callback}, "code_verifier": {a.verifier},
	}, changes...))
}

func (a app) renew(token string, changes ...string) grant {
	return a.exchange(with(url.Values{"grant_type": {"refresh_token"}, "client_id": {a.id}, "refresh_token": {token}}, changes...))
}

func (a app) connect(person browser) grant { return a.redeem(a.consent(person).Get("code")) }

func (r replica) awaitRefusal(token string) {
	r.t.Helper()
	eventually(r.t, func() bool { return r.call(token, "get_time", "{}").status == 401 })
}

func TestAClientFindsTheWayInAndGetsAMembersRights(t *testing.T) {
	m := newTeam(t, "")
	server := m.serve()
	mei := m.member("mei", "--tools", "utility")
	challenge := server.call("", "get_time", "{}").want(t, 401, "").header.Get("WWW-Authenticate")
	path := regexp.MustCompile(`resource_metadata="` + server.url + `(\S+)"`).FindStringSubmatch(challenge)[1]
	server.send("", path, "").want(t, 200, `"resource":"`+server.url+`/mcp"`)
	server.send("", "/.well-known/oauth-authorization-server", "").want(t, 200, `"issuer":"`+server.url+`"`)
	server.send("", "/.well-known/openid-configuration", "").want(t, 404, "")

	desk := server.register("http://127.0.0.1/callback", "cursor://app/callback")
	server.send("", desk.consentPath(), "").want(t, 401, "Sign in")
	signedIn := server.send("", "/signin", url.Values{"token": {mei.key}, "next": {desk.consentPath()}}.Encode())
	page := server.send("", signedIn.header.Get("Location"), "", cookieOf(signedIn)...)
	page.want(t, 200, "“Desk &lt;b&gt;” act as mei").want(t, 200, "http://127.0.0.1:4000").want(t, 200, "calculator")
	answer := desk.consent(cookieOf(signedIn), "resource", server.url+"/mcp")
	if answer.Get("state") != "a b&c" || answer.Get("iss") != server.url {
		t.Errorf("the client was told %v", answer)
	}

	tokens := desk.redeem(answer.Get("code"))
	server.call(tokens.Access, "calculator", `{"expr":"6*7"}`).want(t, 200, "42")
	server.call(tokens.Access, "add_note", `{"content":"x"}`).want(t, 200, "not among the tools")
	server.call(tokens.Refresh, "get_time", "{}").want(t, 401, "")
	server.send(tokens.Access, "/activity", "").want(t, 401, "")
	server.send("", "/signin", "token="+tokens.Access).want(t, 401, "")

	id := regexp.MustCompile(`(c-\w+) +mei +Desk`).FindStringSubmatch(m.run("token", "list"))[1]
	m.run("token", "revoke", id)
	server.awaitRefusal(tokens.Access)
	server.call(mei.token, "get_time", "{}").want(t, 200, "")
	if desk.renew(tokens.Refresh).Error != "invalid_grant" || len(m.log("--search", id)) != 2 {
		t.Errorf("a revoked client renews, or the log lacks its start or end: %+v", m.log())
	}
}

func TestEachWrongGrantIsRefused(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		m := newTeam(t, fmt.Sprintf("store: %q", source))
		server := m.serve()
		credentials := m.member("mei")
		mei := server.signIn(credentials.key)
		desk, other := server.register(callback), server.register(callback)
		refused := func(what string, g grant, code string) {
			t.Helper()
			if g.Error != code || g.Access != "" {
				t.Errorf("%s: got %+v", what, g)
			}
		}

		code := desk.consent(mei).Get("code")
		refused("a wrong verifier", desk.redeem(code, "code_verifier", other.verifier), "invalid_grant")
		refused("no verifier", desk.redeem(code, "code_verifier", ""), "invalid_grant")
		refused("another client's code", desk.redeem(code, "client_id", other.id), "invalid_grant")
		refused("a changed redirect", desk.redeem(code, "redirect_uri", callback+"2"), "invalid_grant")
		refused("a wrong resource", desk.redeem(code, "resource", "https://other.example/mcp"), "invalid_target")
		refused("a code as a refresh token", desk.renew(code), "invalid_grant")
		first := desk.redeem(code)
		server.call(first.Access, "get_time", "{}").want(t, 200, "")
		refused("a code used twice", desk.redeem(code), "invalid_grant")
		server.awaitRefusal(first.Access)

		first = desk.connect(mei)
		refused("another client's refresh token", other.renew(first.Refresh), "invalid_grant")
		refused("an access token as a refresh token", desk.renew(first.Access), "invalid_grant")
		var processes sync.WaitGroup
		renewed := make([]grant, 4)
		for i := range renewed {
			processes.Go(func() { renewed[i] = desk.renew(first.Refresh) })
		}
		processes.Wait()
		for _, g := range renewed {
			server.call(g.Access, "get_time", "{}").want(t, 200, "")
		}
		storetest.Exec(t, source, `UPDATE connections SET renewed = renewed - 16000000`)
		refused("an old refresh token", desk.renew(first.Refresh), "invalid_grant")
		refused("its successor", desk.renew(renewed[0].Refresh), "invalid_grant")

		code = desk.consent(mei).Get("code")
		expiring := desk.connect(mei)
		storetest.Exec(t, source, `UPDATE connection_secrets SET expires = 1 WHERE kind <> 'refresh'`)
		refused("an expired code", desk.redeem(code), "invalid_grant")
		server.awaitRefusal(expiring.Access)

		last := desk.renew(expiring.Refresh)
		m.run("token", "revoke", "mei")
		server.awaitRefusal(last.Access)
		m.run("token", "create", "mei", "--rotate")
		refused("a revoked member, also once they are let back in", desk.renew(last.Refresh), "invalid_grant")
	})
}

func TestEachWrongRequestForConsentIsRefused(t *testing.T) {
	m := newTeam(t, "")
	server := m.serve()
	credentials := m.member("mei")
	mei, desk := server.signIn(credentials.key), server.register(callback, "https://app.example/back")

	for _, agent := range []browser{
		{"Authorization", "Bearer " + credentials.token}, server.signIn(credentials.token),
		{"Authorization", "Bearer " + server.owner}, server.signIn(server.owner),
		{"Authorization", "Bearer " + desk.connect(mei).Access},
	} {
		server.send("", desk.consentPath(), "answer=yes", agent...).want(t, 401, "Sign in")
	}
	server.send("", desk.consentPath(), "answer=yes", append(mei, "Sec-Fetch-Site", "cross-site")...).want(t, 403, "")

	// The client is told of these.
	for want, change := range map[string][]string{
		"invalid_request":           {"code_challenge_method", "plain"},
		"unsupported_response_type": {"response_type", "token"},
		"invalid_target":            {"resource", "https://other.example/mcp"},
	} {
		if answer := desk.consent(mei, change...); answer.Get("error") != want || answer.Has("code") || !answer.Has("iss") {
			t.Errorf("%v: %v", change, answer)
		}
	}
	if denied := server.send("", desk.consentPath(), "answer=no", mei...).header.Get("Location"); !strings.Contains(denied, "access_denied") {
		t.Error(denied)
	}

	// Nobody is redirected for these, and nothing on this machine is fetched.
	local, _ := net.Listen("tcp", "127.0.0.1:0")
	defer local.Close()
	go func() {
		if _, err := local.Accept(); err == nil {
			t.Error("a metadata document was fetched from loopback")
		}
	}()
	for _, change := range [][]string{
		{"redirect_uri", "https://app.example/back/../evil"}, {"redirect_uri", "https://app.example:444/back"},
		{"redirect_uri", "http://127.0.0.1:4000/other"}, {"redirect_uri", ""}, {"client_id", "nobody\x00"},
		{"redirect_uri", "https://app.example/back", "response_type", "token"},
		{"client_id", "https://" + local.Addr().String() + "/client.json"},
	} {
		server.send("", desk.consentPath(change...), "answer=yes", mei...).want(t, 400, "Nothing was connected")
	}
	for _, next := range []string{"//evil.example/x", "https://evil.example", `/\evil.example`, "/.//evil.example", "/%2F/evil.example"} {
		location := server.send("", "/signin", url.Values{"token": {credentials.key}, "next": {next}}.Encode()).header.Get("Location")
		if !regexp.MustCompile(`^/([^/\\]|$)`).MatchString(location) {
			t.Errorf("%s led to %s", next, location)
		}
	}
}

func TestTokensWorkOnEachReplicaAndNoOtherServer(t *testing.T) {
	m := newTeam(t, "")
	behind := func(proxy string) replica {
		free, _ := net.Listen("tcp", "127.0.0.1:0")
		free.Close()
		server := m.serve("--http", free.Addr().String(), "--behind-proxy", proxy)
		server.url = "http://" + free.Addr().String()
		return server
	}
	one, two, other := behind("https://tools.example"), behind("https://tools.example"), behind("https://other.example")
	desk := one.register(callback)
	code := desk.consent(two.signIn(m.member("mei").key), "resource", "https://tools.example/mcp").Get("code")

	desk.replica = other
	if desk.redeem(code).Error != "invalid_grant" {
		t.Error("another server redeemed the code")
	}
	desk.replica = two
	tokens := desk.redeem(code)
	one.call(tokens.Access, "get_time", "{}").want(t, 200, "")
	other.call(tokens.Access, "get_time", "{}").want(t, 401, "")
	two.send("", "/oauth/revoke", "token="+tokens.Refresh).want(t, 200, "")
	one.awaitRefusal(tokens.Access)
}

func TestWhatAStrangerCanReachIsLimited(t *testing.T) {
	server := newTeam(t, "").serve()
	for _, redirect := range []string{"javascript:alert(1)", "http://app.example/x", "https://a.example/#x", "https://u@a.example/", "x"} {
		server.send("", "/oauth/register", `{"redirect_uris":["`+redirect+`"]}`).want(t, 400, "invalid_redirect_uri")
	}
	server.send("", "/oauth/register", `{"client_name":"`+strings.Repeat("x", 20_000)+`"}`).want(t, 413, "")
	eventually(t, func() bool {
		statuses := 0
		for range 10 {
			statuses = server.send("", "/signin", "token=guess").status
		}
		return statuses == 429
	})
	server.call(server.owner, "get_time", "{}").want(t, 200, "")
}
