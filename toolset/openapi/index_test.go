package openapi_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/toolset/openapi"
)

func oneOperation(method, id string) string {
	return fmt.Sprintf(`{"openapi":"3.0.0","paths":{"/%s":{%q:{"operationId":%[1]q}}}}`, id, method)
}

// editIndex changes the one index in dir.
func editIndex(t *testing.T, dir string, edit func(string) string) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(files) != 1 {
		t.Fatalf("the indexes are %q", files)
	}
	data, _ := os.ReadFile(files[0])
	write(t, files[0], edit(string(data)))
}

func TestIndexOfAFile(t *testing.T) {
	cache := t.TempDir()
	entry := openapi.Entry{OpenAPI: filepath.Join(t.TempDir(), "desk.json"), BaseURL: serve(t, echo)}
	describe := func(text string, year int) {
		write(t, entry.OpenAPI, text)
		if err := os.Chtimes(entry.OpenAPI, time.Time{}, time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)); err != nil {
			t.Fatal(err)
		}
	}
	works := func(id string) {
		t.Helper()
		open(t, entry, cache).calls(t, [][3]string{{id, `{}`, "GET /" + id}})
	}

	describe(oneOperation("get", "a"), 2020)
	works("a")
	describe(strings.Repeat("?", len(oneOperation("get", "a"))), 2020) // so a second start cannot have read it
	works("a")
	describe(oneOperation("get", "b"), 2021)
	works("b")

	editIndex(t, cache, func(text string) string { return strings.Replace(text, `"/b"`, `"/c"`, 1) })
	works("b")
	editIndex(t, cache, func(text string) string { return text[:20] })
	works("b")

	// A tool that was offered as a read never runs as anything else.
	started := open(t, entry, cache)
	started.Call(t, "desk_none", `{}`)
	describe(oneOperation("post", "b"), 2022)
	started.calls(t, [][3]string{{"b", `{}`, "!has changed"}})
}

func TestIndexOfAURL(t *testing.T) {
	var fetches atomic.Int32
	entry := openapi.Entry{OpenAPI: serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/docs/desk.json" {
			echo(w, r)
			return
		}
		fmt.Fprint(w, oneOperation("get", fmt.Sprint("v", fetches.Add(1))))
	}) + "/docs/desk.json"}

	cache := t.TempDir()
	for range 2 {
		open(t, entry, cache).calls(t, [][3]string{{"v1", `{}`, "GET /v1"}})
	}

	editIndex(t, cache, func(text string) string {
		return regexp.MustCompile(`"Built":"\d+`).ReplaceAllString(text, `"Built":"2001`)
	})
	f := open(t, entry, cache)
	changes := make(chan struct{}, 2)
	f.Registry.OnChange(func() { changes <- struct{}{} })
	f.Registry.List(t.Context(), miniclaw.Caller{})
	<-changes // the stored tools
	<-changes
	f.calls(t, [][3]string{{"v2", `{}`, "GET /v2"}})
}
