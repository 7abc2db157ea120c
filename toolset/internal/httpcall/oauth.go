package httpcall

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/toolset/internal/results"
)

// OAuth holds the settings of OAuth's client credentials grant.
type OAuth struct {
	TokenURL     string   `yaml:"token_url" description:"Where tokens are issued"`
	ClientID     string   `yaml:"client_id" description:"The client's id"`
	ClientSecret string   `yaml:"client_secret" description:"Its secret, best given as ${NAME}"`
	Scopes       []string `yaml:"scopes" description:"The scopes to ask for"`
	Audience     string   `yaml:"audience" description:"The API that the token is for, if the issuer asks"`
}

// Check returns what the settings lack.
func (o OAuth) Check() error {
	if o.TokenURL == "" || o.ClientID == "" || o.ClientSecret == "" {
		return errors.New("give token_url, client_id and client_secret")
	}
	return nil
}

// Map returns a copy in which change has replaced each setting.
func (o OAuth) Map(change func(string) string) OAuth {
	changed := OAuth{
		TokenURL:     change(o.TokenURL),
		ClientID:     change(o.ClientID),
		ClientSecret: change(o.ClientSecret),
		Audience:     change(o.Audience),
	}
	for _, scope := range o.Scopes {
		changed.Scopes = append(changed.Scopes, change(scope))
	}
	return changed
}

// Tokens gives the tools that have the same settings one token. The zero value works.
type Tokens struct{ bySettings map[string]*Token }

// For returns the token for these settings. It is not safe for concurrent use.
func (t *Tokens) For(settings OAuth) *Token {
	if t.bySettings == nil {
		t.bySettings = map[string]*Token{}
	}
	key := fmt.Sprintf("%q", settings)
	if t.bySettings[key] == nil {
		t.bySettings[key] = NewToken(settings)
	}
	return t.bySettings[key]
}

// A Token is an access token, which is fetched on first use and renewed before it expires.
type Token struct {
	config  clientcredentials.Config
	turn    chan struct{} // a lock on current, for which a call waits only until its deadline
	current *oauth2.Token
}

// NewToken fetches nothing.
func NewToken(settings OAuth) *Token {
	t := &Token{turn: make(chan struct{}, 1)}
	t.config.TokenURL = settings.TokenURL
	t.config.ClientID = settings.ClientID
	t.config.ClientSecret = settings.ClientSecret
	t.config.Scopes = settings.Scopes
	if settings.Audience != "" {
		t.config.EndpointParams = url.Values{"audience": {settings.Audience}}
	}
	return t
}

// get returns a valid token other than refused, and whether it had to be fetched.
func (t *Token) get(ctx context.Context, refused string) (token string, isNew bool, err error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return "", false, ctx.Err()
	}

	secrets := miniclaw.SecretsFrom(ctx)
	if secrets == nil { // outside a call, nothing is shown
		secrets = &miniclaw.Secrets{}
	}
	isNew = !t.current.Valid() || t.current.AccessToken == refused
	if isNew {
		login := url.QueryEscape(t.config.ClientID) + ":" + url.QueryEscape(t.config.ClientSecret)
		secrets.Add(t.config.ClientSecret, base64.StdEncoding.EncodeToString([]byte(login)))

		t.current, err = t.config.Token(context.WithValue(ctx, oauth2.HTTPClient, changeClient()))
		if err != nil {
			reason := strings.Join(strings.Fields(secrets.Mask(withoutURL(err).Error())), " ")
			return "", false, fmt.Errorf("the request was not sent, for want of a token: %s; see `oauth` in the config",
				results.Clip(reason, maxReplyInError))
		}
	}
	secrets.Add(t.current.AccessToken)
	return t.current.AccessToken, isNew, nil
}
