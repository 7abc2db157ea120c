package host

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/internal/records"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/calc"
	"github.com/miniclaw/miniclaw/toolset/clock"
	"github.com/miniclaw/miniclaw/toolset/declared"
	"github.com/miniclaw/miniclaw/toolset/explore"
	"github.com/miniclaw/miniclaw/toolset/file"
	"github.com/miniclaw/miniclaw/toolset/note"
	"github.com/miniclaw/miniclaw/toolset/openapi"
	"github.com/miniclaw/miniclaw/toolset/remote"
	"github.com/miniclaw/miniclaw/toolset/todo"
	"github.com/miniclaw/miniclaw/toolset/weather"
	"github.com/miniclaw/miniclaw/toolset/wecom"
)

// newToolsets returns every toolset, confined to folders, in the order in which
// tools are listed. A new toolset is one more line here.
func (r *Runtime) newToolsets(folders *roots.Set) ([]toolset.Set, error) {
	c := r.Config
	declaredTools, err := declared.New(c.declarations(), declared.Options{
		File: c.File, Vars: c.Vars, Roots: folders, GateAsks: true,
	})
	if err != nil {
		return nil, err
	}
	databases, err := explore.New(c.Sources, r.exploreOptions())
	if err != nil {
		return nil, err
	}
	apis, err := openapi.New(c.APIs, r.apiOptions(folders))
	if err != nil {
		return nil, err
	}
	return []toolset.Set{
		todo.New(r.Store, todo.Options{Undeliverable: r.whyNoReminder}),
		note.New(r.Store),
		calc.New(),
		clock.New(),
		withSection(c, "weather", c.Weather, weather.New),
		file.New(folders, r.Store),
		wecom.New(wecom.Config{Environ: c.environ("WECOM_"), Roots: folders, Secrets: c.secrets, StateDir: c.Home}),
		{All: r.Options.Tools},
		databases,
		declaredTools,
		apis,
		r.servers.view(),
	}, nil
}

// newServers is apart from newToolsets, since runs with roots of their own share the servers.
func (r *Runtime) newServers() (toolset.Set, error) {
	return remote.New(r.Config.Servers, r.ServerOptions())
}

// withSection makes a toolset from its section of the config, with the variables
// replaced. If one is unset, the tools stay listed and their calls say so.
func withSection[S any](c *Config, key string, section S, newSet func(S) toolset.Set) toolset.Set {
	unset := c.expandSection(&section, key)
	set := newSet(section)
	if unset != nil {
		for i := range set.All {
			set.All[i].Unavailable = unset
		}
	}
	return set
}

// environ returns the variables whose names have that prefix, as NAME=value.
func (c *Config) environ(prefix string) (pairs []string) {
	for _, name := range c.Vars.Names() {
		if strings.HasPrefix(name, prefix) {
			pairs = append(pairs, name+"="+c.Vars.Get(name))
		}
	}
	return pairs
}

func (r *Runtime) whyNoReminder(ctx context.Context) string { return r.Reminders.Obstacle(ctx) }

func closeToolsets(sets []toolset.Set) error {
	var errs []error
	for _, set := range sets {
		if set.Close != nil {
			errs = append(errs, set.Close())
		}
	}
	return errors.Join(errs...)
}

// newRegistry returns the gate to the toolsets.
func (r *Runtime) newRegistry(sets []toolset.Set) (*miniclaw.Registry, error) {
	hooks := slices.Concat(
		[]miniclaw.Hook{{Wrap: r.refreshSecrets}, guardHook(r.guard, sets)},
		r.Options.Hooks,
		[]miniclaw.Hook{r.rulesHook(), r.Store.Audit(), {Done: r.announceCall}},
	)
	registry := miniclaw.NewRegistry(miniclaw.Options{
		Name:      r.Options.Name,
		Hooks:     hooks,
		Ask:       r.Config.Ask,
		Approvals: r.Store.Approvals(),
		Secrets:   r.Options.Secrets,
	})
	if err := registry.Add(records.ImportTool(r.Store, collections(sets))); err != nil {
		return nil, err
	}
	for _, set := range sets {
		if err := registry.Add(set.All...); err != nil {
			return nil, r.locateFault(registry, set, err)
		}
		for _, source := range set.Sources {
			registry.AddSource(source)
		}
	}
	return registry, nil
}

// locateFault marks the error of a set with the declared tool that causes it, if one does.
func (r *Runtime) locateFault(registry *miniclaw.Registry, set toolset.Set, setErr error) error {
	for _, tool := range set.All {
		err := registry.Add(tool)
		if _, isDeclared := r.Config.Tools[tool.Name]; err != nil && isDeclared {
			return yamlfile.At(err, "tools", tool.Name)
		}
	}
	return setErr
}

// refreshSecrets has a secret masked from the first call after it was stored.
func (r *Runtime) refreshSecrets(ctx context.Context, _ *miniclaw.Call, next func(context.Context) miniclaw.Result) {
	if err := r.Config.Vars.RefreshSecrets(); err != nil {
		slog.Warn("secrets that were stored since the start are not masked", "error", err)
	}
	next(ctx)
}

// collections returns what an export holds. Members come first, since they own the other rows.
func collections(sets []toolset.Set) []records.Collection {
	all := []records.Collection{access.Collection()}
	for _, set := range sets {
		if collection, ok := set.Records.(records.Collection); ok {
			all = append(all, collection)
		}
	}
	return all
}
