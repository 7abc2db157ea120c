package modeltest

import (
	"encoding/json"
	"strings"
)

// chat is the Chat Completions format. It is as strict as DeepSeek about reasoning.
func chat(req *Request, turn Turn) (stream, error) {
	var body struct {
		Model    string
		Stream   bool
		Messages []struct {
			Role      string
			Content   content
			Reasoning string `json:"reasoning_content"`
			CallID    string `json:"tool_call_id"`
			Calls     []struct {
				ID       string
				Function struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
	}
	if err := json.Unmarshal([]byte(req.Body), &body); err != nil {
		return stream{}, err
	}

	var l ledger
	l.require(body.Stream, "not a request for a stream")
	for _, m := range body.Messages {
		if m.Role != "tool" {
			l.requireAnswered()
			l.seen = nil // ids may recur in another turn
		}
		switch m.Role {
		case "system":
			req.System = m.Content.text
		case "user":
			req.Prompts = append(req.Prompts, m.Content.text)
			req.Images = append(req.Images, m.Content.images...)
		case "tool":
			l.result(m.CallID)
			req.Results = append(req.Results, m.Content.text)
			l.require(m.Content.images == nil, "a result holds an image")
		default:
			l.require(m.Content.text != "" || len(m.Calls) > 0, "an assistant's message is empty")
			l.require(m.Reasoning != "" || !strings.HasPrefix(body.Model, "deepseek"), "reasoning_content is missing")
			if strings.TrimSpace(m.Reasoning) != "" {
				req.Thought = append(req.Thought, m.Reasoning)
			}
			for _, call := range m.Calls {
				l.call(call.ID, call.Function.Name, call.Function.Arguments)
			}
		}
	}
	return chatStream(turn), l.close()
}

func chatStream(turn Turn) stream {
	var s stream
	addDelta := func(delta object) {
		s.content = append(s.content, object{"choices": []object{{"delta": delta}}, "error": nil})
	}
	addFragment := func(fragment object) { addDelta(object{"tool_calls": []object{fragment}}) }

	for _, piece := range halves(turn.Reasoning) {
		addDelta(object{"reasoning_content": piece})
	}
	for _, piece := range halves(turn.Text) {
		addDelta(object{"content": piece})
	}
	for i, call := range turn.Calls {
		addFragment(object{"index": i, "id": call.ID, "function": object{"name": call.Name}, "extra_content": call.Extra})
		for _, piece := range halves(call.Args) {
			addFragment(object{"index": i, "function": object{"arguments": piece}})
		}
	}

	reason := "stop"
	if turn.Cut {
		reason = "length"
	}
	usage := object{
		"prompt_tokens":         inputTokens,
		"prompt_tokens_details": object{"cached_tokens": cachedTokens},
		"completion_tokens":     outputTokens,
	}
	s.finish = []object{{"choices": []object{{"finish_reason": reason}}}, {"usage": usage}}
	return s
}
