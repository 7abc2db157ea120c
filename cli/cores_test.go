package cli

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

func TestALongCallGetsEveryCore(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	synctest.Test(t, func(t *testing.T) {
		var g governor
		gate := miniclawtest.Gate{Registry: miniclaw.NewRegistry(miniclaw.Options{Hooks: []miniclaw.Hook{g.hook()}})}
		if err := gate.Registry.Add(miniclaw.NewTool("cores", "", func(_ context.Context, after struct{ Millis int }) (int, error) {
			time.Sleep(time.Duration(after.Millis) * time.Millisecond)
			return runtime.GOMAXPROCS(0), nil
		})); err != nil {
			t.Fatal(err)
		}
		got := gate.OK(t, "cores", `{"Millis":1}`)
		g.start()
		for _, args := range []string{`{"Millis":1}`, `{"Millis":10}`, `{"Millis":1}`} {
			got += gate.OK(t, "cores", args)
		}
		if want := `{"result":3}{"result":1}{"result":3}{"result":1}`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
