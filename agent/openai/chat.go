package openai

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/internal/wire"
)

// Chat returns a model that speaks Chat Completions.
func Chat(options Options) agent.Model {
	return &chat{name: options.Model, service: sdk.NewChatCompletionService(options.forSDK()...)}
}

type chat struct {
	name    string
	service sdk.ChatCompletionService
}

func (c *chat) Reply(ctx context.Context, req agent.Request, stream func(agent.Event)) (agent.Reply, error) {
	params := sdk.ChatCompletionNewParams{
		Model:         c.name,
		Messages:      c.messages(req),
		StreamOptions: sdk.ChatCompletionStreamOptionsParam{IncludeUsage: sdk.Bool(true)},
	}
	params.SetExtraFields(map[string]any{"stream": true})
	for _, tool := range req.Tools {
		function := sdk.FunctionDefinitionParam{Name: tool.Name, Description: sdk.String(tool.Description)}
		schema := tool.InputSchema.CloneSchemas()
		dropLargeBounds(schema)
		function.SetExtraFields(map[string]any{"parameters": schema})
		params.Tools = append(params.Tools, sdk.ChatCompletionFunctionTool(function))
	}
	var res *http.Response
	if _, err := c.service.New(ctx, params, option.WithResponseBodyInto(&res)); err != nil {
		return agent.Reply{}, err
	}
	return readChat(res, c.name, stream)
}

// dropLargeBounds spares llama.cpp, which spells a bound out in its grammar and
// gives up on all tools if one is large. The gate still enforces it.
func dropLargeBounds(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	for _, bound := range []**int{&schema.MaxLength, &schema.MaxItems} {
		if *bound != nil && **bound >= 1000 {
			*bound = nil
		}
	}
	for _, part := range slices.Concat(slices.Collect(maps.Values(schema.Properties)), schema.AnyOf, schema.OneOf, schema.AllOf) {
		dropLargeBounds(part)
	}
	dropLargeBounds(schema.Items)
}

func (c *chat) messages(req agent.Request) (messages []sdk.ChatCompletionMessageParamUnion) {
	if req.System != "" {
		messages = append(messages, sdk.SystemMessage(req.System))
	}
	echo := c.wantsReasoning(req.Messages)
	for _, message := range req.Messages {
		switch {
		case message.Role == agent.User:
			messages = append(messages, sdk.UserMessage(message.Text))
		case message.Role == agent.Tool:
			text := message.Text
			if count := len(message.Images); count > 0 {
				text += fmt.Sprintf("\n[%d images were left out: this model's API takes none in a result]", count)
			}
			messages = append(messages, sdk.ToolMessage(text, message.CallID))
		case !wire.Silent(message):
			messages = append(messages, c.assistantMessage(message, echo))
		}
	}
	return messages
}

// wantsReasoning reports whether reasoning_content has to come back. DeepSeek
// and Kimi insist on it, while some services that never send it refuse it.
func (c *chat) wantsReasoning(history []agent.Message) bool {
	name := strings.ToLower(c.name)
	return strings.HasPrefix(name, "deepseek") || strings.HasPrefix(name, "kimi") ||
		slices.ContainsFunc(history, func(m agent.Message) bool { return m.Native.Model == c.name && m.Native.Parts != nil })
}

func (c *chat) assistantMessage(message agent.Message, echo bool) sdk.ChatCompletionMessageParamUnion {
	var param sdk.ChatCompletionAssistantMessageParam
	if message.Text != "" {
		param.Content.OfString = sdk.String(message.Text)
	}
	if echo {
		param.SetExtraFields(map[string]any{"reasoning_content": cmp.Or(message.Reasoning, " ")}) // Kimi takes "" for none
	}
	for _, call := range message.Calls {
		function := &sdk.ChatCompletionMessageFunctionToolCallParam{
			ID:       call.ID,
			Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: call.Args},
		}
		if call.Extra != nil && message.Native.Model == c.name {
			function.SetExtraFields(map[string]any{"extra_content": call.Extra})
		}
		param.ToolCalls = append(param.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: function})
	}
	return sdk.ChatCompletionMessageParamUnion{OfAssistant: &param}
}
