package host

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// maxHealthAge spares databases and servers a check for every scrape or page.
	maxHealthAge  = 30 * time.Second
	healthTimeout = 5 * time.Second
)

// connectionKinds says which checks are about a connection, by the first word of their names.
var connectionKinds = map[string]string{"source": "source", "explore": "source", "api": "api", "server": "server"}

// A Health is how one database, API or other server stood when it was last checked.
type Health struct {
	Kind, Name string // such as source and shop
	Err        error  // nil if it is up; its secrets are not masked
}

type healthCache struct {
	mu      sync.Mutex
	checked time.Time
	all     []Health
}

// Health checks every connection of the config, which starts the servers among them.
func (r *Runtime) Health(ctx context.Context) []Health {
	r.health.mu.Lock()
	defer r.health.mu.Unlock()
	if time.Since(r.health.checked) > maxHealthAge {
		r.health.all = r.checkHealth(context.WithoutCancel(ctx)) // the outcome is everyone's
		r.health.checked = time.Now()
	}
	return r.health.all
}

func (r *Runtime) checkHealth(ctx context.Context) (all []Health) {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	var mu sync.Mutex
	var checks sync.WaitGroup
	for _, set := range r.Toolsets {
		for _, check := range set.Checks {
			kind, name, _ := strings.Cut(check.Name, " ")
			kind = connectionKinds[kind]
			if kind == "" {
				continue
			}
			checks.Go(func() {
				_, err := check.Run(ctx)
				mu.Lock()
				defer mu.Unlock()
				all = withHealth(all, Health{kind, name, err})
			})
		}
	}
	checks.Wait()
	slices.SortFunc(all, func(a, b Health) int { return strings.Compare(a.Kind+" "+a.Name, b.Kind+" "+b.Name) })
	return all
}

// withHealth keeps one entry for a connection that has several checks: any that failed.
func withHealth(all []Health, h Health) []Health {
	i := slices.IndexFunc(all, func(known Health) bool { return known.Kind == h.Kind && known.Name == h.Name })
	if i < 0 {
		return append(all, h)
	}
	if h.Err != nil {
		all[i] = h
	}
	return all
}
