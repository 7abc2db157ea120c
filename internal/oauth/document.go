package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A client's id may be the URL of a document with its metadata. Anyone can name
// such a URL, so fetching it must reach nothing that only this server can.

const fetchTimeout = 5 * time.Second

var errNotPublic = errors.New("it is not at a public address")

// reservedNetworks are not public, beside the private and local ones that package netip knows.
var reservedNetworks = []string{
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24",
	"240.0.0.0/4", "2001::/23", "2001:db8::/32", "2002::/16",
}

func isPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	isIn := func(network string) bool { return netip.MustParsePrefix(network).Contains(address) }
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || isIn("2000::/3")) &&
		!slices.ContainsFunc(reservedNetworks, isIn)
}

// newFetcher checks the address that it connects to, and not the name, whose answer could change in between.
func newFetcher() *http.Client {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if parsed, err := netip.ParseAddrPort(address); err != nil || !isPublic(parsed.Addr()) {
			return errNotPublic
		}
		return nil
	}}
	return &http.Client{
		Transport: &http.Transport{
			DialContext: dialer.DialContext, DisableKeepAlives: true, MaxResponseHeaderBytes: maxBodyBytes,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       fetchTimeout,
	}
}

func (s *Server) fetchClient(ctx context.Context, id string) (Client, error) {
	invalid := func(cause error) error {
		return &Error{"invalid_client", fmt.Sprintf("the client's metadata document cannot be used: %v", cause)}
	}
	u, err := url.Parse(id)
	if err != nil || !isSafeRedirect(id) || strings.Trim(u.Path, "/") == "" {
		return Client{}, invalid(errors.New("its address is not an https URL with a path"))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil)
	if err != nil {
		return Client{}, invalid(err)
	}
	request.Header.Set("Accept", "application/json")

	response, err := s.fetcher.Do(request)
	if err != nil {
		if client, ok := offlineClient(u); ok {
			return client, nil
		}
		return Client{}, invalid(errors.Unwrap(err))
	}
	defer response.Body.Close()
	client, err := readDocument(response, id)
	if err != nil {
		return Client{}, invalid(err)
	}
	client.Publisher = u.Hostname()
	return client, nil
}

func readDocument(response *http.Response, id string) (Client, error) {
	if response.StatusCode != http.StatusOK {
		return Client{}, fmt.Errorf("its server answered %d", response.StatusCode)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBodyBytes))
	if err != nil {
		return Client{}, err
	}
	client, err := parseClient(body)
	if err == nil && client.ID != id {
		return Client{}, errors.New("its client_id is not its own address")
	}
	return client, err
}

// offlineClient stands in for the documents of the coding agents, which would
// otherwise fail to sign in to a server that cannot reach the internet. It may
// redirect only to loopback, and so can do no more than a client that registers itself.
func offlineClient(id *url.URL) (Client, bool) {
	client := Client{ID: id.String(), Redirects: []string{"http://localhost/callback", "http://127.0.0.1/callback"}}
	switch {
	case id.Host == "claude.ai" && id.Path == "/oauth/claude-code-client-metadata":
		client.Name = "Claude Code"
	case id.Host == "chatgpt.com" && strings.HasPrefix(id.Path, "/oauth/codex/"):
		client.Name = "Codex"
	}
	return client, client.Name != ""
}
