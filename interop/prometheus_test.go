//go:build interop

package interop

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestPrometheusScrapesUs(t *testing.T) {
	if _, err := exec.LookPath("prometheus"); err != nil {
		t.Skip("needs prometheus on the PATH")
	}
	m := newMachine(t)
	server := m.serveHTTP("0")
	server.call(ownerToken, "get_time", "{}")
	m.write("prometheus.yml", fmt.Sprintf(`scrape_configs:
  - {job_name: miniclaw, scrape_interval: 1s, authorization: {credentials: %s}, static_configs: [{targets: [%q]}]}`,
		ownerToken, strings.TrimPrefix(server.url, "http://")))
	address := "127.0.0.1:" + freePort(t)
	prometheus := exec.Command("prometheus", "--config.file", filepath.Join(m.home, "prometheus.yml"),
		"--storage.tsdb.path", t.TempDir(), "--web.listen-address", address)
	prometheus.Env = m.env
	if err := prometheus.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = prometheus.Process.Kill(); _ = prometheus.Wait() }()

	const query = `miniclaw_calls_total{outcome="ok"} and on (tool) histogram_quantile(0.5, miniclaw_call_duration_seconds_bucket) < 1`
	var answer []byte
	for deadline := time.Now().Add(time.Minute); !strings.Contains(string(answer), `tool="get_time"} => 1 `); {
		if time.Now().After(deadline) {
			t.Fatalf("Prometheus answers: %s", answer)
		}
		time.Sleep(500 * time.Millisecond)
		answer, _ = exec.Command("promtool", "query", "instant", "http://"+address, query).CombinedOutput()
	}
}
