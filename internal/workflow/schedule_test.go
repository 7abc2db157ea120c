package workflow

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

func scheduleOf(t *testing.T, cron, zone string) *schedule {
	s, err := newSchedule("w", Workflow{Schedule: cron, Timezone: zone}, &jsonschema.Schema{}, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func instant(t *testing.T, text string) time.Time {
	at, err := time.Parse("2006-01-02T15:04Z07:00", text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestTicks(t *testing.T) {
	for _, c := range []struct{ name, cron, zone, from, want string }{
		{"weekdays", "0 9 * * 1-5", "Asia/Shanghai", "2025-03-14T00:00+08:00", "14 09:00+08"},
		{"Sunday is 7", "0 9 * * 6-7", "UTC", "2025-03-14T12:00Z", "15 09:00Z, 16 09:00Z"},
		{"the same hour across a change", "0 9 * * *", "Europe/Berlin", "2025-03-29T00:00+01:00",
			"29 09:00+01, 30 09:00+02"},
		{"a skipped time runs at the jump", "30 2 * * *", "Europe/Berlin", "2025-03-29T00:00+01:00",
			"29 02:30+01, 30 03:00+02"},
		{"a repeated time runs once", "30 2 * * *", "Europe/Berlin", "2025-10-25T00:00+02:00", "25 02:30+02, 26 02:30+02"},
		{"an interval goes on through both", "30 * 26 10 *", "Europe/Berlin", "2025-10-24T03:00+02:00",
			"26 00:30+02, 26 01:30+02, 26 02:30+02, 26 02:30+01"},
	} {
		s := scheduleOf(t, c.cron, c.zone)
		since := instant(t, c.from)
		var ticks, started []string
		for now := since; now.Sub(since) <= 49*time.Hour; now = now.Add(time.Minute) {
			if tick := s.latest(since, now); tick != "" && !slices.Contains(ticks, tick) {
				ticks, started = append(ticks, tick), append(started, now.In(s.location).Format("02 15:04Z07"))
			}
		}
		if got := strings.Join(started, ", "); got != c.want {
			t.Errorf("%s: runs start at %s, want %s", c.name, got, c.want)
		}
	}
}

func TestOnlyTheLatestMissedTickRuns(t *testing.T) {
	s := scheduleOf(t, "0 8,9 * * *", "UTC")
	since := instant(t, "2025-03-01T10:00Z")
	for woke, want := range map[string]string{
		"2025-03-01T11:00Z": "", // the ticks before the schedule was written are not missed
		"2025-03-05T14:00Z": "2025-03-05T09:00",
		"2025-03-05T21:01Z": "",
	} {
		if got := s.latest(since, instant(t, woke)); got != want {
			t.Errorf("awake at %s: tick %q, want %q", woke, got, want)
		}
	}
}

func TestCronAsCrontabReadsIt(t *testing.T) {
	for written, plain := range map[string]string{
		"@daily":            "0 0 * * *",
		"@Weekly":           "0 0 * * 0",
		"0 9 * * mon-sun":   "0 9 * * 0,1,2,3,4,5,6",
		"0 9 * * 1-7/2":     "0 9 * * 1,3,5,0",
		"0 9 * * FRI-Mon":   "0 9 * * 5,6,0,1",
		"0 9 * * 0-7":       "0 9 * * 0-6",
		"0 9 * jul Tuesday": "0 9 * 7 2",
		"0 9 * * wed,7":     "0 9 * * 3,0",
	} {
		if got, want := scheduleOf(t, written, "UTC").cron, scheduleOf(t, plain, "UTC").cron; *got != *want {
			t.Errorf("%s: got %v, want %v", written, got, want)
		}
	}
	for written, want := range map[string]string{
		"0 9 L * *": "not supported", "0 9 15W * *": "not supported", "0 9 * * 5L": "not supported",
		"0 9 * * 1#2": "not supported", "@reboot": "five fields", "@every 1h": "five fields", "0 9 * * 8": "no weekday",
	} {
		if _, err := parseCron(written); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", written, err, want)
		}
	}
}
