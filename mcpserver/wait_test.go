package mcpserver_test

import (
	"context"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
)

// forgetful keeps no approval, as if each had expired or been spent by another call.
type forgetful struct{}

func (forgetful) Get(context.Context, string) (miniclaw.Approval, error) {
	return miniclaw.Approval{}, miniclaw.ErrNoApproval
}

func (forgetful) Update(_ context.Context, _ string, change func(*miniclaw.Approval) error) error {
	return change(&miniclaw.Approval{})
}

func TestACallIsNotHeldForAQuestionThatIsGone(t *testing.T) {
	askMei := func(context.Context, *miniclaw.Call) error { return &miniclaw.Question{Approvers: []string{"mei"}} }
	registry := miniclaw.NewRegistry(miniclaw.Options{Approvals: forgetful{}, Hooks: []miniclaw.Hook{{Check: askMei}}})
	pay := miniclaw.NewTool("pay", "", func(context.Context, struct{}) (string, error) { return "paid", nil })
	if err := registry.Add(pay); err != nil {
		t.Fatal(err)
	}
	w := dial(t, registry)
	w.exchange(initialize("2025-11-25", "{}"))

	progress := w.exchange(call(1, "pay", `{},"_meta":{"progressToken":1}`))
	next, _ := w.out.ReadString('\n')
	if !strings.Contains(progress, "Waiting for mei") || !strings.Contains(next, "needs the approval of mei") {
		t.Errorf("got %s%s", progress, next)
	}
}
