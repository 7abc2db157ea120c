// Package doctor checks a set-up, and says how to mend it. It sends nothing and changes nothing.
//
// Begin with [Examine]. Each toolset brings checks of its own.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/toolset"
)

const timeout = 20 * time.Second

// A Status is how one check came out.
type Status string

// The statuses.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "FAIL"
)

// A Finding is the outcome of one check. Unless it is OK, its detail gives the cure.
type Finding struct {
	Status Status `json:"status"`
	Check  string `json:"check"`
	Detail string `json:"detail"`
}

// judge returns the finding of a check. Cure may be "" if err gives one.
func judge(check, detail string, err error, cure string) Finding {
	if err == nil {
		return Finding{OK, check, detail}
	}
	detail = strings.Join(strings.Fields(err.Error()), " ")
	if cure != "" {
		detail += "; " + cure
	}
	return Finding{Fail, check, detail}
}

// Examine checks the runtime that options make, and the clients that are
// installed: the user's or, with project, those of the working directory.
func Examine(ctx context.Context, options host.Options, project bool) []Finding {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	g := guard.Load("")
	rulesErr := g.Err()
	guardFindings := []Finding{
		judge("guard", "its rules load", rulesErr, "until that is mended, the guard denies every call"),
	}
	if rulesErr == nil {
		guardFindings = append(guardFindings, checkSnapshots(g.Snapshots())...)
	}
	clientsChecked := make(chan []Finding, 1)
	go func() { clientsChecked <- clientCheck{options, project, rulesErr == nil}.run(ctx) }()

	r, err := host.Open(options)
	if err != nil {
		config := []Finding{judge("config", "", err, "")}
		return slices.Concat(config, guardFindings, orNoClients(<-clientsChecked, options))
	}
	defer r.Close()
	parts := checkParts(ctx, r)
	clients := <-clientsChecked
	variables := checkVariables(r, len(clients) > 0 || r.Engine.HasSchedules())
	return slices.Concat([]Finding{checkConfig(r)}, guardFindings, parts, variables, orNoClients(clients, options))
}

// Gaps returns what the runtime will lack when a client or a service manager starts it.
func Gaps(ctx context.Context, r *host.Runtime) []Finding {
	return withoutOK(slices.Concat(checkVariables(r, true), checkRoots(ctx, r)))
}

// WorkerGaps returns what the workflows, reminders and notices will lack when a worker runs them.
func WorkerGaps(ctx context.Context, r *host.Runtime) []Finding {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return withoutOK(slices.Concat(checkWorkflows(ctx, r), checkChannels(ctx, r)))
}

func withoutOK(findings []Finding) []Finding {
	return slices.DeleteFunc(findings, func(f Finding) bool { return f.Status == OK })
}

func orNoClients(findings []Finding, options host.Options) []Finding {
	if len(findings) > 0 {
		return findings
	}
	return []Finding{{OK, "clients", fmt.Sprintf("none is connected; `%s install CLIENT` connects one", options.Name)}}
}

func checkConfig(r *host.Runtime) Finding {
	if r.Config.File.Text == "" {
		return Finding{OK, "config", fmt.Sprintf("none is needed; `%s init` writes one", r.Options.Name)}
	}
	return Finding{OK, "config", r.Config.File.Path}
}

func checkParts(ctx context.Context, r *host.Runtime) []Finding {
	checks := []func() []Finding{
		func() []Finding { return checkStore(ctx, r) },
		func() []Finding { return checkRoots(ctx, r) },
		func() []Finding { return checkRules(ctx, r) },
		func() []Finding { return checkWorkflows(ctx, r) },
		func() []Finding { return checkChannels(ctx, r) },
	}
	if r.SSO != nil {
		checks = append(checks, func() []Finding {
			return []Finding{judge("sso", "its provider answers", r.SSO.Check(ctx), "see `sso` in the config")}
		})
	}
	for _, set := range r.Toolsets {
		for _, check := range set.Checks {
			checks = append(checks, func() []Finding { return runCheck(ctx, check) })
		}
	}
	return inParallel(checks, func(check func() []Finding) []Finding { return check() })
}

func runCheck(ctx context.Context, check toolset.Check) []Finding {
	detail, err := check.Run(ctx)
	if detail == "" && err == nil {
		return nil
	}
	if warning, ok := errors.AsType[toolset.Warning](err); ok {
		return []Finding{{Warn, check.Name, string(warning)}}
	}
	return []Finding{judge(check.Name, detail, err, check.Cure)}
}

// inParallel checks all items at once, so that one that hangs leaves the others their time.
func inParallel[T any](items []T, check func(T) []Finding) []Finding {
	findings := make([][]Finding, len(items))
	var checks sync.WaitGroup
	for i, item := range items {
		checks.Go(func() { findings[i] = check(item) })
	}
	checks.Wait()
	return slices.Concat(findings...)
}
