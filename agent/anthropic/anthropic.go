// Package anthropic supplies models that speak Anthropic's Messages API, with
// prompt caching. Nothing is read from the environment but the proxy.
package anthropic

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/internal/wire"
)

// Options say which model to ask, and where.
type Options struct {
	Model     string
	APIKey    string // or a relay's token
	BaseURL   string // Anthropic's own if empty
	MaxTokens int    // of one reply; 16,384 if zero

	Patience  time.Duration     // the longest silence before a retry; 5 minutes if zero
	Transport http.RoundTripper // http.DefaultTransport if nil
}

// New returns a model.
func New(options Options) agent.Model {
	const official = "https://api.anthropic.com"
	baseURL := cmp.Or(options.BaseURL, official)
	forSDK := []option.RequestOption{
		option.WithBaseURL(baseURL),
		option.WithMaxRetries(0),
		option.WithHTTPClient(wire.Client{Transport: options.Transport, Patience: options.Patience}),
	}
	if options.APIKey != "" {
		forSDK = append(forSDK, option.WithAPIKey(options.APIKey))
		if baseURL != official { // relays differ in which of the two headers they read
			forSDK = append(forSDK, option.WithHeader("X-Api-Key", options.APIKey))
		}
	}
	// NewClient would send what it finds in the environment to any address.
	return &model{name: options.Model, maxTokens: cmp.Or(options.MaxTokens, 16_384), forSDK: forSDK}
}

type model struct {
	name      string
	maxTokens int
	forSDK    []option.RequestOption
}

type block = sdk.ContentBlockParamUnion

// Reply marks two prefixes for the cache: the tools with the system prompt,
// which other conversations share, and the whole history, for the next turn.
func (m *model) Reply(ctx context.Context, req agent.Request, stream func(agent.Event)) (agent.Reply, error) {
	cached := sdk.NewCacheControlEphemeralParam()
	params := sdk.MessageNewParams{Model: m.name, MaxTokens: int64(m.maxTokens), Messages: m.messages(req.Messages)}
	params.SetExtraFields(map[string]any{"stream": true})
	for _, tool := range req.Tools {
		schema := param.Override[sdk.ToolInputSchemaParam](tool.InputSchema)
		params.Tools = append(params.Tools, sdk.ToolUnionParam{OfTool: &sdk.ToolParam{Name: tool.Name, Description: sdk.String(tool.Description), InputSchema: schema}})
	}
	if req.System != "" {
		params.System = []sdk.TextBlockParam{{Text: req.System, CacheControl: cached}}
	}
	if count := len(params.Messages); count > 0 && params.Messages[count-1].OfUser != nil {
		blocks := params.Messages[count-1].OfUser.Content
		*blocks[len(blocks)-1].GetCacheControl() = cached
	}
	var res *http.Response
	client := sdk.Client{Options: m.forSDK}
	if err := client.Post(ctx, "v1/messages", params, &res); err != nil {
		return agent.Reply{}, err
	}
	return readMessage(res, m.name, stream)
}

// messages puts all of a turn's results in the next user message, ahead of any text.
func (m *model) messages(history []agent.Message) (messages []sdk.MessageParam) {
	var user *sdk.UserMessageParam
	addForUser := func(b block) {
		if user == nil {
			user = &sdk.UserMessageParam{}
			messages = append(messages, sdk.MessageParam{OfUser: user})
		}
		user.Content = append(user.Content, b)
	}
	for _, message := range wire.UniqueIDs(history) {
		switch {
		case message.Role == agent.User:
			addForUser(sdk.NewTextBlock(message.Text))
		case message.Role == agent.Tool:
			addForUser(resultBlock(message))
		case !wire.Silent(message):
			user, messages = nil, append(messages, sdk.NewAssistantMessage(m.assistantBlocks(message)...))
		}
	}
	return messages
}

// assistantBlocks replays thinking unchanged, and in its place among the calls.
func (m *model) assistantBlocks(message agent.Message) (blocks []block) {
	calls := message.Calls
	addCall := func() {
		blocks, calls = append(blocks, sdk.NewToolUseBlock(calls[0].ID, json.RawMessage(calls[0].Args), calls[0].Name)), calls[1:]
	}
	if message.Native.Model == m.name {
		for _, part := range message.Native.Parts {
			if kind, _ := wire.Head(part); kind != "tool_use" {
				blocks = append(blocks, param.Override[block](part))
			} else if len(calls) > 0 {
				addCall()
			}
		}
	}
	if blocks == nil && strings.TrimSpace(message.Text) != "" {
		blocks = append(blocks, sdk.NewTextBlock(message.Text))
	}
	for len(calls) > 0 {
		addCall()
	}
	return blocks
}

func resultBlock(message agent.Message) block {
	result := &sdk.ToolResultBlockParam{ToolUseID: message.CallID, IsError: sdk.Bool(message.Outcome != miniclaw.OK)}
	if strings.TrimSpace(message.Text) != "" { // a blank text block is refused
		result.Content = append(result.Content, sdk.ToolResultBlockParamContentUnion{OfText: &sdk.TextBlockParam{Text: message.Text}})
	}
	for _, image := range message.Images {
		picture := sdk.NewImageBlockBase64(image.MIMEType, base64.StdEncoding.EncodeToString(image.Data))
		result.Content = append(result.Content, sdk.ToolResultBlockParamContentUnion{OfImage: picture.OfImage})
	}
	return block{OfToolResult: result}
}
