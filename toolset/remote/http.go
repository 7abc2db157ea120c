package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// overHTTP leaves redirects to the SDK, which follows none to another origin.
func overHTTP(to target, l *link) (mcp.Transport, error) {
	u, err := url.Parse(to.entry.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("url must begin with http:// or https://")
	}

	client := &http.Client{Transport: roundTripper{to, u, l}}
	if to.entry.Type == sse {
		return &mcp.SSEClientTransport{Endpoint: to.entry.URL, HTTPClient: client}, nil
	}
	return &mcp.StreamableClientTransport{Endpoint: to.entry.URL, HTTPClient: client}, nil
}

func isSSEAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && path.Base(u.Path) == sse
}

// A roundTripper adds the entry's headers and token to each request, and limits each reply,
// which the SDK would read to its end.
type roundTripper struct {
	to      target
	address *url.URL
	link    *link
}

func (t roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	if !mayGetCredentials(req.URL, t.address) { // on SSE, the server says where requests go
		return nil, errors.New("the server sends requests on to another host or port, which is given no credentials")
	}
	req = req.Clone(req.Context())
	for key, value := range t.to.entry.Headers {
		req.Header.Set(key, value)
	}

	reply, err := t.send(req)
	if err != nil {
		return nil, err
	}
	body := &previewedBody{Closer: reply.Body, ctx: req.Context(), preview: t.link.preview, throttle: newThrottle()}
	body.isEvents = strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream")
	body.parts = bufio.NewScanner(reply.Body)
	body.parts.Buffer(nil, maxMessageBytes)
	if !body.isEvents {
		body.parts.Split(scanWhole)
	}
	reply.Body = body
	return reply, nil
}

// mayGetCredentials reports whether target is the server at address, or that server on HTTPS in place of HTTP.
func mayGetCredentials(target, address *url.URL) bool {
	portOf := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	isSame := target.Scheme == address.Scheme && portOf(target) == portOf(address)
	isUpgrade := target.Scheme == "https" && portOf(target) == "443" && portOf(address) == "80"
	return strings.EqualFold(target.Hostname(), address.Hostname()) && (isSame || isUpgrade)
}

// send signs a request in, unless the config does.
func (t roundTripper) send(req *http.Request) (*http.Response, error) {
	if t.to.login == nil || req.Header.Get("Authorization") != "" {
		return http.DefaultTransport.RoundTrip(req)
	}

	reply, err := t.to.login.send(req, t.to.entry.URL)
	if errors.Is(err, ErrNeedsLogin) {
		t.link.refusal.Store(&err)
	}
	return reply, err
}

// A previewedBody gives each message to preview, and fails at one of over maxMessageBytes.
// If it is a stream of server-sent events, it is read no faster than its throttle allows.
type previewedBody struct {
	io.Closer
	ctx      context.Context
	preview  func(message []byte) []byte
	throttle throttle

	isEvents   bool
	parts      *bufio.Scanner // the lines of events, or else the whole body
	unread     []byte
	eventBytes int // so far
}

func (b *previewedBody) Read(p []byte) (int, error) {
	for len(b.unread) == 0 {
		if err := b.readPart(); err != nil {
			return 0, err
		}
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

func (b *previewedBody) readPart() error {
	isRead := b.parts.Scan()
	part := b.parts.Bytes()
	b.eventBytes += len(part)
	switch err := b.parts.Err(); {
	case errors.Is(err, bufio.ErrTooLong), b.eventBytes > maxMessageBytes:
		return errTooLong
	case err != nil:
		return err
	case !isRead:
		return io.EOF
	case !b.isEvents:
		b.unread = b.preview(part)
		return nil
	}

	if message, ok := bytes.CutPrefix(part, []byte("data:")); ok {
		b.unread = slices.Concat([]byte("data:"), b.preview(message), []byte("\n"))
		return nil
	}
	b.unread = slices.Concat(part, []byte("\n"))
	if len(part) == 0 { // a blank line ends an event
		b.eventBytes = 0
		b.throttle.wait()
	}
	return b.ctx.Err()
}

// scanWhole is a [bufio.SplitFunc] that gives all of the input as one token.
func scanWhole(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if !atEOF || len(data) == 0 {
		return 0, nil, nil
	}
	return len(data), data, nil
}
