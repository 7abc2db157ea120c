// Package host turns a config into a running miniclaw. It is the only place where
// parts are wired together.
//
// Begin with [Open]. Every front end, from the command line to the console, works
// on the [Runtime] that it returns. The toolsets are listed in toolsets.go.
package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/internal/notify"
	"github.com/miniclaw/miniclaw/internal/reminder"
	"github.com/miniclaw/miniclaw/internal/rules"
	"github.com/miniclaw/miniclaw/internal/sso"
	"github.com/miniclaw/miniclaw/internal/workflow"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/file"
)

// Options are what a program and its command line add to the config.
type Options struct {
	Name, Version string
	Tools         []miniclaw.Tool // the program's own
	Hooks         []miniclaw.Hook // the program's own
	Secrets       *miniclaw.Secrets
	Tracer        tracing.Tracer // nil if no traces are recorded

	Config   string      // a config file in place of the usual one
	Files    file.Config // folders that come before the config's
	Only     []string    // patterns of the tools to offer; all if empty
	ReadOnly bool        // offer only the tools that change nothing
}

// A Runtime is one config, ready for use. Nothing in it changes after [Open].
type Runtime struct {
	Options Options
	Config  *Config
	Opened  time.Time // just before the first runtime read its files
	// NeedRestart are the keys that have changed since then, and that a reload cannot apply.
	NeedRestart []string

	Store       *store.Store
	StoreSource string // a PostgreSQL URL or the path of the SQLite file
	Roots       *roots.Set
	Toolsets    []toolset.Set
	Registry    *miniclaw.Registry
	Rules       *rules.Set
	Access      *access.Access
	SSO         *sso.Provider // nil unless the config has `sso`
	Engine      *workflow.Engine
	Reminders   *reminder.Service

	owner   miniclaw.Caller
	guard   *guard.Guard
	servers *sharedSet
	catalog catalog
	runHost *runHost
	notify  *notify.Service // nil unless the config has `notify`
	health  healthCache

	ownsStore bool // unlike one that [Runtime.Reload] made
	closing   sync.Once
}

// Open wires everything, and waits for nothing: the store, other servers and the
// workflow engine start on first use.
func Open(options Options) (*Runtime, error) { return openWith(options, yamlfile.Load) }

// OpenDraft is [Open] for a config that is not written yet.
func OpenDraft(options Options, text string) (*Runtime, error) {
	return openWith(options, func(path string, settings any) (*yamlfile.File, error) {
		return yamlfile.Parse(path, text, settings)
	})
}

func openWith(options Options, load func(path string, settings any) (*yamlfile.File, error)) (*Runtime, error) {
	opened := time.Now()
	c, err := readConfig(options.Config, options.Secrets, load)
	if err != nil {
		return nil, err
	}
	r := &Runtime{Options: options, Config: c, Opened: opened, ownsStore: true}
	if r.Store, r.StoreSource, err = c.openStore(); err != nil {
		return nil, c.File.Locate(err)
	}
	if err := r.open(); err != nil {
		return nil, err
	}
	return r, nil
}

// open makes all but the config and the store. If it fails, nothing has started that would need closing.
func (r *Runtime) open() error {
	r.guard = guard.Load("")
	for _, step := range []func() error{
		r.openOwner, r.openTools, r.openWorkflows, r.openRules, r.openNotify, r.checkPatterns, r.openAccess, r.setRetention,
	} {
		if err := step(); err != nil {
			return r.Config.File.Locate(err)
		}
	}
	r.Reminders = reminder.New(reminder.Options{
		Program: r.Options.Name, Store: r.Store, Registry: r.Registry, Engine: r.Engine,
		Channel: r.Config.Flows.Reminders, Secrets: r.Options.Secrets,
	})
	r.servers.users.Add(1)
	return nil
}

func (r *Runtime) openOwner() (err error) {
	r.owner = miniclaw.Caller{Name: miniclaw.OwnerName, ReadOnly: r.Options.ReadOnly}.Narrow(r.Options.Only...)
	r.owner.Zone, err = r.Config.zone(r.StoreSource)
	return err
}

// setRetention comes last, so that a config that does not load deletes nothing.
func (r *Runtime) setRetention() error {
	retention, err := r.Config.Log.retention()
	if err != nil {
		return err
	}
	r.Store.KeepLogFor(retention)
	return nil
}

func (r *Runtime) openTools() (err error) {
	if r.servers == nil {
		r.servers = &sharedSet{}
		if r.servers.Set, err = r.newServers(); err != nil {
			return err
		}
	}
	r.Roots = r.configuredRoots()
	if r.Toolsets, err = r.newToolsets(r.Roots); err != nil {
		return err
	}
	r.Registry, err = r.newRegistry(r.Toolsets)
	r.catalog = newCatalog(r.Registry, r.Toolsets)
	return err
}

// openWorkflows comes after every tool that a step can name.
func (r *Runtime) openWorkflows() error {
	r.runHost = newRunHost(r)
	r.Engine = workflow.New(workflow.Options{
		Host:    r.runHost,
		DB:      r.Store.DB(),
		Scope:   r.Scope(),
		Secrets: r.Options.Secrets,
		Tracer:  r.Options.Tracer,
		OnAsk:   r.announceRun,
	})
	tools, err := r.Engine.Load(r.Config.Flows, r.catalog, r.owner.Location())
	if err != nil {
		return err
	}
	r.catalog.tools = append(r.catalog.tools, tools...)
	return r.Registry.Add(tools...)
}

// ErrFlag matches the errors of [Open] that are about the command line, and not the config.
var ErrFlag = errors.New("--tools")

func (r *Runtime) checkPatterns() error {
	if err := r.catalog.CheckList(r.Config.Ask); err != nil {
		return yamlfile.At(err, "ask")
	}
	if err := r.CheckPatterns(r.Options.Only...); err != nil {
		return fmt.Errorf("%w: %w", ErrFlag, err)
	}
	return nil
}

// CheckPatterns catches a slip in a pattern, which would otherwise protect, or offer, nothing.
func (r *Runtime) CheckPatterns(patterns ...string) error {
	for _, pattern := range patterns {
		if err := r.catalog.check(pattern); err != nil {
			return err
		}
	}
	return nil
}

// Scope returns what tells this config's runs and schedules from another's.
func (r *Runtime) Scope() string { return cmp.Or(r.Config.Flows.Name, r.Config.File.Path) }

// Owner returns the machine's owner, arriving by the given way in.
func (r *Runtime) Owner(via string) miniclaw.Caller {
	caller := r.owner
	caller.Via = via
	return caller
}

// Close lets running steps finish, ends what the tools have started, and writes the rest of the log.
func (r *Runtime) Close() error {
	err := r.closeParts()
	if r.ownsStore {
		return errors.Join(err, r.Store.Close())
	}
	return err
}

// closeParts closes all but the store, once.
func (r *Runtime) closeParts() (err error) {
	r.closing.Do(func() {
		engineErr := r.Engine.Close()
		if r.notify != nil {
			r.notify.Close()
		}
		toolsErr := closeToolsets(slices.Concat(r.Toolsets, r.runHost.toolsets()))
		err = errors.Join(engineErr, toolsErr, r.servers.release())
	})
	return err
}
