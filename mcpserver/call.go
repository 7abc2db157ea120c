package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
)

// The names of our questions in inputRequests and inputResponses.
const (
	approvalKey = "approval"
	formKey     = "form"
)

// A client is whoever made a call, and the ways to reach them while it runs.
type client struct {
	// caller is nil for the client on stdio.
	caller *miniclaw.Caller
	// notify sends a notification.
	notify func(data []byte)
	// ask, if not nil, puts a question to the client's user and returns their reply.
	ask func(context.Context, *mcp.ElicitParams) miniclaw.FormReply
	// endings are done once the client has hung up, or the server is ending.
	endings []context.Context
	// gone is done once the client can send no further request. It may be nil.
	gone <-chan struct{}
	// revision is that of the handshake, if it is known.
	revision string
}

// A callResult is the result of tools/call.
type callResult struct {
	Meta          map[string]any          `json:"_meta,omitempty"`
	Content       []any                   `json:"content,omitempty"`
	Structured    json.RawMessage         `json:"structuredContent,omitempty"`
	IsError       bool                    `json:"isError,omitempty"`
	ResultType    string                  `json:"resultType,omitempty"`
	InputRequests map[string]inputRequest `json:"inputRequests,omitempty"`
	RequestState  string                  `json:"requestState,omitempty"`
}

type (
	textContent struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	imageContent struct {
		Type     string `json:"type"`
		MIMEType string `json:"mimeType"`
		Data     []byte `json:"data"`
	}
	linkContent struct {
		Type        string `json:"type"`
		URI         string `json:"uri"`
		Name        string `json:"name"`
		Description string `json:"description,omitempty"`
		MIMEType    string `json:"mimeType,omitempty"`
	}
	inputRequest struct {
		Method string            `json:"method"`
		Params *mcp.ElicitParams `json:"params"`
	}
)

// callTool answers tools/call. It returns a result or an error.
func (s *Server) callTool(ctx context.Context, c client, p *params) (*callResult, *jsonrpc.Error) {
	req := miniclaw.Request{
		Tool:       p.Name,
		Args:       p.Arguments,
		OnProgress: progressTo(c, p.Meta.ProgressToken),
	}
	switch {
	case strings.HasPrefix(p.RequestState, pausedMark):
		return s.resume(ctx, c, p, req)
	case p.isStateless() && p.Meta.Capabilities.canAsk() && c.gone != nil:
		return s.startPausable(ctx, c, p, req)
	case c.ask != nil:
		req.OnForm = func(ctx context.Context, form miniclaw.Form) miniclaw.FormReply {
			return c.ask(ctx, elicitationOf(form))
		}
	}
	return s.callApproved(ctx, c, p, req)
}

// callApproved makes a call, and has it approved if it must be.
func (s *Server) callApproved(
	ctx context.Context, c client, p *params, req miniclaw.Request,
) (*callResult, *jsonrpc.Error) {
	// The state needs no signature: it is a random id that the gate accepts
	// only for this caller, tool and arguments, and only once.
	response, asked := p.InputResponses[approvalKey]
	req.Answer = answerOf(p.RequestState, response.Action)
	req.Attended = c.ask != nil
	if p.isStateless() {
		req.Attended = !asked && p.Meta.Capabilities.canAsk()
	}
	result := s.callGate(ctx, c, req)

	if approval := result.Approval; result.Outcome == miniclaw.Waiting {
		switch {
		case p.RequestState != "" && p.RequestState != approval.ID:
			return nil, invalidParams("the answer is not for this call, or came too late; make the call again")
		case len(approval.Approvers) > 0: // the client's own user cannot answer
			if s.awaitApprovers(ctx, c, &req, *approval) {
				result = s.callGate(ctx, c, req)
			}
		case req.Attended && p.isStateless():
			question := map[string]inputRequest{approvalKey: {"elicitation/create", questionOf(approval)}}
			return s.inRevision(p, &callResult{InputRequests: question, RequestState: approval.ID}), nil
		case req.Attended:
			req.Answer = answerOf(approval.ID, c.ask(ctx, questionOf(approval)).Action)
			req.Attended = false // with no answer, the result says how to give one in another way
			if ctx.Err() == nil {
				result = s.callGate(ctx, c, req)
			}
		}
	}
	if result.Outcome == miniclaw.Invalid && errors.Is(result.Err(), miniclaw.ErrUnknownTool) {
		return nil, invalidParams(result.Text)
	}
	if !p.isStateless() && c.revision < linksRevision {
		result.Links = nil
	}
	return s.inRevision(p, resultOf(result)), nil
}

// callGate takes the registry anew for each try, so that a call that has waited for
// an answer is judged by the rules that are then in force.
func (s *Server) callGate(ctx context.Context, c client, req miniclaw.Request) miniclaw.Result {
	o, lease := s.current.Acquire()
	defer lease.Done()
	req.Caller = o.options.Caller
	if c.caller != nil {
		req.Caller = *c.caller
	}
	return o.registry.Call(ctx, req)
}

func invalidParams(text string) *jsonrpc.Error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: text}
}

// progressTo returns nil if the client gave no token, and so wants no progress.
func progressTo(c client, token json.RawMessage) func(miniclaw.Progress) {
	if idKey(token) == nil || c.notify == nil {
		return nil
	}
	return func(p miniclaw.Progress) {
		notice := mcp.ProgressNotificationParams{ProgressToken: token, Progress: p.Done, Total: p.Total, Message: p.Message}
		if params, err := exactjson.Marshal(notice); err == nil { // NaN is no progress
			c.notify(outgoing{Method: "notifications/progress", Params: params}.encode())
		}
	}
}

func resultOf(result miniclaw.Result) *callResult {
	out := &callResult{Structured: result.Structured, IsError: result.Outcome != miniclaw.OK}
	if result.Text != "" || len(result.Images) == 0 {
		out.Content = append(out.Content, textContent{"text", result.Text})
	}
	for _, image := range result.Images {
		out.Content = append(out.Content, imageContent{"image", image.MIMEType, image.Data})
	}
	for _, link := range result.Links {
		out.Content = append(out.Content,
			linkContent{"resource_link", link.URI, link.Name, link.Description, link.MIMEType})
	}
	return out
}

// inRevision adds what the stateless revision wants in every result.
func (s *Server) inRevision(p *params, result *callResult) *callResult {
	if !p.isStateless() {
		return result
	}
	result.Meta = map[string]any{mcp.MetaKeyServerInfo: s.info}
	result.ResultType = "complete"
	if result.InputRequests != nil {
		result.ResultType = "input_required"
	}
	return result
}

func questionOf(approval *miniclaw.Approval) *mcp.ElicitParams {
	text := fmt.Sprintf("%s\nAllow %s with these arguments?\n%s", approval.Reason, approval.Tool, approval.Args)
	return elicitationOf(miniclaw.Form{Message: strings.TrimSpace(text)})
}

func elicitationOf(form miniclaw.Form) *mcp.ElicitParams {
	if form.Schema == nil {
		form.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return &mcp.ElicitParams{Mode: "form", Message: form.Message, RequestedSchema: form.Schema}
}

// answerOf takes a cancelled question for no answer: that is what a client with
// nobody watching sends.
func answerOf(id, action string) miniclaw.Answer {
	if action != "accept" && action != "decline" {
		return miniclaw.Answer{}
	}
	return miniclaw.Answer{ID: id, Yes: action == "accept"}
}

// callToolForSDK answers the rare call that is valid but has gone to the SDK, such as one in a batch over HTTP.
func (s *Server) callToolForSDK(ctx context.Context, call *mcp.CallToolRequest) (mcp.Result, error) {
	var p params
	if err := reencode(call.Params, &p); err != nil {
		return nil, invalidParams(err.Error())
	}
	var c client
	if caller, ok := ctx.Value(callerKey{}).(miniclaw.Caller); ok {
		c.caller = &caller
	}
	result, failure := s.callTool(tracing.Continue(ctx, p.Meta.Parent), c, &p)
	if failure != nil {
		return nil, failure
	}
	var out mcp.CallToolResult
	if err := reencode(result, &out); err != nil {
		return nil, err
	}
	if result.Structured != nil {
		out.StructuredContent = result.Structured // with its numbers as they were
	}
	return &out, nil
}

func reencode(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
