package web

import (
	"net/http"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/time/rate"
)

// maxAddresses bounds the memory that a strangerLimit takes.
const maxAddresses = 10_000

// A strangerLimit holds each address, and all of them together, to a rate.
type strangerLimit struct {
	perSecond rate.Limit
	burst     int
	total     *rate.Limiter

	mu        sync.Mutex
	byAddress map[netip.Prefix]*rate.Limiter
}

func newStrangerLimit(perSecond rate.Limit, burst int) *strangerLimit {
	const share = 20 // so many addresses can use their whole rate at once
	return &strangerLimit{
		perSecond: perSecond, burst: burst, total: rate.NewLimiter(share*perSecond, share*burst),
		byAddress: map[netip.Prefix]*rate.Limiter{},
	}
}

func (l *strangerLimit) allow(address netip.Prefix) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byAddress[address] == nil {
		if len(l.byAddress) >= maxAddresses {
			clear(l.byAddress) // the total still holds
		}
		l.byAddress[address] = rate.NewLimiter(l.perSecond, l.burst)
	}
	return l.byAddress[address].Allow() && l.total.Allow()
}

// addressOf returns who sent r, as far as that can be told. Behind a proxy it is the
// last that X-Forwarded-For names, which the proxy itself has added.
func (l *Listener) addressOf(r *http.Request) netip.Prefix {
	address := parseAddress(r.RemoteAddr)
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	forwarded := parseAddress(strings.TrimSpace(hops[len(hops)-1]))
	if l.isProxied && forwarded.IsValid() {
		address = forwarded
	}
	network, _ := address.Prefix(min(address.BitLen(), 64)) // one IPv6 customer has a whole /64
	return network
}

// parseAddress takes an address with or without a port, since some proxies add one. It returns the zero
// address for any other text.
func parseAddress(text string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap()
	}
	address, _ := netip.ParseAddr(text)
	return address.Unmap()
}
