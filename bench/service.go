package main

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const metricsToken = "a token for the benchmark's scrapes"

func measureService() {
	compareServices()
	measureReloads()
}

// compareServices times the cheapest tool, so that the share of tokens, metrics and traces is at its largest.
func compareServices() {
	var spans atomic.Int64
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		batch, _ := io.ReadAll(r.Body) // a cut batch shows as missing spans
		spans.Add(int64(bytes.Count(batch, []byte("tools/call get_time"))))
	}))
	defer collector.Close()

	baseline := ours()
	baseline.name = "a pasted token"
	traced := oauthSite("the same, with every call traced", "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	sites := []*site{ourSite(baseline), oauthSite("an OAuth token, and metrics"), traced}
	for _, s := range sites {
		defer s.close()
		s.load(8, time.Second)
	}

	const rounds = 7
	for _, clients := range []int{1, 64} {
		rates := make([][]float64, len(sites))
		for range rounds {
			for i, s := range sites {
				var scraper sync.WaitGroup
				if i > 0 {
					scraper.Go(func() { s.countCalls() })
				}
				rate, _ := s.load(clients, time.Second)
				scraper.Wait()
				rates[i] = append(rates[i], rate)
			}
		}
		table(fmt.Sprintf("get_time as a service, %d at a time", clients), "With", "Calls a second", "Of the first")
		for i, s := range sites {
			row(s.name, median(rates[i]), ratio(median(rates[i]), median(rates[0])))
		}
	}

	calls := traced.countCalls()
	check(traced.command.Process.Signal(os.Interrupt)) // so that it sends its last spans
	check(traced.command.Wait())
	fmt.Printf("\nThe collector got the spans of %d of %d calls.\n", spans.Load(), calls)
}

// oauthSite serves a member's client, which has signed in with OAuth.
func oauthSite(name string, env ...string) *site {
	p := ours()
	p.name = name
	p.env = append(env, "MINICLAW_METRICS_TOKEN="+metricsToken)
	s := ourSite(p)
	s.token = s.signIn()
	return s
}

// signIn plays a client and its user's browser, and returns an access token.
func (s *site) signIn() string {
	const redirect = "http://127.0.0.1/callback"
	base := "http://" + s.address
	browser := &http.Client{
		Jar:           must(cookiejar.New(nil)),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	metadata := strings.NewReader(`{"redirect_uris":["` + redirect + `"]}`)
	client := fieldOf(must(browser.Post(base+"/oauth/register", "application/json", metadata)), "client_id")
	check(must(browser.PostForm(base+"/signin", url.Values{"token": {s.key}})).Body.Close())

	verifier := rand.Text() + rand.Text()
	challenge := sha256.Sum256([]byte(verifier))
	request := url.Values{
		"response_type": {"code"}, "client_id": {client},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])}, "code_challenge_method": {"S256"},
	}
	consent := must(browser.PostForm(base+"/oauth/authorize?"+request.Encode(), url.Values{"answer": {"yes"}}))
	check(consent.Body.Close())

	code := must(consent.Location()).Query().Get("code")
	grant := url.Values{
		"grant_type": {"authorization_code"}, "client_id": {client}, "code": {code}, "code_verifier": {verifier},
	}
	return fieldOf(must(browser.PostForm(base+"/oauth/token", grant)), "access_token")
}

// fieldOf returns a text in a JSON reply.
func fieldOf(response *http.Response, name string) string {
	defer response.Body.Close()
	var fields map[string]any
	check(json.NewDecoder(response.Body).Decode(&fields))
	text, ok := fields[name].(string)
	if !ok {
		log.Panicf("%s is missing from %v", name, fields)
	}
	return text
}

// countCalls scrapes the metrics, and returns how many calls of get_time they count.
func (s *site) countCalls() (calls int) {
	request := must(http.NewRequest(http.MethodGet, "http://"+s.address+"/metrics", nil))
	request.Header.Set("Authorization", "Bearer "+metricsToken)
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()

	metrics := string(must(io.ReadAll(response.Body)))
	_, count, _ := strings.Cut(metrics, `miniclaw_calls_total{tool="get_time",outcome="ok"}`)
	must(fmt.Sscan(count, &calls))
	return calls
}

// measureReloads changes a rule, and waits until it holds, while clients read and write.
func measureReloads() {
	const reloads, clientsPerTool = 100, 8
	s := ourSite(configured(""))
	defer s.close()

	var calls, failures atomic.Int64
	var done atomic.Bool
	var clients sync.WaitGroup
	for tool, args := range map[string]string{"get_time": "{}", "add_note": `{"content":"x"}`} {
		for range clientsPerTool {
			clients.Go(func() {
				call, hangUp := s.dial()
				for !done.Load() {
					calls.Add(1)
					if !isSuccess(call(tool, args)) {
						failures.Add(1)
					}
				}
				check(hangUp())
			})
		}
	}

	times := make([]time.Duration, reloads)
	for i := range times {
		times[i] = s.reload(fmt.Sprintf("round %d of the reloads", i))
	}
	done.Store(true)
	clients.Wait()

	table(fmt.Sprintf("Reloads under %d clients of get_time and add_note", 2*clientsPerTool),
		"Reloads", "Calls", "Failed", "From SIGHUP to the new rule", "Memory, MB")
	row(reloads, calls.Load(), failures.Load(), median(times), memory(s.command.Process.Pid, "VmRSS"))
}

// reload gives the server a config whose one rule has that name, and returns how long it took to hold.
func (s *site) reload(name string) time.Duration {
	config := fmt.Appendf(nil, "rules: [{name: %s, tools: [calculator], then: deny}]", name)
	check(os.WriteFile(filepath.Join(s.home, ".miniclaw", "miniclaw.yaml"), config, 0o600))
	call, hangUp := s.dial()

	start := time.Now()
	check(s.command.Process.Signal(syscall.SIGHUP))
	for !bytes.Contains(call("calculator", `{"expr":"1"}`), []byte(name)) {
		if time.Since(start) > 10*time.Second {
			log.Panicf("%s never came into force", name)
		}
		time.Sleep(time.Millisecond)
	}
	check(hangUp())
	return time.Since(start)
}
