package miniclaw_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

func TestTagsAreHonoured(t *testing.T) {
	type input struct {
		Amount float64 `json:"amount,omitempty" exclusiveMinimum:"0" multipleOf:"0.01" jsonschema:"What to refund" db:"amt"`
		IDs    []int   `json:"ids,omitempty" minimum:"1" uniqueItems:"true" form:"ids"`
	}
	tool := toolOf[input]("refund", "ok")
	gate := miniclawtest.New(t, tool)
	gate.OK(t, "refund", `{"amount":19.99,"ids":[1,2]}`)
	for _, args := range []string{`{"amount":0}`, `{"amount":0.001}`, `{"ids":[0]}`, `{"ids":[1,1]}`} {
		gate.Fails(t, "refund", args)
	}
	if got := tool.InputSchema.Properties["amount"].Description; got != "What to refund" {
		t.Errorf("description: %q", got)
	}
}

func TestATagThatWouldBeIgnoredIsAnError(t *testing.T) {
	for want, tool := range map[string]miniclaw.Tool{
		"a tag of its own": toolOf[struct {
			N int `jsonschema:"required,minimum=1"`
		}]("t", ""),
		"tag validate would have no effect": toolOf[struct {
			N int `validate:"gt=0"`
		}]("t", ""),
		"tag minimun would have no effect": toolOf[struct {
			N int `minimun:"1"`
		}]("t", ""),
		"tag max_length would have no effect": toolOf[struct {
			S string `max_length:"1"`
		}]("t", ""),
		"no effect on a value of type string": toolOf[struct {
			D time.Duration `maximum:"5"`
		}]("t", ""),
	} {
		if err := tool.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDurationsAreText(t *testing.T) {
	type times struct {
		Wait  time.Duration   `json:"wait" default:"90s"`
		Steps []time.Duration `json:"steps,omitempty"`
	}
	double := miniclaw.NewTool("double", "", func(_ context.Context, in times) (times, error) {
		in.Wait *= 2
		return in, nil
	})
	gate := miniclawtest.New(t, double)
	wantResult(t, gate.Call(t, "double", `{"wait":"5m","steps":"1h"}`), miniclaw.OK, `{"steps":["1h0m0s"],"wait":"10m0s"}`)
	wantResult(t, gate.Call(t, "double", ``), miniclaw.OK, `{"wait":"3m0s"}`)
	wantResult(t, gate.Call(t, "double", `{"wait":5}`), miniclaw.Invalid, "wait: \"5\" is not a time with its unit")
}

func TestARareParameterIsValidButNotListed(t *testing.T) {
	type input struct {
		Word   string `json:"word"`
		Offset int    `json:"offset,omitempty" minimum:"1" listed:"false"`
	}
	tool := toolOf[input]("find", "ok")
	listed := tool.ListedSchema()
	if listed.Properties["word"] == nil || listed.Properties["offset"] != nil || tool.InputSchema.Properties["offset"] == nil {
		t.Errorf("listed: %v, whole: %v", listed.Properties, tool.InputSchema.Properties)
	}
	gate := miniclawtest.New(t, tool)
	gate.OK(t, "find", `{"word":"a","offset":2}`)
	gate.Fails(t, "find", `{"word":"a","offset":0}`)

	required := toolOf[struct {
		Word string `json:"word" listed:"false"`
	}]("find", "ok")
	err := miniclaw.NewRegistry(miniclaw.Options{}).Add(required)
	if err == nil || !strings.Contains(err.Error(), "has to be listed") {
		t.Errorf("a required parameter that is not listed: %v", err)
	}
}
