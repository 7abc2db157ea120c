package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// maxLoginWait is how long a person has to sign in.
const maxLoginWait = 10 * time.Minute

// Login signs in to the server with OAuth. Show is given the address that the user has to open.
func (c *Connection) Login(ctx context.Context, show func(address string)) error {
	s := c.server
	entry, err := s.entry.expanded(s.options)
	if err != nil {
		return err
	}
	if err := entry.checkCanLogin(); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeoutCause(ctx, maxLoginWait, errors.New("nobody signed in within 10 minutes"))
	defer cancel()
	old, err := s.challenged(ctx, entry)
	if err != nil {
		return err
	}
	g, err := signIn(ctx, entry, s.options.Name, old, show)
	if err != nil {
		return fmt.Errorf("signing in to %s: %w", s.name, err)
	}

	_, err = s.login.update(ctx, entry.URL, func(kept *grant) error {
		*kept = g
		return nil
	})
	s.endRun() // it has failed, or is the earlier login's
	return err
}

func (s Server) checkCanLogin() error {
	if s.URL == "" {
		return errors.New("only a server with a url has a login; one on stdio takes its credentials from `env`")
	}
	if u, err := url.Parse(s.URL); err == nil && u.User != nil {
		return errors.New("its url has a user, which is sent in place of a login; remove it")
	}
	for name := range s.Headers {
		if strings.EqualFold(name, "Authorization") {
			return errors.New("its entry has an Authorization header, which is sent in place of a login; remove it")
		}
	}
	return nil
}

// challenged returns the kept grant, with the challenge that the server gives a stranger unless it has one.
func (s *server) challenged(ctx context.Context, entry Server) (grant, error) {
	g, err := s.login.read(entry.URL)
	if err != nil || g.Challenge != nil {
		return g, err
	}

	options := s.options
	options.Home = ""
	stranger := &login{server: s.name, options: options}
	link, err := dial(ctx, target{name: s.name, entry: entry, options: options, login: stranger})
	if err == nil {
		_, _ = link.listTools(ctx) // some servers let anyone connect
		link.close()
	} else if !errors.Is(err, ErrNeedsLogin) {
		return g, err
	}

	refused, err := stranger.read(entry.URL)
	g.Challenge = refused.Challenge
	return g, err
}

// signIn has the SDK's handler answer old's challenge, and returns the new grant.
func signIn(ctx context.Context, entry Server, program string, old grant, show func(string)) (grant, error) {
	settings := cmp.Or(entry.OAuth, &OAuth{})
	back, err := listenForCallback(settings.CallbackPort)
	if err != nil {
		return grant{}, err
	}
	defer back.close()

	address, _, _ := strings.Cut(entry.URL, "#")
	refusedRequest, err := http.NewRequestWithContext(ctx, http.MethodPost, address, nil)
	if err != nil {
		return grant{}, err
	}

	g := grant{Server: entry.URL}
	config := settings.handlerConfig(program, back.address)
	config.Client = discoveryClient(ctx, refusedRequest.URL.Hostname())
	config.ScopeFilter = func(named []string) []string {
		if settings.Scopes != nil {
			return settings.Scopes
		}
		// A login for more rights keeps those of the one before.
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(named, old.Scopes))))
	}
	fetchCode := func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		page, err := url.Parse(args.URL)
		if err != nil || page.Scheme != "https" && page.Scheme != "http" {
			return nil, errors.New("its sign-in page has no web address")
		}
		g.Resource = page.Query().Get("resource")
		return back.await(ctx, page.Query().Get("state"), func() { show(args.URL) })
	}
	keepToken := func(_ context.Context, client *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		g.TokenURL = client.Endpoint.TokenURL
		g.AuthStyle = client.Endpoint.AuthStyle
		g.ClientID = client.ClientID
		g.ClientSecret = client.ClientSecret
		g.Scopes = client.Scopes
		g.take(token)
		return oauth2.StaticTokenSource(token), nil
	}

	config.AuthorizationCodeFetcher = fetchCode
	config.NewTokenSource = keepToken
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return grant{}, err
	}
	refusal := &http.Response{
		StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": old.Challenge}, Body: http.NoBody,
	}
	err = handler.Authorize(ctx, refusedRequest, refusal)
	if err != nil && g.Resource == "" {
		return grant{}, fmt.Errorf("%w; if it takes a token, give that in an Authorization header, "+
			"and if it gave you a client id, put that under `oauth`", err)
	}
	return g, err
}

// handlerConfig says as which client to sign in: the configured one, or else one that registers itself.
func (o OAuth) handlerConfig(program, redirect string) *auth.AuthorizationCodeHandlerConfig {
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:           redirect,
		RequestRefreshToken:   true,
		AcceptUnadvertisedIss: true, // it is still compared with the issuer
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{
				ClientName:              program,
				RedirectURIs:            []string{redirect},
				GrantTypes:              []string{"authorization_code", "refresh_token"},
				ResponseTypes:           []string{"code"},
				TokenEndpointAuthMethod: "none",
			},
		},
	}

	switch {
	case strings.HasPrefix(o.ClientID, "https://"):
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: o.ClientID}
	case o.ClientID != "":
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: o.ClientID}
		if o.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: o.ClientSecret}
		}
	}
	return config
}

// discoveryClient lets a server on a private network have its sign-in there too. For
// any other server, the SDK refuses to fetch metadata from a private address.
func discoveryClient(ctx context.Context, host string) *http.Client {
	client := &http.Client{Timeout: renewTimeout}
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // behind a proxy there may be none
	if len(addresses) > 0 && !slices.ContainsFunc(addresses, isPublic) {
		client.Transport = http.DefaultTransport
	}
	return client
}

// isPublic is false in the private ranges, and in the shared one that VPNs such as Tailscale use.
func isPublic(address netip.Addr) bool {
	address = address.Unmap()
	return !address.IsPrivate() && !netip.MustParsePrefix("100.64.0.0/10").Contains(address)
}
