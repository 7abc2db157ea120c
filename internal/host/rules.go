package host

import (
	"context"
	"maps"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/internal/notify"
	"github.com/miniclaw/miniclaw/internal/rules"
)

// openRules comes after every tool that a rule can name.
func (r *Runtime) openRules() (err error) {
	alternatives := map[string][]string{}
	for _, set := range r.Toolsets {
		maps.Copy(alternatives, set.Alternatives)
	}
	r.Rules, err = rules.New(r.Config.Rules, r.catalog, alternatives, r.Store.DB())
	return yamlfile.At(err, "rules")
}

// rulesHook applies the config's rules to every call but a notice's, which a rule
// that asks or counts would keep from reaching anyone.
func (r *Runtime) rulesHook() miniclaw.Hook {
	if len(r.Config.Rules) == 0 {
		return miniclaw.Hook{}
	}
	return miniclaw.Hook{
		Check: func(ctx context.Context, call *miniclaw.Call) error {
			if call.Caller.Via == notify.Via {
				return nil
			}
			return r.Rules.Check(ctx, call)
		},
		Start: func(ctx context.Context, call *miniclaw.Call) error {
			if call.Caller.Via == notify.Via {
				return nil
			}
			return r.Rules.Start(ctx, call)
		},
		Done: func(ctx context.Context, call *miniclaw.Call, result miniclaw.Result) {
			r.Rules.Done(ctx, call, result)
		},
	}
}
