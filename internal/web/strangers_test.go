package web

import (
	"net/http/httptest"
	"testing"
)

func TestAStrangerBehindAProxyIsToldApart(t *testing.T) {
	for header, want := range map[string]string{
		"10.0.0.1, 198.51.100.7": "198.51.100.7/32",
		"198.51.100.7:50123":     "198.51.100.7/32",
		"[2001:db8::7]:50123":    "2001:db8::/64",
		"unknown":                "192.0.2.1/32", // the proxy's own
	} {
		r := httptest.NewRequest("GET", SignInPath, nil)
		r.Header.Set("X-Forwarded-For", header)
		if got := (&Listener{isProxied: true}).addressOf(r); got.String() != want {
			t.Errorf("%s: got %s, want %s", header, got, want)
		}
	}
}
