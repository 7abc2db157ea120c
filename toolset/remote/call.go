package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// A request is sent through a link. Meta is to be its _meta.
type request func(ctx context.Context, l *link, meta mcp.Meta) error

// call passes one call on. Tool is the server's own name for it.
func (s *server) call(ctx context.Context, tool string, args json.RawMessage) (miniclaw.Result, error) {
	var reply *mcp.CallToolResult
	unasked, err := s.send(ctx, func(ctx context.Context, l *link, meta mcp.Meta) (err error) {
		reply, err = callTraced(ctx, l.session, &mcp.CallToolParams{Meta: meta, Name: tool, Arguments: args})
		if err != nil {
			return err
		}
		reply.StructuredContent, err = l.large.redeem(reply.StructuredContent)
		return err
	})
	if err != nil {
		return miniclaw.Result{}, err
	}

	if unasked != "" {
		notice := fmt.Sprintf("[the server asked the user %q, which could not be shown to them]", unasked)
		reply.Content = append(reply.Content, &mcp.TextContent{Text: notice})
	}
	s.prefixURIs(reply.Content...)
	declaresOutput := miniclaw.CallFrom(ctx).Tool.OutputSchema != nil
	return resultOf(reply, miniclaw.WantsWhole(ctx), declaresOutput)
}

// send makes a request for the running handler. Unasked is a question of the server's that reached nobody.
func (s *server) send(ctx context.Context, req request) (unasked string, err error) {
	unasked, err = s.sendOnce(ctx, req)
	if errors.Is(err, mcp.ErrSessionMissing) { // the server restarted, and has not run the call
		return s.sendOnce(ctx, req)
	}
	return unasked, err
}

func (s *server) sendOnce(ctx context.Context, req request) (unasked string, err error) {
	r, err := s.healthyRun(ctx)
	if err != nil {
		return "", err
	}

	call := r.link.calls.begin(ctx, func() (answered func()) {
		if r.link.child == nil {
			return func() {}
		}
		return r.watchdog.expect(miniclaw.CallFrom(ctx).Deadline(ctx), func() { s.stopIfHung(r) })
	})
	err = req(ctx, r.link, call.meta())
	isAbandoned := err != nil && ctx.Err() != nil
	unasked = r.link.calls.end(call, isAbandoned)

	switch {
	case err == nil || isAbandoned:
		return unasked, err
	case errors.Is(err, ErrNeedsLogin):
		return "", r.link.explain(err)
	case !r.link.isLost(err):
		return "", fmt.Errorf("server %s: %w", s.name, err)
	}

	r.stop()
	<-r.ended
	err = fmt.Errorf("server %s: %w; the next call connects anew", s.name, r.link.explain(err))
	if miniclaw.CallFrom(ctx).Tool.Effect != miniclaw.Read {
		err = fmt.Errorf("%w, and this one's change may have happened", err)
	}
	return "", err
}

// healthyRun is readyRun, but first replaces a run whose server has hung.
func (s *server) healthyRun(ctx context.Context) (*run, error) {
	r, err := s.readyRun(ctx)
	if err != nil {
		return nil, err
	}
	s.stopIfHung(r)
	return s.readyRun(ctx)
}

// resultOf returns a server's reply as our result. Whole says that a program reads it, and
// declaresOutput that the tool has an output schema, for which clients demand structured content.
func resultOf(reply *mcp.CallToolResult, whole, declaresOutput bool) (miniclaw.Result, error) {
	var result miniclaw.Result
	var texts []string
	for _, content := range reply.Content {
		if link, ok := content.(*mcp.ResourceLink); ok {
			result.Links = append(result.Links, miniclaw.Link{
				URI: link.URI, Name: link.Name, Description: link.Description, MIMEType: link.MIMEType,
			})
		}
		if image, ok := content.(*mcp.ImageContent); ok {
			result.Images = append(result.Images, miniclaw.Image{MIMEType: image.MIMEType, Data: image.Data})
		} else {
			text, isLeftOut := textOf(content)
			texts = append(texts, text)
			result.Partial = result.Partial || isLeftOut
		}
	}
	result.Text = strings.Join(texts, "\n")

	structured, err := asObject(reply.StructuredContent)
	if err != nil {
		return miniclaw.Result{}, err
	}
	if structured == nil && declaresOutput && !whole && !reply.IsError {
		structured, _ = exactjson.Marshal(map[string]string{"text": result.Text}) // strings always encode
	}
	if result.Images == nil || whole || declaresOutput {
		result.Structured = structured
	} else if result.Text == "" { // a client that is given structured content shows no images
		result.Text = string(structured)
	}

	if reply.IsError {
		reason := cmp.Or(result.Text, string(structured), "the server reported a failure, and gave no reason")
		return result, errors.New(reason)
	}
	return result, nil
}

// textOf returns content as text or, if that leaves it out, says so.
func textOf(content mcp.Content) (text string, isLeftOut bool) {
	switch c := content.(type) {
	case *mcp.TextContent:
		return c.Text, false
	case *mcp.ResourceLink:
		return fmt.Sprintf("[link: %s %s]", c.Name, c.URI), false
	case *mcp.EmbeddedResource:
		r := c.Resource
		if r == nil {
			break
		}
		if len(r.Blob) == 0 {
			return r.Text, false
		}
		return fmt.Sprintf("[%s (%s, %d bytes) is not passed on]", r.URI, r.MIMEType, len(r.Blob)), true
	}
	return "[audio or other content, which is not passed on]", true
}

// asObject encodes structured content, inside {"result": …} unless it is an object.
func asObject(content any) (json.RawMessage, error) {
	if content == nil {
		return nil, nil
	}

	data, err := exactjson.Marshal(content)
	if err != nil || data[0] == '{' {
		return data, err
	}
	return fmt.Appendf(nil, `{"result":%s}`, data), nil
}
