package host

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/internal/sso"
	"github.com/miniclaw/miniclaw/internal/workflow"
)

// openAccess comes after every tool that a member can be given.
func (r *Runtime) openAccess() (err error) {
	r.Access = access.New(r.Store.DB(), access.Policy{
		Owner:        r.owner,
		DefaultTools: r.memberTools(),
		Implied:      r.impliedTools,
	})
	if r.Config.SSO == nil {
		return nil
	}
	section := *r.Config.SSO
	if err := section.Check(r.catalog.CheckList); err != nil {
		return yamlfile.At(err, "sso")
	}
	if unset := r.Config.expandSection(&section, "sso"); unset != nil { // which stops only a sign-in
		r.SSO = sso.Unavailable(unset)
		return nil
	}
	r.SSO, err = sso.New(section, r.Access)
	return yamlfile.At(err, "sso", "issuer")
}

// memberTools goes by names, since a declared tool could claim a built-in one's category.
func (r *Runtime) memberTools() (names []string) {
	for _, set := range r.Toolsets {
		for _, tool := range set.All {
			if set.ForMembers {
				names = append(names, tool.Name)
			}
		}
	}
	return names
}

// impliedTools lets whoever can start a run ask after it.
func (r *Runtime) impliedTools(caller miniclaw.Caller) []string {
	if len(r.Registry.Loaded(caller.Narrow(workflow.Category))) == 0 {
		return nil
	}
	return []string{workflow.StatusTool}
}

// OwnerToken returns the owner's token for HTTP and where it is kept, making it on first use.
func (r *Runtime) OwnerToken(ctx context.Context) (token, place string, err error) {
	place = "MINICLAW_TOKEN"
	token = strings.TrimSpace(r.Config.Vars.Get(place))
	if token == "" {
		place = filepath.Join(r.Config.Home, "token")
		if token, err = access.TokenFile(ctx, place); err != nil {
			return "", "", err
		}
	}
	r.Options.Secrets.Add(token)
	return token, place, access.CheckToken(token, place)
}

// MetricsToken returns the token that reads metrics and nothing else, or "" if none is set.
func (r *Runtime) MetricsToken() (string, error) {
	const variable = "MINICLAW_METRICS_TOKEN"
	token := strings.TrimSpace(r.Config.Vars.Get(variable))
	if token == "" {
		return "", nil
	}
	return token, access.CheckToken(token, variable)
}
