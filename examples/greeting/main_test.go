package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/miniclawtest"
	"github.com/miniclaw/miniclaw/toolset/wecom"
)

func TestGreetingPassesTheGate(t *testing.T) {
	bodies := make(chan []byte, 2)
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
		fmt.Fprint(w, `{"errcode": 0}`)
	}))
	defer webhook.Close()
	registry, err := newRegistry(wecom.Config{Environ: []string{"WECOM_WEBHOOK_URL=" + webhook.URL}, StateDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	gate := miniclawtest.Gate{Registry: registry}
	gate.OK(t, "send_greeting", `{"name": "小明"}`)
	if body := string(<-bodies); !strings.Contains(body, "Hello, 小明!") {
		t.Errorf("sent %s", body)
	}

	gate.Caller.Tools = []string{"send_greeting"}
	if text := gate.Fails(t, "send_greeting", `{"name": "小明"}`); !strings.Contains(text, "send_message is not among") {
		t.Errorf("got %s", text)
	}
}
