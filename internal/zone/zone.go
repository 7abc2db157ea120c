// Package zone finds time zones by name, on every system.
package zone

import (
	"fmt"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Windows has no zone database
	"unicode"

	"github.com/thlib/go-timezone-local/tzlocal"
)

// loaded maps exact names to their *time.Location, since each load parses a file.
var loaded sync.Map

// Load returns the zone with an IANA name in any letter case, a city of such a
// name (Tokyo), or a fixed offset (UTC+8).
func Load(name string) (*time.Location, error) {
	if zone, ok := loaded.Load(name); ok {
		return zone.(*time.Location), nil
	}
	name = strings.ReplaceAll(strings.TrimSpace(name), " ", "_")
	if zone := fixed(name); zone != nil {
		return zone, nil
	}
	candidates := []string{name, capitalized(name), strings.ToUpper(name)}
	for _, region := range []string{"Asia/", "Europe/", "America/", "Africa/", "Australia/", "Pacific/"} {
		candidates = append(candidates, region+capitalized(name))
	}
	for _, candidate := range candidates {
		if zone, err := time.LoadLocation(candidate); err == nil && name != "" && !strings.Contains(name, "//") {
			loaded.Store(candidate, zone)
			return zone, nil
		}
	}
	return nil, fmt.Errorf("unknown time zone %q; use an IANA name such as Asia/Shanghai, Europe/Moscow or America/New_York", name)
}

func fixed(name string) *time.Location {
	offset := strings.TrimPrefix(strings.TrimPrefix(strings.ToUpper(name), "UTC"), "GMT")
	if hours, _, _ := strings.Cut(offset, ":"); len(hours) == len("+8") {
		offset = offset[:1] + "0" + offset[1:]
	}
	for _, layout := range []string{"-07", "-07:00", "-0700"} {
		if t, err := time.Parse(layout, offset); err == nil {
			_, seconds := t.Zone()
			return time.FixedZone(t.Format("UTC-07:00"), seconds)
		}
	}
	return nil
}

func capitalized(name string) string {
	previous := '/'
	return strings.Map(func(r rune) rune {
		first := !unicode.IsLetter(previous)
		if previous = r; first {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, name)
}

// Name returns a name by which Load finds zone, on another machine too.
func Name(zone *time.Location) string {
	if name := zone.String(); zone != time.Local || name != "Local" && !strings.HasPrefix(name, "/") {
		return name
	}
	return machineName()
}

var machineName = sync.OnceValue(func() string {
	if name, err := tzlocal.LocalTZ(); err == nil {
		if _, err := time.LoadLocation(name); err == nil {
			return name
		}
	}
	return "Local" // nameless, so it stays whatever this machine's zone is
})
