package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/atomicfile"
	"github.com/miniclaw/miniclaw/internal/console"
	"github.com/miniclaw/miniclaw/internal/web"
	"github.com/miniclaw/miniclaw/mcpserver"
	"github.com/miniclaw/miniclaw/store"
)

const shortestToken = 24

type httpFlags struct {
	address web.Address
	rate    int
}

func (f *httpFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.address.Listen, "http", "", "serve MCP at /mcp and the console at / on `ADDR`: a port on loopback, or HOST:PORT")
	flags.StringVar(&f.address.TLSCert, "tls-cert", "", "serve HTTPS with the certificate in this PEM `FILE`")
	flags.StringVar(&f.address.TLSKey, "tls-key", "", "the certificate's private key, as a PEM `FILE`")
	flags.StringVar(&f.address.Proxy, "behind-proxy", "", "say that a proxy with this public `URL` stands in front and adds TLS")
	flags.IntVar(&f.rate, "rate", 500, "let each member send `N` requests a second")
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
}

func (h *host) serveHTTP(ctx context.Context, flags httpFlags) error {
	if flags.address.Listen == "" || flags.rate < 1 {
		return usagef("these flags need --http ADDR, and --rate is at least 1")
	}
	token, whence, err := h.ownerToken(ctx)
	if err != nil {
		return err
	}
	listener, err := web.Listen(flags.address)
	if err != nil {
		return err
	}
	access := &web.Access{
		Store: h.store, OwnerToken: store.HashToken(token), Owner: h.caller("http"), Rights: h.rightsOf,
		Secure: listener.URL.Scheme == "https",
	}
	h.notef("MCP:     %s/mcp (the owner's token is in %s)", listener.URL, whence)
	if code, err := access.NewLink(ctx); err != nil {
		h.notef("Console: %s (no sign-in link: %v)", listener.URL, err)
	} else {
		h.notef("Console: %s/signin?code=%s (works once, for 15 minutes)", listener.URL, code)
	}
	var worker sync.WaitGroup
	defer worker.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if !h.owner.ReadOnly { // such a server changes nothing, by a schedule either
		worker.Go(func() { h.work(ctx) })
	}
	return listener.Serve(ctx, web.Site{
		Access: access, Rate: flags.rate,
		MCP: h.mcpServer().Handler(ctx, mcpserver.HTTPOptions{BehindProxy: true, Caller: func(r *http.Request) (miniclaw.Caller, bool) {
			if visitor := web.VisitorOf(r); visitor != nil {
				return visitor.Caller, true
			}
			return miniclaw.Caller{}, false
		}}),
		Console: console.New(console.Options{Registry: h.registry, Store: h.store, Access: access, Activity: h.activity, Secrets: h.secrets, Engine: h.engine}),
	})
}

// ownerToken returns the owner's token and where it is kept, making it on first use.
func (h *host) ownerToken(ctx context.Context) (token, whence string, err error) {
	token, whence = h.vars.Get("MINICLAW_TOKEN"), "MINICLAW_TOKEN"
	if token == "" {
		whence = filepath.Join(h.home, "token")
		if token, err = keptToken(ctx, whence); err != nil {
			return "", "", err
		}
	}
	if token = strings.TrimSpace(token); len(token) < shortestToken {
		return "", "", fmt.Errorf("the token in %s is too short to be safe; use at least %d random characters", whence, shortestToken)
	}
	h.secrets.Add(token)
	return token, whence, nil
}

func keptToken(ctx context.Context, path string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	defer dir.Close()
	unlock, err := atomicfile.Lock(ctx, dir) // servers that start together must agree
	if err != nil {
		return "", err
	}
	defer unlock()
	token, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		token = []byte(store.NewToken() + "\n")
		err = atomicfile.Write(path, token, 0o600)
	}
	return string(token), err
}
