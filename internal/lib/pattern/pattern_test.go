package pattern_test

import (
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/internal/lib/pattern"
)

func TestListsOfPatterns(t *testing.T) {
	tool := pattern.Tool{Name: "mcp__crm__delete", Category: "mcp", Effect: "irreversible"}
	for _, c := range []struct {
		list           string
		selects, might bool
	}{
		{"", false, false},
		{"effect:irreversible", true, true},
		{"effect:read", false, true},
		{"!effect:read", true, true},
		{"!*delete mcp__crm", false, true},
		{"* !mcp__crm", false, false},
		{"!mcp", false, false},
		{"note !add_note", false, false},
	} {
		patterns := strings.Fields(c.list)
		selects := pattern.Select(patterns, func(p string) bool { return pattern.Match(p, "miniclaw", tool) })
		if might := pattern.MaySelect(patterns, "mcp__crm__", "mcp"); selects != c.selects || might != c.might {
			t.Errorf("%q selects: %v; might, before the server starts: %v", c.list, selects, might)
		}
	}
}
