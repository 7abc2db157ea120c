package cli

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/suggest"
	"github.com/miniclaw/miniclaw/toolset/calc"
	"github.com/miniclaw/miniclaw/toolset/clock"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

func (h *host) newRegistry() *miniclaw.Registry {
	return miniclaw.NewRegistry(miniclaw.Options{
		Name: h.app.Name,
		Hooks: []miniclaw.Hook{{Wrap: func(ctx context.Context, _ *miniclaw.Call, next func(context.Context) miniclaw.Result) {
			if err := h.vars.RefreshSecrets(); err != nil {
				slog.Warn("new secrets are not masked", "error", err)
			}
			next(ctx)
		}}, guardHook(guard.Load(""), h.settings.Declared.Tools), h.store.Audit(), h.governor.hook()},
		Ask:       h.settings.Ask,
		Approvals: h.store.Approvals(),
		Secrets:   h.secrets,
	})
}

func (h *host) openRegistry() error {
	h.registry = h.newRegistry()
	for _, add := range []func() error{
		h.addTodosAndNotes,
		func() error { return h.registry.Add(slices.Concat(calc.Tools(), clock.Tools())...) },
		h.addWeather,
		h.shareWithMembers, // the tools above; those below are the owner's until granted
		h.addRootedTools,
		func() error { return h.registry.Add(h.app.Tools...) },
		h.addServers,
		h.addWorkflows,
	} {
		if err := add(); err != nil {
			return err
		}
	}
	for i, pattern := range h.settings.Ask {
		if err := h.checkPattern(pattern); err != nil {
			return config.At(err, "ask", strconv.Itoa(i))
		}
	}
	h.owner = h.owner.Narrow(h.flags.tools...)
	return h.checkPatternFlag("--tools", h.flags.tools)
}

// addRootedTools adds the toolsets that take paths.
func (h *host) addRootedTools() error {
	for _, add := range []func() error{h.addFiles, h.addWeCom, h.addDeclared} {
		if err := add(); err != nil {
			return err
		}
	}
	return nil
}

// isElsewhere reports whether a name or pattern is of another server, whose
// tools are not known until it has started.
func (h *host) isElsewhere(name string) bool {
	server, ok := strings.CutPrefix(name, "mcp__")
	return ok && !strings.HasPrefix(server+"__", h.app.Name+"__") || name == remote.Category && h.settings.Servers != nil
}

// checkPattern catches a slip that would otherwise protect, or offer, nothing.
func (h *host) checkPattern(pattern string) error {
	if h.isElsewhere(pattern) {
		return remote.CheckPattern(pattern)
	}
	var names []string
	for _, tool := range slices.Concat(h.registry.Loaded(miniclaw.Caller{}), h.dormant) {
		if h.registry.Match([]string{pattern}, tool) {
			return nil
		}
		names = append(names, tool.Name, tool.Category)
	}
	slices.Sort(names)
	return fmt.Errorf("%q matches no tool%s", pattern, suggest.Hint(pattern, slices.Compact(names)))
}

func (h *host) checkPatternFlag(flag string, patterns []string) error {
	for _, pattern := range patterns {
		if err := h.checkPattern(pattern); err != nil {
			return usagef("%s: %w", flag, err)
		}
	}
	return nil
}
