package anthropic

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"net/http"
	"slices"

	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/agent/internal/wire"
)

// An event is one event of a Messages stream. Its type says which fields are set.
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

func (u usage) tokens() agent.Usage {
	return agent.Usage{Input: u.Input + u.CacheRead + u.CacheWritten, Cached: u.CacheRead, Output: u.Output}
}

// A partialBlock is a block of the reply whose pieces are still coming.
type partialBlock struct {
	Type, ID, Name string
	Signature      string
	Input          json.RawMessage

	index int
	start json.RawMessage // the block as it was announced
	body  []byte          // its text, thinking or arguments
}

// A reader puts a reply together from its events.
type reader struct {
	draft  wire.Draft
	blocks []*partialBlock
	used   usage
}

func readMessage(events iter.Seq2[[]byte, error], model string, stream func(agent.Event)) (agent.Reply, error) {
	r := reader{draft: wire.Draft{Stream: stream, Native: agent.Native{Model: model}}}
	for data, err := range events {
		if err != nil {
			return agent.Reply{}, err
		}

		// Counts are decoded in place, so that later ones replace earlier ones field by field.
		e := event{Usage: &r.used}
		e.Message.Usage = &r.used
		if err := json.Unmarshal(data, &e); err != nil {
			return agent.Reply{}, wire.Dropped(err)
		}

		switch e.Type {
		case "content_block_start":
			if err := r.startBlock(e); err != nil {
				return agent.Reply{}, wire.Dropped(err)
			}
		case "content_block_delta":
			r.extendBlock(e)
		case "message_delta":
			r.draft.Stop(e.Delta.StopReason)
		case "error", "":
			return agent.Reply{}, wire.Failure(http.StatusOK, data)
		case "message_stop":
			return r.finish()
		}
	}
	return agent.Reply{}, wire.Dropped(nil)
}

func (r *reader) startBlock(e event) error {
	b := &partialBlock{index: e.Index, start: e.Block}
	r.blocks = append(r.blocks, b)
	return json.Unmarshal(e.Block, b)
}

func (r *reader) extendBlock(e event) {
	for _, b := range r.blocks {
		if b.index == e.Index {
			b.body = append(b.body, e.Delta.Text+e.Delta.Thinking+e.Delta.PartialJSON...)
			b.Signature += e.Delta.Signature
			break
		}
	}
	r.draft.Think(e.Delta.Thinking)
	r.draft.Say(e.Delta.Text)
}

func (r *reader) finish() (agent.Reply, error) {
	// Only thinking has to go back as it came, so without any the blocks are not kept.
	keepBlocks := slices.ContainsFunc(r.blocks, (*partialBlock).isThinking)
	for _, b := range r.blocks {
		if b.Type == "tool_use" {
			args := cmp.Or(string(b.body), string(b.Input))
			r.draft.Calls = append(r.draft.Calls, agent.Call{ID: b.ID, Name: b.Name, Args: args})
		}
		if part := b.nativePart(); keepBlocks && part != nil {
			r.draft.Native.Parts = append(r.draft.Native.Parts, part)
		}
	}
	r.draft.Usage = r.used.tokens()
	return r.draft.Finish()
}

func (b *partialBlock) isThinking() bool {
	return b.Type == "thinking" || b.Type == "redacted_thinking"
}

// nativePart returns the block as it is to be replayed, or nil if it is not.
func (b *partialBlock) nativePart() json.RawMessage {
	fields := map[string]string{"type": b.Type}
	switch b.Type {
	case "redacted_thinking":
		return b.start
	case "thinking":
		fields["thinking"] = string(b.body)
		fields["signature"] = b.Signature
	case "text":
		if len(bytes.TrimSpace(b.body)) == 0 {
			return nil // a blank text block is refused
		}
		fields["text"] = string(b.body)
	case "tool_use": // only its place is kept; the call is in the message
	default:
		return nil
	}
	part, _ := json.Marshal(fields) // strings always encode
	return part
}
