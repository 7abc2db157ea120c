package miniclaw_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

func listed(t *testing.T, gate *miniclawtest.Gate) string {
	var names []string
	for _, tool := range gate.Registry.List(t.Context(), gate.Caller) {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func TestASourceLoadsWhenItsToolsAreWanted(t *testing.T) {
	loads, changes := 0, 0
	var source *miniclaw.Source
	source = miniclaw.NewSource("mcp__crm__", "mcp", func(context.Context) error {
		loads++
		return source.Set(toolOf[struct{}]("mcp__crm__find", "found"))
	})
	gate := miniclawtest.New(t, orderStatus())
	gate.Registry.AddSource(source)
	defer gate.Registry.OnChange(func() { changes++ })()

	gate.Caller.Tools = []string{"get_*"}
	gate.Fails(t, "mcp__crm__find", "")
	if got := listed(t, gate); got != "get_order_status" || loads > 0 {
		t.Errorf("a caller with no right to it listed %q, after %d loads", got, loads)
	}
	gate.Caller.Tools = nil
	wantResult(t, gate.Call(t, "mcp__crm__find", ""), miniclaw.OK, "found")
	if got := listed(t, gate); got != "get_order_status mcp__crm__find" || loads != 1 || changes != 1 {
		t.Errorf("listed %q, after %d loads and %d changes", got, loads, changes)
	}
}

func TestASourceThatHangsOrFailsCostsOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := miniclawtest.New(t, orderStatus())
		gate.Registry.AddSource(miniclaw.NewSource("slow_", "mcp", func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}))
		gate.Registry.AddSource(miniclaw.NewSource("gone_", "mcp", func(context.Context) error {
			return errors.New("it is gone")
		}))
		start := time.Now()
		if got := listed(t, gate) + " " + listed(t, gate); got != "get_order_status get_order_status" {
			t.Errorf("listed %q", got)
		}
		if waited := time.Since(start); waited != 5*time.Second {
			t.Errorf("two listings waited %s", waited)
		}
		wantResult(t, gate.Call(t, "gone_find", ""), miniclaw.Refused, "it is gone")
		time.Sleep(time.Hour) // for the second listing's load to give up
	})
}

func TestASourceThatFailedIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		isUp := false
		var source *miniclaw.Source
		source = miniclaw.NewSource("db_", "db", func(ctx context.Context) error {
			if !isUp || ctx.Err() != nil {
				panic("it is down")
			}
			return source.Set(toolOf[struct{}]("db_query", ""))
		})
		gate := miniclawtest.New(t)
		gate.Registry.AddSource(source)
		listed(t, gate)

		time.Sleep(time.Minute)
		isUp = true
		listed(t, gate)
		synctest.Wait()
		if got := listed(t, gate); got != "db_query" {
			t.Errorf("listed %q", got)
		}
		if source.Set(toolOf[struct{}]("other", "")) == nil {
			t.Error("it took a tool that no call would find")
		}
	})
}

func TestAnInnerCallIsWholeIfTheOuterIs(t *testing.T) {
	long := strings.Repeat("x", 2*miniclaw.MaxResult)
	outer := running("outer", miniclaw.Irreversible, func(ctx context.Context) (string, error) {
		return miniclaw.CallTool(ctx, "inner", nil).Text, nil
	})
	gate := miniclawtest.New(t, outer, toolOf[struct{}]("inner", long))
	if got := gate.Registry.Call(t.Context(), miniclaw.Request{Tool: "outer", Whole: true}); got.Text != long {
		t.Errorf("got %d characters", len(got.Text))
	}
}

func TestAnUnlistedToolCanBeCalled(t *testing.T) {
	rare := toolOf[struct{}]("rare", "ran")
	rare.Unlisted = true
	gate := miniclawtest.New(t, rare)
	wantResult(t, gate.Call(t, "rare", ""), miniclaw.OK, "ran")
	if got := listed(t, gate); got != "" {
		t.Errorf("listed %q", got)
	}
}
