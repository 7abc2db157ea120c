package workflow

import (
	"encoding/json"
	"testing"
)

func TestWhichStepsNeedASkippedResult(t *testing.T) {
	for _, c := range []struct {
		condition, text string
		isNeeded        bool
	}{
		{"", "{{steps.fetch.text}}", true},
		{"", "{{steps.fetch.vanilla}}", true},
		{"", "{{steps.other?.text + steps.fetch.text}}", true},
		{"", "{{steps.fetch.text != nil}}", true},
		{"steps.other != nil", "{{steps.fetch.text}}", true},
		{"", "{{steps.fetched.text}}", false},
		{"", "{{steps.fetch?.text}}", false},
		{"", "{{steps.fetch??'none'}}", false},
		{"", "{{steps.fetch == nil ? '' : steps.fetch.text}}", false},
		{"steps.fetch != nil", "{{steps.fetch.text}}", false},
	} {
		steps := []Step{{ID: "fetch", Tool: "get"}, {ID: "use", If: c.condition, Agent: c.text}}
		encoded, _ := json.Marshal(spec{Steps: steps})
		run := Run{spec: encoded, Pause: &Pause{Step: "fetch"}}
		if got := run.neederOfPausedStep() != ""; got != c.isNeeded {
			t.Errorf("if %q, %s: needed is %v", c.condition, c.text, got)
		}
	}
}
