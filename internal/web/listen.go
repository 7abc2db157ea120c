// Package web is the front of miniclaw's HTTP server: who may come in, under
// which names, and how much they may ask.
package web

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// An Address says where to serve, and how clients reach that place.
type Address struct {
	Listen          string // HOST:PORT, or a bare port on loopback
	TLSCert, TLSKey string
	Proxy           string // the public URL of a proxy that stands in front
}

// A Listener is an open port.
type Listener struct {
	// URL is where people and clients find the server.
	URL *url.URL

	net  net.Listener
	cert *tls.Certificate
}

// Listen opens the port, unless tokens would then cross a network in the clear.
func Listen(address Address) (*Listener, error) {
	hostPort := address.Listen
	if _, err := strconv.Atoi(strings.TrimPrefix(hostPort, ":")); err == nil {
		hostPort = "127.0.0.1:" + strings.TrimPrefix(hostPort, ":")
	}
	bind, err := net.ResolveTCPAddr("tcp", hostPort)
	if err != nil {
		return nil, fmt.Errorf("--http takes a port, or HOST:PORT: %w", err)
	}
	l := &Listener{URL: &url.URL{Scheme: "http"}}
	if address.TLSCert != "" {
		cert, err := tls.LoadX509KeyPair(address.TLSCert, address.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("reading the TLS certificate and key: %w", err)
		}
		l.cert, l.URL.Scheme = &cert, "https"
	}
	if address.Proxy != "" {
		if l.URL, err = url.Parse(strings.TrimSuffix(address.Proxy, "/")); err != nil || l.URL.Host == "" || l.URL.Path != "" || l.URL.Scheme != "http" && l.URL.Scheme != "https" {
			return nil, errors.New("--behind-proxy takes the proxy's public URL with no path, such as https://tools.example.com")
		}
	} else if l.cert == nil && !bind.IP.IsLoopback() {
		return nil, fmt.Errorf("plain HTTP on %s would send tokens in the clear; give --tls-cert and --tls-key, or --behind-proxy URL if a proxy adds TLS", hostPort)
	}
	if l.net, err = net.ListenTCP("tcp", bind); err != nil {
		return nil, err
	}
	if l.URL.Host == "" {
		host, _, _ := net.SplitHostPort(hostPort) // resolved above
		if bind.IP == nil || bind.IP.IsUnspecified() {
			host = "localhost"
			if names := l.cert.Leaf.DNSNames; len(names) > 0 && !strings.HasPrefix(names[0], "*") {
				host = names[0]
			}
		}
		l.URL.Host = net.JoinHostPort(host, strconv.Itoa(l.net.Addr().(*net.TCPAddr).Port))
	}
	return l, nil
}

// Close gives the port back without serving.
func (l *Listener) Close() error { return l.net.Close() }

// checkNames keeps out other sites' pages, and names that were merely pointed
// at this machine.
func (l *Listener) checkNames(r *http.Request) *refusal {
	if !l.answersTo(r) {
		return &refusal{http.StatusForbidden, "this server does not go by that Host; behind a proxy, start it with --behind-proxy URL"}
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		if _, host, _ := strings.Cut(origin, "://"); !strings.EqualFold(host, r.Host) && !strings.EqualFold(host, l.URL.Host) {
			return &refusal{http.StatusForbidden, "requests from another site are refused"}
		}
	}
	return nil
}

func (l *Listener) answersTo(r *http.Request) bool {
	name := (&url.URL{Host: r.Host}).Hostname()
	if strings.EqualFold(name, l.URL.Hostname()) || strings.EqualFold(name, "localhost") {
		return true
	}
	if ip, err := netip.ParseAddr(name); err == nil {
		local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if ip.IsLoopback() || local != nil && local.AddrPort().Addr().Unmap() == ip {
			return true
		}
	}
	return l.cert != nil && l.cert.Leaf.VerifyHostname(name) == nil
}
