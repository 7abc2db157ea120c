package remote_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

func TestCredentialsDoNotFollowSSEToAnotherPort(t *testing.T) {
	var requests atomic.Int32
	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusNotFound)
	}))
	defer neighbour.Close()

	entry := serveOverHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s/messages\n\n", neighbour.URL)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	entry.Type = "sse"
	entry.Headers = map[string]string{"Authorization": "Bearer hush-0123456789"}
	server, err := remote.Open("crm", entry, remote.Options{Secrets: &miniclaw.Secrets{}})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()

	_, err = server.Check(t.Context())
	contains(t, fmt.Sprint(err), "is given no credentials")
	if requests.Load() > 0 {
		t.Error("the credentials went to another port")
	}
}
