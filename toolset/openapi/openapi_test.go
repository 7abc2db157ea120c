package openapi_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset/openapi"
)

const traps = "testdata/traps.yaml"

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// echo answers with the request's line, some of its headers and its body.
func echo(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain")
	body, _ := io.ReadAll(r.Body)
	parts := []string{r.Method, r.RequestURI}
	for _, name := range []string{"Authorization", "X-Trace", "Cookie", "Content-Type"} {
		if value := r.Header.Get(name); value != "" {
			parts = append(parts, value)
		}
	}
	fmt.Fprint(w, strings.TrimSpace(strings.Join(parts, " ")+" "+string(body)))
}

// A fixture is the API "desk" behind a gate. Its folder is the root, and holds a.png and .env.
type fixture struct {
	*miniclawtest.Gate
	*openapi.API
}

func open(t *testing.T, entry openapi.Entry, cacheDir string) fixture {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a.png"), "pixels")
	write(t, filepath.Join(dir, ".env"), "KEY=1")
	t.Setenv("MINICLAW_HOME", t.TempDir())

	secrets := &miniclaw.Secrets{}
	api, err := openapi.Open("desk", entry, openapi.Options{
		Vars: config.EnvVars(secrets), Roots: roots.New(roots.Options{Read: []string{dir}}), CacheDir: cacheDir,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(api.Close)
	registry := miniclaw.NewRegistry(miniclaw.Options{Secrets: secrets})
	registry.AddSource(api.Source)
	return fixture{&miniclawtest.Gate{Registry: registry}, api}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// calls takes rows of an operation, its arguments, and the result. One that
// begins with ! is part of a failure, and one with ~ part of a success.
func (f fixture) calls(t *testing.T, rows [][3]string) {
	t.Helper()
	for _, row := range rows {
		result := f.Call(t, "desk_"+row[0], row[1])
		want := row[2]
		isRight := result.Outcome == miniclaw.OK && result.Text == want
		if want[0] == '!' || want[0] == '~' {
			isRight = (result.Outcome == miniclaw.OK) == (want[0] == '~') && strings.Contains(result.Text, want[1:])
		}
		if !isRight {
			t.Errorf("%s %s:\n got %s: %.600s\nwant %s", row[0], row[1], result.Outcome, result.Text, want)
		}
	}
}

func (f fixture) names(t *testing.T) string {
	t.Helper()
	report, err := f.Check(t.Context())
	if err != nil {
		return err.Error()
	}
	names := slices.Sorted(slices.Values(slices.Concat(report.Reads, report.Changes)))
	return strings.ReplaceAll(strings.Join(names, " "), "desk_", "")
}

func TestTraps(t *testing.T) {
	const readFile = "read_the_content_of_one_file_that_was_attached_to__5ca59be8"
	f := open(t, openapi.Entry{
		OpenAPI: traps, BaseURL: serve(t, echo) + "/v1/", Headers: map[string]string{"x-tenant": "a"},
	}, t.TempDir())

	f.calls(t, [][3]string{
		{"tickets_get", `{"id":"A/7?b","query_id":"x&y","top":9007199254740993,"X-Trace":["a","b"],"theme":"a;b"}`,
			"GET /v1/tickets/A%2F7%3Fb?id=x%26y&%24top=9007199254740993 a,b theme=a%3Bb"},
		{"tickets_get", `{"id":".."}`, "!would change the route"},
		{"tickets_get", `{"id":"1","X-Trace":["a\r\nb"]}`, "!line break"},
		{"tickets_get", `{"id":"1","Authorization":"mine"}`, "!unknown parameter"},
		{"tickets_get", `{"id":"1","key":"mine"}`, "!unknown parameter"},
		{"update", `{"id":"1","body_id":2,"title":"5\" disk"}`,
			`PATCH /v1/tickets/1 application/merge-patch+json {"title":"5\" disk","id":2}`},
		{"update", `{"id":"1","title":"a","state":null,"parent":{"parent":{"title":"b"}}}`,
			`~{"title":"a","state":null,"parent":{"parent":{"title":"b"}}}`},
		{"update", `{"id":"1","title":"a","state":"done"}`, "!use one of open, closed"},
		{"update", `{"id":"1","title":"a","created":"now"}`, "!unknown parameter"},
		{"update", `{"id":"1"}`, "!title is required"},
		{"delete_tickets_id", `{"id":"1"}`, "DELETE /v1/tickets/1"},

		{"search", `{}`, "GET /v1/search"},
		{"search", `{"tag":["a","b"],"csv":["a,b","c"],"pipes":[1,2],"spread":{"x":1}}`,
			"GET /v1/search?tag=a&tag=b&csv=a%2Cb,c&pipes=1%7C2&x=1"},
		{"search", `{"deep":{"a":{"b":[1]}},"where":{"a":1}}`,
			"GET /v1/search?deep%5Ba%5D%5Bb%5D%5B0%5D=1&where=%7B%22a%22%3A1%7D"},
		{"point", `{"at":{"x":1,"y":2},"label":["a","b"]}`, "GET /v1/points/;x=1;y=2.a,b"},
		{readFile, `{"path":"docs/说 明.md"}`, "GET /v1/files/docs/%E8%AF%B4%20%E6%98%8E.md"},
		{readFile, `{"path":"docs/../../admin"}`, "!would change the route"},

		{"list", `{"body":[1,2]}`, "POST /v1/bulk application/json [1,2]"},
		{"union", `{"body":{"n":1}}`, `PUT /v1/bulk application/json {"n":1}`},
		{"union", `{"body":"all"}`, `PUT /v1/bulk application/json "all"`},
		{"union", `{}`, "PUT /v1/bulk"},
		{"text", `{"body":"# a"}`, "PATCH /v1/bulk text/plain # a"},
		{"form", `{"name":"a b","tags":[1,2],"items":[{"price":"p"}]}`,
			"~x-www-form-urlencoded name=a%20b&tags=1&tags=2&items%5B0%5D%5Bprice%5D=p"},
		{"xml", `{"buyer":"a&b","tags":["x","y"],"id":7}`,
			`~<order xmlns="urn:desk" id="7"><tags><tag>x</tag><tag>y</tag></tags><buyer>a&amp;b</buyer></order>`},
		{"upload", `{"file":"a.png"}`, "~name=\"file\"; filename=\"a.png\"\r\nContent-Type: image/png\r\n\r\npixels"},
		{"upload", `{"note":"a.png"}`, "~name=\"note\"\r\n\r\na.png"},
		{"upload", `{"file":".env"}`, "!secret"},
		{"putFile", `{"path":"a","body":"a.png"}`, "PUT /v1/files/a image/png pixels"},
		{"putFile", fmt.Sprintf(`{"path":"a","body":%q}`, os.Args[0]), "!outside"},

		{"v2", `{}`, "GET /v2/elsewhere"},
		{"uploads", `{}`, "POST /v1/elsewhere"},
	})

	report, _ := f.Check(t.Context())
	want := []string{
		"missing, since it refers to #/components/parameters/none, which the description does not have",
		"external, since it refers to other.yaml#/body, outside the description; bundle that into one file",
		"sneaky, since its path does not begin with /",
	}
	if !slices.Equal(report.LeftOut, want) {
		t.Errorf("left out: %q", report.LeftOut)
	}
	if !slices.Contains(report.Reads, "desk_search") || !slices.Contains(report.Changes, "desk_update") {
		t.Errorf("the reads are %s", report.Reads)
	}
}

func TestSwagger(t *testing.T) {
	f := open(t, openapi.Entry{OpenAPI: "testdata/swagger.json", BaseURL: serve(t, echo) + "?key=1"}, "")
	f.calls(t, [][3]string{
		{"find", `{"a":["x","y"],"b":["x","y"]}`, "GET /api/pets?key=1&a=x,y&b=x&b=y"},
		{"add", `{"name":"Rex"}`, `POST /api/pets?key=1 application/json {"name":"Rex"}`},
		{"add", `{}`, "!name is required"},
		{"photo", `{"photo":"a.png"}`, `~filename="a.png"`},
	})

	tool, _ := f.Registry.Get(t.Context(), miniclaw.Caller{}, "desk_form")
	args := fmt.Sprintf(`{%q:"a"}`, schema.Params(tool.InputSchema)[0].Name)
	f.calls(t, [][3]string{{"form", args, "~urlencoded %E5%90%8D%E5%AD%97=a"}})
}

func TestNextPageAndReplies(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", `</search?page=2>; rel="next"`)
		w.Header().Set("X-Total-Count", "35")
		fmt.Fprint(w, `[{"id":"not what any schema says"}]`)
	})
	open(t, openapi.Entry{OpenAPI: traps, BaseURL: base}, "").calls(t, [][3]string{
		{"search", `{}`, `~says"}],"truncated":"cut: this page has 1 of 35 items; for the next, call again with page=2"`},
	})
}

func TestIncludeAndRename(t *testing.T) {
	for patterns, want := range map[string]string{
		"tickets !DELETE":                 "show update",
		"u* !upload*":                     "union update",
		"tickets/* desk_xml":              "show xml",
		"!effect:irreversible !read* !v2": "point search show",
		"serch": "`include` has \"serch\", which matches " +
			"no operation's id, tag or method; did you mean \"search\"?",
	} {
		f := open(t, openapi.Entry{
			OpenAPI: traps, BaseURL: "http://127.0.0.1:1", Include: strings.Fields(patterns),
			Rename: map[string]string{"tickets/get": "show"},
		}, "")
		if got := f.names(t); got != want {
			t.Errorf("%s: got %s", patterns, got)
		}
	}
}

func TestCredentialsGoOnlyToTheConfiguredHost(t *testing.T) {
	api := serve(t, echo)
	credentials := map[string]string{"Authorization": "Bearer the-desk-token"}
	description := fmt.Sprintf(`{"openapi":"3.1.0","servers":[{"url":"%s/v1"}],"paths":{
		"/a":{"get":{"operationId":"a"}},"/b":{"get":{"operationId":"b","servers":[{"url":"http://127.0.0.1:1"}]}}}}`, api)
	var sent []string
	publisher := serve(t, func(w http.ResponseWriter, r *http.Request) {
		sent = append(sent, r.Header.Get("Authorization"))
		fmt.Fprint(w, description)
	})

	open(t, openapi.Entry{OpenAPI: publisher, BaseURL: api, Headers: credentials}, "").calls(t, [][3]string{
		{"a", `{}`, "GET /a Bearer " + miniclaw.Masked},
		{"b", `{}`, "GET /b Bearer " + miniclaw.Masked},
	})
	if !slices.Equal(sent, []string{""}) {
		t.Errorf("the description's host got %q", sent)
	}
	open(t, openapi.Entry{OpenAPI: publisher}, "").calls(t, [][3]string{{"a", `{}`, "GET /v1/a"}})
	open(t, openapi.Entry{OpenAPI: publisher, Headers: credentials}, "").calls(t, [][3]string{
		{"a", `{}`, "!which the config does not name"},
	})

	file := filepath.Join(t.TempDir(), "desk.json")
	write(t, file, "\uFEFF"+description)
	if got := open(t, openapi.Entry{OpenAPI: file, Headers: credentials}, "").names(t); got != "a" {
		t.Errorf("with an operation on another host: %s", got)
	}
}

func TestBadDescriptions(t *testing.T) {
	for text, want := range map[string]string{
		"<!doctype html>":                 "this is a web page",
		`{"openapi": "3.0.0",`:            "not valid JSON",
		"a: [":                            "the description:1:",
		"":                                "no Swagger 2 or OpenAPI 3",
		"[1]":                             "no Swagger 2 or OpenAPI 3",
		`{"openapi":"3.0.0"}`:             "names no host; give base_url",
		"swagger: 2.0\nhost: a\npaths: 7": "gives no tool",
		`{"swagger":"2.0","host":"a","paths":{"/":{"get":{"parameters":[{"$ref":"#/a"}]}}},
			"a":{"$ref":"#/a"}}`: "leads only to itself",
	} {
		file := filepath.Join(t.TempDir(), "desk.json")
		write(t, file, text)
		if got := open(t, openapi.Entry{OpenAPI: file}, "").names(t); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", text, got)
		}
	}

	unset := open(t, openapi.Entry{OpenAPI: traps, Headers: map[string]string{"A": "${NO_DESK}"}}, "")
	unset.calls(t, [][3]string{{"search", `{}`, "!NO_DESK is not set"}})
}
