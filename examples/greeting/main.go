// Greeting is an MCP server whose own tool calls a built-in one, send_message,
// through the gate. It needs WECOM_WEBHOOK_URL.
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/mcpserver"
	"github.com/miniclaw/miniclaw/toolset/wecom"
)

type greeting struct {
	Name string `json:"name" description:"Who to greet" minLength:"1"`
}

func greet(ctx context.Context, g greeting) (string, error) {
	result := miniclaw.CallTool(ctx, "send_message", map[string]string{
		"msg_type": "text",
		"content":  "Hello, " + g.Name + "!",
	})
	return result.Text, result.Err()
}

func newRegistry(config wecom.Config) (*miniclaw.Registry, error) {
	tools := wecom.New(config).Tools()
	if tools == nil {
		return nil, errors.New("set WECOM_WEBHOOK_URL to a group bot's webhook")
	}
	// The effect is left at irreversible: a tool cannot call a stronger one.
	tool := miniclaw.NewTool("send_greeting", "Greet someone in the WeCom group.", greet)
	registry := miniclaw.NewRegistry(miniclaw.Options{Name: "greeting"})
	return registry, registry.Add(append(tools, tool)...)
}

func main() {
	registry, err := newRegistry(wecom.Config{Environ: os.Environ()})
	if err != nil {
		log.Fatal(err)
	}
	if err := mcpserver.New(registry, mcpserver.Options{}).ServeStdio(context.Background()); err != nil {
		log.Fatal(err)
	}
}
