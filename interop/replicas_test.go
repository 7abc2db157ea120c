//go:build interop

package interop

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// ownPostgres starts a server that the test may crash, and returns its URL.
func ownPostgres(t *testing.T) (url string, crash func()) {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); found == nil {
		t.Skip("needs Debian's postgresql package")
	}
	dir, err := os.MkdirTemp("", "miniclaw-postgres")
	if err != nil {
		t.Fatal(err)
	}
	services := func(args ...string) string {
		out, err := exec.Command("../.ci/services", args...).Output()
		if err != nil {
			t.Fatalf("services %v: %v", args, err)
		}
		return string(out)
	}
	t.Cleanup(func() {
		services("stop", dir)
		os.RemoveAll(dir)
	})
	return regexp.MustCompile(`postgres://\S+`).FindString(services("start", dir, "postgres")), func() {
		services("crash", dir)
	}
}

func (s httpServer) call(token, tool, args string) string {
	req, _ := http.NewRequest(http.MethodPost, s.url+"/mcp", strings.NewReader(
		fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, args)))
	req.Header = http.Header{
		"Authorization": {"Bearer " + token},
		"Content-Type":  {"application/json"},
		"Accept":        {"application/json, text/event-stream"},
	}
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

func TestReplicasLoseNoAcknowledgedWrite(t *testing.T) {
	m := newMachine(t)
	url, crashDatabase := ownPostgres(t)
	m.write(".miniclaw/miniclaw.yaml", "timezone: UTC\nstore: "+url+"\n")
	replicas := []httpServer{m.serveHTTP("0"), m.serveHTTP("0")}
	tokens := []string{ownerToken, strings.TrimSpace(m.run(nil, "miniclaw", "token", "create", "mei"))}

	var acknowledged sync.Map
	var successes, failures atomic.Int64
	var stop atomic.Bool
	var writers sync.WaitGroup
	defer stop.Store(true)
	for writer := range 4 {
		writers.Go(func() {
			for n := 0; !stop.Load() && n < 20_000; n++ {
				content := fmt.Sprintf("note-%d-%d-", writer, n)
				reply := replicas[n%2].call(tokens[writer%2], "add_note", `{"content":"`+content+`"}`)
				if strings.Contains(reply, "structuredContent") {
					acknowledged.Store(content, true)
					successes.Add(1)
				} else {
					failures.Add(1)
					time.Sleep(5 * time.Millisecond)
				}
			}
		})
	}
	writesGoOn := func() {
		goal := successes.Load() + 300
		for deadline := time.Now().Add(time.Minute); successes.Load() < goal; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("writes have stopped")
			}
		}
	}
	writesGoOn()
	if failures.Load() > 0 {
		t.Errorf("%d writes failed before anything was broken", failures.Load())
	}
	crashDatabase()
	writesGoOn()
	if err := replicas[0].process.Kill(); err != nil {
		t.Fatal(err)
	}
	crashDatabase()
	writesGoOn()
	stop.Store(true)
	writers.Wait()

	export := m.run(nil, "miniclaw", "export")
	for content := range acknowledged.Range {
		if copies := strings.Count(export, content.(string)); copies != 1 {
			t.Errorf("%s is there %d times", content, copies)
		}
	}
	t.Logf("%d writes were acknowledged, and %d failed", successes.Load(), failures.Load())
}
