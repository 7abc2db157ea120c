// Package posixtz reads time zones in the POSIX form of the TZ variable, such as CST-8
// or CET-1CEST,M3.5.0,M10.5.0/3. Package time takes them for UTC without a word.
//
// It needs no zone database, so the root package can use [Local] and stay light.
package posixtz

import (
	"encoding/binary"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"
)

// Local returns the machine's zone: the one that TZ spells out, if it does, and otherwise [time.Local].
var Local = sync.OnceValue(func() *time.Location {
	tz := os.Getenv("TZ")
	if !strings.ContainsAny(tz, "0123456789") {
		return time.Local
	}
	if _, err := time.LoadLocation(tz); err == nil { // EST5EDT is also a name in the database
		return time.Local
	}
	if zone, ok := Parse(tz); ok {
		return zone
	}
	return time.Local
})

// syntax captures the part that describes summer time.
var syntax = sync.OnceValue(func() *regexp.Regexp {
	const (
		name   = `(?:[A-Za-z]{3,}|<[A-Za-z0-9+-]{3,}>)`
		offset = `[+-]?(?:[01]?\d|2[0-4])(?::[0-5]?\d){0,2}`
		change = `,(?:J?\d{1,3}|M(?:1[0-2]|[1-9])\.[1-5]\.[0-6])(?:/[+-]?\d{1,3}(?::[0-5]?\d){0,2})?`
	)
	return regexp.MustCompile(`^` + name + offset + `(` + name + `(?:` + offset + `)?(?:` + change + change + `)?)?$`)
})

// HasSummerTime reports whether tz is a POSIX zone whose clocks change.
func HasSummerTime(tz string) bool {
	m := syntax().FindStringSubmatch(tz)
	return m != nil && m[1] != ""
}

// Parse returns the zone that tz describes. Its name is tz itself if its clocks change.
// Otherwise it is the offset, such as UTC+08:00 for CST-8, whose sign people would misread.
func Parse(tz string) (zone *time.Location, ok bool) {
	if !syntax().MatchString(tz) {
		return nil, false
	}
	zone, err := time.LoadLocationFromTZData(tz, zoneFile(tz))
	if err != nil {
		return nil, false
	}
	if HasSummerTime(tz) {
		return zone, true
	}
	anyTime := time.Unix(0, 0).In(zone)
	_, offset := anyTime.Zone()
	return time.FixedZone(anyTime.Format("UTC-07:00"), offset), true
}

// zoneFile returns a zone file (RFC 8536) with no history and tz as its footer,
// which is the one place where package time reads the POSIX form.
func zoneFile(tz string) []byte {
	block := append([]byte("TZif2"), make([]byte, 15)...)
	for _, count := range []uint32{0, 0, 0, 0, 1, 1} { // one type of local time, and one byte of names
		block = binary.BigEndian.AppendUint32(block, count)
	}
	block = append(block, make([]byte, 6+1)...) // that type, which is never used, and its empty name

	// A file has the block twice, for 32-bit and for 64-bit times.
	return []byte(string(block) + string(block) + "\n" + tz + "\n")
}
