package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/miniclaw/miniclaw/internal/lib/atomicfile"
)

// renewTimeout limits a request to the token endpoint, during which other processes wait.
const renewTimeout = 20 * time.Second

// ErrNeedsLogin matches the error of a server that [Connection.Login] has to sign in to.
var ErrNeedsLogin = errors.New("needs a login")

// A grant is what is kept of a login. It has a file of its own, since a change of secrets.json reloads every server.
type grant struct {
	Server string // the URL, to which alone the token goes

	AccessToken, RefreshToken string
	RenewAt                   time.Time // zero if the token does not expire

	// What renewing takes.
	TokenURL, Resource     string
	ClientID, ClientSecret string
	AuthStyle              oauth2.AuthStyle

	Scopes []string // that were asked for
	// Challenge is the WWW-Authenticate of the last refusal, which tells the next login what to ask for.
	Challenge []string
}

// take keeps a new token.
func (g *grant) take(token *oauth2.Token) {
	g.AccessToken = token.AccessToken
	if token.RefreshToken != "" { // a server that does not rotate them sends none
		g.RefreshToken = token.RefreshToken
	}

	g.RenewAt = time.Time{}
	if !token.Expiry.IsZero() {
		margin := min(time.Minute, time.Until(token.Expiry)/4)
		g.RenewAt = token.Expiry.Add(-margin)
	}
}

func (g *grant) isDue() bool { return !g.RenewAt.IsZero() && time.Now().After(g.RenewAt) }

// A login holds one server's grant. Every process reads it anew for each request, and changes it under a lock.
type login struct {
	server  string
	options Options

	// These stand in for the file and its lock, if there is no home.
	mu       sync.Mutex
	inMemory grant
	changing sync.Mutex
}

func loginDir(server string, options Options) string {
	return filepath.Join(options.Home, "logins", fileName(server, options))
}

const grantFile = "grant.json"

// read returns the grant for that address, which is empty if there is none.
func (l *login) read(address string) (g grant, err error) {
	if l.options.Home == "" {
		l.mu.Lock()
		g = l.inMemory
		l.mu.Unlock()
	} else {
		data, err := os.ReadFile(filepath.Join(loginDir(l.server, l.options), grantFile))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return g, err
		}
		_ = json.Unmarshal(data, &g) // a new login replaces a damaged one
	}

	if g.Server != address {
		return grant{Server: address}, nil
	}
	l.options.Secrets.Add(g.AccessToken, g.RefreshToken, g.ClientSecret)
	return g, nil
}

// update lets change edit the grant while no other process can, and returns it. A failed change is not kept.
func (l *login) update(ctx context.Context, address string, change func(*grant) error) (grant, error) {
	unlock, err := l.lock(ctx)
	if err != nil {
		return grant{}, err
	}
	defer unlock()

	g, err := l.read(address)
	if err != nil {
		return g, err
	}
	if err := change(&g); err != nil {
		return g, err
	}

	l.options.Secrets.Add(g.AccessToken, g.RefreshToken, g.ClientSecret)
	if l.options.Home == "" {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.inMemory = g
		return g, nil
	}
	data, _ := json.Marshal(g) // plain values always encode
	return g, atomicfile.Write(filepath.Join(loginDir(l.server, l.options), grantFile), data, 0o600)
}

func (l *login) lock(ctx context.Context) (unlock func(), err error) {
	if l.options.Home == "" {
		l.changing.Lock()
		return l.changing.Unlock, nil
	}
	return atomicfile.LockDir(ctx, loginDir(l.server, l.options))
}

// send makes a request to the server at address, with its token if there is one. If the
// token is refused, which means that nothing ran, it is renewed and the request repeated.
func (l *login) send(req *http.Request, address string) (*http.Response, error) {
	ctx := req.Context()
	g, err := l.read(address)
	if err != nil {
		return nil, err
	}
	if g.isDue() && g.RefreshToken != "" {
		if renewed, err := l.renew(ctx, g); err == nil { // otherwise the old token may still work
			g = renewed
		}
	}

	reply, err := sendWithToken(req, g.AccessToken)
	if err == nil && reply.StatusCode == http.StatusUnauthorized && g.RefreshToken != "" {
		_ = reply.Body.Close()
		g, err = l.renew(ctx, g)
		if err != nil {
			return nil, err
		}
		reply, err = sendWithToken(req, g.AccessToken)
	}
	if err != nil {
		return nil, err
	}

	challenge := reply.Header.Values("WWW-Authenticate")
	lacksScope := reply.StatusCode == http.StatusForbidden && strings.Contains(fmt.Sprint(challenge), "insufficient_scope")
	if reply.StatusCode != http.StatusUnauthorized && !lacksScope {
		return reply, nil
	}
	_ = reply.Body.Close()
	return nil, l.refused(ctx, g, challenge, lacksScope)
}

func sendWithToken(req *http.Request, token string) (*http.Response, error) {
	req = req.Clone(req.Context())
	if req.GetBody != nil {
		req.Body, _ = req.GetBody() // it is bytes in memory
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return http.DefaultTransport.RoundTrip(req)
}

// refused keeps a challenge for the next login, and returns the error that asks for one.
func (l *login) refused(ctx context.Context, g grant, challenge []string, lacksScope bool) error {
	if !slices.Equal(g.Challenge, challenge) {
		_, _ = l.update(ctx, g.Server, func(g *grant) error { // without it, the login finds its own way
			g.Challenge = challenge
			return nil
		})
	}

	reason := ""
	if lacksScope {
		reason = " with more rights"
	}
	return fmt.Errorf("server %s %w%s: ask the user to run `%s login %[1]s`",
		l.server, ErrNeedsLogin, reason, l.options.Name)
}

// endedLoginCodes are the token endpoint's errors that no later try would get past.
var endedLoginCodes = []string{"invalid_grant", "invalid_client", "unauthorized_client"}

// renew returns a newer grant than old. A refresh token works once, so whoever
// comes second takes the first one's tokens.
func (l *login) renew(ctx context.Context, old grant) (grant, error) {
	return l.update(ctx, old.Server, func(g *grant) error {
		if g.AccessToken != old.AccessToken || g.RefreshToken == "" {
			return nil
		}

		token, err := g.refresh(ctx)
		refusal, isAnswer := errors.AsType[*oauth2.RetrieveError](err)
		switch {
		case err == nil:
			g.take(token)
		case isAnswer && slices.Contains(endedLoginCodes, refusal.ErrorCode):
			g.RefreshToken = ""
		case isAnswer:
			return fmt.Errorf("the login was not renewed (HTTP %s); if that lasts, run `%s login %s`",
				refusal.Response.Status, l.options.Name, l.server)
		default:
			return fmt.Errorf("the login was not renewed: %w", err)
		}
		return nil
	})
}

// refresh asks for new tokens. Unlike the library's own refresh, it names the resource, as MCP requires.
func (g *grant) refresh(ctx context.Context) (*oauth2.Token, error) {
	// A reply that is not waited for would take the only valid refresh token with it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewTimeout)
	defer cancel()
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{CheckRedirect: noRedirects})

	request := clientcredentials.Config{
		ClientID:     g.ClientID,
		ClientSecret: g.ClientSecret,
		TokenURL:     g.TokenURL,
		AuthStyle:    g.AuthStyle,
		EndpointParams: url.Values{
			"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}, "resource": {g.Resource},
		},
	}
	return request.Token(ctx)
}
