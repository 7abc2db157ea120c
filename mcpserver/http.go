package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
)

const largestBody = 4 << 20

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
	transport := func(streams bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.sdk }, &mcp.StreamableHTTPOptions{
			Stateless: true, JSONResponse: !streams, PropagateRequestCancellation: true, DisableLocalhostProtection: options.BehindProxy,
		})
	}
	plain, streaming := transport(false), transport(true)
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var caller miniclaw.Caller
		known := options.Caller != nil
		if known {
			caller, known = options.Caller(r)
		}
		if !known {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send a valid token as Authorization: Bearer TOKEN", http.StatusUnauthorized)
			return
		}
		body, ok := readBody(w, r)
		if !ok {
			return
		}
		caller.Via = cmp.Or(caller.Via, "http")
		request := context.WithValue(r.Context(), callerKey{}, caller)
		// Only these two send anything before their result. A false match costs a little time.
		next := plain
		if bytes.Contains(body, []byte("progressToken")) {
			next = streaming
		}
		if r.Header.Get("Mcp-Method") == "subscriptions/listen" {
			var cancel func()
			request, cancel = context.WithCancel(request)
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			next = streaming
		}
		r = r.WithContext(request)
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	})
	if options.BehindProxy {
		return handler
	}
	return http.NewCrossOriginProtection().Handler(handler)
}

func readBody(w http.ResponseWriter, r *http.Request) (body []byte, ok bool) {
	body, err := io.ReadAll(io.LimitReader(r.Body, largestBody+1))
	switch {
	case err != nil:
		http.Error(w, "the request did not arrive whole and in time", http.StatusRequestTimeout)
	case len(body) > largestBody:
		// A client that is cut off while it sends would see a reset, and no reason.
		_, _ = io.CopyN(io.Discard, r.Body, 16*largestBody)
		http.Error(w, "the request is over 4 MiB", http.StatusRequestEntityTooLarge)
	default:
		return body, true
	}
	return nil, false
}
