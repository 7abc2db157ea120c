package host

import (
	"errors"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/guard"
)

func TestGuardAsksOnlyTheOwner(t *testing.T) {
	t.Setenv("MINICLAW_HOME", t.TempDir())
	hook := guardHook(guard.Load(""), nil)
	check := func(owner, args string) error {
		tool := &miniclaw.Tool{Name: "mcp__db__run"}
		call := &miniclaw.Call{Caller: miniclaw.Caller{Owner: owner}, Tool: tool, Args: []byte(args)}
		return hook.Check(t.Context(), call)
	}

	const asks, denies = `{"sql": "DROP TABLE a"}`, `{"path": ".env"}`
	if _, ok := errors.AsType[*miniclaw.Question](check("", asks)); !ok {
		t.Error("the owner was not asked")
	}
	for _, err := range []error{check("mei", asks), check("", denies)} {
		if denial, ok := errors.AsType[*guard.Denial](err); !ok || denial.Ask {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}
