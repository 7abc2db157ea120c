package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset/todo"
	"github.com/miniclaw/miniclaw/workflow"
)

// checkStore also looks for a worker, which shows itself there.
func (h *host) checkStore(ctx context.Context) []finding {
	place := h.storeSource
	if store.IsPostgres(place) {
		place = "PostgreSQL"
	}
	ready, err := h.store.Inspect(ctx)
	if !ready {
		place += " will be set up on first use"
	}
	findings := []finding{judge("store", place, err, "mend it, or name another in the config's `store`")}
	var present workflow.Presence
	var reminders bool
	if ready { // any other use would make or migrate it
		present, err = h.engine.Presence(ctx)
		if err == nil {
			reminders, err = todo.HasReminders(ctx, h.store)
		}
		findings[0] = judge("store", place, err, "")
	}
	schedules := slices.ContainsFunc(slices.Collect(maps.Values(h.settings.Flows.Workflows)), func(w workflow.Workflow) bool { return w.Schedule != "" })
	cure := fmt.Sprintf("; start `%s worker`, or run `%[1]s install worker`", h.app.Name)
	switch {
	case err != nil:
	case schedules && !present.Worker:
		findings = append(findings, finding{doubtful, "worker", "this config has schedules, but no worker runs them" + cure})
	case reminders && !present.AnyWorker:
		findings = append(findings, finding{doubtful, "worker", "reminders are set, but no worker delivers them" + cure})
	case present.AnyWorker:
		findings = append(findings, finding{healthy, "worker", "running"})
	}
	return findings
}

func (h *host) checkRoots(ctx context.Context) (findings []finding) {
	outputs := h.roots.Names(roots.Save)
	if len(outputs) == 0 { // there always is one, unless a setting is wrong
		_, err := h.roots.Resolve(ctx, "", roots.Read)
		return []finding{judge("root", "", err, "")}
	}
	for _, name := range h.roots.Names(roots.Read) {
		if slices.Contains(outputs, name) { // it is made when something is saved
			continue
		}
		dir, err := os.OpenRoot(name)
		if err == nil {
			err = dir.Close()
		}
		findings = append(findings, judge("root", name, err, "create that folder, or correct the root"))
	}
	return findings
}

func (h *host) checkDeclared(ctx context.Context) []finding {
	sources := sideBySide(slices.Sorted(maps.Keys(h.settings.Declared.Sources)), func(name string) []finding {
		return []finding{judge("source "+name, "it answers", h.declared.CheckSource(ctx, name), "check that database, and its entry in `sources`")}
	})
	tools := sideBySide(h.declared.Tools(), func(tool miniclaw.Tool) []finding {
		if err := h.declared.CheckTool(ctx, tool.Name); err != nil {
			return []finding{judge("tool "+tool.Name, "", err, "see its entry in `tools`")}
		}
		return nil
	})
	if count := len(h.declared.Tools()); tools == nil && count > 0 {
		tools = []finding{{healthy, "tools", fmt.Sprint(count, " declared")}}
	}
	return append(sources, tools...)
}

func (h *host) checkServers(ctx context.Context) []finding {
	return sideBySide(h.servers.Names(), func(name string) []finding {
		tools, err := h.servers.Sources()[slices.Index(h.servers.Names(), name)].Load(ctx)
		return []finding{judge("server "+name, fmt.Sprint(len(tools), " tools"), err, "see its entry in `servers`")}
	})
}

// checkVariables looks at those that the config uses. If something other than
// this shell starts the program, a value has to be stored.
func (h *host) checkVariables(startedElsewhere bool) (findings []finding) {
	names := h.file.Variables()
	for _, name := range h.vars.Names() {
		if strings.HasPrefix(name, "WECOM_") && h.vars.Get(name) != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		_, err := h.vars.Expand("${" + name + "}")
		f := judge("variable "+name, "it is set", err, "")
		if err == nil && startedElsewhere && !h.vars.Stored(name) {
			f.Status, f.Detail = doubtful, fmt.Sprintf("%s is set only in this shell, which a client or worker may not see; run `%s secret set %[1]s`", name, h.app.Name)
		}
		findings = append(findings, f)
	}
	return findings
}
