package miniclaw_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/miniclawtest"
)

// rawEcho returns a tool with a written schema, which answers with its arguments.
func rawEcho(t *testing.T, written string) miniclaw.Tool {
	t.Helper()
	var schema *jsonschema.Schema
	if err := json.Unmarshal([]byte(written), &schema); err != nil {
		t.Fatal(err)
	}
	return miniclaw.NewRawTool("echo", "", schema, func(_ context.Context, args json.RawMessage) (miniclaw.Result, error) {
		return miniclaw.Result{Text: string(args)}, nil
	})
}

func TestOneParameterOfAWrittenSchema(t *testing.T) {
	const absent, refused = "", "refused"
	for _, c := range []struct{ schema, given, want string }{
		{`{"anyOf":[{"type":"integer"},{"type":"null"}]}`, `"5"`, `5`},
		{`{"anyOf":[{"type":"integer"},{"type":"null"}],"default":3}`, `null`, `null`},
		{`{"anyOf":[{"type":"integer"},{"type":"null"}]}`, `"null"`, `null`},
		{`{"anyOf":[{"type":"integer"},{"type":"null"}]}`, `""`, absent},
		{`{"anyOf":[{"type":"integer"},{"type":"null"}]}`, `"x"`, refused},
		{`{"type":["string","null"],"default":"mei"}`, `null`, `null`},
		{`{"type":["string","null"]}`, `"null"`, `"null"`},
		{`{"type":["string","null"],"enum":["a",null]}`, `null`, `null`},
		{`{"type":"string","nullable":true}`, `null`, `null`},
		{`{"type":"string"}`, `null`, absent},
		{`{"type":"string","default":"mei"}`, `null`, `"mei"`},
		{`{}`, `null`, `null`},
		{`{"type":"array","items":{"type":["integer","null"]}}`, `["1",null]`, `[1,null]`},
		{`{"type":"object","properties":{"a":{"type":["integer","null"]}}}`, `{"a":null}`, `{"a":null}`},
		{`{"anyOf":[{"type":"string"},{"type":"integer"}]}`, `"5"`, `"5"`},
		{`{"anyOf":[{"type":"string"},{"type":"integer"}]}`, `5`, `5`},
		{`{"anyOf":[{"type":"array"},{"type":"boolean"},{"type":"null"}]}`, `"true"`, `true`},
		{`{"type":["integer","boolean"]}`, `"5"`, `5`},
		{`{"type":["integer","boolean"]}`, `"1"`, `1`},
		{`{"allOf":[{"type":"integer"}],"description":"d"}`, `"5"`, `5`},
		{`{"oneOf":[{"properties":{"k":{"const":"a"},"n":{"type":"integer"}}},{"properties":{"k":{"const":"b"}}}]}`,
			`{"k":"a","n":"5"}`, `{"k":"a","n":5}`},
		{`{"type":"int"}`, `"5"`, `5`},
		{`{"type":"Widget"}`, `"5"`, `"5"`},
		{`{"type":"number","multipleOf":0.01}`, `19.99`, `19.99`},
		{`{"type":"number","multipleOf":0.01,"not":{"const":1}}`, `0.07`, `0.07`},
		{`{"type":["number","null"],"multipleOf":0.01}`, `19.999`, refused},
		{`{"type":"integer","multipleOf":2}`, `9007199254740993`, refused},
	} {
		gate := miniclawtest.New(t, rawEcho(t, `{"properties":{"p":`+c.schema+`}}`))
		result := gate.Call(t, "echo", `{"p":`+c.given+`}`)
		got := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(result.Text, "{"), `"p":`), "}")
		if result.Outcome == miniclaw.Invalid {
			got = refused
		}
		if got != c.want {
			t.Errorf("%s given %s: got %s, want %s", c.schema, c.given, result.Text, c.want)
		}
	}
}

func TestWholeWrittenSchemas(t *testing.T) {
	const shapes = `{"oneOf":[
		{"properties":{"kind":{"const":"circle"},"size":{"type":"number"},"fill":{"type":"boolean","default":true}}},
		{"properties":{"kind":{"const":"label"},"size":{"type":"string","enum":["small"]}}}]}`
	for _, c := range []struct{ schema, args, want string }{
		{`null`, `{"a":1}`, `{"a":1}`},
		{`{"type":"object"}`, `{"a":null}`, `{"a":null}`},
		{`{"type":"object","properties":{}}`, `{"a":1}`, `unknown parameter "a"; there are none`},
		{`{"type":"object","additionalProperties":false}`, `{"a":1}`, `unknown parameter "a"; there are none`},
		{shapes, `{"kind":"circle","size":"2.5"}`, `{"kind":"circle","size":2.5}`},
		{shapes, `{"kind":"label","size":"small"}`, `{"kind":"label","size":"small"}`},
		{shapes, `{"kind":"star"}`, `kind: "star" is not valid; use one of circle, label`},
		{`{"allOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"b":{}}}]}`, `{"b":1}`, `a is required`},
		{`{"properties":{"$filter":{},"page[size]":{"type":"integer"}},"required":["$filter"]}`,
			`{"filter":"x","page_size":"5"}`, `{"$filter":"x","page[size]":5}`},
		{`{"properties":{"$top":{},"top":{}}}`, `{"top":1}`, `{"top":1}`},
	} {
		gate := miniclawtest.New(t, rawEcho(t, c.schema))
		if got := gate.Call(t, "echo", c.args).Text; !strings.HasPrefix(got, c.want) {
			t.Errorf("%s given %s: got %s, want %s", c.schema, c.args, got, c.want)
		}
	}
}

func TestAListingHoldsOnlyWhatClientsAccept(t *testing.T) {
	tool := rawEcho(t, `{"properties":{"名字":{"type":"str"},"n":{"type":"array","items":{"type":["int","null"]}}}}`)
	want := `{"type":"object","properties":{"n":{"type":"array","items":{"anyOf":[{"type":"integer"},{"type":"null"}]}},` +
		`"param_`
	if got := marshal(t, tool.InputSchema); !strings.HasPrefix(got, want) || !strings.Contains(got, `"description":"名字"`) {
		t.Errorf("got %s", got)
	}
}
