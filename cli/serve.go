package cli

import (
	"context"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/console"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
	"github.com/miniclaw/miniclaw/internal/web"
	"github.com/miniclaw/miniclaw/mcpserver"
)

func (p *program) serveCommand() *cobra.Command {
	var address web.Address
	var rate int
	command := &cobra.Command{
		Use:   "serve [DIR…]",
		Short: "Serve the tools over MCP, on stdio or HTTP",
		Long:  "Serve the tools over MCP, on stdio or HTTP. Each DIR is a --root.",
		// A bundle can pass the folders that its user picks only in this way.
		PreRun: func(_ *cobra.Command, dirs []string) { p.options.Files.Roots = append(p.options.Files.Roots, dirs...) },
		RunE: p.run(func(ctx context.Context, r *host.Runtime, _ []string) error {
			if address == (web.Address{}) {
				return p.serveStdio(ctx, r)
			}
			return p.serveHTTP(ctx, r, address, rate)
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&p.options.ReadOnly, "read-only", false, "offer only the tools that change nothing")
	flags.StringVar(&address.Listen, "http", "",
		"serve MCP at /mcp and the console at / on `ADDR`: a port on loopback, or HOST:PORT")
	flags.StringVar(&address.TLSCert, "tls-cert", "", "serve HTTPS with the certificate in this PEM `FILE`")
	flags.StringVar(&address.TLSKey, "tls-key", "", "the certificate's private key, as a PEM `FILE`")
	flags.StringVar(&address.Proxy, "behind-proxy", "", "say that a proxy with this public `URL` stands in front "+
		"and adds TLS")
	flags.IntVar(&rate, "rate", 500, "let each member send `N` requests a second")
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return command
}

func (p *program) serveStdio(ctx context.Context, r *host.Runtime) error {
	if terminal.Is(p.stdin) {
		p.notef("Speaking MCP on stdin and stdout, for a client to start. To try a tool, run `%s call get_time`.", p.name())
	}
	if p.stdin == os.Stdin && p.stdout == os.Stdout {
		return r.NewMCPServer().ServeStdio(ctx)
	}
	return r.NewMCPServer().Serve(ctx, p.stdin, p.stdout)
}

func (p *program) serveHTTP(ctx context.Context, r *host.Runtime, address web.Address, rate int) error {
	if address.Listen == "" || rate < 1 {
		return usagef("these flags need --http ADDR, and --rate is at least 1")
	}
	token, place, err := r.OwnerToken(ctx)
	if err != nil {
		return err
	}
	listener, err := web.Listen(address)
	if err != nil {
		return err
	}
	door := r.Access.NewDoor(token)
	p.notef("MCP:     %s/mcp (the owner's token is in %s)", listener.URL, place)
	if link, err := signInLink(ctx, r, listener.URL.String()); err != nil {
		p.notef("Console: %s (no sign-in link: %v)", listener.URL, err)
	} else {
		p.notef("Console: %s (works once, for 15 minutes)", link)
	}

	var worker sync.WaitGroup
	defer worker.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if !p.options.ReadOnly { // such a server changes nothing, by a schedule either
		worker.Go(func() { r.Work(ctx) })
	}
	return listener.Serve(ctx, web.Site{
		Door:    door,
		Rate:    rate,
		MCP:     r.NewMCPServer().Handler(ctx, mcpserver.HTTPOptions{BehindProxy: true, Caller: web.CallerOf}),
		Console: console.New(r, door, listener.URL.Scheme == "https"),
	})
}

func (p *program) workerCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "worker",
		Short: "Run schedules and reminders, and take over the runs of dead processes",
		Args:  cobra.NoArgs,
		RunE: p.run(func(ctx context.Context, r *host.Runtime, _ []string) error {
			if _, err := r.Engine.Runs(ctx, "", "", 1); err != nil && !db.IsPostgres(r.StoreSource) {
				return err // unlike a server's outage, this will not heal
			}
			p.notef("Working for %s. Ctrl-C stops.", r.Scope())
			r.Work(ctx)
			return nil
		}),
	}
}
