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
)

// call passes one call on. Tool is the server's own name for it.
func (s *server) call(ctx context.Context, tool string, args json.RawMessage) (miniclaw.Result, error) {
	params := &mcp.CallToolParams{Name: tool, Arguments: args}
	reply, err := s.callOnce(ctx, params)
	if errors.Is(err, mcp.ErrSessionMissing) { // the server restarted, and has not run the call
		reply, err = s.callOnce(ctx, params)
	}
	if err != nil {
		return miniclaw.Result{}, err
	}
	return resultOf(reply, miniclaw.WantsWhole(ctx))
}

func (s *server) callOnce(ctx context.Context, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	r, err := s.healthyRun(ctx)
	if err != nil {
		return nil, err
	}

	answered := func() {}
	if deadline, ok := ctx.Deadline(); ok && r.link.child != nil {
		answered = r.watchdog.expect(deadline, func() { s.stopIfHung(r) })
	}
	reply, err := callTraced(ctx, r.link.session, params)
	if err != nil && ctx.Err() != nil {
		return nil, err
	}
	answered()

	if err == nil {
		return reply, nil
	}
	if !r.link.isLost(err) {
		return nil, fmt.Errorf("server %s: %w", s.name, err)
	}

	r.stop()
	<-r.ended
	err = fmt.Errorf("server %s: %w; the next call connects anew", s.name, r.link.explain(err))
	if miniclaw.CallFrom(ctx).Tool.Effect != miniclaw.Read {
		err = fmt.Errorf("%w, and this one's change may have happened", err)
	}
	return nil, err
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

// resultOf returns a server's reply as our result. Whole says that a program reads it.
func resultOf(reply *mcp.CallToolResult, whole bool) (miniclaw.Result, error) {
	var result miniclaw.Result
	var texts []string
	for _, content := range reply.Content {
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
	if result.Images == nil || whole {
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

	data, err := json.Marshal(content)
	if err != nil || data[0] == '{' {
		return data, err
	}
	return fmt.Appendf(nil, `{"result":%s}`, data), nil
}
