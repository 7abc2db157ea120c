package host

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/pattern"
	"github.com/miniclaw/miniclaw/toolset"
)

const (
	// maxHealthAge spares databases and servers a check for every scrape or page.
	maxHealthAge  = 30 * time.Second
	healthTimeout = 5 * time.Second
)

// connectionKinds says which checks are about a connection, by the first word of their names.
var connectionKinds = map[string]string{"source": "source", "explore": "source", "api": "api", "server": "server"}

// A Health is how one database, API or other server stands.
type Health struct {
	Kind, Name string    // such as source and shop
	Checked    time.Time // zero until the first check has ended
	IsUp       bool

	LastError   string // of any check since the config was loaded, masked
	LastErrorAt time.Time
}

type healthCache struct {
	mu       sync.Mutex
	all      []Health
	began    time.Time     // the latest round of checks
	finished chan struct{} // closed when that has ended
}

// Health returns how every connection of the config stands. Checking starts the servers among them.
func (r *Runtime) Health(ctx context.Context) []Health {
	_, finished := r.healthSoFar()
	select {
	case <-finished:
	case <-ctx.Done():
	}
	return r.HealthSoFar()
}

// HealthSoFar is [Runtime.Health] without waiting for the checks that it begins.
func (r *Runtime) HealthSoFar() []Health {
	all, _ := r.healthSoFar()
	return all
}

func (r *Runtime) healthSoFar() (all []Health, finished <-chan struct{}) {
	h := &r.health
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.began) > maxHealthAge {
		h.began, h.finished = time.Now(), make(chan struct{})
		r.beginChecks(h.finished)
	}
	return slices.Clone(h.all), h.finished
}

// beginChecks is called with the cache's lock held.
func (r *Runtime) beginChecks(finished chan<- struct{}) {
	checks := map[Health][]toolset.Check{} // by the kind and name of their connection
	for _, set := range r.Toolsets {
		for _, check := range set.Checks {
			word, name, _ := strings.Cut(check.Name, " ")
			if connection := (Health{Kind: connectionKinds[word], Name: name}); connection.Kind != "" {
				checks[connection] = append(checks[connection], check)
			}
		}
	}
	connections := slices.SortedFunc(maps.Keys(checks), func(a, b Health) int { return strings.Compare(a.Name+" "+a.Kind, b.Name+" "+b.Kind) })
	if r.health.all == nil {
		r.health.all = slices.Clone(connections)
	}

	var running sync.WaitGroup
	for i, connection := range connections {
		running.Go(func() { r.noteHealth(i, firstFailure(checks[connection])) })
	}
	go func() {
		running.Wait()
		close(finished)
	}()
}

// firstFailure passes over a warning, which is about something that works.
func firstFailure(checks []toolset.Check) error {
	ctx, cancel := context.WithTimeout(context.Background(), healthTimeout)
	defer cancel()
	for _, check := range checks {
		if _, err := check.Run(ctx); err != nil && !errors.As(err, new(toolset.Warning)) {
			return err
		}
	}
	return nil
}

func (r *Runtime) noteHealth(i int, err error) {
	r.health.mu.Lock()
	defer r.health.mu.Unlock()
	h := &r.health.all[i]
	h.Checked, h.IsUp = time.Now(), err == nil
	if err != nil {
		h.LastError, h.LastErrorAt = r.Options.Secrets.Mask(err.Error()), h.Checked
	}
}

// ToolsOf returns the names of a connection's tools, as far as they are known without connecting.
func (r *Runtime) ToolsOf(kind, name string) (names []string) {
	choice := name // the category of a database's or an API's tools
	if kind == "server" {
		choice = pattern.ServerPrefix(name) + "*"
	}
	for _, tool := range r.Registry.Loaded(miniclaw.Caller{}.Narrow(choice)) {
		names = append(names, tool.Name)
	}
	for toolName, tool := range r.Config.Tools {
		if kind == "source" && tool.SQL != nil && tool.SQL.Source == name {
			names = append(names, toolName)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
