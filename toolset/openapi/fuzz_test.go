package openapi_test

import (
	"path/filepath"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/toolset/openapi"
)

// FuzzDescription wants a description to be refused, or else to give each tool that it reports. It sends no request.
func FuzzDescription(f *testing.F) {
	f.Add(`{"openapi":"3.1.0","paths":{"/a/{id}":{"post":{"operationId":"a","parameters":[
		{"name":"id","in":"path","style":"matrix","schema":{"type":["integer","null"],"enum":[1],"default":1}}],
		"requestBody":{"content":{"application/json":{"schema":{"$ref":"#/b"}}}}}}},
		"b":{"allOf":[{"required":["c"],"properties":{"c":{"items":{"$ref":"#/b"}},"d":{"pattern":"^a","minimum":0}}}]}}`)
	f.Add("swagger: '2.0'\npaths:\n  /a:\n    put:\n      consumes: [multipart/form-data]\n      parameters:\n" +
		"      - &f {name: f, in: formData, type: file}\n      - {name: q, in: query, type: array, collectionFormat: csv}\n" +
		"    get: {parameters: [*f]}\n")
	path := filepath.Join(f.TempDir(), "description")
	f.Fuzz(func(t *testing.T, description string) {
		write(t, path, description)
		api, err := openapi.Open("desk", openapi.Entry{OpenAPI: path, BaseURL: "http://127.0.0.1:1"}, openapi.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer api.Close()
		report, err := api.Check(t.Context())
		if err != nil {
			return
		}

		gate := miniclawtest.New(t)
		gate.Registry.AddSource(api.Source)
		for _, name := range append(report.Reads, report.Changes...) {
			if _, err := gate.Registry.Get(t.Context(), miniclaw.Caller{}, name); err != nil {
				t.Error(err)
			}
		}
	})
}
