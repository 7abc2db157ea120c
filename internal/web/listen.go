// Package web is the front of miniclaw's HTTP server: who may come in, under
// which names, and how much they may ask.
//
// Begin with [Listen] and [Listener.Serve].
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

	net       net.Listener
	cert      *tls.Certificate
	isProxied bool
}

// Listen opens the port, unless tokens would then cross a network in the clear.
func Listen(address Address) (*Listener, error) {
	hostPort := address.Listen
	if port := strings.TrimPrefix(hostPort, ":"); isNumber(port) {
		hostPort = "127.0.0.1:" + port
	}
	bind, err := net.ResolveTCPAddr("tcp", hostPort)
	if err != nil {
		return nil, fmt.Errorf("--http takes a port, or HOST:PORT: %w", err)
	}

	l := &Listener{isProxied: address.Proxy != ""}
	if address.TLSCert != "" {
		cert, err := tls.LoadX509KeyPair(address.TLSCert, address.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("reading the TLS certificate and key: %w", err)
		}
		l.cert = &cert
	}
	if address.Proxy != "" {
		if l.URL, err = parseProxyURL(address.Proxy); err != nil {
			return nil, err
		}
	}
	if l.URL == nil && l.cert == nil && !bind.IP.IsLoopback() {
		return nil, fmt.Errorf("plain HTTP on %s would send tokens in the clear; "+
			"give --tls-cert and --tls-key, or --behind-proxy URL if a proxy adds TLS", hostPort)
	}

	if l.net, err = net.ListenTCP("tcp", bind); err != nil {
		return nil, err
	}
	if l.URL == nil {
		l.URL = l.ownURL(hostPort, bind)
	}
	return l, nil
}

func isNumber(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}

func parseProxyURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || u.Host == "" || u.Path != "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--behind-proxy takes the proxy's public URL with no path, " +
			"such as https://tools.example.com")
	}
	return u, nil
}

// ownURL returns where the open port is found with no proxy in front.
func (l *Listener) ownURL(hostPort string, bind *net.TCPAddr) *url.URL {
	host, _, _ := net.SplitHostPort(hostPort) // it has been resolved
	port := strconv.Itoa(l.net.Addr().(*net.TCPAddr).Port)
	if l.cert == nil {
		return &url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}
	}
	if bind.IP == nil || bind.IP.IsUnspecified() {
		host = "localhost"
		if names := l.cert.Leaf.DNSNames; len(names) > 0 && !strings.HasPrefix(names[0], "*") {
			host = names[0]
		}
	}
	return &url.URL{Scheme: "https", Host: net.JoinHostPort(host, port)}
}

// baseURL returns the server's address as the sender of r knows it, whose Host has been checked.
func (l *Listener) baseURL(r *http.Request) string {
	if l.isProxied {
		return l.URL.String()
	}
	return l.URL.Scheme + "://" + r.Host
}

// Close gives the port back without serving.
func (l *Listener) Close() error { return l.net.Close() }

// checkNames keeps out other sites' pages, and names that were merely pointed
// at this machine.
func (l *Listener) checkNames(r *http.Request) *refusal {
	if !l.answersTo(r) {
		return refusef(http.StatusForbidden, "this server does not go by that Host; "+
			"behind a proxy, start it with --behind-proxy URL")
	}
	origin := r.Header.Get("Origin")
	_, host, _ := strings.Cut(origin, "://")
	if origin != "" && !strings.EqualFold(host, r.Host) && !strings.EqualFold(host, l.URL.Host) {
		return refusef(http.StatusForbidden, "requests from another site are refused")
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
