package miniclaw_test

import (
	"context"
	"runtime"
	"testing"
	"weak"

	"github.com/miniclaw/miniclaw"
)

func TestASharedSourceKeepsNoRegistryAlive(t *testing.T) {
	source := miniclaw.NewSource("far_", "far", func(context.Context) error { return nil })
	changes := 0
	useAndDrop := func() weak.Pointer[miniclaw.Registry] {
		registry := miniclaw.NewRegistry(miniclaw.Options{})
		defer registry.OnChange(func() { changes++ })()
		registry.AddSource(source)
		defer registry.OnChange(func() { changes++ })()

		changes = 0
		_ = source.Set() // with no tools it cannot fail
		return weak.Make(registry)
	}

	registry := useAndDrop()
	_ = source.Set()
	if changes != 2 {
		t.Errorf("two watchers heard of %d changes, want one each", changes)
	}
	runtime.GC()
	if registry.Value() != nil {
		t.Error("the registry is still in memory")
	}
	runtime.KeepAlive(source)
}
