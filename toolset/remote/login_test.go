package remote

import (
	"strings"
	"testing"
)

func TestOnlyAPrivateServerMayHaveAPrivateSignIn(t *testing.T) {
	for host, isPrivate := range map[string]bool{
		"10.1.2.3": true, "100.101.102.103": true, "fd7a:115c:a1e0::1": true, "203.0.113.7": false, "100.128.0.1": false,
	} {
		if got := discoveryClient(t.Context(), host).Transport != nil; got != isPrivate {
			t.Errorf("%s: got %v", host, got)
		}
	}
}

func TestNoLoginIsMadeThatWouldNeverBeSent(t *testing.T) {
	for _, server := range []Server{
		{URL: "https://me:pw@crm.example/mcp"},
		{URL: "https://crm.example/mcp", Headers: map[string]string{"authorization": "Bearer x"}},
	} {
		if err := server.checkCanLogin(); err == nil || !strings.Contains(err.Error(), "in place of a login") {
			t.Errorf("%+v: got %v", server, err)
		}
	}
}
