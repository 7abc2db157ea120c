package miniclaw_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

func toolOf[In, Out any](name string, out Out) miniclaw.Tool {
	return miniclaw.NewTool(name, "", func(context.Context, In) (Out, error) { return out, nil })
}

func marshal(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSchemaFromStruct(t *testing.T) {
	type paging struct {
		Limit uint `json:"limit" default:"10"`
	}
	type input struct {
		Name string `json:"name" description:"Who"`
		paging
		Tags   []string       `json:"tags,omitempty" enum:"a,b"`
		When   *time.Time     `json:"when"`
		Extra  map[string]any `json:"extra,omitzero"`
		Hidden string         `json:"-"`
	}
	want := `{"type":"object","properties":{"name":{"type":"string","description":"Who"},` +
		`"limit":{"type":"integer","default":10,"minimum":0},` +
		`"tags":{"type":"array","items":{"type":"string","enum":["a","b"]}},` +
		`"when":{"type":"string","format":"date-time"},` +
		`"extra":{"type":"object","properties":{},"additionalProperties":{"description":"Any JSON ` +
		`value"}}},"required":["name"]}`
	if got := marshal(t, toolOf[input]("t", "").InputSchema); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := marshal(t, toolOf[struct{}]("t", "").InputSchema); got != `{"type":"object","properties":{}}` {
		t.Errorf("no parameters: %s", got)
	}
}

func TestWrittenSchemasBecomePortable(t *testing.T) {
	var written jsonschema.Schema
	if err := json.Unmarshal([]byte(`{"$schema":"http://json-schema.org/draft-07/schema#",
		"$defs":{"node":{"type":"object","properties":{"next":{"$ref":"#/$defs/node"}}}},
		"properties":{"a":true,"b":{"type":["null","array"]},"c":{"$ref":"#/$defs/node"},"d":{"type":"object"}},
		"oneOf":[{"properties":{"e":{"type":"string"}}}]}`), &written); err != nil {
		t.Fatal(err)
	}
	want := strings.ReplaceAll(`{"type":"object","properties":{"a":ANY,"b":{"anyOf":[{"type":"array","items":ANY},{"type":"null"}]},`+
		`"c":{"type":"object","properties":{"next":ANY}},"d":{"type":"object","properties":{},"additionalProperties":ANY},"e":{"type":"string"}}}`,
		"ANY", `{"description":"Any JSON value"}`)
	if got := marshal(t, miniclaw.NewRawTool("t", "", &written, nil).InputSchema); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestResultsFitTheirSchema(t *testing.T) {
	type output struct {
		List  []int          `json:"list"`
		Map   map[string]int `json:"map"`
		Maybe *int           `json:"maybe"`
		Any   any            `json:"any"`
	}
	gate := miniclawtest.New(t, toolOf[struct{}]("nils", output{}), toolOf[struct{}]("list", []int(nil)),
		toolOf[struct{}]("number", 7))
	for name, want := range map[string]string{
		"nils":   `{"any":null,"list":[],"map":{}}`,
		"list":   `{"result":[]}`,
		"number": `{"result":7}`,
	} {
		if got := gate.OK(t, name, ""); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestBadToolsAreNotAdded(t *testing.T) {
	type tree struct{ Children []tree }
	type badTag struct {
		N int `minimum:"one"`
	}
	type badName struct {
		N int `json:"名字"`
	}
	type badPattern struct {
		S string `pattern:"("`
	}
	oddEffect := toolOf[struct{}]("t", "")
	oddEffect.Effect = "delete"
	for want, tool := range map[string]miniclaw.Tool{
		"a name is 1 to 64 ASCII letters": toolOf[struct{}]("get.order", ""),
		"another tool has":                toolOf[struct{}]("first", ""),
		"chan int has no JSON":            toolOf[struct{ C chan int }]("t", ""),
		"result: func() has no":           toolOf[struct{}]("t", func() {}),
		"int is not a struct":             toolOf[int]("t", ""),
		"contains itself":                 toolOf[tree]("t", ""),
		"field N: tag minimum":            toolOf[badTag]("t", ""),
		`parameter "名字"`:                  toolOf[badName]("t", ""),
		`parameter "S"`:                   toolOf[badPattern]("t", ""),
		"no handler":                      {Name: "t"},
		`effect "delete"`:                 oddEffect,
	} {
		registry := miniclaw.NewRegistry(miniclaw.Options{})
		if err := registry.Add(toolOf[struct{}]("first", ""), tool); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if added := registry.List(t.Context(), miniclaw.Caller{}); len(added) > 0 {
			t.Errorf("%s: a failed Add kept %s", want, added[0].Name)
		}
	}
}
