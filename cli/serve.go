package cli

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
	"github.com/miniclaw/miniclaw/internal/service"
	"github.com/miniclaw/miniclaw/internal/telemetry"
	"github.com/miniclaw/miniclaw/internal/web"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

func (p *program) serveCommand() *cobra.Command {
	var address web.Address
	var options service.HTTPOptions
	command := &cobra.Command{
		Use:   "serve [DIR…]",
		Short: "Serve the tools over MCP, on stdio or HTTP",
		Long:  "Serve the tools over MCP, on stdio or HTTP. Each DIR is a --root.",
		// A bundle can pass the folders that its user picks only in this way.
		PreRun: func(_ *cobra.Command, dirs []string) {
			p.options.Files.Roots = append(p.options.Files.Roots, dirs...)
			if address.Listen != "" {
				options.Metrics = telemetry.NewMetrics()
				p.options.Hooks = append(slices.Clip(p.options.Hooks), options.Metrics.Hook())
			}
		},
		RunE: p.runService(func(ctx context.Context, r *host.Runtime, hangups <-chan os.Signal) error {
			if address == (web.Address{}) {
				return p.serveStdio(ctx, r, hangups)
			}
			if err := p.listen(ctx, r, address, &options); err != nil {
				return err
			}
			defer options.Listener.Close()
			return service.HTTP(ctx, r, hangups, options)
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
	flags.IntVar(&options.Rate, "rate", 500, "let each member send `N` requests a second")
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return p.withLogFormatFlag(command)
}

func (p *program) serveStdio(ctx context.Context, r *host.Runtime, hangups <-chan os.Signal) error {
	if terminal.Is(p.stdin) {
		p.notef("Speaking MCP on stdin and stdout, for a client to start. To try a tool, run `%s call get_time`.", p.name())
	}
	return service.Stdio(ctx, r, hangups, p.stdin, p.stdout)
}

// listen opens the port for options, and says how to get in.
func (p *program) listen(ctx context.Context, r *host.Runtime, address web.Address, options *service.HTTPOptions) error {
	if address.Listen == "" || options.Rate < 1 {
		return usagef("these flags need --http ADDR, and --rate is at least 1")
	}
	_, place, err := r.OwnerToken(ctx)
	if err != nil {
		return err
	}
	if options.Listener, err = web.Listen(address); err != nil {
		return err
	}

	url := options.Listener.URL.String()
	p.notef("MCP:     %s/mcp (clients sign in, or send a token; the owner's is in %s)", url, place)
	link, err := signInLink(ctx, r, url)
	switch {
	case err != nil:
		p.notef("Console: %s (no sign-in link: %v)", url, err)
	case p.logsJSON: // such a log is read by many
		p.notef("Console: %s (`%s console` prints a sign-in link)", url, p.name())
	default:
		p.notef("Console: %s (works once, for 15 minutes)", link)
	}
	return nil
}

func (p *program) workerCommand() *cobra.Command {
	return p.withLogFormatFlag(&cobra.Command{
		Use:   "worker",
		Short: "Run schedules and reminders, and take over the runs of dead processes",
		Args:  cobra.NoArgs,
		RunE: p.runService(func(ctx context.Context, r *host.Runtime, hangups <-chan os.Signal) error {
			if _, err := r.Engine.Runs(ctx, workflow.Query{Limit: 1}); err != nil && !db.IsPostgres(r.StoreSource) {
				return err // unlike a server's outage, this will not heal
			}
			p.notef("Working for %s. Ctrl-C stops.", r.Scope())
			return service.Worker(ctx, r, hangups)
		}),
	})
}
