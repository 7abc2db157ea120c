package console

import (
	"fmt"
	"time"

	"github.com/miniclaw/miniclaw/store"
)

// A chart is a row of bars, in a box that is 100 high.
type chart struct {
	Bars          []bar
	Width         int
	From          string
	Calls, Failed int64
}

type bar struct {
	X             int
	Calls, Failed float64 // heights
	Label         string
}

func chartOf(tallies []store.Tally, location *time.Location) *chart {
	const step, minHeight = 10, 3
	ch := &chart{Width: step * len(tallies), From: tallies[0].From.In(location).Format("Mon 15:04")}
	var maxCalls int64
	for _, t := range tallies {
		ch.Calls += t.Calls
		ch.Failed += t.Failed
		maxCalls = max(maxCalls, t.Calls)
	}
	height := func(count int64) float64 {
		if count == 0 {
			return 0
		}
		return max(100*float64(count)/float64(maxCalls), minHeight)
	}
	for i, t := range tallies {
		label := fmt.Sprintf("%s: %d calls, %d failed or refused", t.From.In(location).Format("15:04"), t.Calls, t.Failed)
		ch.Bars = append(ch.Bars, bar{step * i, height(t.Calls), height(t.Failed), label})
	}
	return ch
}
