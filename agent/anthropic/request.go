package anthropic

import (
	"encoding/json"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/internal/wire"
	"github.com/miniclaw/miniclaw/internal/lib/schema"
)

type request struct {
	Model     string   `json:"model"`
	MaxTokens int      `json:"max_tokens"`
	System    []*block `json:"system,omitempty"`
	Messages  []turn   `json:"messages"`
	Tools     []tool   `json:"tools,omitempty"`
	Stream    bool     `json:"stream"`
}

type tool struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	InputSchema *schema.Schema `json:"input_schema"`
}

// A turn is a message as the API has it: the user's and the assistant's alternate.
type turn struct {
	Role    string `json:"role"`
	Content []any  `json:"content"` // each a *block, or the JSON of one that the model sent
}

// A block is a piece of a turn. Its type says which fields are set.
type block struct {
	Type         string        `json:"type"`
	CacheControl *cacheControl `json:"cache_control,omitempty"`

	Text   string       `json:"text,omitempty"`
	Source *imageSource `json:"source,omitempty"`

	// Of a tool_use.
	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	// Of a tool_result.
	ToolUseID string   `json:"tool_use_id,omitempty"`
	IsError   *bool    `json:"is_error,omitempty"`
	Content   []*block `json:"content,omitempty"`
}

type cacheControl struct {
	Type string `json:"type"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// newRequest marks two prefixes for the cache: the tools with the system prompt,
// which other conversations share, and the whole history, for the next turn.
func (m *model) newRequest(req agent.Request) request {
	cached := &cacheControl{Type: "ephemeral"}
	body := request{Model: m.name, MaxTokens: m.maxTokens, Stream: true}
	if req.System != "" {
		body.System = []*block{{Type: "text", Text: req.System, CacheControl: cached}}
	}
	for _, t := range req.Tools {
		body.Tools = append(body.Tools, tool{Name: t.Name, Description: t.Description, InputSchema: t.ListedSchema()})
	}

	var last *block // the latest block, if it is the user's
	for _, message := range wire.UniqueIDs(req.Messages) {
		switch {
		case message.Role == agent.User:
			for _, last = range append(imageBlocks(message.Images), textBlocks(message.Text)...) {
				body.addForUser(last)
			}
		case message.Role == agent.Tool:
			last = resultBlock(message)
			body.addForUser(last)
		case !wire.IsSilent(message):
			last = nil
			body.Messages = append(body.Messages, turn{Role: "assistant", Content: m.assistantBlocks(message)})
		}
	}
	if last != nil {
		last.CacheControl = cached
	}
	return body
}

// addForUser keeps the results of one reply, and any text after them, in one turn of the user.
func (r *request) addForUser(b *block) {
	if len(r.Messages) == 0 || r.Messages[len(r.Messages)-1].Role != "user" {
		r.Messages = append(r.Messages, turn{Role: "user"})
	}
	user := &r.Messages[len(r.Messages)-1]
	user.Content = append(user.Content, b)
}

// assistantBlocks replays thinking unchanged, and in its place among the calls.
func (m *model) assistantBlocks(message agent.Message) []any {
	var blocks []any
	calls := message.Calls
	for _, part := range wire.Parts(message, m.name, "thinking", "redacted_thinking") {
		if part.Type != "tool_use" {
			blocks = append(blocks, part.JSON)
		} else if len(calls) > 0 {
			blocks = append(blocks, callBlock(calls[0]))
			calls = calls[1:]
		}
	}

	if blocks == nil && strings.TrimSpace(message.Text) != "" {
		blocks = append(blocks, textBlock(message.Text))
	}
	for _, call := range calls {
		blocks = append(blocks, callBlock(call))
	}
	return blocks
}

func textBlock(text string) *block { return &block{Type: "text", Text: text} }

func callBlock(call agent.Call) *block {
	return &block{Type: "tool_use", ID: call.ID, Name: call.Name, Input: json.RawMessage(call.Args)}
}

func resultBlock(message agent.Message) *block {
	result := &block{Type: "tool_result", ToolUseID: message.CallID, IsError: new(message.Outcome != miniclaw.OK)}
	result.Content = append(textBlocks(message.Text), imageBlocks(message.Images)...)
	return result
}

// textBlocks returns no block for blank text, which is refused.
func textBlocks(text string) []*block {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return []*block{textBlock(text)}
}

func imageBlocks(images []miniclaw.Image) []*block {
	var blocks []*block
	for _, image := range images {
		source := &imageSource{Type: "base64", MediaType: image.MIMEType, Data: image.Data}
		blocks = append(blocks, &block{Type: "image", Source: source})
	}
	return blocks
}
