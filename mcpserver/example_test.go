package mcpserver_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/mcpserver"
)

func greeter() *miniclaw.Registry {
	greet := miniclaw.NewTool("greet", "Greet whoever is calling.", func(ctx context.Context, _ struct{}) (string, error) {
		return "Hello, " + miniclaw.CallerFrom(ctx).Owner, nil
	})
	greet.Effect = miniclaw.Read
	registry := miniclaw.NewRegistry(miniclaw.Options{Name: "greeter"})
	if err := registry.Add(greet); err != nil {
		log.Fatal(err)
	}
	return registry
}

// This is the whole main function of a server that a client starts.
func ExampleServer_ServeStdio() {
	if err := mcpserver.New(greeter(), mcpserver.Options{Version: "1.0.0"}).ServeStdio(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func ExampleServer_Serve() {
	requests := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	if err := mcpserver.New(greeter(), mcpserver.Options{}).Serve(context.Background(), requests, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"jsonrpc":"2.0","id":1,"result":{}}
}

func ExampleServer_Handler() {
	owners := map[string]string{"Bearer example-token": "mei"}
	handler := mcpserver.New(greeter(), mcpserver.Options{}).Handler(context.Background(), mcpserver.HTTPOptions{
		Caller: func(r *http.Request) (miniclaw.Caller, bool) {
			owner, known := owners[r.Header.Get("Authorization")]
			return miniclaw.Caller{Owner: owner}, known
		},
	})

	for _, token := range []string{"example-token", "wrong"} {
		request := httptest.NewRequest(http.MethodPost, "/mcp",
			strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"greet"}}`))
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, request)
		fmt.Println(reply.Code, strings.TrimSpace(reply.Body.String()))
	}
	// Output:
	// 200 {"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"Hello, mei"}]}}
	// 401 send a valid token as Authorization: Bearer TOKEN
}
