package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
)

const (
	maxBatch = 1000
	// slowCall is how long a call may keep the next message from being read.
	slowCall = time.Millisecond
)

// ServeStdio serves one client on the process's standard input and output.
// From then on, whatever else the process prints goes to standard error.
func (s *Server) ServeStdio(ctx context.Context) error {
	out, err := claimStdout()
	if err != nil {
		return fmt.Errorf("taking over stdout: %w", err)
	}
	defer out.Close()
	return s.Serve(ctx, os.Stdin, out)
}

// Serve serves one client that writes lines of JSON to in and reads them from
// out. A line that is no request, or is over 16 MiB, gets an error and serving
// goes on. Serve returns when in ends or ctx is done, after answering the calls
// that are open; it may leave a read of in waiting.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	c := &lineSession{server: s, ctx: context.WithoutCancel(ctx)}
	c.ended, c.end = context.WithCancel(ctx)
	defer c.end()
	c.lines = newLines(in, out, c.end)
	c.open = newOpenRequests()
	c.sdk = newSDKConn(c.writeForSDK)
	if _, err := s.sdk.Connect(c.ctx, c.sdk, nil); err != nil {
		return err
	}
	defer c.sdk.Close()

	go c.readMessages()
	<-c.ended.Done()
	c.open.drain()
	return c.lines.finish()
}

// A lineSession is one client on a pair of streams. It stands in for the SDK's own
// transport, which ends at the first junk line and drops the open calls at EOF.
type lineSession struct {
	server *Server
	ctx    context.Context
	lines  *lines
	open   *openRequests
	sdk    *sdkConn

	ended context.Context // done when the client can no longer be read or written, or the server is ending
	end   func()

	// Only the goroutine that is reading uses these.
	initialized bool
	canAsk      bool
	revision    string
}

// readMessages answers a quick call itself, since handing each to another
// goroutine would cost more than the call. When one turns out to be slow, a new
// goroutine takes the reading over, and this one ends with that call.
func (c *lineSession) readMessages() {
	takeOver := time.AfterFunc(time.Hour, c.readMessages)
	takeOver.Stop() // until a call starts it
	for {
		c.open.awaitRoom(c.lines.flush)
		line, err := c.lines.read()
		if errors.Is(err, errLongLine) {
			c.lines.write(errorReply(nil, jsonrpc.CodeInvalidRequest, err.Error()))
			continue
		}
		if err != nil {
			c.end()
			return
		}
		call := c.accept(line, nil)
		if call == nil {
			continue
		}
		takeOver.Reset(slowCall)
		call()
		if !takeOver.Stop() {
			c.lines.flush() // the new reader may be waiting for the client already
			return
		}
	}
}

// accept deals with one message, or a batch of them. If it is a call of a tool,
// it returns that call, which buffers its reply, for its caller to run.
func (c *lineSession) accept(data []byte, group *batch) (call func()) {
	m, err := parseMessage(data)
	switch {
	case err != nil:
		c.refuse(group, nil, jsonrpc.CodeParseError, "the line is not JSON")
	case data[0] == '[' && group == nil:
		c.acceptBatch(data)
	case m.isToolCall() && (c.initialized || m.Params.isStateless()):
		return c.acceptCall(m, len(data), group)
	case m.Method == "":
		wasOurQuestion := c.open.answer(idKey(m.ID), m.Result)
		if !wasOurQuestion {
			c.passToSDK(m, data, group)
		}
	default:
		c.passToSDK(m, data, group)
	}
	return nil
}

// acceptBatch reads a list of messages, which revision 2025-03-26 allows.
func (c *lineSession) acceptBatch(data []byte) {
	var items []json.RawMessage
	if err := json.Unmarshal(data, &items); err != nil || len(items) == 0 || len(items) > maxBatch {
		c.refuse(nil, nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a batch holds 1 to %d messages", maxBatch))
		return
	}
	group := newBatch()
	var calls []func()
	for _, item := range items {
		if call := c.accept(item, group); call != nil {
			calls = append(calls, call)
		}
	}
	for _, call := range calls {
		go func() {
			call()
			c.lines.flush()
		}()
	}
	c.lines.write(group.done(nil))
}

func (c *lineSession) refuse(group *batch, id json.RawMessage, code int64, text string) {
	reply := errorReply(id, code, text)
	if group != nil {
		group.expect()
		reply = group.done(reply)
	}
	c.lines.write(reply)
}

func (c *lineSession) acceptCall(m *message, size int, group *batch) (call func()) {
	ctx, cancel := context.WithCancel(c.ctx)
	id := idKey(m.ID)
	if err := c.open.add(id, &openRequest{size: size, batch: group, cancel: cancel}); err != nil {
		cancel()
		c.refuse(group, m.ID, jsonrpc.CodeInvalidRequest, err.Error())
		return nil
	}
	caller := client{notify: c.lines.write, endings: []context.Context{c.ended}, gone: c.ended.Done(), revision: c.revision}
	if c.canAsk {
		caller.ask = c.ask
	}
	return func() {
		defer cancel()
		result, failure := c.server.callTool(withTrace(ctx, m, overPipe), caller, &m.Params)
		c.reply(id, outgoing{ID: m.ID, Result: result, Error: failure}.encode())
	}
}

// reply buffers the answer to the open request with that id, unless the client has cancelled it.
func (c *lineSession) reply(id any, data []byte) {
	line, buffered := c.open.remove(id, data)
	defer buffered()
	c.lines.buffer(line)
}

// ask sends the client a request of our own, and returns the zero reply if no answer comes.
func (c *lineSession) ask(ctx context.Context, question *mcp.ElicitParams) (reply miniclaw.FormReply) {
	id, answer, forget := c.open.newQuestion()
	defer forget()
	quotedID, _ := json.Marshal(id) // a string always encodes
	c.lines.write(outgoing{ID: quotedID, Method: "elicitation/create", Params: question}.encode())
	select {
	case reply = <-answer:
	case <-ctx.Done():
	}
	return reply
}

func (c *lineSession) passToSDK(m *message, data []byte, group *batch) {
	decoded, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		c.refuse(group, m.ID, jsonrpc.CodeInvalidRequest, "the message is not JSON-RPC 2.0, or nests over 1000 deep")
		return
	}
	request, isRequest := decoded.(*jsonrpc.Request)
	// A subscription never ends by itself, so nothing waits for it.
	awaitsReply := isRequest && request.IsCall() && m.Method != "subscriptions/listen"
	open := &openRequest{size: len(data), batch: group, answered: make(chan struct{})}
	if awaitsReply {
		if err := c.open.add(request.ID.Raw(), open); err != nil {
			c.refuse(group, m.ID, jsonrpc.CodeInvalidRequest, err.Error())
			return
		}
	}
	if m.Method == "notifications/cancelled" {
		c.open.cancel(idKey(m.Params.RequestID))
	}
	c.sdk.deliver(decoded)

	if m.Method == "initialize" && awaitsReply {
		<-open.answered // so that no call overtakes the handshake
		c.initialized = true
		c.canAsk = m.Params.Capabilities.canAsk()
		c.revision = m.Params.Revision
	}
}

// writeForSDK sends what the SDK has to say.
func (c *lineSession) writeForSDK(m jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(m)
	if err != nil {
		return err
	}
	if response, ok := m.(*jsonrpc.Response); ok {
		c.reply(response.ID.Raw(), data)
	} else {
		c.lines.buffer(data)
	}
	c.lines.flush()
	return nil
}
