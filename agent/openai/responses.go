package openai

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	api "github.com/openai/openai-go/v3/responses"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/internal/wire"
)

// Responses returns a model that speaks the Responses API. It asks OpenAI to
// store nothing, and carries the encrypted reasoning itself.
func Responses(options Options) agent.Model {
	return &responses{name: options.Model, service: api.NewResponseService(options.forSDK()...)}
}

type responses struct {
	name    string
	service api.ResponseService
}

type inputItem = api.ResponseInputItemUnionParam

func (r *responses) Reply(ctx context.Context, req agent.Request, stream func(agent.Event)) (agent.Reply, error) {
	params := api.ResponseNewParams{
		Model:   r.name,
		Store:   sdk.Bool(false),
		Include: []api.ResponseIncludable{api.ResponseIncludableReasoningEncryptedContent},
	}
	params.SetExtraFields(map[string]any{"stream": true})
	if req.System != "" {
		params.Instructions = sdk.String(req.System)
	}
	for _, message := range wire.UniqueIDs(req.Messages) {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, r.items(message)...)
	}
	for _, tool := range req.Tools {
		// Strict mode would make every optional parameter required.
		function := &api.FunctionToolParam{Name: tool.Name, Description: sdk.String(tool.Description), Strict: sdk.Bool(false)}
		function.SetExtraFields(map[string]any{"parameters": tool.InputSchema})
		params.Tools = append(params.Tools, api.ToolUnionParam{OfFunction: function})
	}
	var res *http.Response
	if _, err := r.service.New(ctx, params, option.WithResponseBodyInto(&res)); err != nil {
		return agent.Reply{}, err
	}
	return readResponse(res, r.name, stream)
}

func (r *responses) items(message agent.Message) (items []inputItem) {
	switch {
	case message.Role == agent.User:
		return []inputItem{api.ResponseInputItemParamOfMessage(message.Text, api.EasyInputMessageRoleUser)}
	case message.Role == agent.Tool:
		return []inputItem{resultItem(message)}
	case wire.Silent(message):
		return nil
	}
	calls := message.Calls
	if message.Native.Model == r.name {
		for _, part := range message.Native.Parts {
			if kind, id := wire.Head(part); kind != "function_call" {
				items = append(items, param.Override[inputItem](part))
			} else if len(calls) > 0 {
				items, calls = append(items, callItem(calls[0], id)), calls[1:]
			}
		}
	}
	if items == nil && message.Text != "" {
		items = append(items, api.ResponseInputItemParamOfMessage(message.Text, api.EasyInputMessageRoleAssistant))
	}
	for _, call := range calls {
		items = append(items, callItem(call, ""))
	}
	return items
}

func callItem(call agent.Call, itemID string) inputItem {
	item := &api.ResponseFunctionToolCallParam{CallID: call.ID, Name: call.Name, Arguments: call.Args}
	if itemID != "" {
		item.ID = sdk.String(itemID)
	}
	return inputItem{OfFunctionCall: item}
}

func resultItem(message agent.Message) inputItem {
	item := &api.ResponseInputItemFunctionCallOutputParam{CallID: sdk.String(message.CallID)}
	if len(message.Images) == 0 {
		item.Output.OfString = sdk.String(message.Text)
		return inputItem{OfFunctionCallOutput: item}
	}
	parts := api.ResponseFunctionCallOutputItemListParam{{OfInputText: &api.ResponseInputTextContentParam{Text: message.Text}}}
	for _, image := range message.Images {
		url := "data:" + image.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		parts = append(parts, api.ResponseFunctionCallOutputItemUnionParam{OfInputImage: &api.ResponseInputImageContentParam{ImageURL: sdk.String(url)}})
	}
	item.Output.OfResponseFunctionCallOutputItemArray = parts
	return inputItem{OfFunctionCallOutput: item}
}

type responseEvent struct {
	Type     string
	Delta    string
	Item     json.RawMessage
	Response struct {
		Error      json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input   int `json:"input_tokens"`
			Output  int `json:"output_tokens"`
			Details struct {
				Cached int `json:"cached_tokens"`
			} `json:"input_tokens_details"`
		}
	}
}

// readResponse takes items only when they are done: before that, their
// reasoning may be incomplete and their ids may change.
func readResponse(res *http.Response, model string, stream func(agent.Event)) (agent.Reply, error) {
	draft, native := wire.Draft{Stream: stream}, agent.Native{Model: model}
	var calls []agent.Call
	for data, err := range events(res) {
		var event responseEvent
		if err = cmp.Or(err, json.Unmarshal(data, &event)); err != nil {
			return agent.Reply{}, wire.Dropped(err)
		}
		switch event.Type {
		case "response.output_text.delta", "response.refusal.delta":
			draft.Say(event.Delta)
		case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
			draft.Think(event.Delta)
		case "response.output_item.done":
			native.Parts = append(native.Parts, event.Item)
			var item struct {
				Type, Name, Arguments string
				CallID                string `json:"call_id"`
			}
			if json.Unmarshal(event.Item, &item) == nil && item.Type == "function_call" {
				calls = append(calls, agent.Call{ID: item.CallID, Name: item.Name, Args: item.Arguments})
			}
		case "error", "":
			return agent.Reply{}, wire.Failure(http.StatusOK, data)
		case "response.failed":
			return agent.Reply{}, wire.Failure(http.StatusOK, event.Response.Error)
		case "response.completed", "response.incomplete":
			if event.Response.Incomplete.Reason == "content_filter" {
				return agent.Reply{}, wire.Filtered()
			}
			usage := event.Response.Usage
			return agent.Reply{
				Message: draft.Message(calls, native),
				Cut:     event.Type == "response.incomplete",
				Usage:   agent.Usage{Input: usage.Input, Cached: usage.Details.Cached, Output: usage.Output},
			}, nil
		}
	}
	return agent.Reply{}, wire.Dropped(nil)
}
