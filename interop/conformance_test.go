//go:build interop

package interop

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/mcpserver"
)

const fullSchema = `{
	"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object",
	"$defs": {"address": {"$anchor": "addressDef", "type": "object", "properties": {"street": {"type": "string"}, "city": {"type": "string"}}}},
	"properties": {"name": {"type": "string"}, "address": {"$ref": "#/$defs/address"},
		"contactMethod": {"type": "string", "enum": ["phone", "email"]}, "phone": {"type": "string"}, "email": {"type": "string"}},
	"allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
	"if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
	"then": {"required": ["phone"]}, "else": {"required": ["email"]}, "additionalProperties": false}`

// fixture serves what the conformance suite calls for, with the public API alone.
func fixture(t *testing.T) string {
	png, _ := base64.StdEncoding.DecodeString("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==")
	tool := func(name string, result miniclaw.Result, err error) miniclaw.Tool {
		return miniclaw.NewTool(name, "A fixture.", func(ctx context.Context, _ struct{}) (miniclaw.Result, error) {
			for _, done := range []float64{0, 50, 100} {
				miniclaw.ReportProgress(ctx, miniclaw.Progress{Done: done, Total: 100})
			}
			return result, err
		})
	}
	text := miniclaw.Result{Text: "This is a simple text response for testing."}
	registry := miniclaw.NewRegistry(miniclaw.Options{Ask: []string{"test_input_required_*", "test_streaming_elicitation"}})
	// A schema that is set after the tool is made is served as it is written.
	verbatim := tool("json_schema_2020_12_tool", text, nil)
	verbatim.InputSchema = &jsonschema.Schema{}
	if err := json.Unmarshal([]byte(fullSchema), verbatim.InputSchema); err != nil {
		t.Fatal(err)
	}
	if err := registry.Add(
		tool("test_simple_text", text, nil),
		tool("test_tool_with_progress", text, nil),
		tool("test_image_content", miniclaw.Result{Images: []miniclaw.Image{{MIMEType: "image/png", Data: png}}}, nil),
		tool("test_error_handling", text, errors.New("this tool fails for testing")),
		tool("test_input_required_result_elicitation", text, nil),
		tool("test_input_required_result_request_state", miniclaw.Result{Text: "state-ok"}, nil),
		tool("test_input_required_result_tampered_state", text, nil),
		tool("test_streaming_elicitation", text, nil),
		tool("test_logging_tool", text, nil),
		verbatim,
		miniclaw.NewTool("test_trigger_tool_change", "A fixture.", func(context.Context, struct{}) (string, error) {
			return "", registry.Add()
		}),
	); err != nil {
		t.Fatal(err)
	}
	echo := func(_ context.Context, _ miniclaw.Caller, args map[string]string) (string, error) {
		return "Text with " + args["id"] + args["arg1"] + " " + args["arg2"], nil
	}
	options := mcpserver.Options{
		Resources: []mcpserver.Resource{
			{URI: "test://static-text", Name: "text", Description: "A fixture.", MIMEType: "text/plain", Read: echo},
			{
				URI:         "test://template/{id}/data",
				Name:        "template",
				Description: "A fixture.",
				MIMEType:    "text/plain",
				Read:        echo,
			},
		},
		Prompts: []mcpserver.Prompt{
			{Name: "test_simple_prompt", Description: "A fixture.", Text: echo},
			{Name: "test_prompt_with_arguments", Description: "A fixture.", Params: []string{"arg1", "arg2"}, Text: echo},
		},
	}
	served := mcpserver.New(registry, options)
	changePrompts := func(context.Context, struct{}) (string, error) {
		served.Replace(registry, options)
		return "", nil
	}
	if err := registry.Add(miniclaw.NewTool("test_trigger_prompt_change", "A fixture.", changePrompts)); err != nil {
		t.Fatal(err)
	}

	server := httptest.NewServer(served.Handler(t.Context(), mcpserver.HTTPOptions{Caller: func(*http.Request) (miniclaw.Caller, bool) {
		return miniclaw.Caller{}, true
	}}))
	t.Cleanup(server.Close)
	return server.URL + "/mcp"
}

// The suite fails if a scenario in the list of those that do not apply passes,
// as well as if any other fails.
func TestConformanceOfTheLibrary(t *testing.T) {
	m := newMachine(t)
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Log(m.run(nil, "conformance", "server", "--url", fixture(t), "--requirements",
			revision, "--expected-failures", script("not-applicable-"+revision+".yaml")))
	}
}

func TestConformanceOfTheBinary(t *testing.T) {
	m := newMachine(t)
	target, _ := url.Parse(m.serveHTTP("0").url)
	// The suite cannot send a token. This adds one, and leaves Host and Origin alone.
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
		body, _ := io.ReadAll(r.In.Body) // whole, or a quick answer would close it under the proxy
		r.Out.Body = io.NopCloser(bytes.NewReader(body))
		r.Out.Header.Set("Authorization", "Bearer "+ownerToken)
	}})
	defer proxy.Close()
	for revision, scenarios := range map[string]string{
		"2025-11-25": "server-initialize ping logging-set-level tools-list resources-list prompts-list " +
			"dns-rebinding-protection server-sse-multiple-streams",
		"2026-07-28": "tools-list resources-list prompts-list dns-rebinding-protection server-sse-multiple-streams " +
			"caching http-header-validation sep-2164-resource-not-found",
	} {
		for scenario := range strings.FieldsSeq(scenarios) {
			wantAll(t, m.run(nil, "conformance", "server", "--url", proxy.URL+"/mcp", "--scenario",
				scenario, "--spec-version", revision), " 0 failed")
		}
	}
}
