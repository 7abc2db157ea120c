package modeltest

import (
	"encoding/json"
	"slices"
	"strings"
)

// responses is the Responses format.
func responses(req *Request, turn Turn) (stream, error) {
	var body struct {
		Stream       bool
		Store        *bool
		Instructions string
		Input        []struct {
			Type, Role, Name, Arguments string
			Content, Output             content
			CallID                      string `json:"call_id"`
			Encrypted                   string `json:"encrypted_content"`
		}
	}
	if err := json.Unmarshal([]byte(req.Body), &body); err != nil {
		return stream{}, err
	}

	var l ledger
	l.require(body.Stream && body.Store != nil && !*body.Store, "not a request for an unstored stream")
	req.System = body.Instructions
	for i, item := range body.Input {
		req.Images = slices.Concat(req.Images, item.Content.images, item.Output.images)
		switch item.Type {
		case "function_call":
			l.call(item.CallID, item.Name, item.Arguments)
		case "function_call_output":
			l.result(item.CallID)
			req.Results = append(req.Results, item.Output.text)
		case "reasoning":
			thought, whole := strings.CutPrefix(item.Encrypted, "sealed:")
			followed := i+1 < len(body.Input) && body.Input[i+1].Role != "user"
			l.require(whole && followed, "reasoning is incomplete, or lacks the item after it")
			req.Thought = append(req.Thought, thought)
		default:
			l.requireAnswered()
			if item.Role == "user" {
				req.Prompts = append(req.Prompts, item.Content.text)
			}
		}
	}
	return responsesStream(turn), l.close()
}

func responsesStream(turn Turn) stream {
	var s stream
	addItem := func(deltaType, text string, done object) {
		s.content = append(s.content, object{"type": "response.output_item.added", "item": object{"type": done["type"]}})
		for _, piece := range halves(text) {
			s.content = append(s.content, object{"type": "response." + deltaType + ".delta", "delta": piece})
		}
		s.content = append(s.content, object{"type": "response.output_item.done", "item": done})
	}

	if turn.Reasoning != "" {
		item := object{"type": "reasoning", "encrypted_content": "sealed:" + turn.Reasoning}
		addItem("reasoning_summary_text", turn.Reasoning, item)
	}
	if turn.Text != "" {
		parts := []object{{"type": "output_text", "text": turn.Text}}
		addItem("output_text", turn.Text, object{"type": "message", "role": "assistant", "content": parts})
	}
	for _, call := range turn.Calls {
		item := object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Args}
		addItem("function_call_arguments", call.Args, item)
	}

	response := object{"usage": object{
		"input_tokens":         inputTokens,
		"input_tokens_details": object{"cached_tokens": cachedTokens},
		"output_tokens":        outputTokens,
	}}
	end := "response.completed"
	if turn.Cut {
		end = "response.incomplete"
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	s.finish = []object{{"type": end, "response": response}}
	return s
}
