package openapi_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/toolset/openapi"
)

// samples are real descriptions, with their numbers of operations and some calls.
var samples = []struct {
	file  string
	count int
	calls [][3]string
}{
	{"petstore.yaml", 19, [][3]string{
		{"updateUser", `{"username":"a","body_username":"b"}`, `PUT /user/a application/json {"username":"b"}`},
		{"createUsersWithListInput", `{"body":[{"id":1}]}`, `~application/json [{"id":1}]`},
		{"uploadFile", `{"petId":1,"body":"a.png"}`, "POST /pet/1/uploadImage application/octet-stream pixels"},
	}},
	{"museum.yaml", 8, [][3]string{
		{"buyMuseumTickets", `{"ticketType":"general","ticketDate":"2030-01-01"}`, `~"ticketType":"general"`},
	}},
	{"fastapi-notes.json", 8, [][3]string{
		{"list_notes_notes_get", `{"tag":["a","b"],"x-trace":"t","theme":"dark"}`, "GET /notes?tag=a&tag=b t theme=dark"},
		{"move_note_notes__id__parent_put", `{"id":1,"body_id":2}`, `PUT /notes/1/parent application/json {"id":2}`},
		{"archive_notes_archive_post", `{"body":[1]}`, "~application/json [1]"},
		{"attach_notes__id__files_post", `{"id":1,"file":"a.png"}`, `~filename="a.png"`},
	}},
	{"gitea.json", 467, [][3]string{
		{"issueCreateIssue", `{"owner":"a","repo":"b","title":"c"}`,
			`POST /repos/a/b/issues application/json {"title":"c"}`},
		{"renderMarkdownRaw", `{"body":"# a"}`, "POST /markdown/raw text/plain # a"},
		{"issueCreateIssueAttachment", `{"owner":"a","repo":"b","index":1,"attachment":"a.png"}`, `~filename="a.png"`},
	}},
	{"kubernetes-apps-v1.json", 77, [][3]string{
		{"patchAppsV1NamespacedDeployment", `{"namespace":"a","name":"b","body":{"spec":{"replicas":2}}}`,
			`~/namespaces/a/deployments/b application/merge-patch+json {"spec":{"replicas":2}}`},
		{"createAppsV1NamespacedDeployment",
			`{"namespace":"a","spec":{"selector":{},"template":{"spec":{"containers":[{"name":"c"}]}}}}`,
			`~application/json {"spec":{"selector":{},"template":{"spec":{"containers":[{"name":"c"}]}}}}`},
	}},
	{"github.json", 0, [][3]string{ // generated/api.github.com.json of the npm package @octokit/openapi
		{"repos_get-content", `{"owner":"a","repo":"b","path":"docs/a.md"}`, "GET /repos/a/b/contents/docs/a.md"},
		{"issues_update", `{"owner":"a","repo":"b","issue_number":1,"milestone":null}`, `~{"milestone":null}`},
		{"issues_create", `{"owner":"a","repo":"b","title":"c","labels":["d",{"id":1}]}`, `~"labels":["d",{"id":1}]`},
		{"issues_set-labels", `{"owner":"a","repo":"b","issue_number":1,"body":{"labels":["c"]}}`, `~{"labels":["c"]}`},
		{"repos_upload-release-asset", `{"owner":"a","repo":"b","release_id":1,"name":"c","body":"a.png"}`,
			"~assets?name=c application/octet-stream pixels"},
	}},
}

func TestSamples(t *testing.T) {
	for _, sample := range samples {
		t.Run(sample.file, func(t *testing.T) {
			path := filepath.Join("..", "..", "..", "shared", "openapi", sample.file)
			if sample.file == "github.json" {
				path = os.Getenv("MINICLAW_TEST_GITHUB_OPENAPI")
			}
			if _, err := os.Stat(path); err != nil {
				t.Skip(err)
			}
			f := open(t, openapi.Entry{OpenAPI: path, BaseURL: serve(t, echo) + "/"}, t.TempDir())
			report, err := f.Check(t.Context())
			if err != nil || report.LeftOut != nil {
				t.Fatal(err, report.LeftOut)
			}

			tools := f.Registry.All(t.Context(), miniclaw.Caller{})
			if len(tools) != len(report.Reads)+len(report.Changes) || sample.count > 0 && len(tools) != sample.count {
				t.Errorf("it has %d tools", len(tools))
			}
			for _, tool := range tools {
				f.callWithExamples(t, tool)
			}
			f.calls(t, sample.calls)
		})
	}
}

// callWithExamples wants a tool to have a schema of modest size, and to take what that asks for.
func (f fixture) callWithExamples(t *testing.T, tool miniclaw.Tool) {
	if data, _ := json.Marshal(tool.InputSchema); len(data) > 40_000 {
		t.Errorf("the schema of %s has %d bytes", tool.Name, len(data))
	}
	args, _ := json.Marshal(example(tool.InputSchema))
	if result := f.Call(t, tool.Name, string(args)); result.Outcome != miniclaw.OK {
		t.Errorf("%s %s: %s", tool.Name, args, result.Text)
	}
}

// example returns the least value that fits s.
func example(s *jsonschema.Schema) any {
	switch {
	case len(s.Enum) > 0:
		return s.Enum[0]
	case len(s.AnyOf) > 0:
		return example(s.AnyOf[0])
	case s.Type == "object":
		object := map[string]any{}
		for _, name := range s.Required {
			object[name] = example(s.Properties[name])
		}
		return object
	case s.Type == "array":
		return slices.Repeat([]any{example(s.Items)}, *cmp.Or(s.MinItems, new(1)))
	case s.Type == "boolean":
		return true
	case s.Minimum != nil:
		return *s.Minimum
	case s.Type == "integer", s.Type == "number":
		return 1
	case s.MinLength != nil && s.Format != "path":
		return strings.Repeat("a", max(*s.MinLength, 1))
	case s.MaxLength != nil:
		return "a"
	}
	return "a.png"
}
