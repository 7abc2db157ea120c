package zone_test

import (
	"testing"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/zone"
	"github.com/miniclaw/miniclaw/internal/lib/zone/posixtz"
)

// A todo stores its zone by name, so the name must lead back to the same zone.
func TestPOSIXZonesAgreeWithTheDatabase(t *testing.T) {
	for tz, name := range map[string]string{
		"CST-8":                           "Asia/Shanghai",
		"<+0530>-5:30":                    "Asia/Kolkata",
		"UTC+3":                           "America/Sao_Paulo",
		"CET-1CEST,M3.5.0,M10.5.0/3":      "Europe/Berlin",
		"GMT0BST,M3.5.0/1,M10.5.0":        "Europe/London",
		"AEST-10AEDT,M10.1.0,M4.1.0/3":    "Australia/Sydney",
		"AKST9AKDT":                       "America/Anchorage",
		"<-02>2<-01>,M3.5.0/-1,M10.5.0/0": "America/Nuuk",
	} {
		parsed, ok := posixtz.Parse(tz)
		if !ok {
			t.Fatalf("%s was refused", tz)
		}
		loaded, err := zone.Load(zone.Name(parsed))
		if err != nil {
			t.Fatal(err)
		}
		want, err := zone.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		for at := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC); at.Year() == 2025; at = at.Add(time.Hour) {
			if got := at.In(loaded).Format(time.RFC3339); got != at.In(want).Format(time.RFC3339) {
				t.Fatalf("%s: got %s, want %s", tz, got, at.In(want))
			}
		}
	}
}

func TestWhatIsNoPOSIXZone(t *testing.T) {
	for _, tz := range []string{"", "CST", "Etc/GMT-8", "CST-99", "CET-1CEST,M13.5.0,M10.5.0", "CET-1CEST,M3.5.0"} {
		if got, ok := posixtz.Parse(tz); ok {
			t.Errorf("%q was read as %s", tz, got)
		}
	}
	if got, err := zone.Load("MSK+3"); err == nil { // typed by a person, its sign would be misread
		t.Errorf("MSK+3 was read as %s", got)
	}
}
