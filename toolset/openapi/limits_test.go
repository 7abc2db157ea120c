package openapi_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/toolset/openapi"
)

func TestAHugeOperationIsCutOrLeftOut(t *testing.T) {
	many := func(format string, n int) string {
		var items []string
		for i := range n {
			items = append(items, fmt.Sprintf(format, i))
		}
		return strings.Join(items, ",")
	}
	body := func(schema string) string {
		return `{"requestBody":{"content":{"application/json":{"schema":` + schema + `}}}}`
	}
	path := filepath.Join(t.TempDir(), "huge.json")
	write(t, path, fmt.Sprintf(`{"openapi":"3.0.0","paths":{"/a":{"post":%s,"put":%s,"get":{"parameters":[%s]}}}}`,
		body(strings.Repeat(`{"items":`, 9000)+"{}"+strings.Repeat("}", 9000)),
		body(`{"properties":{`+many(`"p%d":{}`, 10_000)+"}}"),
		many(`{"name":"p%d","in":"query"}`, 1001)))
	f := open(t, openapi.Entry{OpenAPI: path, BaseURL: serve(t, echo)}, "")

	report, err := f.Check(t.Context())
	leftOut := strings.Join(report.LeftOut, "\n")
	if err != nil || !strings.Contains(leftOut, "1000 parameters") || !strings.Contains(leftOut, "10000 parts") {
		t.Fatalf("left out %q: %v", leftOut, err)
	}
	tool, err := f.Registry.Get(t.Context(), miniclaw.Caller{}, "desk_post_a")
	if err != nil {
		t.Fatal(err)
	}
	depth := 0
	for s := tool.InputSchema.Properties["body"]; s.Items != nil; s = s.Items {
		depth++
	}
	if depth != 100 {
		t.Errorf("the schema is %d deep", depth)
	}
}
