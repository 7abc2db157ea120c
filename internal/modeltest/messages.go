package modeltest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
)

// messages is Anthropic's format. As there, a signature covers the thinking and the messages before it.
func messages(req *Request, turn Turn) (stream, error) {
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
				Content                                   content
				Source                                    imageSource
			}
		}
	}
	if err := json.Unmarshal([]byte(req.Body), &body); err != nil {
		return stream{}, err
	}

	var l ledger
	l.require(body.Stream, "not a request for a stream")
	sign := func(thinking string, before int) string {
		return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %v", thinking, body.Messages[:before])))
	}
	for _, part := range body.System {
		req.System += part.Text
	}
	for i, m := range body.Messages {
		wantRole := []string{"user", "assistant"}[i%2]
		l.require(m.Role == wantRole && len(m.Content) > 0, "message %d is empty, or out of turn", i)
		for _, b := range m.Content {
			switch b.Type {
			case "tool_use":
				l.require(!strings.ContainsAny(b.ID, ".: "), "id %q is not plain", b.ID)
				l.call(b.ID, b.Name, string(b.Input))
			case "tool_result":
				l.result(b.CallID)
				req.Results = append(req.Results, b.Content.text)
				req.Images = append(req.Images, b.Content.images...)
			case "image":
				req.Images = append(req.Images, b.Source.url())
			case "thinking":
				l.require(b.Signature == sign(b.Thinking, i), "thinking, or what came before it, was changed")
				req.Thought = append(req.Thought, b.Thinking)
			case "text":
				l.require(strings.TrimSpace(b.Text) != "", "a text block is blank")
				if m.Role == "user" {
					l.requireAnswered()
					req.Prompts = append(req.Prompts, b.Text)
				}
			}
		}
		if m.Role == "user" {
			l.requireAnswered()
		}
	}
	return messagesStream(turn, sign(turn.Reasoning, len(body.Messages))), l.close()
}

func messagesStream(turn Turn, signature string) stream {
	usage := object{
		"input_tokens":            inputTokens - cachedTokens,
		"cache_read_input_tokens": cachedTokens,
		"output_tokens":           1,
	}
	s := stream{content: []object{{"type": "message_start", "message": object{"usage": usage}}}}

	index := 0
	addDelta := func(field, piece string) {
		event := object{"type": "content_block_delta", "index": index, "delta": object{field: piece}}
		s.content = append(s.content, event)
	}
	addBlock := func(start object, field, text string) {
		index++
		s.content = append(s.content, object{"type": "content_block_start", "index": index, "content_block": start})
		for _, piece := range halves(text) {
			addDelta(field, piece)
		}
	}

	if turn.Reasoning != "" {
		addBlock(object{"type": "thinking"}, "thinking", turn.Reasoning)
		addDelta("signature", signature)
	}
	addBlock(object{"type": "text"}, "text", turn.Text)
	for _, call := range turn.Calls {
		start := object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}
		addBlock(start, "partial_json", call.Args)
	}

	reason := "end_turn"
	if turn.Cut {
		reason = "max_tokens"
	}
	s.finish = []object{
		{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": object{"output_tokens": outputTokens}},
		{"type": "message_stop"},
	}
	return s
}
