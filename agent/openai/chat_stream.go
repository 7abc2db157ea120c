package openai

import (
	"encoding/json"
	"iter"
	"net/http"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/internal/wire"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// A chunk is one event of a Chat Completions stream, with the fields that compatible services add.
type chunk struct {
	Error   any
	Choices []choice
	Usage   *chatUsage
}

type choice struct {
	FinishReason       string `json:"finish_reason"`
	NativeFinishReason string `json:"native_finish_reason"` // from the provider behind OpenRouter
	Delta              struct {
		Content          content
		Refusal          string
		Reasoning        string
		ReasoningContent *string          `json:"reasoning_content"`
		ReasoningDetails []map[string]any `json:"reasoning_details"`
		ToolCalls        []fragment       `json:"tool_calls"`
	}
}

// reason returns why the reply ended, or "" if it goes on.
func (c choice) reason() string {
	switch {
	case c.FinishReason == "null": // from Qwen, until the end
		return ""
	case c.FinishReason == "content_filter" && c.NativeFinishReason != "":
		return c.FinishReason + ": " + c.NativeFinishReason
	}
	return c.FinishReason
}

type chatUsage struct {
	Input        int `json:"prompt_tokens"`
	Output       int `json:"completion_tokens"`
	Total        int `json:"total_tokens"`
	InputDetails struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

func (u chatUsage) tokens() agent.Usage {
	// xAI counts reasoning in the total, but not in the completion.
	return agent.Usage{Input: u.Input, Cached: u.InputDetails.Cached, Output: max(u.Output, u.Total-u.Input)}
}

// content is a string, or a list of text parts. Mistral puts thinking parts in the list too.
type content struct{ text, thinking string }

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Text     string
		Thinking content
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		c.text += part.Text
		c.thinking += part.Thinking.text
	}
	return nil
}

// A chatReader puts a reply together from its chunks.
type chatReader struct {
	draft    wire.Draft
	content  thinkSplitter
	calls    partialCalls
	details  reasoningDetails
	finished bool // a finish reason or [DONE] has come
}

func readChat(events iter.Seq2[[]byte, error], model string, stream func(agent.Event)) (agent.Reply, error) {
	r := chatReader{draft: wire.Draft{Stream: stream, Native: agent.Native{Model: model}}}
	r.content.draft = &r.draft
	for data, err := range events {
		if err != nil {
			return agent.Reply{}, err
		}
		if string(data) == "[DONE]" {
			r.finished = true
			break
		}
		if err := r.readChunk(data); err != nil {
			return agent.Reply{}, err
		}
	}
	if !r.finished {
		return agent.Reply{}, wire.Dropped(nil)
	}

	r.content.flush()
	details, err := r.details.encode()
	if err != nil {
		return agent.Reply{}, err
	}
	r.draft.Native.Details = details
	r.draft.Calls = r.calls.assemble()
	return r.draft.Finish()
}

func (r *chatReader) readChunk(data []byte) error {
	var c chunk
	if err := exactjson.Unmarshal(data, &c); err != nil {
		return wire.Dropped(err)
	}
	if c.Error != nil {
		return wire.Failure(http.StatusOK, data)
	}
	if c.Usage != nil {
		r.draft.Usage = c.Usage.tokens()
	}
	for _, choice := range c.Choices {
		r.readChoice(choice)
	}
	return nil
}

func (r *chatReader) readChoice(c choice) {
	delta := c.Delta
	if delta.ReasoningContent != nil {
		delta.Reasoning = *delta.ReasoningContent
		r.draft.Native.Parts = []json.RawMessage{[]byte(reasoningMarker)}
	}
	r.draft.Think(delta.Reasoning + delta.Content.thinking)
	r.content.add(delta.Content.text + delta.Refusal)

	for _, piece := range delta.ReasoningDetails {
		r.details.add(piece)
	}
	for _, piece := range delta.ToolCalls {
		r.calls.add(piece)
	}
	if reason := c.reason(); reason != "" {
		r.draft.Stop(reason)
		r.finished = true
	}
}
