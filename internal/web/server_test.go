package web_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/storetest"
	"github.com/miniclaw/miniclaw/internal/web"
)

// A site serves one handler everywhere, to the owner and to the member mei.
type site struct {
	t        *testing.T
	url, mei string
	door     *access.Door
}

func serve(t *testing.T, rate int, handler http.HandlerFunc) site {
	members := access.New(storetest.Open(t, filepath.Join(t.TempDir(), "miniclaw.db")).Store.DB(), access.Policy{})
	mei, _, err := members.Issue(t.Context(), access.Application{Name: "mei"})
	if err != nil {
		t.Fatal(err)
	}
	listener, err := web.Listen(web.Address{Listen: "0"})
	if err != nil {
		t.Fatal(err)
	}
	door := members.NewDoor("owner", "")
	ctx, stop := context.WithCancel(context.Background())
	var server sync.WaitGroup
	server.Go(func() {
		_ = listener.Serve(ctx, func() *web.Site { return &web.Site{Door: door, MCP: handler, Console: handler} }, rate)
	})
	t.Cleanup(func() {
		http.DefaultClient.CloseIdleConnections()
		stop()
		server.Wait()
	})
	return site{t, listener.URL.String(), mei.Token, door}
}

// post returns the status and the body of the reply. Headers are names and values in turn.
func (s site) post(path, body string, headers ...string) string {
	return s.send(path, strings.NewReader(body), headers...)
}

func (s site) send(path string, body io.Reader, headers ...string) string {
	request, _ := http.NewRequest(http.MethodPost, s.url+path, body)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Error(err)
		return ""
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	return fmt.Sprint(reply.StatusCode, " ", string(text))
}

func sayWho(w http.ResponseWriter, r *http.Request) {
	if visitor := web.VisitorOf(r); visitor != nil {
		fmt.Fprintf(w, "visitor %q", visitor.Name)
	} else {
		fmt.Fprint(w, "stranger")
	}
}

func TestWhoComesIn(t *testing.T) {
	s := serve(t, 100, sayWho)
	session, _ := s.door.SignIn(t.Context(), s.mei)
	for _, c := range []struct{ path, header, value, want string }{
		{"/mcp", "Authorization", "Bearer owner", `200 visitor ""`},
		{"/mcp", "Authorization", "bearer " + s.mei, `200 visitor "mei"`},
		{"/mcp", "Authorization", "Bearer wrong", "401"},
		{"/", "Cookie", "miniclaw_session=" + session, `200 visitor "mei"`},
		{"/mcp", "Cookie", "miniclaw_session=" + session, "401"},
		{"/", "Host", "evil.example", "403"},
		{"/", "Origin", "http://evil.example", "403"},
		{"/healthz", "Host", "a-load-balancer", "200 ok"},
	} {
		if got := s.post(c.path, "", c.header, c.value); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s with %s: got %s, want %s", c.path, c.header, got, c.want)
		}
	}
}

func TestTheRateBindsMembersAlone(t *testing.T) {
	s := serve(t, 1, sayWho)
	var member, owner string
	for range 50 {
		member += s.post("/mcp", "", "Authorization", "Bearer "+s.mei)
		owner += s.post("/mcp", "", "Authorization", "Bearer owner")
	}
	if !strings.Contains(member, "429") || strings.Contains(owner, "429") {
		t.Errorf("the member got %s, and the owner %s", member, owner)
	}
}

func TestLargeRequestsTakeTurns(t *testing.T) {
	var open, tooMany atomic.Int32
	s := serve(t, 100, func(_ http.ResponseWriter, r *http.Request) {
		if open.Add(1) > 2 {
			tooMany.Add(1)
		}
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(10 * time.Millisecond)
		open.Add(-1)
	})
	body := strings.Repeat("x", 4<<20)
	var requests sync.WaitGroup
	for range 16 {
		requests.Go(func() {
			if got := s.post("/mcp", body, "Authorization", "Bearer "+s.mei); got != "200 " {
				t.Error(got)
			}
		})
	}
	requests.Wait()
	if tooMany.Load() > 0 {
		t.Errorf("%d requests were read while 8 MiB were open already", tooMany.Load())
	}
}

func TestSmallRequestsInChunksDoNotTakeTurns(t *testing.T) {
	const count = 10
	var arrived sync.WaitGroup
	arrived.Add(count)
	s := serve(t, 100, func(w http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait()
		_, _ = io.Copy(w, r.Body)
	})
	var requests sync.WaitGroup
	for range count {
		requests.Go(func() {
			ofUnknownLength := io.MultiReader(strings.NewReader("hi"))
			if got := s.send("/mcp", ofUnknownLength, "Authorization", "Bearer "+s.mei); got != "200 hi" {
				t.Error(got)
			}
		})
	}
	requests.Wait()
}

func TestPlainHTTPStaysOnLoopback(t *testing.T) {
	_, err := web.Listen(web.Address{Listen: "0.0.0.0:0"})
	if err == nil || !strings.Contains(err.Error(), "in the clear") {
		t.Errorf("got %v", err)
	}
}
