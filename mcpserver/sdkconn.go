package mcpserver

import (
	"context"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An sdkConn is the SDK's side of a [lineSession]: its [mcp.Transport] and its [mcp.Connection].
type sdkConn struct {
	messages chan jsonrpc.Message
	write    func(jsonrpc.Message) error
	closed   chan struct{}
	once     sync.Once
}

func newSDKConn(write func(jsonrpc.Message) error) *sdkConn {
	return &sdkConn{messages: make(chan jsonrpc.Message), write: write, closed: make(chan struct{})}
}

// deliver gives the SDK a message from the client.
func (c *sdkConn) deliver(m jsonrpc.Message) {
	select {
	case c.messages <- m:
	case <-c.closed:
	}
}

func (c *sdkConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *sdkConn) SessionID() string { return "" }

func (c *sdkConn) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case m := <-c.messages:
		return m, nil
	case <-c.closed:
		return nil, io.EOF
	}
}

func (c *sdkConn) Write(_ context.Context, m jsonrpc.Message) error {
	select {
	case <-c.closed: // the streams are no longer ours
		return io.ErrClosedPipe
	default:
		return c.write(m)
	}
}

func (c *sdkConn) Close() error {
	c.once.Do(func() { close(c.closed) })
	return nil
}
