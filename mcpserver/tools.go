package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
)

// Describe returns tools as tools/list gives them.
func Describe(tools []miniclaw.Tool) []*mcp.Tool {
	described := make([]*mcp.Tool, len(tools))
	for i, tool := range tools {
		irreversible := tool.Effect == miniclaw.Irreversible
		described[i] = &mcp.Tool{
			Name: tool.Name, Title: tool.Title, Description: tool.Description, InputSchema: tool.InputSchema,
			Annotations: &mcp.ToolAnnotations{
				Title:           tool.Title,
				ReadOnlyHint:    tool.Effect == miniclaw.Read,
				IdempotentHint:  tool.Effect == miniclaw.Read,
				DestructiveHint: &irreversible,
			},
		}
		// A read may well reach outside, which is what an absent hint means.
		if tool.Effect != miniclaw.Read {
			described[i].Annotations.OpenWorldHint = &irreversible
		}
		if tool.OutputSchema != nil {
			described[i].OutputSchema = tool.OutputSchema
		}
	}
	return described
}

func (s *Server) callTool(ctx context.Context, caller miniclaw.Caller, call *mcp.CallToolRequest) (mcp.Result, error) {
	req := miniclaw.Request{Caller: caller, Tool: call.Params.Name, Args: call.Params.Arguments}
	if token := call.Params.GetProgressToken(); token != nil {
		req.OnProgress = func(p miniclaw.Progress) {
			// A client that has gone needs no progress.
			_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: p.Done, Total: p.Total, Message: p.Message,
			})
		}
	}
	reply, asked := call.Params.InputResponses[approvalKey].(*mcp.ElicitResult)
	// The state needs no signature: it is a random id that the gate accepts
	// only for this caller, tool and arguments, and only once.
	req.Answer = answerOf(call.Params.RequestState, reply)

	result := s.registry.Call(ctx, req)
	if state := call.Params.RequestState; result.Outcome == miniclaw.Waiting && state != "" && state != result.Approval.ID {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "the answer is not for this call, or came too late; make the call again"}
	}
	if result.Outcome == miniclaw.Waiting && !asked && canAsk(call) {
		question := questionOf(result.Approval)
		if call.ProtocolVersion() >= firstRetryingRevision {
			return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{approvalKey: question}, RequestState: result.Approval.ID}, nil
		}
		// If the question fails, the result already says how else to approve.
		reply, _ := call.Session.Elicit(ctx, question)
		if req.Answer = answerOf(result.Approval.ID, reply); req.Answer.ID != "" {
			result = s.registry.Call(ctx, req)
		}
	}
	if result.Outcome == miniclaw.Invalid {
		if errors.Is(result.Err(), miniclaw.ErrUnknownTool) {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: result.Text}
		}
	}
	return toolResult(result), nil
}

func toolResult(result miniclaw.Result) *mcp.CallToolResult {
	out := &mcp.CallToolResult{IsError: result.Outcome != miniclaw.OK}
	if result.Text != "" || len(result.Images) == 0 {
		out.Content = append(out.Content, &mcp.TextContent{Text: result.Text})
	}
	for _, image := range result.Images {
		out.Content = append(out.Content, &mcp.ImageContent{MIMEType: image.MIMEType, Data: image.Data})
	}
	if result.Structured != nil {
		out.StructuredContent = result.Structured
	}
	return out
}

const (
	// From this revision on, a server asks by returning, and the client calls again.
	firstRetryingRevision = "2026-07-28"
	approvalKey           = "approval"
)

func canAsk(call *mcp.CallToolRequest) bool {
	client := call.ClientCapabilities()
	return client != nil && client.Elicitation != nil && (client.Elicitation.Form != nil || client.Elicitation.URL == nil)
}

func questionOf(approval *miniclaw.Approval) *mcp.ElicitParams {
	return &mcp.ElicitParams{
		Mode:            "form",
		Message:         fmt.Sprintf("Allow %s with these arguments?\n%s", approval.Tool, approval.Args),
		RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
	}
}

// answerOf takes a cancelled question for no answer: that is what a client with
// nobody watching sends.
func answerOf(id string, reply *mcp.ElicitResult) miniclaw.Answer {
	if reply == nil || reply.Action != "accept" && reply.Action != "decline" {
		return miniclaw.Answer{}
	}
	return miniclaw.Answer{ID: id, Yes: reply.Action == "accept"}
}
