package host

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/miniclaw/miniclaw/internal/rules"
	"github.com/miniclaw/miniclaw/toolset"
)

// Files returns those that the runtime was made from, whether or not they exist.
func (r *Runtime) Files() []string {
	return append([]string{r.Config.File.Path, r.Config.Vars.SecretsFile()}, r.guard.Files()...)
}

// Reload returns a runtime of the files as they are now, and leaves r as it is. The
// new one borrows r's store, so whoever opened the first runtime closes that one last.
func (r *Runtime) Reload() (*Runtime, error) {
	c, err := loadConfig(r.Options.Config, r.Options.Secrets)
	if err != nil {
		return nil, err
	}
	if isBlank(c) && !isBlank(r.Config) { // as it is for a moment while some editors save
		return nil, fmt.Errorf("%s is empty or missing; to run with no config, restart", c.File.Path)
	}

	next := &Runtime{Options: r.Options, Config: c, Store: r.Store, StoreSource: r.StoreSource}
	if source, _ := c.storeSource(); source != r.StoreSource {
		next.NeedRestart = append(next.NeedRestart, "store")
	}
	if c.Flows.Name != r.Config.Flows.Name {
		next.NeedRestart = append(next.NeedRestart, "name")
	}
	c.Store, c.Flows.Name = r.Config.Store, r.Config.Flows.Name
	if reflect.DeepEqual(c.Servers, r.Config.Servers) && c.Vars.SameAs(r.Config.Vars) {
		next.servers = r.servers // they go on running, with whatever state they have
	}

	if err := next.open(); err != nil {
		return nil, err
	}
	if err := next.guard.Err(); err != nil && r.guard.Err() == nil {
		return nil, errors.Join(err, next.Close())
	}
	return next, nil
}

// IsReloaded reports whether [Runtime.Reload] made r.
func (r *Runtime) IsReloaded() bool { return !r.ownsStore }

// isBlank reports whether the config has nothing but comments, and YAML's marks of a document: --- and ...
func isBlank(c *Config) bool { return strings.Trim(c.File.Words(), "-. \t\r\n") == "" }

// RemovedRules returns what old asked about, denied or limited, and r does not in the same words.
func (r *Runtime) RemovedRules(old *Runtime) (removed []string) {
	for i, title := range old.Rules.Titles() {
		isSame := func(rule rules.Rule) bool { return reflect.DeepEqual(rule, old.Config.Rules[i]) }
		if !slices.ContainsFunc(r.Config.Rules, isSame) {
			removed = append(removed, title)
		}
	}
	for _, pattern := range old.Config.Ask {
		if !slices.Contains(r.Config.Ask, pattern) {
			removed = append(removed, "ask "+pattern)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old.Config.Servers)) {
		server, isKept := r.Config.Servers[name]
		if asked := old.Config.Servers[name].Ask; isKept && asked != nil && !slices.Equal(asked, server.Ask) {
			removed = append(removed, "ask "+strings.Join(asked, ", ")+" of the server "+name)
		}
	}
	kept := r.guard.Rules()
	for _, id := range old.guard.Rules() {
		if !slices.Contains(kept, id) {
			removed = append(removed, "guard "+id)
		}
	}
	return removed
}

// Retire lets the runs that have begun end, or come to a wait, and then closes all
// but the store. Once ctx is done it hands them to a worker instead.
func (r *Runtime) Retire(ctx context.Context) {
	r.Engine.AwaitIdle(ctx)
	if err := r.closeParts(); err != nil {
		slog.Warn("the earlier config did not end cleanly", "error", err)
	}
}

// A sharedSet is a toolset that several runtimes use. The last of them closes it.
type sharedSet struct {
	toolset.Set
	users atomic.Int32
}

// view returns the set for a list of toolsets, whose closing leaves it open.
func (s *sharedSet) view() toolset.Set {
	set := s.Set
	set.Close = nil
	return set
}

func (s *sharedSet) release() error {
	if s.users.Add(-1) > 0 || s.Close == nil {
		return nil
	}
	return s.Close()
}
