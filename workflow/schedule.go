package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/robfig/cron/v3"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/zone"
)

// catchUp is how late a missed tick may still run.
const catchUp = 12 * time.Hour

// A schedule is judged by the wall clock each minute. DBOS's own scheduler
// sleeps on a timer that stops with the laptop, and replays every missed tick.
type schedule struct {
	name     string
	steps    []Step
	params   json.RawMessage
	rule     string
	cron     *cron.SpecSchedule
	location *time.Location
}

func newSchedule(name string, w Workflow, params *jsonschema.Schema, location *time.Location) (s *schedule, err error) {
	if w.Timezone != "" {
		if location, err = zone.Load(w.Timezone); err != nil {
			return nil, config.At(err, "timezone")
		}
	}
	s = &schedule{name: name, steps: w.Steps, rule: w.Schedule + " " + zone.Name(location), location: location}
	if s.cron, err = parseCron(w.Schedule); err != nil {
		return nil, config.At(err, "schedule")
	}
	if len(params.Required) > 0 {
		return nil, config.At(errors.New("a scheduled run is given no arguments, so this needs a default"), "params", params.Required[0])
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

func parseCron(text string) (*cron.SpecSchedule, error) {
	fields := strings.Fields(text)
	if len(fields) != 5 {
		return nil, errors.New(`give five fields: minute, hour, day, month and weekday, as in "0 9 * * 1-5"`)
	}
	// Sunday is also 7, which the parser does not know.
	weekdays := strings.Split(fields[4], ",")
	for i, part := range weekdays {
		if part == "7" {
			weekdays[i] = "0"
		} else if from, ok := strings.CutSuffix(part, "-7"); ok {
			weekdays[i] = from + "-6,0"
		}
	}
	fields[4] = strings.Join(weekdays, ",")
	parsed, err := cron.ParseStandard("TZ=UTC " + strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf("%q: %w", text, err)
	}
	if parsed.Next(time.Now()).IsZero() {
		return nil, fmt.Errorf("%q names a day that never comes", text)
	}
	return parsed.(*cron.SpecSchedule), nil
}

// latest returns the name of the last tick that is after since, not after now
// and within the catch-up window, or "".
//
// A time of day is a reading of the wall clock: it comes once when the clocks go
// back, and at the jump when they skip it. A rule for every hour is an interval,
// and goes on through both.
func (s *schedule) latest(since, now time.Time) (tick string) {
	if earliest := now.Add(-catchUp); since.Before(earliest) {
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
