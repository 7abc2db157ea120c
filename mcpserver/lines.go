package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	longestLine  = 16 << 20
	largestBatch = 1000
)

var errLongLine = errors.New("the message is over 16 MiB")

// lineConn frames JSON-RPC by lines. It stands in for the SDK's stdio transport,
// which ends at the first junk line and drops the open calls at EOF.
type lineConn struct {
	in    *bufio.Reader
	queue []jsonrpc.Message // read, and not yet given to the SDK
	calls *openCalls

	mu  sync.Mutex // guards out and err
	out *bufio.Writer
	err error

	closeOnce sync.Once
	closed    chan struct{}
}

func newLineConn(in io.Reader, out io.Writer) *lineConn {
	return &lineConn{in: bufio.NewReaderSize(in, 64<<10), out: bufio.NewWriterSize(out, 16<<10), calls: newOpenCalls(), closed: make(chan struct{})}
}

func (c *lineConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *lineConn) SessionID() string { return "" }

func (c *lineConn) Close() error {
	c.closeOnce.Do(func() { close(c.closed) })
	return nil
}

func (c *lineConn) Read(context.Context) (jsonrpc.Message, error) {
	for len(c.queue) == 0 {
		c.calls.awaitRoom()
		line, err := c.readLine()
		switch {
		case errors.Is(err, errLongLine):
			c.writeLine(refusal(nil, jsonrpc.CodeInvalidRequest, err.Error()))
		case len(line) > 0:
			c.accept(line)
		case err != nil:
			// The client can no longer answer, so its open questions fail.
			if id, asked := c.calls.awaitEnd(); asked {
				return &jsonrpc.Response{ID: id, Error: io.ErrUnexpectedEOF}, nil
			}
			if !errors.Is(err, io.EOF) {
				c.fail(fmt.Errorf("reading from the client: %w", err))
			}
			return nil, err
		}
	}
	message := c.queue[0]
	c.queue = c.queue[1:]
	return message, nil
}

// readLine returns the next line, trimmed. It skips a long one without keeping it.
func (c *lineConn) readLine() ([]byte, error) {
	var line []byte
	for size := 0; ; {
		part, err := c.in.ReadSlice('\n')
		if size += len(part); size <= longestLine+len("\r\n") {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case size > len(line):
			return nil, errLongLine
		default:
			return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))), err
		}
	}
}

// accept queues the message in line or, as revision 2025-03-26 allows, its batch.
func (c *lineConn) accept(line []byte) {
	if !json.Valid(line) {
		c.writeLine(refusal(nil, jsonrpc.CodeParseError, "the line is not JSON"))
		return
	}
	if line[0] != '[' {
		c.writeLine(c.enqueue(line, nil))
		return
	}
	var items []json.RawMessage
	if err := json.Unmarshal(line, &items); err != nil || len(items) == 0 || len(items) > largestBatch {
		c.writeLine(refusal(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a batch holds 1 to %d messages", largestBatch)))
		return
	}
	// The SDK has none of the batch yet, so no answer can race with this loop.
	group := &batch{}
	for _, item := range items {
		if refused := c.enqueue(item, group); refused != nil {
			group.replies = append(group.replies, refused)
		}
	}
	c.writeLine(group.line())
}

// enqueue queues one message, or returns the reply that refuses it.
func (c *lineConn) enqueue(data []byte, group *batch) []byte {
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return refusal(data, jsonrpc.CodeInvalidRequest, "the message is not JSON-RPC 2.0, or nests over 1000 deep")
	}
	if err := c.calls.received(message, group); err != nil {
		return refusal(data, jsonrpc.CodeInvalidRequest, err.Error())
	}
	c.queue = append(c.queue, message)
	return nil
}

func (c *lineConn) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := encode(message)
	if err != nil {
		return err
	}
	line, written := c.calls.sending(message, data)
	defer written()
	c.writeLine(line)
	return c.failure()
}

// encode spares a result, which the SDK has encoded already, a second scan.
func encode(message jsonrpc.Message) ([]byte, error) {
	response, ok := message.(*jsonrpc.Response)
	if !ok || response.Error != nil || response.Result == nil {
		return jsonrpc.EncodeMessage(message)
	}
	id, err := json.Marshal(response.ID.Raw())
	return slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"result":`), response.Result, []byte("}")), err
}

// writeLine writes line, unless it is nil.
func (c *lineConn) writeLine(line []byte) {
	if line == nil {
		return
	}
	c.mu.Lock()
	_, _ = c.out.Write(append(line, '\n')) // Flush reports the error
	c.mu.Unlock()
	if c.calls.anyOpen() {
		runtime.Gosched() // answers that are nearly ready then share one system call
	}
	c.mu.Lock()
	err := c.out.Flush()
	c.mu.Unlock()
	if err != nil {
		c.fail(fmt.Errorf("writing to the client: %w", err))
	}
}

func (c *lineConn) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = err
	}
}

func (c *lineConn) failure() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// refusal answers a message that the SDK never sees, by its id if it has one.
func refusal(message []byte, code int64, text string) []byte {
	var reply struct {
		Version string         `json:"jsonrpc"`
		ID      any            `json:"id"`
		Error   *jsonrpc.Error `json:"error"`
	}
	var request struct {
		ID json.RawMessage `json:"id"`
	}
	if json.Unmarshal(message, &request) == nil && bytes.IndexAny(request.ID, `"-0123456789`) == 0 {
		reply.ID = request.ID
	}
	reply.Version, reply.Error = "2.0", &jsonrpc.Error{Code: code, Message: text}
	data, _ := json.Marshal(reply) // every part is valid JSON
	return data
}
