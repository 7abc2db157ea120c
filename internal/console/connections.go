package console

import (
	"context"
	"net/http"

	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/rules"
)

type shownConnection struct {
	host.Health
	Tools []string // the first few
	More  int
}

type shownRule struct {
	Title string
	rules.Rule
}

func (c *console) connections(v *visit) (err error) {
	var page struct {
		Connections []shownConnection
		Members     []access.Holder
		Rules       []shownRule
		Ask         []string
	}
	const shownTools = 12
	for _, health := range c.HealthSoFar() {
		tools := c.ToolsOf(health.Kind, health.Name)
		shown := tools[:min(len(tools), shownTools)]
		page.Connections = append(page.Connections, shownConnection{health, shown, len(tools) - len(shown)})
	}
	if page.Members, err = c.Access.Holders(v.r.Context()); err != nil {
		return err
	}
	for i, title := range c.Rules.Titles() {
		page.Rules = append(page.Rules, shownRule{title, c.Config.Rules[i]})
	}
	page.Ask = c.Config.Ask
	return c.show(v, "connections", "Connections", page)
}

// revoke ends one client's access at once. It asks before ending a member's, whose token would be gone for good.
func (c *console) revoke(v *visit) error {
	if c.Options.ReadOnly {
		return errReadOnly
	}
	ctx, form := context.WithoutCancel(v.r.Context()), v.r.PostForm
	var err error
	notice := "Disconnected that client."
	switch name := form.Get("member"); {
	case name == "":
		err = c.Access.Disconnect(ctx, form.Get("client"), via)
	case !form.Has("confirmed"):
		return c.show(v, "revoke", "Revoke "+name+"?", name)
	default:
		err = c.Access.Revoke(ctx, name, via, false)
		notice = "Revoked " + name + ". Their data stays."
	}
	if err != nil {
		return problem{http.StatusConflict, err.Error()}
	}
	return v.finish(outcome{Next: "/connections", Notice: notice})
}
