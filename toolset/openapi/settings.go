package openapi

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/toolset/internal/httpcall"
)

// settings are an entry with its variables replaced.
type settings struct {
	file    string   // of the description, unless it has
	address *url.URL // an address
	base    *url.URL // nil if it is left to the description
	header  http.Header
	token   *httpcall.Token
}

func newSettings(entry Entry, options Options) (s settings, err error) {
	var unset error
	expand := func(text string) string {
		value, err := options.Vars.Expand(text)
		if unset == nil {
			unset = err
		}
		return value
	}

	s.header = http.Header{}
	for _, key := range slices.Sorted(maps.Keys(entry.Headers)) {
		s.header.Set(key, expand(entry.Headers[key]))
		options.Vars.ProtectHeader(key, s.header.Get(key))
	}
	if entry.OAuth != nil {
		oauth := entry.OAuth.Map(expand)
		options.Vars.Protect(oauth.ClientSecret)
		s.token = httpcall.NewToken(oauth)
	}
	location := expand(entry.OpenAPI)
	base := expand(entry.BaseURL)
	if unset != nil {
		return s, unset
	}

	if base != "" {
		s.base, err = parseHTTP(base)
		if err != nil {
			return s, fmt.Errorf("base_url: %w", err)
		}
		for key, values := range s.base.Query() {
			options.Vars.ProtectHeader(key, values[0]) // the same names hold credentials in both
		}
	}
	if strings.Contains(location, "://") {
		s.address, err = parseHTTP(location)
	} else {
		s.file, err = options.File.Abs(location)
	}
	return s, err
}

func parseHTTP(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || !isHTTP(u) {
		return nil, errors.New("give a URL that begins with http:// or https://")
	}
	return u, nil
}

func isHTTP(u *url.URL) bool { return u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") }

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

func (s settings) hasCredentials() bool { return len(s.header) > 0 || s.token != nil }

// fixedParams returns the parameters that the config gives a value, each as [paramKey] spells it.
func (s settings) fixedParams() (keys []string) {
	for name := range s.header {
		keys = append(keys, paramKey("header", name))
	}
	for _, cookie := range (&http.Request{Header: s.header}).Cookies() {
		keys = append(keys, paramKey("cookie", cookie.Name))
	}
	if s.base != nil {
		for name := range s.base.Query() {
			keys = append(keys, paramKey("query", name))
		}
	}
	slices.Sort(keys)
	return keys
}

func paramKey(in, name string) string { return in + " " + strings.ToLower(name) }

// baseFor returns where requests go, given the description's server, which may be empty or only a path.
func (s settings) baseFor(server string) (*url.URL, error) {
	described, err := url.Parse(server)
	isPath := err == nil && described.Host == "" && described.Scheme == ""

	switch {
	case s.base != nil && s.base.Path == "" && isPath:
		return withPath(s.base, described), nil
	case s.base != nil:
		return s.base, nil
	case err != nil:
		return nil, fmt.Errorf("the description's server, %q, is no URL; give base_url", server)
	case s.address != nil && isPath:
		origin := url.URL{Scheme: s.address.Scheme, User: s.address.User, Host: s.address.Host}
		if server == "" {
			return &origin, nil
		}
		return withPath(&origin, s.address.ResolveReference(described)), nil
	case s.address != nil && described.Scheme == "":
		described.Scheme = s.address.Scheme
	case described.Host != "" && described.Scheme == "":
		described.Scheme = "https"
	}

	if !isHTTP(described) {
		return nil, errors.New("the description names no host; give base_url")
	}
	if s.address != nil && s.hasCredentials() && !sameOrigin(described, s.address) {
		return nil, fmt.Errorf("the description sends requests to %s://%s, which the config does not name; "+
			"if the credentials may go there, give it as base_url", described.Scheme, described.Host)
	}
	return described, nil
}

// baseOfOperation returns where an operation goes that names a server of its own.
func (s settings) baseOfOperation(server, own string) (*url.URL, error) {
	base, err := s.baseFor(server)
	if err != nil || own == "" || own == server {
		return base, err
	}
	described, err := url.Parse(own)
	if err != nil {
		return nil, fmt.Errorf("its server, %q, is no URL", own)
	}
	usual, _ := url.Parse(server)

	switch {
	case described.Host == "", usual != nil && described.Host == usual.Host:
		return withPath(base, described), nil
	case s.base != nil:
		return base, nil
	case s.hasCredentials() || !isHTTP(described):
		return nil, fmt.Errorf("it is served by %s, to which the credentials do not go; "+
			"give it an entry of its own, with that base_url", described.Host)
	}
	return described, nil
}

// withPath returns base with the path of other.
func withPath(base, other *url.URL) *url.URL {
	u := *base
	u.Path = "/" + strings.TrimPrefix(other.Path, "/")
	u.RawPath = ""
	return &u
}
