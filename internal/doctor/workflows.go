package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

// checkWorkflows finds the steps whose tool or model is not set up. Such a config
// loads, so the fault would otherwise show only in a run, which nobody may be watching.
func checkWorkflows(ctx context.Context, r *host.Runtime) (findings []Finding) {
	workflows := r.Config.Flows.Workflows
	for _, name := range slices.Sorted(maps.Keys(workflows)) {
		check := "workflow " + name
		var faults []Finding
		for i, step := range workflows[name].Steps {
			if err := checkStep(ctx, r, step); err != nil {
				faults = append(faults, judge(check, "", fmt.Errorf("step %d: %w", i+1, err), ""))
			}
		}
		if faults == nil {
			findings = append(findings, Finding{OK, check, "its tools and models are set up"})
		}
		findings = append(findings, faults...)
	}
	return findings
}

// checkChannels looks at the tools that deliver reminders and notices.
func checkChannels(ctx context.Context, r *host.Runtime) (findings []Finding) {
	check := func(key string, channel *workflow.Channel) {
		if channel != nil {
			findings = append(findings, judge(key, channel.Tool+" is set up", checkTool(ctx, r, channel.Tool), ""))
		}
	}
	check("reminders", r.Config.Flows.Reminders)
	check("notify", r.Config.Notify)
	return findings
}

func checkStep(ctx context.Context, r *host.Runtime, step workflow.Step) error {
	if step.Tool != "" {
		return checkTool(ctx, r, step.Tool)
	}
	if step.Agent == "" {
		return nil
	}

	if _, err := r.ChooseModel(step.Model, ""); err != nil {
		summary, _, _ := strings.Cut(err.Error(), "\n") // a table of all providers may follow
		return errors.New(summary)
	}
	pattern := step.UnmatchedTools(ctx, r.Registry)
	if pattern == "" {
		return nil
	}
	if err := whyNotSetUp(r, pattern); err != nil {
		return err
	}
	return fmt.Errorf("no tool matches %s", pattern)
}

// whyNotSetUp returns what the first tool that matches pattern lacks, or nil.
func whyNotSetUp(r *host.Runtime, pattern string) error {
	for _, set := range r.Toolsets {
		for _, tool := range set.All {
			if tool.Unavailable != nil && r.Registry.Match([]string{pattern}, tool) {
				return tool.Unavailable
			}
		}
	}
	return nil
}

// modelKeyVariables returns the names of the variables that hold the keys of the workflows' models.
func modelKeyVariables(r *host.Runtime) (names []string) {
	for _, flow := range r.Config.Flows.Workflows {
		for _, step := range flow.Steps {
			if step.Agent == "" {
				continue
			}
			if choice, err := r.ChooseModel(step.Model, ""); err == nil && choice.KeyVariable != "" {
				names = append(names, choice.KeyVariable)
			}
		}
	}
	slices.Sort(names)
	return names
}

// checkTool returns why a call of the named tool would be refused whatever its arguments.
func checkTool(ctx context.Context, r *host.Runtime, name string) error {
	tool, err := r.Registry.Get(ctx, miniclaw.Caller{}, name)
	if err != nil {
		return err
	}
	return tool.Unavailable
}
