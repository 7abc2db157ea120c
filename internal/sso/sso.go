// Package sso signs people in at an OpenID Connect provider, and finds their rights in the config.
//
// Begin with [New]. A sign-in is [Provider.Begin], a visit of the browser to the
// provider, and [Provider.Finish], on any replica.
package sso

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/miniclaw/miniclaw/internal/access"
)

// CallbackPath is where the provider sends the browser back to.
const CallbackPath = "/sso/callback"

const requestTimeout = 10 * time.Second

// A Provider is the one that a config names. It is first contacted by a sign-in.
type Provider struct {
	broken     error
	config     Config
	members    *access.Access
	client     *http.Client
	discovered atomic.Pointer[oidc.Provider]
}

// New returns the provider of a config that has been checked, and whose variables are replaced.
func New(config Config, members *access.Access) (*Provider, error) {
	p := &Provider{config: config, members: members, client: &http.Client{Timeout: requestTimeout}}
	return p, checkIssuer(config.Issuer)
}

// Unavailable returns a provider at which every sign-in fails with err.
func Unavailable(err error) *Provider { return &Provider{broken: err} }

// Host returns the provider's host, for people.
func (p *Provider) Host() string {
	u, _ := url.Parse(p.config.Issuer) // it has been checked
	return cmp.Or(u.Host, "your company's account")
}

// Check reports whether the provider answers.
func (p *Provider) Check(ctx context.Context) error {
	_, err := p.discover(ctx)
	return err
}

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, error) {
	if p.broken != nil {
		return nil, p.broken
	}
	if known := p.discovered.Load(); known != nil {
		return known, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.config.Issuer)
	if err != nil {
		return nil, fmt.Errorf("the sign-in provider does not answer as one: %w", err)
	}
	p.discovered.Store(provider)
	return provider, nil
}

func (p *Provider) flow(provider *oidc.Provider, baseURL string) *oauth2.Config {
	scopes := p.config.Scopes
	if scopes == nil {
		var offered struct {
			Scopes []string `json:"scopes_supported"`
		}
		_ = provider.Claims(&offered) // without the list, groups is not asked for
		scopes = []string{"email", "profile"}
		if slices.Contains(offered.Scopes, "groups") {
			scopes = append(scopes, "groups")
		}
	}
	if !slices.Contains(scopes, oidc.ScopeOpenID) {
		scopes = append([]string{oidc.ScopeOpenID}, scopes...)
	}
	return &oauth2.Config{
		ClientID: p.config.ClientID, ClientSecret: p.config.ClientSecret,
		Endpoint: provider.Endpoint(), RedirectURL: baseURL + CallbackPath, Scopes: scopes,
	}
}

// An Attempt is the secrets of one sign-in, which only its browser keeps meanwhile.
type Attempt struct{ State, Nonce, Verifier string }

// Begin returns where to send the browser of someone who signs in to the server at baseURL.
func (p *Provider) Begin(ctx context.Context, baseURL string) (string, Attempt, error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return "", Attempt{}, err
	}
	a := Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	challenge := oauth2.S256ChallengeOption(a.Verifier)
	return p.flow(provider, baseURL).AuthCodeURL(a.State, oidc.Nonce(a.Nonce), challenge), a, nil
}

// Finish takes the query that the browser came back with, and returns the secret of the person's session.
func (p *Provider) Finish(ctx context.Context, baseURL string, attempt Attempt, query url.Values) (string, error) {
	if attempt.State == "" || query.Get("state") != attempt.State {
		return "", errors.New("that sign-in was not begun in this browser, or took too long; try again")
	}
	if query.Has("error") {
		return "", fmt.Errorf("the provider refused: %.200s", cmp.Or(query.Get("error_description"), query.Get("error")))
	}
	subject, claims, err := p.redeem(oidc.ClientContext(ctx, p.client), baseURL, attempt, query.Get("code"))
	if err != nil {
		return "", err
	}
	return p.admit(ctx, subject, claims)
}

// redeem returns who the provider says that the person is.
func (p *Provider) redeem(
	ctx context.Context, baseURL string, attempt Attempt, code string,
) (subject string, claims map[string]any, err error) {
	provider, err := p.discover(ctx)
	if err != nil {
		return "", nil, err
	}
	token, err := p.flow(provider, baseURL).Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return "", nil, fmt.Errorf("the provider did not confirm the sign-in: %w", err)
	}
	signed, _ := token.Extra("id_token").(string)
	identity, err := provider.Verifier(&oidc.Config{ClientID: p.config.ClientID}).Verify(ctx, signed)
	if err != nil {
		return "", nil, fmt.Errorf("the provider's ID token is not valid: %w", err)
	}
	if identity.Nonce != attempt.Nonce || identity.Subject == "" {
		return "", nil, errors.New("the provider's ID token is for another sign-in")
	}
	if err := identity.Claims(&claims); err != nil {
		return "", nil, err
	}
	if provider.UserInfoEndpoint() == "" || p.hasAllClaims(claims) {
		return identity.Subject, claims, nil
	}

	// Many providers keep the address and the groups out of the ID token.
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return "", nil, fmt.Errorf("the provider did not say who signed in: %w", err)
	}
	if info.Subject != identity.Subject {
		return "", nil, errors.New("the provider's answers are about two people")
	}
	var more map[string]any
	err = info.Claims(&more)
	if more["email"] != nil { // a verification is of the address beside it
		delete(claims, "email_verified")
	} else {
		delete(more, "email_verified")
	}
	maps.Copy(claims, more)
	return identity.Subject, claims, err
}

func (p *Provider) groupsClaim() string { return cmp.Or(p.config.GroupsClaim, "groups") }

func (p *Provider) hasAllClaims(claims map[string]any) bool {
	usesGroups := slices.ContainsFunc(p.config.Members, func(g Grant) bool { return g.Group != "" })
	return claims["email_verified"] != nil && (!usesGroups || claims[p.groupsClaim()] != nil)
}

// admit gives the person the rights of the first grant that matches them, or takes theirs away.
func (p *Provider) admit(ctx context.Context, subject string, claims map[string]any) (session string, err error) {
	given, _ := claims["email"].(string)
	var email string
	if verified := claims["email_verified"]; (verified == true || verified == "true") && strings.Count(given, "@") == 1 {
		email = lowerASCII(given)
	}
	groups := textsOf(claims[p.groupsClaim()])
	person := access.Vouched{Subject: p.config.Issuer + " " + subject, Name: cmp.Or(email, "sso:"+subject)}

	i := slices.IndexFunc(p.config.Members, func(g Grant) bool { return g.matches(email, groups) })
	if i < 0 {
		if err := p.members.EndVouched(ctx, person.Subject); err != nil {
			return "", err
		}
		if given != "" && email == "" {
			return "", fmt.Errorf("the provider has not verified the address %.200s; %w", given, access.ErrNotAdmitted)
		}
		return "", fmt.Errorf("%.200s is not among this server's members; %w", person.Name, access.ErrNotAdmitted)
	}

	grant := p.config.Members[i]
	lifetime, _ := p.config.lifetime() // it has been checked
	person.Tools, person.ReadOnly, person.Timezone = grant.Tools, grant.ReadOnly, grant.Timezone
	person.Until = time.Now().Add(lifetime)
	return p.members.SignInVouched(ctx, person)
}

// textsOf reads a claim that is a list of texts, or only one.
func textsOf(claim any) (texts []string) {
	items, isList := claim.([]any)
	if !isList {
		items = []any{claim}
	}
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}
