package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/internal/wire"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
)

type chatRequest struct {
	Model           string        `json:"model"`
	Messages        []chatMessage `json:"messages"`
	Tools           []chatTool    `json:"tools,omitempty"`
	ReasoningEffort string        `json:"reasoning_effort,omitempty"`
	Stream          bool          `json:"stream"`
	StreamOptions   struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

type chatMessage struct {
	Role             string          `json:"role"`
	Content          *string         `json:"content,omitempty"`
	ReasoningContent string          `json:"reasoning_content,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	ToolCalls        []chatCall      `json:"tool_calls,omitempty"`
	ToolCallID       string          `json:"tool_call_id,omitempty"`
}

type chatCall struct {
	Type     string `json:"type"`
	ID       string `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

// A function describes a tool, in both formats.
type function struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Parameters  *schema.Schema `json:"parameters"`
}

// reasoningMarker is the one native part of a message whose reasoning came in
// reasoning_content. It records that the service uses that field.
const reasoningMarker = `"reasoning_content"`

func newChatRequest(model string, req agent.Request) chatRequest {
	body := chatRequest{Model: model, Stream: true}
	body.StreamOptions.IncludeUsage = true

	if req.System != "" {
		body.Messages = append(body.Messages, chatMessage{Role: "system", Content: &req.System})
	}
	echoReasoning := wantsReasoning(model, req.Messages)
	for _, message := range req.Messages {
		switch {
		case message.Role == agent.User:
			body.Messages = append(body.Messages, chatMessage{Role: "user", Content: &message.Text})
		case message.Role == agent.Tool:
			body.Messages = append(body.Messages, resultMessage(message))
		case !wire.IsSilent(message):
			body.Messages = append(body.Messages, assistantMessage(model, message, echoReasoning))
		}
	}

	for _, tool := range req.Tools {
		described := function{tool.Name, tool.Description, schema.WithoutLargeBounds(tool.ListedSchema())}
		body.Tools = append(body.Tools, chatTool{Type: "function", Function: described})
	}
	return body
}

// wantsReasoning reports whether reasoning_content has to come back. DeepSeek
// and Kimi insist on it, while some services that never send it refuse it.
func wantsReasoning(model string, history []agent.Message) bool {
	name := strings.ToLower(model)
	if strings.HasPrefix(name, "deepseek") || strings.HasPrefix(name, "kimi") {
		return true
	}
	return slices.ContainsFunc(history, func(message agent.Message) bool {
		native := message.Native
		return native.Model == model && len(native.Parts) == 1 && string(native.Parts[0]) == reasoningMarker
	})
}

func assistantMessage(model string, message agent.Message, echoReasoning bool) chatMessage {
	out := chatMessage{Role: "assistant"}
	if message.Text != "" {
		out.Content = &message.Text
	}
	if echoReasoning {
		out.ReasoningContent = cmp.Or(message.Reasoning, " ") // Kimi takes "" for a missing field
	}
	sameModel := message.Native.Model == model
	if sameModel {
		out.ReasoningDetails = message.Native.Details
	}

	for _, call := range message.Calls {
		sent := chatCall{Type: "function", ID: call.ID}
		sent.Function.Name = call.Name
		sent.Function.Arguments = call.Args
		if sameModel {
			sent.ExtraContent = call.Extra
		}
		out.ToolCalls = append(out.ToolCalls, sent)
	}
	return out
}

func resultMessage(message agent.Message) chatMessage {
	text := message.Text
	if count := len(message.Images); count > 0 {
		text += fmt.Sprintf("\n[%d images were left out: this model's API takes none in a result]", count)
	}
	return chatMessage{Role: "tool", Content: &text, ToolCallID: message.CallID}
}
