package clock_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/toolset/clock"
)

func TestGetTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // the clock stands at midnight UTC on 2000-01-01
		gate := miniclawtest.New(t, clock.Tools()...)
		gate.Caller.Zone = time.UTC
		for zone, want := range map[string]string{
			"":                 `{"time":"2000-01-01T00:00:00Z","weekday":"Saturday","timezone":"UTC"}`,
			"Asia/Shanghai":    `{"time":"2000-01-01T08:00:00+08:00","weekday":"Saturday","timezone":"Asia/Shanghai"}`,
			"america/new york": `{"time":"1999-12-31T19:00:00-05:00","weekday":"Friday"`,
			"Tokyo":            `"timezone":"Asia/Tokyo"`,
			"UTC+8":            `T08:00:00+08:00`,
			"GMT-3:30":         `T20:30:00-03:30`,
			"Mars/Olympus":     `unknown time zone "Mars/Olympus"; use an IANA name`,
			"../../etc/passwd": `unknown time zone`,
		} {
			if got := gate.Call(t, "get_time", `{"timezone":"`+zone+`"}`).Text; !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", zone, got, want)
			}
		}
	})
}
