package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/workflow"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset/todo"
)

// checkStore also looks at the worker and its reminders, which show themselves there.
func checkStore(ctx context.Context, r *host.Runtime) []Finding {
	place := r.StoreSource
	if db.IsPostgres(place) {
		place = "PostgreSQL"
	}
	state, err := r.Store.DB().Inspect(ctx)
	switch {
	case err != nil:
		return []Finding{judge("store", "", err, "mend it, or name another in the config's `store`")}
	case state == db.Outdated: // any other look would migrate it
		return []Finding{{OK, "store", place + " will be brought up to date on its next use"}}
	case state == db.Absent:
		return append([]Finding{{OK, "store", place + " will be set up on first use"}},
			checkWorker(r, workflow.Presence{}, false)...)
	}

	work, err := checkWork(ctx, r)
	return append([]Finding{judge("store", place, err, "")}, work...)
}

func checkWork(ctx context.Context, r *host.Runtime) ([]Finding, error) {
	present, err := r.Engine.Presence(ctx)
	if err != nil {
		return nil, err
	}
	hasReminders, err := todo.HasReminders(ctx, r.Store)
	if err != nil {
		return nil, err
	}
	findings := checkWorker(r, present, hasReminders)
	undelivered, err := r.Reminders.Undelivered(ctx)
	if undelivered != "" {
		findings = append(findings, Finding{Warn, "reminders", undelivered})
	}
	return findings, err
}

func checkWorker(r *host.Runtime, present workflow.Presence, hasReminders bool) []Finding {
	cure := fmt.Sprintf("; start `%s worker`, or run `%[1]s install worker`", r.Options.Name)
	switch {
	case r.Engine.HasSchedules() && !present.Worker:
		return []Finding{{Warn, "worker", "this config has schedules, but no worker runs them" + cure}}
	case hasReminders && !present.AnyWorker:
		return []Finding{{Warn, "worker", "reminders are set, but no worker delivers them" + cure}}
	case present.AnyWorker:
		return []Finding{{OK, "worker", "running"}}
	}
	return nil
}

func checkRoots(ctx context.Context, r *host.Runtime) (findings []Finding) {
	outputs := r.Roots.Names(roots.Save)
	if len(outputs) == 0 { // there always is one, unless a setting is wrong
		_, err := r.Roots.Resolve(ctx, "", roots.Read)
		return []Finding{judge("root", "", err, "")}
	}
	for _, name := range r.Roots.Names(roots.Read) {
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

// checkVariables looks at those that the config, the toolsets and the workflows use. If
// something other than this shell starts the program, a value has to be stored.
func checkVariables(r *host.Runtime, startedElsewhere bool) (findings []Finding) {
	vars := r.Config.Vars
	names := config.References(r.Config.File.Words())
	for _, set := range r.Toolsets {
		names = append(names, set.Variables...)
	}
	names = append(names, modelKeyVariables(r)...)

	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		_, err := vars.Expand("${" + name + "}")
		f := judge("variable "+name, "it is set", err, "")
		if err == nil && startedElsewhere && !vars.Stored(name) {
			f.Status = Warn
			f.Detail = fmt.Sprintf("%s is set only in this shell, which a client or worker may not see; "+
				"run `%s secret set %[1]s`", name, r.Options.Name)
		}
		findings = append(findings, f)
	}
	return findings
}
