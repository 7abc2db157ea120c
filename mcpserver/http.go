package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
)

const maxBodyBytes = 4 << 20

// HTTPOptions configure [Server.Handler].
type HTTPOptions struct {
	// Caller says who sent a request. If it reports false, or is nil, the
	// request is refused with 401.
	Caller func(*http.Request) (miniclaw.Caller, bool)
	// BehindProxy accepts any Host and Origin, which whatever stands in front
	// then has to check. Otherwise a foreign Origin is refused, and so is a
	// foreign Host on loopback.
	BehindProxy bool
}

// Handler serves Streamable HTTP. It keeps no sessions, so any replica can
// answer any request. A body is at most 4 MiB. Subscriptions end with ctx, so
// that they do not hold up a shutdown.
func (s *Server) Handler(ctx context.Context, options HTTPOptions) http.Handler {
	sdk := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.sdk }, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, PropagateRequestCancellation: true,
		DisableLocalhostProtection: true, // isRebound does it, for our own calls too
	})
	handler := &httpHandler{server: s, options: options, sdk: sdk, shutdown: ctx}
	if options.BehindProxy {
		return handler
	}
	return http.NewCrossOriginProtection().Handler(handler)
}

type httpHandler struct {
	server   *Server
	options  HTTPOptions
	sdk      http.Handler
	shutdown context.Context
}

func (h *httpHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !h.options.BehindProxy && isRebound(r) {
		http.Error(w, "this server does not go by that Host", http.StatusForbidden)
		return
	}
	caller, known := h.callerOf(r)
	if !known {
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "send a valid token as Authorization: Bearer TOKEN", http.StatusUnauthorized)
		return
	}
	body, ok := readBody(w, r)
	if !ok {
		return
	}

	m, err := parseMessage(body)
	if err == nil && m.isToolCall() && hasHeadersOf(r, m) {
		h.callTool(w, r, caller, m)
		return
	}
	ctx, cancel := context.WithCancel(context.WithValue(r.Context(), callerKey{}, caller))
	defer cancel()
	if m.Method == "subscriptions/listen" {
		defer context.AfterFunc(h.shutdown, cancel)()
	}
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	h.sdk.ServeHTTP(w, r)
}

func (h *httpHandler) callerOf(r *http.Request) (caller miniclaw.Caller, known bool) {
	if h.options.Caller != nil {
		caller, known = h.options.Caller(r)
	}
	caller.Via = cmp.Or(caller.Via, "http")
	return caller, known
}

// isRebound reports whether a request reached loopback under some other name, as
// it does when a web page has pointed its own name at this machine.
func isRebound(r *http.Request) bool {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if local == nil || !local.IP.IsLoopback() {
		return false
	}
	name := (&url.URL{Host: r.Host}).Hostname()
	address, err := netip.ParseAddr(name)
	return name != "localhost" && (err != nil || !address.IsLoopback())
}

func readBody(w http.ResponseWriter, r *http.Request) (body []byte, ok bool) {
	var buf bytes.Buffer
	buf.Grow(int(min(max(r.ContentLength, 0), maxBodyBytes)) + bytes.MinRead)
	_, err := buf.ReadFrom(io.LimitReader(r.Body, maxBodyBytes+1))
	switch {
	case err != nil:
		http.Error(w, "the request did not arrive whole and in time", http.StatusRequestTimeout)
		return nil, false
	case buf.Len() > maxBodyBytes:
		// A client that is cut off while it sends would see a reset, and no reason.
		_, _ = io.CopyN(io.Discard, r.Body, 16*maxBodyBytes)
		http.Error(w, "the request is over 4 MiB", http.StatusRequestEntityTooLarge)
		return nil, false
	}
	return buf.Bytes(), true
}

// hasHeadersOf reports whether a request's headers are the ones that the call in its body needs.
func hasHeadersOf(r *http.Request, m *message) bool {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if r.Method != http.MethodPost || mediaType != "application/json" {
		return false
	}
	if !m.Params.isStateless() {
		revision := r.Header.Get("Mcp-Protocol-Version")
		return revision == "" || isHandshakeRevision(revision)
	}
	is := func(name, want string) bool { return len(r.Header[name]) == 1 && r.Header[name][0] == want }
	return is("Mcp-Protocol-Version", statelessRevision) && is("Mcp-Method", m.Method) && is("Mcp-Name", m.Params.Name)
}

func (h *httpHandler) callTool(w http.ResponseWriter, r *http.Request, caller miniclaw.Caller, m *message) {
	ctx := r.Context()
	if !m.Params.isStateless() { // in the earlier revisions, hanging up does not cancel
		ctx = context.WithoutCancel(ctx)
	}
	reply := &httpReply{w: w}
	c := client{
		caller:   &caller,
		notify:   reply.notify,
		endings:  []context.Context{r.Context(), h.shutdown},
		gone:     h.shutdown.Done(),
		revision: r.Header.Get("Mcp-Protocol-Version"),
	}
	result, failure := h.server.callTool(withTrace(ctx, m, overTCP), c, &m.Params)
	status := http.StatusOK
	if failure != nil && m.Params.isStateless() {
		status = http.StatusBadRequest
	}
	reply.finish(status, outgoing{ID: m.ID, Result: result, Error: failure}.encode())
}

// An httpReply is plain JSON, unless a notification comes first and makes it a stream of events.
type httpReply struct {
	mu        sync.Mutex
	w         http.ResponseWriter
	streaming bool
	finished  bool // a handler that outlives its deadline may still report progress
}

func (r *httpReply) notify(data []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished {
		return
	}
	if !r.streaming {
		r.streaming = true
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("Cache-Control", "no-cache, no-transform")
		r.w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold the events back
	}
	r.writeEvent(data)
	_ = http.NewResponseController(r.w).Flush() // a client that has gone needs no progress
}

func (r *httpReply) writeEvent(data []byte) { fmt.Fprintf(r.w, "event: message\ndata: %s\n\n", data) }

func (r *httpReply) finish(status int, data []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished = true
	if r.streaming {
		r.writeEvent(data)
		return
	}
	r.w.Header().Set("Content-Type", "application/json")
	r.w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	r.w.WriteHeader(status)
	_, _ = r.w.Write(data) // nobody is left to tell
}
