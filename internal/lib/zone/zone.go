// Package zone finds time zones by name, on every system. Begin at [Load].
package zone

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Windows has no zone database
	"unicode"

	"github.com/thlib/go-timezone-local/tzlocal"

	"github.com/miniclaw/miniclaw/internal/lib/zone/posixtz"
)

// loaded maps exact names to their *time.Location, since each load parses a file.
var loaded sync.Map

// Load returns the zone with an IANA name in any letter case, a city of such a
// name (Tokyo), a fixed offset (UTC+8), or POSIX rules for summer time.
func Load(name string) (*time.Location, error) {
	if zone, ok := loaded.Load(name); ok {
		return zone.(*time.Location), nil
	}
	name = strings.ReplaceAll(strings.TrimSpace(name), " ", "_")
	if zone := fromOffset(name); zone != nil {
		return zone, nil
	}
	if zone := fromDatabase(name); zone != nil {
		return zone, nil
	}
	// POSIX has the sign of an offset backwards, so a plain MSK+3 is more likely a mistake.
	if zone, ok := posixtz.Parse(name); ok && posixtz.HasSummerTime(name) {
		loaded.Store(name, zone)
		return zone, nil
	}
	return nil, fmt.Errorf(
		"unknown time zone %q; use an IANA name such as Asia/Shanghai, Europe/Moscow or America/New_York", name)
}

// OfMachine returns the machine's zone. A TZ that names none is an error, where
// package time would take it for UTC.
func OfMachine() (*time.Location, error) {
	tz := strings.TrimPrefix(os.Getenv("TZ"), ":")
	local := posixtz.Local()
	if tz == "" || local.String() != "UTC" || filepath.IsAbs(tz) { // containers often name a file that they lack
		return local, nil
	}
	zone, err := Load(tz)
	if err != nil {
		return nil, fmt.Errorf("the variable TZ: %w", err)
	}
	return zone, nil
}

// fromDatabase returns the zone with an IANA name or a city of one, or nil.
func fromDatabase(name string) *time.Location {
	if name == "" || strings.Contains(name, "//") {
		return nil
	}
	if strings.EqualFold(name, "Local") {
		return posixtz.Local()
	}

	candidates := []string{name, capitalized(name), strings.ToUpper(name)}
	for _, region := range []string{"Asia/", "Europe/", "America/", "Africa/", "Australia/", "Pacific/"} {
		candidates = append(candidates, region+capitalized(name))
	}
	for _, candidate := range candidates {
		if zone, err := time.LoadLocation(candidate); err == nil {
			loaded.Store(candidate, zone)
			return zone
		}
	}
	return nil
}

// fromOffset returns the zone with a name such as UTC+8 or -03:30, or nil.
func fromOffset(name string) *time.Location {
	offset := strings.TrimPrefix(strings.ToUpper(name), "UTC")
	offset = strings.TrimPrefix(offset, "GMT")
	hours, _, _ := strings.Cut(offset, ":")
	if len(hours) == len("+8") {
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

// capitalized turns america/new_york into America/New_York.
func capitalized(name string) string {
	startsWord := true
	return strings.Map(func(r rune) rune {
		mapped := unicode.ToLower(r)
		if startsWord {
			mapped = unicode.ToUpper(r)
		}
		startsWord = !unicode.IsLetter(r)
		return mapped
	}, name)
}

// Name returns a name by which Load finds zone, on another machine too.
func Name(zone *time.Location) string {
	name := zone.String()
	if zone == time.Local && (name == "Local" || strings.HasPrefix(name, "/")) {
		return machineName()
	}
	return name
}

var machineName = sync.OnceValue(func() string {
	if name, err := tzlocal.LocalTZ(); err == nil {
		if _, err := time.LoadLocation(name); err == nil {
			return name
		}
	}
	return "Local" // nameless, so it stays whatever this machine's zone is
})
