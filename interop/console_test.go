//go:build interop

package interop

import (
	"cmp"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/miniclaw/miniclaw/internal/storetest"
)

// screenshots returns where pictures go. Set SCREENSHOTS to a folder to keep them.
func screenshots(t *testing.T) string { return cmp.Or(os.Getenv("SCREENSHOTS"), t.TempDir()) }

func TestConsoleInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on the PATH")
	}
	config, err := os.ReadFile(script("console/miniclaw.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"tour", "faults", "twice"} {
		browse := func(t *testing.T, store string, serve func(*machine)) {
			m := newMachine(t)
			m.env = append(m.env, "NODE_TLS_REJECT_UNAUTHORIZED=0") // the proxy's certificate is its own
			m.write(".miniclaw/miniclaw.yaml", store+string(config))
			storetest.Exec(t, filepath.Join(m.home, ".miniclaw", "shop.db"), `CREATE TABLE orders (id INTEGER)`)
			serve(m)
			m.run(nil, "node", script("console/"+name+".mjs"), chromium, screenshots(t))
		}
		t.Run(name+"/sqlite", func(t *testing.T) {
			t.Parallel()
			browse(t, "", func(m *machine) { m.serveHTTP("0") })
		})
		t.Run(name+"/postgres behind a TLS proxy", func(t *testing.T) {
			t.Parallel()
			postgres, _ := ownPostgres(t)
			browse(t, "store: "+postgres+"\n", func(m *machine) {
				port := freePort(t)
				proxy := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:" + port}))
				proxy.Config.ErrorLog = log.New(io.Discard, "", 0) // a browser first refuses the certificate, on each connection
				proxy.StartTLS()
				t.Cleanup(proxy.Close)
				m.serveHTTP(port, "--behind-proxy", proxy.URL)
			})
		})
	}
}

func TestAReminderReachesARealDesktop(t *testing.T) {
	for _, program := range []string{"xvfb-run", "dbus-run-session", "dunst", "notify-send"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip("needs " + program)
		}
	}
	m := newMachine(t)
	m.run(nil, "miniclaw", "call", "add_todo", "content=-交房租 <b>& more", "remind_at=2026-01-01 09:00")
	const session = `
		dunst -print >shown & daemon=$!
		# Ask the bus: a question to the daemon itself, too early, makes the bus start a second one.
		until dbus-send --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.NameHasOwner \
			string:org.freedesktop.Notifications | grep -q true; do sleep 0.1; done
		miniclaw worker & worker=$!
		timeout 90 sh -c 'until [ "$(dunstctl count displayed)" = 1 ]; do sleep 0.2; done'
		kill $worker $daemon; wait; cat shown`
	shown := m.run(nil, "xvfb-run", "--auto-servernum", "dbus-run-session", "sh", "-c", session)
	wantAll(t, shown, "summary: 'miniclaw'", "Reminder: -交房租 &lt;b&gt;&amp; more (todo 1)")
}
