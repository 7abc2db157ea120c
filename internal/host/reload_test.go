package host

import (
	"slices"
	"testing"

	"github.com/miniclaw/miniclaw"
)

func TestAServersQuestionsCountAmongTheRemovedRules(t *testing.T) {
	t.Setenv("MINICLAW_HOME", t.TempDir())
	t.Setenv("MINICLAW_CONFIG", "")
	open := func(text string) *Runtime {
		r, err := OpenDraft(Options{Name: "miniclaw", Secrets: &miniclaw.Secrets{}}, text)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = r.Close() })
		return r
	}

	old := open("servers: {crm: {command: crm, ask: [send]}, git: {command: git, ask: [push]}}")
	next := open("servers: {crm: {command: crm}, git: {command: git, ask: [push]}}")
	if removed := next.RemovedRules(old); !slices.Equal(removed, []string{"ask send of the server crm"}) {
		t.Errorf("got %q", removed)
	}
}
