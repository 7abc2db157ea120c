package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw/cli"
)

// agentCalls are what a model might ask for. A script makes them, so that the demo needs no key.
var agentCalls = []struct{ tool, args string }{
	{"get_order_status", `{"order_id":1043}`},
	{"shop_query", `{"sql":"SELECT email FROM orders"}`},
	{"refund", `{"order_id":1043,"amount":20}`},
	{"refund", `{"order_id":1043,"amount":80}`},
}

// demo serves a copy of the shop over MCP, calls its tools, and prints the replies and the log.
func demo(ctx context.Context) error {
	dir, err := copyShop()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.Setenv("MINICLAW_HOME", dir); err != nil { // the user's own home stays as it is
		return err
	}
	config := "--config=" + filepath.Join(dir, "miniclaw.yaml")

	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer serverOut.Close()
		defer serverIn.Close()
		cli.App{}.Run(ctx, []string{"serve", config}, serverIn, serverOut, os.Stderr)
	}()
	err = playAgent(ctx, &mcp.IOTransport{Reader: clientIn, Writer: clientOut})
	clientOut.Close()
	<-stopped
	if err != nil {
		return err
	}

	fmt.Println("\nThe log:")
	if status := (cli.App{}).Run(ctx, []string{"log", config}, os.Stdin, os.Stdout, os.Stderr); status != 0 {
		return fmt.Errorf("miniclaw log ended with status %d", status)
	}
	return nil
}

// playAgent makes the calls as an MCP client, and prints each with its reply.
func playAgent(ctx context.Context, transport mcp.Transport) error {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "demo"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	defer session.Close()

	for _, call := range agentCalls {
		fmt.Println("agent:   ", call.tool, call.args)
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: call.tool, Arguments: json.RawMessage(call.args)})
		if err != nil {
			return err
		}
		for _, content := range result.Content {
			if reply, ok := content.(*mcp.TextContent); ok {
				fmt.Println("miniclaw:", strings.ReplaceAll(reply.Text, "\n", "\n          "))
			}
		}
	}
	return nil
}
