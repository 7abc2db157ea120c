package remote

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw/internal/config"
)

// A link is an open connection to a server.
type link struct {
	session *mcp.ClientSession
	child   *child // nil over HTTP
}

func (s Server) expanded(vars *config.Vars) (_ Server, failure error) {
	expand := func(text string) string {
		text, err := vars.Expand(text)
		failure = cmp.Or(failure, err)
		return text
	}
	s.Command, s.URL = expand(s.Command), expand(s.URL)
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for i, arg := range s.Args {
		s.Args[i] = expand(arg)
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for key, value := range values {
			values[key] = expand(value)
		}
	}
	for key, value := range s.Headers {
		vars.ProtectHeader(key, value)
	}
	return s, failure
}

// dial offers the older handshake first: old servers may hang or crash on the
// newer one, whereas a server that has only the newer one says so.
func dial(ctx context.Context, entry Server, options Options, toolsChanged func(context.Context, *mcp.ToolListChangedRequest)) (l *link, err error) {
	client := mcp.NewClient(
		&mcp.Implementation{Name: options.Name, Version: cmp.Or(options.Version, "dev")},
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}, ToolListChangedHandler: toolsChanged},
	)
	for _, revision := range []string{"2025-11-25", ""} {
		l = &link{}
		var transport mcp.Transport
		if entry.URL != "" {
			transport, err = overHTTP(entry)
		} else if l.child, err = startChild(entry, options); err == nil {
			transport = l.child
		}
		if err != nil {
			return nil, err
		}
		if l.session, err = client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision}); err == nil {
			return l, nil
		}
		l.close()
		_, refused := errors.AsType[*jsonrpc.Error](err)
		if err = l.explain(err); ctx.Err() != nil || l.child != nil && (!refused || l.child.crashed.Load()) {
			break
		}
	}
	return nil, err
}

func (l *link) close() {
	if l.child != nil {
		_ = l.child.Close() // first, since a session waits for its open calls
	}
	if l.session != nil {
		_ = l.session.Close()
	}
}

// explain adds what a program said before it failed, and drops a URL, which may hold a key.
func (l *link) explain(err error) error {
	if l.child != nil {
		return l.child.explain(err)
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}

// overHTTP leaves redirects to the SDK, which follows none to another origin.
func overHTTP(entry Server) (mcp.Transport, error) {
	if u, err := url.Parse(entry.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("url must begin with http:// or https://")
	}
	return &mcp.StreamableClientTransport{Endpoint: entry.URL, HTTPClient: &http.Client{Transport: withHeaders(entry.Headers)}}, nil
}

type withHeaders map[string]string

func (headers withHeaders) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for key, value := range headers {
		req.Header.Set(key, value)
	}
	return http.DefaultTransport.RoundTrip(req)
}
