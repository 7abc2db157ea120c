package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/rules"
)

// checkRules finds what a config cannot show by itself: members come and go, and
// other servers' tools are known only once they have started.
func checkRules(ctx context.Context, r *host.Runtime) (findings []Finding) {
	if len(r.Config.Rules) == 0 {
		return nil
	}
	warn := func(detail string) { findings = append(findings, Finding{Warn, "rules", detail}) }
	members, err := r.Access.Members(ctx)
	if err != nil {
		return nil // the store's own check says why
	}

	var names []string
	for _, member := range members {
		if !member.Active() {
			continue
		}
		names = append(names, member.Name)
		approves := func(rule rules.Rule) bool { return slices.Contains(rule.Approvers, member.Name) }
		if member.Key == "" && slices.ContainsFunc(r.Config.Rules, approves) {
			warn(fmt.Sprintf("the approver %s has no sign-in key; `%s token key %[1]s` prints one", member.Name, r.Options.Name))
		}
	}
	for _, message := range rules.UnknownNames(r.Config.Rules, names) {
		warn(fmt.Sprintf("%s; `%s token create NAME` adds one, and the owner can answer meanwhile", message, r.Options.Name))
	}

	for i, title := range r.Rules.Titles() {
		if err := r.Config.Rules[i].CheckLoaded(ctx, r.Registry); err != nil {
			warn(fmt.Sprintf("%s: %v", title, err))
		}
	}
	if findings == nil {
		return []Finding{{OK, "rules", fmt.Sprintf("%d in force", len(r.Config.Rules))}}
	}
	return findings
}
