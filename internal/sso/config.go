package sso

import (
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/internal/lib/when"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/internal/lib/zone"
)

const defaultLifetime = 24 * time.Hour

// Config is the config's `sso`.
type Config struct {
	Issuer       string   `yaml:"issuer" description:"The OpenID Connect provider's URL"`
	ClientID     string   `yaml:"client_id" description:"As registered there, with the redirect /sso/callback on this server"`
	ClientSecret string   `yaml:"client_secret" description:"Best given as ${NAME}"`
	Scopes       []string `yaml:"scopes" description:"To ask for; openid, email, profile and, if the provider has it, groups if left out"`
	GroupsClaim  string   `yaml:"groups_claim" description:"The claim that lists a person's groups; groups if left out"`
	Lifetime     string   `yaml:"lifetime" description:"How long access lasts after a sign-in, such as 8h or 7d; 24h if left out"`
	Members      []Grant  `yaml:"members" description:"Who may come in, with which rights; the first that matches counts"`
}

// A Grant gives rights to the people who match it.
type Grant struct {
	Email string `yaml:"email" description:"A verified address, or a glob such as *@example.com"`
	Group string `yaml:"group" description:"A group that the provider names; with email too, both must match"`

	Tools    []string `yaml:"tools" description:"Patterns of their tools; the built-in todo, note and utility tools if left out"`
	ReadOnly bool     `yaml:"read_only" description:"Allow only the tools that change nothing"`
	Timezone string   `yaml:"timezone" description:"Their IANA time zone; the server's if left out"`
}

// Check finds the mistakes in the section, whose lists of patterns checkTools judges.
// An error is marked with the keys that lead to it.
func (c Config) Check(checkTools func([]string) error) error {
	if c.Issuer == "" || c.ClientID == "" || len(c.Members) == 0 {
		return errors.New("single sign-on needs `issuer`, `client_id` and `members`")
	}
	if _, err := c.lifetime(); err != nil {
		return yamlfile.At(err, "lifetime")
	}
	for i, grant := range c.Members {
		if err := grant.check(checkTools); err != nil {
			return yamlfile.At(err, "members", strconv.Itoa(i))
		}
	}
	return nil
}

func (g Grant) check(checkTools func([]string) error) error {
	if g.Email == "" && g.Group == "" {
		return errors.New("say who is meant, by `email` or `group`")
	}
	// *example.com would also let in someone@not-example.com.
	if _, domain, ok := strings.Cut(g.Email, "@"); g.Email != "" && g.Email != "*" && (!ok || domain == "") {
		return yamlfile.At(errors.New("write an address, or a glob with its @, such as *@example.com"), "email")
	}
	if _, err := zone.Load(g.Timezone); g.Timezone != "" && err != nil {
		return yamlfile.At(err, "timezone")
	}
	return yamlfile.At(checkTools(g.Tools), "tools")
}

func (c Config) lifetime() (time.Duration, error) {
	if c.Lifetime == "" {
		return defaultLifetime, nil
	}
	lifetime, err := when.ParseDuration(c.Lifetime)
	if err != nil || lifetime == 0 {
		return 0, errors.New("write a duration such as 8h or 7d")
	}
	return lifetime, nil
}

// matches is given "" for an address that the provider has not verified.
func (g Grant) matches(email string, groups []string) bool {
	fitsEmail := email != "" && pattern.MatchGlob(lowerASCII(g.Email), email)
	return (g.Email == "" || fitsEmail) && (g.Group == "" || slices.Contains(groups, g.Group))
}

// lowerASCII leaves other letters alone, since the Kelvin sign, for one, would become a k.
func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, text)
}

// checkIssuer refuses a provider that would be sent the client's secret in the clear.
func checkIssuer(issuer string) error {
	u, err := url.Parse(issuer)
	if err != nil {
		return err
	}
	isLocal := slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, u.Hostname())
	if u.Scheme != "https" && (u.Scheme != "http" || !isLocal) {
		return errors.New("the issuer is an https URL")
	}
	return nil
}
