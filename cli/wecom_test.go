package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/cli"
)

func TestStoredWebhookSendsAndStaysSecret(t *testing.T) {
	const key = "0123-4567-89ab-cdef"
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"errcode": 93000, "errmsg": "invalid webhook url %s"}`, r.URL)
	}))
	defer webhook.Close()
	home := t.TempDir()
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "WECOM_") || name == "MINICLAW_CONFIG" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("MINICLAW_HOME", home)
	err := os.WriteFile(filepath.Join(home, "secrets.json"),
		fmt.Appendf(nil, `{"WECOM_WEBHOOK_URL": "%s/send?key=%s"}`, webhook.URL, key), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	run := func(args ...string) int { return cli.App{}.Run(t.Context(), args, strings.NewReader(""), &out, &out) }
	sent, logged := run("call", "send_message", "content="+key), run("log")
	got := out.String()
	if sent != 1 || logged != 0 || !strings.Contains(got, "93000") || !strings.Contains(got, "send_message") ||
		strings.Contains(got, key) {
		t.Errorf("exit %d and %d: %s", sent, logged, got)
	}
}
