package oauth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

func TestOnlyPublicAddressesArePublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "8.8.8.8 100.128.0.1 2606:4700::1 ::ffff:8.8.8.8",
		false: "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.100.1.1 0.0.0.0 0.1.2.3 224.0.0.1 255.255.255.255 " +
			":: ::1 fe80::1%eth0 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::a00:1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if isPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: want %v", address, want)
			}
		}
	}
}

func TestAMetadataDocumentMustBeItsOwn(t *testing.T) {
	publisher := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, padding := "https://"+r.Host+"/good", ""
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/good", http.StatusFound)
		case "/huge":
			padding = strings.Repeat(" ", maxBodyBytes)
		}
		fmt.Fprintf(w, `{"client_id":%q,"client_name":"Desk","redirect_uris":["https://desk.example/back"]}%s`, id, padding)
	}))
	defer publisher.Close()
	s := &Server{fetcher: newFetcher()}
	if _, err := s.fetchClient(t.Context(), publisher.URL+"/good"); !strings.Contains(fmt.Sprint(err), errNotPublic.Error()) {
		t.Errorf("on loopback: %v", err)
	}

	s.fetcher.Transport = publisher.Client().Transport
	client, err := s.fetchClient(t.Context(), publisher.URL+"/good")
	if err != nil || client.Name != "Desk" || client.Publisher != "127.0.0.1" || !client.mayRedirectTo("https://desk.example/back") {
		t.Errorf("got %+v, %v", client, err)
	}
	for path, want := range map[string]string{"/copy": "not its own", "/moved": "302", "/huge": "too large", "/": "with a path"} {
		if _, err := s.fetchClient(t.Context(), publisher.URL+path); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
