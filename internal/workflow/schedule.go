package workflow

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/robfig/cron/v3"

	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/internal/lib/zone"
)

// maxLateness is how late a missed tick may still run.
const maxLateness = 12 * time.Hour

// A schedule is judged by the wall clock each minute. DBOS's own scheduler
// sleeps on a timer that stops with the laptop, and replays every missed tick.
type schedule struct {
	name     string
	steps    []Step
	grants   []string
	params   json.RawMessage
	rule     string
	cron     *cron.SpecSchedule
	location *time.Location
}

func newSchedule(name string, w Workflow, params *jsonschema.Schema, location *time.Location) (*schedule, error) {
	var err error
	if w.Timezone != "" {
		if location, err = zone.Load(w.Timezone); err != nil {
			return nil, yamlfile.At(err, "timezone")
		}
	}
	s := &schedule{name: name, steps: w.Steps, grants: w.Grants, rule: w.Schedule + " " + zone.Name(location), location: location}
	if s.cron, err = parseCron(w.Schedule); err != nil {
		return nil, yamlfile.At(err, "schedule")
	}
	if len(params.Required) > 0 {
		err := errors.New("a scheduled run is given no arguments, so this needs a default")
		return nil, yamlfile.At(err, "params", params.Required[0])
	}
	defaults := map[string]json.RawMessage{}
	for name, param := range params.Properties {
		if param.Default != nil {
			defaults[name] = param.Default
		}
	}
	s.params, err = json.Marshal(defaults)
	return s, err
}

// latest returns the name of the last tick that is after since, not after now
// and within the catch-up window, or "".
//
// A time of day is a reading of the wall clock: it comes once when the clocks go
// back, and at the jump when they skip it. A rule for every hour is an interval,
// and goes on through both.
func (s *schedule) latest(since, now time.Time) (tick string) {
	if earliest := now.Add(-maxLateness); since.Before(earliest) {
		since = earliest
	}
	const everyHour = 1<<24 - 1
	rule := *s.cron
	if rule.Hour&everyHour == everyHour {
		rule.Location = s.location
	} else {
		since, now = asUTC(since.In(s.location)), asUTC(now.In(s.location))
	}
	for next := rule.Next(since); !next.IsZero() && !next.After(now); next = rule.Next(next) {
		tick = next.UTC().Format("2006-01-02T15:04")
	}
	return tick
}

// asUTC returns the same reading on a clock that never changes.
func asUTC(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}
