package cli

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw"
)

// busyFor is how long calls must run without a break to be given every core.
const busyFor = 3 * time.Millisecond

// A governor keeps a server of one client on one core while its calls are short.
// Each passes through several goroutines, and waking another core for them takes
// a third of its time. The zero value does nothing until it is started.
type governor struct {
	mu    sync.Mutex
	cores int
	open  map[*miniclaw.Call]bool
	timer *time.Timer
}

func (g *governor) start() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.cores, g.open = runtime.GOMAXPROCS(1), map[*miniclaw.Call]bool{}
	g.timer = time.AfterFunc(busyFor, g.adjust)
}

func (g *governor) adjust() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.open) > 0 {
		runtime.GOMAXPROCS(g.cores)
	}
}

func (g *governor) hook() miniclaw.Hook {
	return miniclaw.Hook{
		Start: func(_ context.Context, call *miniclaw.Call) error {
			g.mu.Lock()
			defer g.mu.Unlock()
			if g.open != nil {
				if g.open[call] = true; len(g.open) == 1 {
					g.timer.Reset(busyFor)
				}
			}
			return nil
		},
		Done: func(_ context.Context, call *miniclaw.Call, _ miniclaw.Result) {
			g.mu.Lock()
			defer g.mu.Unlock()
			if delete(g.open, call); g.open != nil && len(g.open) == 0 && !g.timer.Stop() {
				runtime.GOMAXPROCS(1)
			}
		},
	}
}
