package miniclaw_test

import (
	"context"
	"errors"
	"testing"

	"github.com/miniclaw/miniclaw"
)

func checking(verdict error) miniclaw.Hook {
	return miniclaw.Hook{Check: func(context.Context, *miniclaw.Call) error { return verdict }}
}

func TestAHookCanAskAndARefusalBeatsIt(t *testing.T) {
	asks := checking(&miniclaw.Question{Reason: "it is over 50"})
	registry := gateWith(t, miniclaw.Options{Hooks: []miniclaw.Hook{asks}}, toolOf[struct{}]("refund", "done")).Registry
	req := miniclaw.Request{Tool: "refund"}
	if preview := registry.Preview(t.Context(), req); preview.Outcome != miniclaw.Waiting || preview.Approval.ID != "" {
		t.Errorf("preview: %+v", preview)
	}
	waiting := registry.Call(t.Context(), req)
	wantResult(t, waiting, miniclaw.Waiting, "it is over 50")
	req.Answer = miniclaw.Answer{ID: waiting.Approval.ID, Yes: true}
	wantResult(t, registry.Call(t.Context(), req), miniclaw.OK, "done")

	hooks := []miniclaw.Hook{asks, checking(errors.New("closed"))}
	gate := gateWith(t, miniclaw.Options{Hooks: hooks}, toolOf[struct{}]("refund", "done"))
	wantResult(t, gate.Call(t, "refund", ""), miniclaw.Refused, "closed")
}

func TestAHookCanWrapACall(t *testing.T) {
	type key struct{}
	runs, ids := 0, map[string]bool{}
	trace := running("trace", "", func(ctx context.Context) (string, error) {
		runs++
		return ctx.Value(key{}).(string), nil
	})
	wrap := func(ctx context.Context, call *miniclaw.Call, next func(context.Context) miniclaw.Result) {
		ids[call.ID] = true
		if call.Tool.Name != "dropped" {
			next(context.WithValue(ctx, key{}, "span 1"))
			next(ctx)
		}
	}
	gate := gateWith(t, miniclaw.Options{Hooks: []miniclaw.Hook{{Wrap: wrap}}}, trace, toolOf[struct{}]("dropped", ""))
	wantResult(t, gate.Call(t, "trace", ""), miniclaw.OK, "span 1")
	wantResult(t, gate.Call(t, "dropped", ""), miniclaw.Refused, "did not pass")
	wantResult(t, gate.Call(t, "absent", ""), miniclaw.Invalid, "unknown tool")
	if runs != 1 || len(ids) != 3 {
		t.Errorf("%d runs, and the ids %v", runs, ids)
	}
}
