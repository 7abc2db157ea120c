package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// overHTTP leaves redirects to the SDK, which follows none to another origin.
func overHTTP(entry Server, cursors *cursorWatch) (mcp.Transport, error) {
	u, err := url.Parse(entry.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("url must begin with http:// or https://")
	}

	client := &http.Client{Transport: roundTripper{entry.Headers, cursors}}
	return &mcp.StreamableClientTransport{Endpoint: entry.URL, HTTPClient: client}, nil
}

// A roundTripper adds the entry's headers to each request, and limits each reply,
// which the SDK would read to its end.
type roundTripper struct {
	headers map[string]string
	cursors *cursorWatch
}

func (t roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for key, value := range t.headers {
		req.Header.Set(key, value)
	}

	reply, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	reply.Body = &limitedBody{ReadCloser: reply.Body, cursors: t.cursors}
	if strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream") {
		reply.Body = throttledEvents{reply.Body, req.Context(), newThrottle()}
	}
	return reply, nil
}

// A limitedBody fails after maxMessageBytes. The SDK opens a long-lived stream
// of notices again when that happens to it.
type limitedBody struct {
	io.ReadCloser
	total   int
	cursors *cursorWatch
	tail    []byte // of what was read before
}

func (b *limitedBody) Read(p []byte) (int, error) {
	if b.total > maxMessageBytes {
		return 0, errTooLong
	}

	n, err := b.ReadCloser.Read(p)
	b.total += n
	b.tail = b.cursors.seePart(b.tail, p[:n])
	return n, err
}

// throttledEvents is a stream of server-sent events that is read no faster than its throttle allows.
type throttledEvents struct {
	io.ReadCloser
	ctx      context.Context
	throttle throttle
}

func (e throttledEvents) Read(p []byte) (int, error) {
	n, err := e.ReadCloser.Read(p)

	events := bytes.Count(p[:n], []byte("\n\n")) + bytes.Count(p[:n], []byte("\n\r\n")) // a blank line ends each
	for range events {
		if e.ctx.Err() != nil {
			return n, e.ctx.Err()
		}
		e.throttle.wait()
	}
	return n, err
}
