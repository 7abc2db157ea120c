package miniclaw

import (
	"cmp"
	"slices"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/zone/posixtz"
)

// OwnerName is the name of the machine's owner.
const OwnerName = "owner"

// A Caller is whoever makes a call, with their rights. The zero value is the
// owner of this machine, who may use every tool.
type Caller struct {
	Owner    string         // whose data the call sees; empty for the machine's owner
	Name     string         // in rules and questions; if it is empty the gate sets it to Owner, or to [OwnerName]
	Via      string         // the way in, such as "stdio", "cli" or "chat"
	Tools    []string       // patterns of the allowed tools, as [Registry.Match] reads them; nil allows all
	ReadOnly bool           // only tools whose effect is Read are allowed
	Zone     *time.Location // the machine's if nil

	// Limits are further lists of patterns, each of which a tool must match too.
	// They hold what a way in offers, where Tools holds what its user may do.
	Limits [][]string
}

// Narrow returns a caller who may use only the tools that c may use and that
// also match one of the patterns. With no patterns it returns c.
func (c Caller) Narrow(patterns ...string) Caller {
	if len(patterns) > 0 {
		c.Limits = append(slices.Clip(c.Limits), patterns)
	}
	return c
}

// Location returns the caller's time zone, which is never nil.
func (c Caller) Location() *time.Location { return cmp.Or(c.Zone, posixtz.Local()) }

// Now returns the current time in the caller's zone.
func (c Caller) Now() time.Time { return time.Now().In(c.Location()) }

// passes reports whether accepts is true of each list of patterns that restricts c.
func (c Caller) passes(accepts func(patterns []string) bool) bool {
	for _, patterns := range c.Limits {
		if !accepts(patterns) {
			return false
		}
	}
	return c.Tools == nil || accepts(c.Tools)
}
