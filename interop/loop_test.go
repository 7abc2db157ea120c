//go:build interop

package interop

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

func TestLoopExample(t *testing.T) {
	const calls = `{"role":"assistant","tool_calls":[
		{"id":"a","type":"function","function":{"name":"add_todo","arguments":"{\"content\":\"提交报告\"}"}},
		{"id":"b","type":"function","function":{"name":"delete_todo","arguments":"{\"todo_id\":999}"}},
		{"id":"c","type":"function","function":{"name":"list_files","arguments":"{}"}}]}`
	requests := make(chan string, 10)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- string(body)
		message := calls
		if strings.Contains(string(body), "tool_call_id") {
			message = `{"role":"assistant","content":"It is on the list."}`
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"choices":[{"index":0,"finish_reason":"stop","message":%s}]}`, message)
	}))
	defer model.Close()

	m := newMachine(t)
	loop, _ := filepath.Abs("../examples/loop/loop.py")
	answer := m.run([]string{"OPENAI_BASE_URL=" + model.URL, "OPENAI_API_KEY=dummy"}, python(t), loop, "scripted",
		"Add a task")
	wantAll(t, answer, "It is on the list.")
	if len(requests) != 2 {
		t.Fatalf("the model was asked %d times", len(requests))
	}
	wantAll(t, <-requests, "Add a task", `"add_todo"`, `"calculator"`)
	wantAll(t, <-requests, "pending", "no todo 999", "not among the tools")
	wantAll(t, m.run(nil, "miniclaw", "call", "list_todos"), "提交报告")
}
