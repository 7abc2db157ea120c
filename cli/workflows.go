package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/desktop"
	"github.com/miniclaw/miniclaw/internal/terminal"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset/file"
	"github.com/miniclaw/miniclaw/toolset/todo"
	"github.com/miniclaw/miniclaw/workflow"
)

// addWorkflows comes after every tool that a step can name. It starts nothing.
func (h *host) addWorkflows() error {
	gates := &runGates{h: h, bySetting: map[string]*miniclaw.Registry{}}
	h.engine = workflow.New(workflow.Options{
		Store: h.store, Scope: cmp.Or(h.settings.Flows.Name, h.file.Path), Secrets: h.secrets,
		Setting: gates.setting, Gate: gates.gate, Rights: h.rightsNow, Model: h.model,
		Keyed: func(tool string) bool { return slices.Contains(h.keyedTools, tool) },
		OnStep: func(step workflow.Checkpoint) {
			if h.onStep != nil {
				h.onStep(step)
			}
		},
		Attended: func() bool { return h.onStep != nil && terminal.Is(h.stdin) },
	})
	h.onClose(h.engine.Close)
	if h.settings.Flows.Workflows == nil && h.settings.Flows.Reminders == nil {
		return nil
	}
	tools, err := h.engine.Load(h.settings.Flows, workflow.Catalog{
		Tools: slices.Concat(h.registry.Loaded(miniclaw.Caller{}), h.dormant), Elsewhere: h.isElsewhere, Match: h.registry.Match,
	}, h.owner.Location())
	if err != nil {
		return err
	}
	return h.registry.Add(tools...)
}

// rightsNow returns what the owner of a run may do at this moment.
func (h *host) rightsNow(ctx context.Context, owner string) (miniclaw.Caller, error) {
	if owner == "" {
		return h.owner, nil
	}
	members, err := h.store.Members(ctx)
	if i := slices.IndexFunc(members, func(m store.Member) bool { return m.Owner == owner && m.Active() }); i >= 0 {
		return h.rightsOf(members[i]), nil
	}
	return miniclaw.Caller{}, cmp.Or(err, fmt.Errorf("%w: their token has expired or was revoked", workflow.ErrNoRights))
}

// runGates gives each run the roots that it started with, whichever process goes on with it.
type runGates struct {
	h         *host
	mu        sync.Mutex
	bySetting map[string]*miniclaw.Registry
}

type rootsSetting struct {
	Read   []string `json:"read"`
	Write  []string `json:"write,omitempty"`
	Output string   `json:"output"`
}

func (g *runGates) setting() json.RawMessage {
	set := g.h.roots
	setting := rootsSetting{Read: set.Names(roots.Read), Write: set.Names(roots.Write)}
	for _, output := range set.Names(roots.Save) {
		setting.Output = output
	}
	encoded, _ := json.Marshal(setting) // strings always encode
	return encoded
}

func (g *runGates) gate(_ context.Context, encoded json.RawMessage) (*miniclaw.Registry, error) {
	if bytes.Equal(encoded, g.setting()) {
		return g.h.registry, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if gate := g.bySetting[string(encoded)]; gate != nil {
		return gate, nil
	}
	var setting rootsSetting
	if err := json.Unmarshal(encoded, &setting); err != nil {
		return nil, err
	}
	gate, err := g.h.withRoots(file.Config{Roots: setting.Read, WriteRoots: setting.Write, Output: setting.Output})
	if err == nil {
		g.bySetting[string(encoded)] = gate
	}
	return gate, err
}

// withRoots returns a registry of the same tools, confined to other folders.
func (h *host) withRoots(files file.Config) (*miniclaw.Registry, error) {
	other := *h
	other.flags.files, other.settings.Files = files, file.Config{}
	other.resources, other.prompts, other.dormant, other.closers = nil, nil, nil, nil
	other.registry = h.newRegistry()
	if err := other.addRootedTools(); err != nil {
		return nil, err
	}
	rooted := slices.Concat(other.registry.Loaded(miniclaw.Caller{}), other.dormant)
	tools := slices.DeleteFunc(h.registry.Loaded(miniclaw.Caller{}), func(tool miniclaw.Tool) bool {
		return tool.Category == "mcp" || slices.ContainsFunc(rooted, func(own miniclaw.Tool) bool { return own.Name == tool.Name })
	})
	for _, source := range h.servers.Sources() {
		other.registry.AddSource(source)
	}
	h.onClose(func() error { other.close(); return nil })
	return other.registry, other.registry.Add(tools...)
}

func (h *host) workerCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "worker",
		Short: "Run schedules and reminders, and take over the runs of dead processes",
		Args:  cobra.NoArgs,
		RunE: h.run(func(ctx context.Context, _ []string) error {
			if _, err := h.store.Runs(ctx, "", "", 1); err != nil && !store.IsPostgres(h.storeSource) {
				return err // unlike a server's outage, this will not heal
			}
			h.notef("Working for %s. Ctrl-C stops.", cmp.Or(h.settings.Flows.Name, h.file.Path))
			h.work(ctx)
			return nil
		}),
	}
}

func (h *host) work(ctx context.Context) {
	h.engine.Work(ctx, workflow.Chores{
		EachMinute: func(ctx context.Context) error {
			return todo.Remind(ctx, h.store, func(owner, key, text string) error { return h.engine.Tell(ctx, owner, key, text) })
		},
		Desktop: func(ctx context.Context, text string) error { return desktop.Notify(ctx, h.app.Name, text) },
	})
}

// whyNoReminder says what stands between a reminder and the caller who sets it.
func (h *host) whyNoReminder(ctx context.Context) string {
	caller, channel := miniclaw.CallerFrom(ctx), h.settings.Flows.Reminders
	if caller.Limits = nil; caller.Owner != "" {
		if channel == nil {
			return "The reminder is saved, but this server has no way to deliver it to you."
		}
		if _, err := h.registry.Get(ctx, caller, channel.Tool); err != nil {
			return "The reminder is saved, but cannot be delivered until your token is granted " + channel.Tool + "."
		}
	}
	if channel != nil {
		if tool, err := h.registry.Get(ctx, caller, channel.Tool); err == nil && h.registry.Asks(tool) {
			return "The reminder is saved, but its delivery will wait for an approval, since `ask` matches " + channel.Tool + "."
		}
	}
	if present, err := h.engine.Presence(ctx); err == nil && !present.AnyWorker {
		return fmt.Sprintf("The reminder is saved, but no worker is running to deliver it. Start `%s worker`, or run `%[1]s install worker`.", h.app.Name)
	}
	if channel == nil && !desktop.Available() {
		return "The reminder is saved, but this machine cannot show notifications. Install notify-send, or name a tool under `reminders` in the config."
	}
	return ""
}
