// Package clock is the toolset that tells the date and time. Begin at [New].
package clock

import (
	"context"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/zone"
	"github.com/miniclaw/miniclaw/toolset"
)

type query struct {
	Timezone string `json:"timezone,omitempty" description:"IANA name, if not the user's"`
}

type reading struct {
	Time     string `json:"time"`
	Weekday  string `json:"weekday"`
	Timezone string `json:"timezone"`
}

// New returns the toolset.
func New() toolset.Set {
	return toolset.Set{
		All:          Tools(),
		Instructions: []toolset.Instruction{{Tool: "get_time", Text: "Use get_time for today's date."}},
		ForMembers:   true,
	}
}

// Tools returns only the tool of [New]: get_time.
func Tools() []miniclaw.Tool {
	tool := miniclaw.NewTool("get_time", "Get the date and time.", now)
	tool.Title = "Current time"
	tool.Category = "utility"
	tool.Effect = miniclaw.Read
	tool.Cooperative = true
	return []miniclaw.Tool{tool}
}

func now(ctx context.Context, q query) (reading, error) {
	t := miniclaw.CallerFrom(ctx).Now()
	if q.Timezone != "" {
		location, err := zone.Load(q.Timezone)
		if err != nil {
			return reading{}, err
		}
		t = t.In(location)
	}
	return reading{
		Time:     t.Format(time.RFC3339),
		Weekday:  t.Weekday().String(),
		Timezone: zone.Name(t.Location()),
	}, nil
}
