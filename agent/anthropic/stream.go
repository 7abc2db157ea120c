package anthropic

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/internal/wire"
)

// The reply is put together here because the SDK's accumulator turns arguments
// that were cut off into {}, which would then run.
type event struct {
	Type    string
	Index   int
	Block   json.RawMessage `json:"content_block"`
	Message struct{ Usage *usage }
	Usage   *usage
	Delta   struct {
		Text, Thinking, Signature string
		PartialJSON               string `json:"partial_json"`
		StopReason                string `json:"stop_reason"`
	}
}

type usage struct {
	Input        int `json:"input_tokens"`
	CacheRead    int `json:"cache_read_input_tokens"`
	CacheWritten int `json:"cache_creation_input_tokens"`
	Output       int `json:"output_tokens"`
}

type openBlock struct {
	Type, ID, Name string
	Signature      string
	Input          json.RawMessage

	index int
	start json.RawMessage
	body  []byte // its text, thinking or arguments
}

func readMessage(res *http.Response, model string, stream func(agent.Event)) (agent.Reply, error) {
	decoder := ssestream.NewDecoder(res)
	defer decoder.Close()
	draft := wire.Draft{Stream: stream}
	var blocks []*openBlock
	var used usage
	var stop string
	for decoder.Next() {
		data := bytes.TrimSpace(decoder.Event().Data)
		if len(data) == 0 {
			continue
		}
		e := event{Usage: &used} // later counts overwrite earlier ones, field by field
		e.Message.Usage = &used
		if err := json.Unmarshal(data, &e); err != nil {
			return agent.Reply{}, wire.Dropped(err)
		}
		switch e.Type {
		case "content_block_start":
			b := &openBlock{index: e.Index, start: e.Block}
			if err := json.Unmarshal(e.Block, b); err != nil {
				return agent.Reply{}, wire.Dropped(err)
			}
			blocks = append(blocks, b)
		case "content_block_delta":
			if i := slices.IndexFunc(blocks, func(b *openBlock) bool { return b.index == e.Index }); i >= 0 {
				blocks[i].body = append(blocks[i].body, e.Delta.Text+e.Delta.Thinking+e.Delta.PartialJSON...)
				blocks[i].Signature += e.Delta.Signature
			}
			draft.Think(e.Delta.Thinking)
			draft.Say(e.Delta.Text)
		case "message_delta":
			stop = cmp.Or(e.Delta.StopReason, stop)
		case "error", "":
			return agent.Reply{}, wire.Failure(http.StatusOK, data)
		case "message_stop":
			if stop == "refusal" {
				return agent.Reply{}, wire.Filtered()
			}
			calls, parts := finished(blocks)
			return agent.Reply{
				Message: draft.Message(calls, agent.Native{Model: model, Parts: parts}),
				Cut:     stop == "max_tokens" || stop == "model_context_window_exceeded",
				Usage:   agent.Usage{Input: used.Input + used.CacheRead + used.CacheWritten, Cached: used.CacheRead, Output: used.Output},
			}, nil
		}
	}
	return agent.Reply{}, wire.Dropped(decoder.Err())
}

// finished returns the calls and, if there was thinking, the blocks to replay.
func finished(blocks []*openBlock) (calls []agent.Call, parts []json.RawMessage) {
	thought := false
	keep := func(fields map[string]string) {
		part, _ := json.Marshal(fields) // strings always encode
		parts = append(parts, part)
	}
	for _, b := range blocks {
		switch b.Type {
		case "text":
			if len(bytes.TrimSpace(b.body)) > 0 {
				keep(map[string]string{"type": b.Type, "text": string(b.body)})
			}
		case "thinking":
			thought = true
			keep(map[string]string{"type": b.Type, "thinking": string(b.body), "signature": b.Signature})
		case "redacted_thinking":
			thought = true
			parts = append(parts, b.start)
		case "tool_use":
			calls = append(calls, agent.Call{ID: b.ID, Name: b.Name, Args: cmp.Or(string(b.body), string(b.Input))})
			keep(map[string]string{"type": b.Type})
		}
	}
	if !thought {
		return calls, nil
	}
	return calls, parts
}
