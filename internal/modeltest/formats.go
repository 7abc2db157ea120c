package modeltest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
)

// Every turn costs the same.
const inputTokens, cachedTokens, outputTokens = 100, 60, 7

// chat is as strict as DeepSeek about reasoning.
func chat(req *Request, turn Turn) (content, finish []object, err error) {
	var body struct {
		Model    string
		Stream   bool
		Messages []struct {
			Role, Content string
			Reasoning     string `json:"reasoning_content"`
			CallID        string `json:"tool_call_id"`
			Calls         []struct {
				ID       string
				Function struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
	}
	var l ledger
	l.require(json.Unmarshal([]byte(req.Body), &body) == nil && body.Stream, "not a request for a stream")
	for _, m := range body.Messages {
		if m.Role != "tool" {
			l.settle()
			l.seen = nil // ids may recur in another turn
		}
		switch m.Role {
		case "system":
			req.System = m.Content
		case "user":
			req.Prompts = append(req.Prompts, m.Content)
		case "tool":
			l.result(m.CallID)
			req.Results = append(req.Results, m.Content)
		default:
			l.require(m.Content != "" || len(m.Calls) > 0, "an assistant's message is empty")
			l.require(m.Reasoning != "" || !strings.HasPrefix(body.Model, "deepseek"), "reasoning_content is missing")
			if strings.TrimSpace(m.Reasoning) != "" {
				req.Thought = append(req.Thought, m.Reasoning)
			}
			for _, call := range m.Calls {
				l.call(call.ID, call.Function.Name, call.Function.Arguments)
			}
		}
	}

	delta := func(delta object) {
		content = append(content, object{"choices": []object{{"delta": delta}}, "error": nil})
	}
	for _, piece := range halves(turn.Reasoning) {
		delta(object{"reasoning_content": piece})
	}
	for _, piece := range halves(turn.Text) {
		delta(object{"content": piece})
	}
	for i, call := range turn.Calls {
		delta(object{"tool_calls": []object{{"index": i, "id": call.ID, "function": object{"name": call.Name}, "extra_content": call.Extra}}})
		for _, piece := range halves(call.Args) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	return content, []object{
		{"choices": []object{{"finish_reason": map[bool]string{false: "stop", true: "length"}[turn.Cut]}}},
		{"usage": object{"prompt_tokens": inputTokens, "completion_tokens": outputTokens, "prompt_tokens_details": object{"cached_tokens": cachedTokens}}},
	}, l.close()
}

func responses(req *Request, turn Turn) (content, finish []object, err error) {
	var body struct {
		Stream       bool
		Store        *bool
		Instructions string
		Input        []struct {
			Type, Role, Name, Arguments string
			Content, Output             any
			CallID                      string `json:"call_id"`
			Encrypted                   string `json:"encrypted_content"`
		}
	}
	var l ledger
	l.require(json.Unmarshal([]byte(req.Body), &body) == nil && body.Stream && body.Store != nil && !*body.Store, "not a request for an unstored stream")
	req.System = body.Instructions
	for i, item := range body.Input {
		switch item.Type {
		case "function_call":
			l.call(item.CallID, item.Name, item.Arguments)
		case "function_call_output":
			l.result(item.CallID)
			req.Results = append(req.Results, fmt.Sprint(item.Output))
		case "reasoning":
			thought, whole := strings.CutPrefix(item.Encrypted, "sealed:")
			l.require(whole && i+1 < len(body.Input) && body.Input[i+1].Role != "user", "reasoning is incomplete, or lacks the item after it")
			req.Thought = append(req.Thought, thought)
		default:
			l.settle()
			if item.Role == "user" {
				req.Prompts = append(req.Prompts, fmt.Sprint(item.Content))
			}
		}
	}

	item := func(deltaType, text string, done object) {
		content = append(content, object{"type": "response.output_item.added", "item": object{"type": done["type"]}})
		for _, piece := range halves(text) {
			content = append(content, object{"type": "response." + deltaType + ".delta", "delta": piece})
		}
		content = append(content, object{"type": "response.output_item.done", "item": done})
	}
	if turn.Reasoning != "" {
		item("reasoning_summary_text", turn.Reasoning, object{"type": "reasoning", "encrypted_content": "sealed:" + turn.Reasoning})
	}
	if turn.Text != "" {
		item("output_text", turn.Text, object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": turn.Text}}})
	}
	for _, call := range turn.Calls {
		item("function_call_arguments", call.Args, object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Args})
	}
	usage := object{"input_tokens": inputTokens, "output_tokens": outputTokens, "input_tokens_details": object{"cached_tokens": cachedTokens}}
	end := object{"type": "response.completed", "response": object{"usage": usage}}
	if turn.Cut {
		response := object{"usage": usage, "incomplete_details": object{"reason": "max_output_tokens"}}
		end = object{"type": "response.incomplete", "response": response}
	}
	return content, []object{end}, l.close()
}

// messages signs thinking together with the messages before it, as Anthropic does.
func messages(req *Request, turn Turn) (content, finish []object, err error) {
	type text struct{ Text string }
	var body struct {
		Stream   bool
		System   []text
		Messages []struct {
			Role    string
			Content []struct {
				Type, ID, Name, Text, Thinking, Signature string
				Input                                     json.RawMessage
				CallID                                    string `json:"tool_use_id"`
				Content                                   []text
			}
		}
	}
	var l ledger
	l.require(json.Unmarshal([]byte(req.Body), &body) == nil && body.Stream, "not a request for a stream")
	sign := func(thinking string, before int) string {
		return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %v", thinking, body.Messages[:before])))
	}
	for _, part := range body.System {
		req.System += part.Text
	}
	for i, m := range body.Messages {
		l.require(m.Role == []string{"user", "assistant"}[i%2] && len(m.Content) > 0, "message %d is empty, or out of turn", i)
		for _, b := range m.Content {
			switch b.Type {
			case "tool_use":
				l.require(!strings.ContainsAny(b.ID, ".: "), "id %q is not plain", b.ID)
				l.call(b.ID, b.Name, string(b.Input))
			case "tool_result":
				l.result(b.CallID)
				req.Results = append(req.Results, append(b.Content, text{})[0].Text)
			case "thinking":
				l.require(b.Signature == sign(b.Thinking, i), "thinking, or what came before it, was changed")
				req.Thought = append(req.Thought, b.Thinking)
			case "text":
				l.require(strings.TrimSpace(b.Text) != "", "a text block is blank")
				if m.Role == "user" {
					l.settle()
					req.Prompts = append(req.Prompts, b.Text)
				}
			}
		}
		if m.Role == "user" {
			l.settle()
		}
	}

	usage := object{"input_tokens": inputTokens - cachedTokens, "cache_read_input_tokens": cachedTokens, "output_tokens": 1}
	content, index := []object{{"type": "message_start", "message": object{"usage": usage}}}, 0
	delta := func(field, piece string) {
		content = append(content, object{"type": "content_block_delta", "index": index, "delta": object{field: piece}})
	}
	block := func(start object, field, text string) {
		index++
		content = append(content, object{"type": "content_block_start", "index": index, "content_block": start})
		for _, piece := range halves(text) {
			delta(field, piece)
		}
	}
	if turn.Reasoning != "" {
		block(object{"type": "thinking"}, "thinking", turn.Reasoning)
		delta("signature", sign(turn.Reasoning, len(body.Messages)))
	}
	block(object{"type": "text"}, "text", turn.Text)
	for _, call := range turn.Calls {
		block(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}, "partial_json", call.Args)
	}
	stop := object{"stop_reason": map[bool]string{false: "end_turn", true: "max_tokens"}[turn.Cut]}
	return content, []object{{"type": "message_delta", "delta": stop, "usage": object{"output_tokens": outputTokens}}, {"type": "message_stop"}}, l.close()
}
