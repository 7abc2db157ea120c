package yamlfile

import (
	"encoding/json"
	"testing"
)

// FuzzFile wants any text to be refused, or else to give valid JSON. An entry that was added can be found.
func FuzzFile(f *testing.F) {
	f.Add("# a\nservers:\n  b: &b {command: 'c', args: [1, \"d\\n\"]}\n  e:\n    <<: *b\n    env:\n      F: |\n        g\n")
	f.Add(`{"servers": {"a": {"command": "C:\b"}}, "c": !!str 1e3}`)
	f.Fuzz(func(t *testing.T, text string) {
		var settings struct {
			Servers map[string]testEntry `yaml:"servers"`
		}
		_, _ = Parse("a.yaml", text, &settings) // only a panic is a fault
		if data, err := ToJSON("a.yaml", text); err == nil && !json.Valid(data) {
			t.Errorf("got %s", data)
		}

		edited, err := AddEntry("a.yaml", text, "servers", "new", testEntry{Command: "x"})
		if err != nil {
			return
		}
		if _, err := AddEntry("a.yaml", edited, "servers", "new", testEntry{}); err == nil {
			t.Errorf("the entry is not in %q", edited)
		}
		_, _ = RemoveEntry("a.yaml", edited, "servers", "new") // it may refuse an odd layout
	})
}
